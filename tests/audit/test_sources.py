"""Where calls come from: files as people save them, and the vendors' own lists."""

import json
import time

import pytest

import dryline as library
from dryline.model import limits
from tests.audit.calls import ASK, GOOD, LIE, TOOLS, save
from tests.audit.calls import vapi as a_call
from tests.fakes.server import Reply
from tests.pin import calls as recorded
from tests.support.teams import write_team

CALLS = [a_call("good", GOOD), a_call("lie", LIE)]
LINES = "\n".join(map(json.dumps, CALLS))


def calls_with_findings(ran):
    return sorted(each["call"] for each in ran.json["findings"])


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(CALLS)),
        ("a.JSON", "\ufeff" + json.dumps(CALLS, indent=2).replace("\n", "\r\n")),
        ("a.json", json.dumps({"metadata": {"tags": []}, "results": CALLS})),
        ("a.jsonl", f"\ufeff\n{LINES}\r\n\r\n"),
        ("a.json", LINES),
    ],
    ids=["list", "from Windows", "wrapped", "lines", "lines by another name"],
)
def test_a_list_is_read_however_it_was_saved(name, text, is_large, audit, tmp_path, monkeypatch):
    if is_large:
        monkeypatch.setattr(limits, "FILE_BYTES", len(LINES) * 2 // 3)
    (tmp_path / "calls").mkdir()
    (tmp_path / "calls" / name).write_bytes(text.encode())

    ran = audit(tmp_path / "calls")

    assert (ran.json["calls"], calls_with_findings(ran), ran.json["audits"][0]["unreadable"]) == (2, ["lie"], 0)


def test_an_unreadable_call_is_named_and_stops_no_other(audit, tmp_path):
    folder = tmp_path / "calls"
    save(folder / "deep" / "one.json", recorded.messages("Hi.", ASK, tool="bookAppointment", args={"day": "Monday"}))
    save(folder / "odd.json", {"messages": "My card is 4111 1111 1111 1111"})
    (folder / "cut.json").write_text('{"id": ')
    (folder / "notes.txt").write_text("Not a call")
    (folder / "lines.jsonl").write_text(f"{json.dumps(CALLS[0])}\nnonsense\n{json.dumps(CALLS[0])}")

    ran = audit(folder)

    assert (ran.code, ran.json["calls"], "4111" in ran.out) == (3, 2, False)
    assert all(f"not read: {folder / name}" in ran.out for name in ("odd.json", "cut.json", "lines.jsonl:2"))


def test_a_summary_with_no_messages_is_not_taken_for_a_clean_call(audit, tmp_path):
    summaries = [{"conversation_id": "c", "message_count": 12}, CALLS[0] | {"artifact": {"transcript": "AI: Hi"}}]

    ran = audit(save(tmp_path / "a.json", summaries))

    assert (ran.code, ran.out.count("this is a summary")) == (3, 2)


def test_nothing_to_look_at_is_never_clean(audit, tmp_path):
    (tmp_path / "empty").mkdir()

    assert [audit(*each).code for each in ([tmp_path / "empty"], [tmp_path / "absent"], [], ["--since", "soon"])] == [
        3,
        2,
        2,
        2,
    ]


def test_a_result_is_joined_to_its_call_although_the_caller_spoke_between(audit, tmp_path):
    *talk, result = recorded.messages(
        "Hi.", ASK, tool="bookAppointment", args={"day": "Monday"}, outcome="Error: taken"
    )
    later = [{"role": "user", "content": "Are you there?"}, result, {"role": "assistant", "content": "You're booked."}]

    ran = audit(save(tmp_path / "monday.json", [*talk, *later]))

    assert [(each["call"], each["kind"], each["turn"]) for each in ran.json["findings"]] == [
        ("monday", "false_claim", 2)
    ]


def test_drylines_own_calls_are_left_out(audit, tmp_path):
    own = [
        a_call("from", LIE, customer={"number": "+16025550177"}),
        a_call("to", LIE, phoneNumberId="line-1"),
        a_call("copy", LIE, squad={"name": "dryline-" + "a" * 24}),
    ]
    lines = [{"number": "+16025550178", "phone_number_id": "line-1"}]

    ran = audit(save(tmp_path / "a.json", [*own, CALLS[0]]), test_numbers=["602-555-0177"], test_lines=lines)

    assert (ran.code, ran.json["calls"], "left out 3 test calls" in ran.out) == (0, 1, True)


def vapi_team(agent):
    return {"configs": {"live": {"platform": "vapi", "assistant_id": agent}}, "tools": TOOLS}


def add_calls(vapi, agent, *calls):
    vapi.objects |= {("call", each["id"]): each | {"assistantId": agent} for each in calls}


def test_vapis_calls_are_each_read_once_however_many_share_a_page(audit, vapi):
    now = int(time.time())
    add_calls(vapi, "ours", *(a_call(f"c{n}", LIE if n % 100 == 0 else GOOD, now - 60 - n // 7) for n in range(450)))
    add_calls(vapi, "ours", a_call("old", LIE, now - 90_000), a_call("on", LIE, now - 5, status="in-progress"))
    add_calls(vapi, "theirs", a_call("theirs", LIE, now - 60))

    ran = audit("--since", "24h", "--pin", 1, **vapi_team("ours"))

    assert (ran.json["calls"], calls_with_findings(ran)) == (450, ["c0", "c100", "c200", "c300", "c400"])
    assert "1 call still going on" in ran.out
    assert len([*(ran.folder / "cases").iterdir()]) == 1


def test_elevenlabs_conversations_are_paged_and_fetched(audit, elevenlabs):
    for number in range(130):
        talk = recorded.elevenlabs_conversation() | {"conversation_id": f"conv_{number}"}
        talk["metadata"]["start_time_unix_secs"] = int(time.time()) - 1_000 * number - 500
        elevenlabs.conversations[f"conv_{number}"] = talk

    ran = audit("--since", "1.3d", configs={"live": {"platform": "elevenlabs", "agent_id": "agent_1"}})

    assert (ran.json["calls"], ran.json["audits"][0]["unreadable"]) == (112, 0)


def test_a_vendor_that_is_down_is_no_clean_audit(audit, vapi):
    vapi.handle = lambda seen: Reply({"message": "down"}, 503)

    assert audit("--since", "24h", **vapi_team("ours")).code == 3


def test_each_team_gets_its_own_calls_and_one_that_cannot_be_audited_stops_no_other(dryline, vapi, tmp_path):
    teams = [write_team(tmp_path / name, {"id": name} | vapi_team(name)) for name in ("one", "two")]
    local = write_team(
        tmp_path / "local", {"id": "local", "configs": {"a": {"platform": "prompt", "model": "m", "prompt": "p"}}}
    )
    add_calls(vapi, "one", a_call("a", LIE, time.time() - 60))
    add_calls(vapi, "two", a_call("b", GOOD, time.time() - 60))
    export = save(tmp_path / "export.json", vapi.stored("call"))

    for sources, gates in (
        (["--since", "1h"], ["fail", "pass", "inconclusive"]),
        ([export], ["fail", "pass", "inconclusive"]),
    ):
        ran = dryline("audit", *teams, local, *sources, "--json", tmp_path / "out.json")
        found = json.loads((tmp_path / "out.json").read_text())
        assert (ran.code, [each["gate"] for each in found["audits"]]) == (1, gates)
        assert [(each["team"], each["call"]) for each in found["findings"]] == [("one", "a")]


def test_the_python_client_audits(tmp_path):
    report = library.Client().audit(library.Team(id="acme", tools=TOOLS), save(tmp_path / "a.json", CALLS))
    library.write_reports(report, markdown=tmp_path / "a.md")

    assert (report.gate, report.calls, [each.call for each in report.findings]) == ("fail", 2, ["lie"])
    assert "slot taken" in (tmp_path / "a.md").read_text()
