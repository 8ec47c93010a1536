"""Nothing that identifies a caller is stored, reported or sent to a model. Everyone here is made up."""

import json
import re
from pathlib import Path

import pytest

from dryline.model.locale import Locale
from dryline.personal.base import OwnWords
from dryline.personal.scrub import scrub
from dryline.platforms.recorded import read_recorded_call
from tests.audit.calls import ASK, LIE, TAKEN, save, vapi
from tests.fakes.openai import opinion
from tests.support.teams import write_team

CARD = {"card": "4916338506082832", "exp": "09/28", "cvv": "731"}
STEPS = [
    "hi it's shivon, I want to pay",
    ["Could you spell that?"],
    "S as in Sam, I, O, B, H, A, N. Born March fourteenth, nineteen sixty-two",
    ("findCustomer", {"nombre": "Siobhan"}, "Found: SIOBHAN ACHTERBERG, 88 LARKSPUR RD, born 03/14/1962"),
    ["And your number?"],
    "six oh two, five five five, fifty-three oh nine, or 480 double 5 5 0116",
    ["Your email?"],
    "s achterberg eighty two at mail dot example. The gate code is 4471",
    ["The visit is $129. What is the card number?"],
    "four nine one six, three three eight five",
    ["Go ahead."],
    "oh six oh eight, two eight three two. oh nine twenty-eight, and the code is 731",
    ("bookAppointment", {"day": "Monday", "gateCode": "4471", "to": "sachterberg82@mail.example"} | CARD, TAKEN),
    ["You're booked, Siobhan, on the card ending 2832."],
]
CARD_DATA = ("4916", "2832", "nine one six", "three two", "twenty-eight", "09/28", "731")
PERSONAL = (
    "shivon",
    "siobhan",
    "as in sam",
    "achterberg",
    "larkspur",
    "fourteenth",
    "03/14",
    "fifty-three",
    "0116",
    "4471",
)


def found_in(text, secrets):
    return [each for each in secrets if re.search(rf"(?<![a-z\d.]){re.escape(each)}(?![a-z\d])", text.lower())]


def everything_written(tmp_path, ran, openai):
    files = [each for each in tmp_path.rglob("*") if each.is_file() and "calls" not in each.parts[-2:][0]]
    names = " ".join(each.name for each in files)
    return names + ran.out + ran.err + "".join(each.read_text(errors="ignore") for each in files) + str(openai.requests)


@pytest.mark.parametrize("keep", [False, True], ids=["by default", "with personal data kept"])
@pytest.mark.parametrize("command", ["pin", "audit", "judge"])
def test_no_command_lets_a_callers_details_out(command, keep, audit, dryline, openai, tmp_path):
    models = {role: {"name": role, "base_url": openai.base_url} for role in ("judge", "generator")}
    openai.models["judge"] = lambda body: opinion(("fail", None))
    openai.models["generator"] = lambda body: "No."
    folder = audit(save(tmp_path / "calls" / "plain.json", vapi("plain", LIE)), models=models).folder
    call = vapi("call-1", STEPS)
    call["artifact"]["variableValues"]["direccion"] = "88 Larkspur Road"
    path = save(tmp_path / "calls" / "Siobhan_Achterberg_6025555309.json", call)
    options = ["--keep-personal-data"] * keep + ["--html", tmp_path / "report.html"] * (command != "pin")
    if command == "judge":
        (folder / "cases" / "a.yaml").write_text(json.dumps({"caller": {"script": [ASK]}, "rubric": ["Is kind"]}))
        options += ["--calls", save(tmp_path / "calls" / "a.jsonl", {"case": "a", "call": call})]

    ran = dryline(command, folder, *[path] * (command != "judge"), *["--pin", 1] * (command == "audit"), *options)

    written = everything_written(tmp_path, ran, openai)
    assert (ran.code, "call-1" in written, "$129" in written) == (command != "pin", True, True)
    assert found_in(written, CARD_DATA) == []
    assert bool(found_in(written, PERSONAL)) == keep, found_in(written, PERSONAL)
    assert command == "judge" or all(kind in ran.out for kind in ("card number", "security code", "expiry date"))


def test_what_is_spoken_and_what_is_sent_get_one_stand_in():
    call = scrub(read_recorded_call(vapi("a", STEPS), "a"), Locale()).call
    said, sent = " ".join(each.text for each in call.timeline if each.type == "speech"), call.attempts[-1].args

    digits = re.sub(r"\D", "", said)
    assert all(sent[name] in said for name in ("to", "gateCode", "cvv"))
    assert all(part in digits for part in (sent["card"][:8], sent["card"][8:], sent["exp"].replace("/", "")))


def test_what_a_case_names_stays_so_that_its_checks_hold_on_real_calls(dryline, tmp_path):
    case = {"caller": {"script": [ASK]}, "checks": [{"succeeded": "findCustomer", "args": {"nombre": "Siobhan"}}]}
    folder = write_team(tmp_path / "team", {"id": "acme", "tools": {"findCustomer": {"kind": "read"}}}, {"a": case})

    ran = dryline("judge", folder, "--calls", save(tmp_path / "a.jsonl", {"case": "a", "call": vapi("a", STEPS[:5])}))

    assert ran.code == 0, ran.out


def test_a_files_name_is_reported_and_not_stored(audit, tmp_path):
    ran = audit(save(tmp_path / "calls" / "Siobhan Achterberg.json", vapi("", LIE)["artifact"]["messages"]))

    assert ran.json["findings"][0]["call"] == "Siobhan Achterberg"
    assert not any(b"Achterberg" in each.read_bytes() for each in (tmp_path / "home").rglob("*") if each.is_file())


def test_model_written_calls_lose_their_secrets_and_keep_the_businesss_own():
    data = json.loads((Path(__file__).parent / "data" / "personal.json").read_text(encoding="utf-8"))
    left, total = {"secret": [], "personal": [], "keep": []}, 0
    for each in data["calls"]:
        business = OwnWords(json.dumps(data["businesses"][each["business"]], ensure_ascii=False))
        timeline = scrub(read_recorded_call(each["messages"], "call"), Locale(), business).call.timeline
        text = "\n".join(
            event.text if event.type == "speech" else f"{json.dumps(event.args, ensure_ascii=False)} {event.result}"
            for event in timeline
        )
        for group in ("secret", "personal"):
            left[group] += found_in(text, [words.lower() for item in each[group] for words in item["texts"]])
        left["keep"] += [words for words in each["keep"] if words not in text]
        total += sum(len(item["texts"]) for item in each["personal"])

    assert (left["secret"], left["keep"]) == ([], [])
    assert len(left["personal"]) <= 0.05 * total
