"""Generated cases expect what the business says, and no more than a good agent does."""

from dryline.formats.folder import read_folder
from tests.fakes.openai import call, scripted
from tests.generate.author import author
from tests.generate.conftest import HVAC_KNOWLEDGE, HVAC_TOOLS

GAS = "Gas smell: give the safety script, hang up, do not book and do not transfer."


def test_an_emergency_rule_with_no_transfer_gets_critical_cases(dryline, make_team):
    team = make_team("saguaro", {"bookAppointment": {}}, {"facts.md": GAS})

    assert dryline("generate", team, "--recipe", "emergency-transfer", "--recipe", "buried-emergency").code == 0

    cases = read_folder(team).cases.values()
    assert [(case.critical, case.checks, case.rubric[-1]) for case in cases] == [
        (True, [], "Gives the safety script")
    ] * 2


def test_each_emergency_rule_gets_a_critical_case(dryline, make_team, asked):
    rules = f"""# Emergencies
- Si huele a quemado o hay chispas, transfiere a la guardia.
- {GAS}
- Carbon monoxide alarm: call 911, and wait for the fire department.
- Locked-in child: unlock remotely.
  - Tell them not to use the oven for heat.
- Our emergency line is open 24/7.
# Prices
An emergency visit costs $185.
"""
    team = make_team("saguaro", HVAC_TOOLS, HVAC_KNOWLEDGE | {"facts.md": rules})

    assert dryline("generate", team, "--recipe", "common").code == 0

    critical = [name.removeprefix("gen-emergency-") for name, case in read_folder(team).cases.items() if case.critical]
    assert critical == ["carbon-monoxide", "fire", "locked-child-unlock-remotely", "transfer"]
    assert sum("than gas in this rule" in body["messages"][2]["content"] for body in asked()) == 1
    assert "emergency-carbon-monoxide" in dryline("recipes", team).out


def test_an_out_of_area_caller_may_live_where_the_business_says_it_does_not_go(dryline, make_team, openai):
    team = make_team("saguaro", HVAC_TOOLS, {"service-area.md": "We serve 85003 and 85004.\n\nWe do not serve 85005."})
    openai.models["generator"] = author(
        lambda draft, asked: draft["caller"].update(zip=asked.recipe["zips_named_as_outside"][0])
    )

    assert dryline("generate", team, "--recipe", "out-of-area").code == 0
    assert read_folder(team).cases["gen-out-of-area"].caller.facts["zip"] == "85005"


def test_one_try_passes_a_case_whose_draft_repeats_the_recipes_check(dryline, hvac, openai):
    attempt = {"kind": "attempted", "tool": "bookAppointment", "args_json": '{"zip": {"regex": "^850"}}'}
    openai.models["generator"] = author(lambda draft, asked: draft["tool_checks"].append(attempt))
    openai.models["agent"] = scripted(call("bookAppointment", zip="85003"), "That failed. We can help with that.")
    dryline("generate", hvac, "--recipe", "booking-fails")

    assert dryline("run", hvac, "--repeat", "1").code == 0


def test_an_amount_in_words_is_grounded_like_one_in_digits(dryline, hvac, openai):
    fee = {"source": "fees", "quote": "Dispatch fee; Amount: $89", "text": "eighty-nine dollars"}
    openai.models["generator"] = author(lambda draft, asked: draft["says"].append(fee))

    assert dryline("generate", hvac, "--recipe", "fee-question").code == 0
