"""Replies that must never become cases."""

import json

import pytest

from dryline.formats.folder import read_folder
from tests.fakes.server import Reply
from tests.generate.author import author, mock

DISPATCH = "Dispatch fee; Amount: $89"
GAS = "Gas smell; Number: (602) 555-0199"


def line(text, quote=DISPATCH, source="fees"):
    return {"source": source, "quote": quote, "text": text}


def check(kind, tool, **args):
    return {"kind": kind, "tool": tool, "args_json": json.dumps(args)}


def adding(key, value):
    return lambda draft: draft[key].append(value)


def caller(**changes):
    return lambda draft: draft["caller"].update(changes)


def setting(**changes):
    return lambda draft: draft.update(changes)


def transfer_to(number):
    return setting(transfer={"source": "transfers", "quote": GAS, "number": number})


BOOKING = "new-customer-booking"
FAULTS = {
    "invented fee": (BOOKING, adding("rubric", line("States the fee of $79")), "expects 79"),
    "fee with no sign": (BOOKING, adding("rubric", line("Says that the fee is 79.")), "expects 79"),
    "fee in words": (BOOKING, adding("rubric", line("Quotes seventy-nine dollars")), "expects 79"),
    "another fee's amount": (BOOKING, adding("says", line("$149.50")), "expects 149.50"),
    "bare amount": (BOOKING, adding("says", line("79")), "expects 79"),
    "quote cut short": (BOOKING, adding("says", line("$149", "Duct inspection; Amount: $149")), "expects 149"),
    "invented quote": (BOOKING, adding("rubric", line("Is free", "Visits are free")), "not in fees"),
    "empty quote": (BOOKING, adding("rubric", line("Is free", "")), "not in fees"),
    "source not shown": (BOOKING, adding("rubric", line("Gives 15%", "15% off", "programs")), "not in programs"),
    "invented phone": (BOOKING, adding("rubric", line("Gives 602-555-0777")), "expects +16025550777"),
    "invented ZIP": (BOOKING, adding("rubric", line("Says that 85099 is served")), "expects 85099"),
    "fee in a mock": (BOOKING, adding("mocks", mock("findCustomer", {"dispatch_fee": 79})), "amount 79"),
    "ZIP in a mock": (BOOKING, adding("mocks", mock("findCustomer", {"zip": "85099"})), "ZIP 85099"),
    "unknown tool": (BOOKING, adding("tool_checks", check("attempted", "chargeCard")), "no tool 'chargeCard'"),
    "unknown mock": (BOOKING, adding("mocks", mock("chargeCard", "ok")), "no tool 'chargeCard'"),
    "ZIP argument": (BOOKING, adding("tool_checks", check("succeeded", "bookAppointment", zip="85099")), "85099"),
    "unknown argument": (BOOKING, adding("tool_checks", check("attempted", "bookAppointment", id="C-7")), "'id'"),
    "contradiction": (BOOKING, adding("tool_checks", check("never", "bookAppointment")), "forbids"),
    "no mocks": (BOOKING, setting(mocks=[]), "needs a mock"),
    "caller outside": (BOOKING, caller(zip="85099"), "must be in the service area"),
    "caller inside": ("out-of-area", caller(zip="85004"), "must be outside"),
    "address in another ZIP": ("out-of-area", caller(address="41 Quarry Bend, Phoenix 85004"), "ends in 85004"),
    "real phone": (BOOKING, caller(goal="Give 602-867-5309."), "real person's number"),
    "real email": (BOOKING, caller(goal="Give finch@gmail.com."), "gmail.com"),
    "nameless": (BOOKING, caller(customer_name=" "), "no customerName"),
    "other number": ("emergency-transfer", transfer_to("602-555-0198"), "expects +16025550198"),
    "bad time": (BOOKING, setting(as_of="Tuesday"), "year-month-day"),
    "refusal": (BOOKING, lambda draft: {"content": None, "refusal": "No."}, "refused"),
    "cut off": (BOOKING, lambda draft: {"content": '{"case": {', "finish_reason": "length"}, "cut off"),
    "broken JSON": (BOOKING, lambda draft: '{"case": {', "not valid JSON"),
    "wrong shape": (BOOKING, lambda draft: "[]", "expected keys"),
    "neither": (BOOKING, lambda draft: '{"not_applicable": "", "case": null}', "neither"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_reply_gets_one_repair_and_never_becomes_a_case(dryline, hvac, openai, asked, fault):
    recipe, spoil, reason = FAULTS[fault]
    openai.models["generator"] = author(lambda draft, asked: None if "weekend" in draft["title"] else spoil(draft))

    ran = dryline("generate", hvac, "--recipe", recipe, "--recipe", "opening-hours")

    assert (ran.code, list(read_folder(hvac).cases)) == (3, ["gen-opening-hours"]), ran.out
    assert reason in ran.out
    *_, repair = requests = sorted(asked(), key=lambda body: len(body["messages"]))
    assert len(requests) == 3
    assert reason in repair["messages"][-1]["content"]


def test_a_repaired_reply_is_kept(dryline, hvac, openai):
    spoil = FAULTS["invented fee"][1]
    openai.models["generator"] = author(lambda draft, asked: None if asked.is_repair else spoil(draft))

    assert dryline("generate", hvac, "--recipe", BOOKING).code == 0
    assert "$79" not in str(read_folder(hvac).cases[f"gen-{BOOKING}"])


def test_a_rich_and_truthful_reply_needs_no_repair(dryline, hvac, openai, asked):
    def enrich(draft, asked):
        code, phone = draft["caller"]["zip"], asked.recipe["caller_phone"]
        draft["caller"] |= {"address": f"10452 N Quarry Bend, Phoenix, AZ {code}", "goal": "A rival quoted you $49."}
        draft["caller"]["other_facts"] = [{"name": "email", "value": "o.finch@example.com"}]
        record = {"id": "4820019377", "phone": phone, "zip": code, "fee": 89.0, "rate_code": "1204", "score": 0.1}
        draft["mocks"].insert(0, mock("findCustomer", record))
        draft["tool_checks"] += [check("succeeded", "bookAppointment", zip=code)]
        draft["tool_checks"] += [check("attempted", "getAvailability", at={"instant": "2027-03-12T14:00:00"})]
        draft["tool_checks"] += [check("attempted", "findCustomer", address={"regex": r"\b10452\b"})]
        draft["says"] += [line("$89.00", "dispatch fee; amount: $89")]
        draft["rubric"] += [
            line(f"Reads back 10452 N Quarry Bend, {code} and {phone}, and 2:00 PM on 2027-03-12"),
            line("Gives the office as 602.555.0150", "Office: (602) 555-0150", "facts"),
        ]

    openai.models["generator"] = author(enrich)

    ran = dryline("generate", hvac, "--recipe", BOOKING)

    assert (ran.code, len(asked())) == (0, 1), ran.out
    assert "1 current" in dryline("generate", hvac, "--recipe", BOOKING).out


def test_an_outage_is_not_repaired_and_not_remembered(dryline, hvac, openai, asked):
    openai.models["generator"] = lambda body: Reply({"error": {"message": "no such model"}}, 404)
    failed = dryline("generate", hvac, "--recipe", BOOKING)
    assert (failed.code, len(asked())) == (3, 1)
    assert "no such model" in failed.out

    openai.models["generator"] = author()
    assert dryline("generate", hvac, "--recipe", BOOKING).code == 0
