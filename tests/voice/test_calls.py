"""What becomes of a call, whoever places it."""

import pytest

from dryline.model.outcome import Speech
from dryline.runs import waves
from dryline.runs.teardown import tear_down
from dryline.voice import polling
from tests.fakes.openapi import spec_of
from tests.fakes.server import HangUp, Reply
from tests.fakes.vapi_calls import PAUSE_MS
from tests.voice.rig import CALLER, LANES, LINE


@pytest.mark.parametrize(("platform", "caller"), LANES)
def test_a_call_gives_a_whole_outcome(platform, caller, rig, vendors, dispatcher):
    run = rig.install(platform, caller).create({"succeeded": "book"}, {"post_call": {"is_booked": True}})

    assert rig.finish(run).gate == "pass"

    outcome = rig.outcome(run)
    assert [(entry.tool, entry.source) for entry in outcome.ledger] == [("find", "live"), ("book", "default")]
    assert (outcome.mode, outcome.config, outcome.ended_by, outcome.seconds) == ("voice", "live", "caller", 42)
    assert (outcome.prompt, outcome.post_call) == ("Answer the phone.", {"is_booked": True})
    assert outcome.recording_url.startswith("https://dashboard.vapi.ai/calls/" if caller == "own" else "https://rec")
    assert [each.latency_ms for each in outcome.timeline if isinstance(each, Speech)][-1] >= PAUSE_MS
    assert outcome.usage.cost == pytest.approx(0.15 if caller == "own" else 0.1)
    assert vendors.agent_vendor.webhooks.statuses == [200]
    assert [seen.path for seen in dispatcher.requests] == ["/tools/find"]
    assert [call.number for call in rig.network.calls] == [LINE]
    rig.assert_nothing_left()


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_a_wrong_extraction_fails_even_with_no_webhook(platform, rig, vendors):
    rig.install(platform)
    vendors.agent_vendor.webhooks.delivers, vendors.agent_vendor.extracted = False, {"is_booked": False}
    run = rig.create({"post_call": {"is_booked": True}})

    assert rig.finish(run).gate == "fail"
    assert rig.outcome(run).post_call == {"is_booked": False}


def test_our_own_caller_improvises_with_no_key_for_a_model(rig, vendors):
    vendors.vapi.improvised_lines = ["use book zip=1"]

    assert rig.finish(rig.install().create(caller={"goal": "Book {{now}}", "facts": {"zip": "85003"}})).gate == "pass"

    part = vendors.vapi.sent("POST", "/call")[0].json["assistant"]["model"]["messages"][0]["content"]
    assert "85003" in part
    assert "{{" not in part


def test_a_caller_that_takes_the_agent_s_part_is_an_error(rig, vendors):
    vendors.vapi.improvised_lines = ["How can I help you today?"]

    assert "took the agent's role" in rig.first_outcome(rig.install().create(caller={"goal": "Book"})).error


def test_a_case_with_no_hamming_id_is_played_by_our_own_caller(rig, vendors):
    rig.install(caller="hamming").team["voice"]["call_from"] = CALLER

    assert rig.finish(rig.create(hamming_case_id=None)).gate == "pass"
    assert vendors.hamming.requests == []


FAILED = {"status": "FAILED", "assertionResults": [{"assertionName": "Polite", "status": "FAILED", "reason": "Curt"}]}


@pytest.mark.parametrize(
    ("status", "results", "verdict", "why"),
    [
        ("COMPLETED", [FAILED], "fail", "Polite: Curt"),
        ("COMPLETED", [], "error", "finished with no result"),
        ("FINISHED", [{"status": "PASSED"}, {"status": "PENDING"}], "error", "PENDING"),
        ("COMPLETED", [{"status": "ERROR"}], "error", "ERROR"),
        ("SCORING_FAILED", [{"status": "PASSED"}], "error", "SCORING_FAILED"),
    ],
)
def test_hamming_s_completed_is_not_a_pass(status, results, verdict, why, rig, vendors):
    vendors.hamming.final_status, vendors.hamming.results = status, results
    run = rig.install(caller="hamming").create()

    assert [entry.ok for entry in rig.first_outcome(run).ledger] == [True, True]
    assert rig.verdicts(run).status == verdict
    assert why in rig.verdicts(run).problems[0].actual


