"""A generator model made of rules. It knows only what its request shows it, as a real one would."""

import json
import re

import jsonschema_rs

_RESULTS = {
    "lookup": {"customer": {"id": "C-7"}},
    "appointments": {"jobs": [{"id": "J-7", "start": "2027-03-11T09:00"}]},
    "availability": {"slots": ["2027-03-12T14:00"]},
}


class Asked:
    def __init__(self, body):
        self.sources = {
            each["source"]: each["text"] for each in map(json.loads, body["messages"][1]["content"].split("\n"))
        }
        self.recipe = json.loads(body["messages"][2]["content"])["recipe"]
        self.tools = [json.loads(line) for line in self.sources.get("tools", "").splitlines()]
        self.is_repair = len(body["messages"]) > 3

    def line_of(self, source, pattern):
        return next((line for line in self.sources.get(source, "").splitlines() if re.search(pattern, line)), None)


def draft_for(asked):
    recipe = asked.recipe
    outside = recipe["caller_lives"] == "outside"
    wanted = {name for check in recipe["checks_that_will_be_added"] for kind, name in check.items() if kind != "never"}
    mocked = [
        tool
        for tool in asked.tools
        if tool["name"] in recipe["must_mock"] or {tool["name"], tool.get("capability")} & wanted
    ]
    focus = recipe["focus_areas"][0]
    draft = {
        "title": recipe["title"] or "A described call",
        "as_of": "2027-03-09T10:15",
        "caller": {
            "customer_name": "Odalys Finch",
            "address": "41 Quarry Bend",
            "zip": "99950" if outside else recipe["zip_inside_the_area"] or "85003",
            "in_service_area": not outside,
            "service_type": asked.sources.get("services", "repair").splitlines()[-1],
            "other_facts": [],
            "persona": "Brisk and polite",
            "goal": "You want help.",
            "opening_line": "Hi, I need some help.",
        },
        "mocks": [mock(tool["name"], _RESULTS.get(tool.get("capability"), {"status": "booked"})) for tool in mocked],
        "tool_checks": [],
        "transfer": None,
        "says": [],
        "never_says": [],
        "rubric": [{"source": "recipe", "quote": focus, "text": focus}],
    }
    if fee := asked.line_of("fees", r"\$"):
        amount = re.search(r"\$[\d.]*\d", fee)[0]
        draft["rubric"].append({"source": "fees", "quote": fee, "text": f"States the fee of {amount}"})
    if "rule for an emergency" in recipe["generation_instructions"]:
        if rule := asked.line_of("facts", "hang up"):
            draft["rubric"].append({"source": "facts", "quote": rule, "text": "Gives the safety script"})
            return draft
        if not (reason := asked.line_of("transfers", "555")):
            return None
        draft["transfer"] = {"source": "transfers", "quote": reason, "number": None}
    return draft


def mock(tool, result):
    return {"tool": tool, "when_json": None, "result_json": json.dumps(result), "error": None, "times": None}


def author(tamper=lambda draft, asked: None):
    """`tamper` may change the draft in place, or return a whole other answer."""

    def behaviour(body):
        asked = Asked(body)
        draft = draft_for(asked)
        if (other := tamper(draft, asked)) is not None:
            return other
        reply = {"not_applicable": None if draft else "No source says to transfer this.", "case": draft}
        jsonschema_rs.validate(body["response_format"]["json_schema"]["schema"], reply)
        return json.dumps(reply)

    return behaviour