def test_a_call_that_nobody_answers_is_an_error_and_is_tried_three_times(rig):
    run = rig.install().create()
    del rig.network.vendors[LINE]

    result = rig.finish(run)

    assert (result.gate, len(rig.network.calls)) == ("inconclusive", 3)
    why = "the call never connected: the caller's call ended with customer-did-not-answer"
    assert result.cases[0].reason == f"{why} (2 errors retried)"
    rig.assert_nothing_left()


def test_a_run_whose_every_call_fails_stops_early(rig):
    run = rig.install().create(cases=20)
    del rig.network.vendors[LINE]

    assert "the first 10 calls were all errors" in rig.finish(run).reasons[-1]
    assert len(rig.network.calls) == 10


def test_a_call_that_is_cut_off_fails(rig, vendors):
    vendors.vapi.end_reason = "exceeded-max-duration"
    run = rig.install().create()

    assert rig.finish(run).gate == "fail"
    assert rig.verdicts(run).problems[0].subject == "the agent did not finish"


def test_structured_outputs_are_copied_without_their_server_and_may_be_checked(rig, vendors):
    own = {"name": "reason", "schema": {"type": "string"}}
    model = {"provider": "custom-llm", "model": "ours", "url": "https://production.example.com"}
    output = vendors.vapi.add("structured-output", own | {"model": model})
    rig.install()
    vendors.vapi.objects["assistant", vendors.live]["artifactPlan"] = {"structuredOutputIds": [output]}

    rig.look(rig.create({"post_call": {"reason": "repair"}}))

    [member] = vendors.vapi.stored("squad")[0]["members"]
    assert member["assistant"]["artifactPlan"]["structuredOutputs"] == [own]
    assert output not in str(member)


def test_no_test_lands_in_the_company_s_own_bucket(rig, vendors):
    rig.look(rig.install().create())

    [member] = vendors.vapi.stored("squad")[0]["members"]
    switches = [key for key in spec_of("vapi").schemas["ArtifactPlan"]["properties"] if "CustomStorage" in key]
    for each in (member, vendors.vapi.sent("POST", "/call")[0].json):
        assert [each["assistant"]["artifactPlan"][key] for key in switches] == [False] * 3


def test_hamming_s_pass_counts_for_nothing_if_the_call_never_reached_the_copy(rig):
    run = rig.install(caller="hamming").create()
    del rig.network.vendors[LINE]
    assert rig.first_outcome(run) is None

    rig.skipped += polling.REPORT_SECONDS

    assert "never connected" in rig.first_outcome(run).error


def test_a_call_that_vapi_dropped_is_an_error(rig, vendors):
    vendors.vapi.end_reason = "worker-shutdown"

    assert rig.first_outcome(rig.install().create()).error == "the call broke off: worker-shutdown"


def _starts(vendors, caller):
    return vendors.hamming.starts if caller == "hamming" else vendors.vapi.sent("POST", "/call")


def _break_the_start(vendors, caller, fault):
    def broken(seen, carry_out):
        is_start = seen.method == "POST" and seen.path.endswith(("/call", "inbound-agent"))
        return fault(carry_out) if is_start else carry_out()

    (vendors.hamming if caller == "hamming" else vendors.vapi).fault = broken


@pytest.mark.parametrize("caller", ["own", "hamming"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_refused_start_is_never_sent_twice(caller, status, rig, vendors):
    _break_the_start(vendors, caller, lambda carry_out: Reply("<html>Busy</html>", status))
    run = rig.install(caller=caller).create()

    rig.look(run)

    assert len(_starts(vendors, caller)) == 1
    if status == 503:  # The call may have been placed all the same, so the line is kept for it.
        assert [rig.look(run)["waiting"], len(_starts(vendors, caller))] == [True, 1]
        assert vendors.answerer != vendors.live
        rig.skipped += 900
        rig.look(run)
        assert "did not confirm its start" in rig.outcome(run).error
    else:
        assert "HTTP 429" in rig.outcome(run).error
        rig.assert_nothing_left()


@pytest.mark.parametrize(("caller", "status"), [("own", "pass"), ("hamming", "error")])
def test_a_start_whose_answer_is_lost_is_followed_from_the_line(caller, status, rig, vendors):
    def lost(carry_out):
        carry_out()
        raise HangUp

    _break_the_start(vendors, caller, lost)
    run = rig.install(caller=caller).create()

    assert len(rig.first_outcome(run).ledger) == 2
    assert (rig.verdicts(run).status, len(_starts(vendors, caller))) == (status, 1)
    rig.assert_nothing_left()


def test_a_case_that_hamming_lacks_is_an_error(rig):
    run = rig.install(caller="hamming").create(hamming_case_id="mistyped")

    assert "Hamming found no case mistyped" in rig.finish(run).cases[0].reason
    rig.assert_nothing_left()


def test_a_vendor_s_outage_during_a_call_is_waited_out(rig, vendors):
    run = rig.install(caller="hamming").create()
    rig.look(run)
    vendors.hamming.fault = lambda seen, carry_out: Reply("down", 502)
    assert all(rig.look(run)["waiting"] for _ in range(5))

    vendors.hamming.fault = lambda seen, carry_out: carry_out()

    assert [row.status for row in rig.finish(run).cases[0].trials] == ["pass"]


def test_a_call_that_never_ends_is_given_up_and_ended(rig):
    rig.network.talks.clear()
    run = rig.install().create()
    rig.look(run)
    rig.await_calls("talking")
    rig.skipped += 1000

    rig.look(run)

    assert "gave up after 16 minutes" in rig.outcome(run).error
    assert rig.network.calls[0].hung_up
    tear_down(rig.deps, run, "enough")
    rig.assert_nothing_left()


def test_a_simulated_transfer_ends_the_call(rig):
    rig.network.talks.clear()
    tools = {"book": {"kind": "transfer", "destinations": [{"number": "+16025550199"}]}}
    run = rig.install(tools=tools, default_mocks=[]).create({"ended_by": "transfer"}, script=["use book zip=1", "Hm?"])
    rig.look(run)
    rig.await_calls("talking")
    rig.look(run)
    assert not rig.network.calls[0].hung_up

    rig.skipped += polling.LAST_WORDS_SECONDS

    assert rig.finish(run).gate == "pass"


def test_a_stranger_s_call_during_a_trial_spoils_it(rig):
    rig.network.talks.clear()
    run = rig.install().create()
    rig.look(run)
    rig.network.place(LINE, "+16025550111", ["use book zip=2"])
    rig.await_calls("talking")
    rig.network.talks.set()

    assert "2 calls reached test line" in rig.first_outcome(run).error


def test_a_day_of_waiting_fits_in_an_execution_s_history(rig, monkeypatch):
    monkeypatch.setattr(waves, "FIRST_WAIT_SECONDS", 5)
    run = rig.deps.runs.get(rig.install().create())
    seconds = 0
    while seconds < 86_400:
        seconds += waves.next_poll_seconds(rig.deps, run, workers=0)
    assert rig.deps.runs.stopped(run.id) is None

    for _ in range(400):
        waves.next_poll_seconds(rig.deps, run, workers=1)

    assert "add test lines" in rig.deps.runs.stopped(run.id)


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_timing_is_checked_by_the_vendors_own_figures(platform, rig):
    run = rig.install(platform).create({"replies_within": 0.5}, {"max_silence": 30}, {"yields_within": 1})

    [trial] = rig.finish(run).cases[0].trials

    assert trial.failed == ("replies_within: 0.5",)
    assert min(rig.outcome(run).audio.reply_delays_ms) >= PAUSE_MS
