"""Two fictional businesses with little in common."""

import json

import pytest

from tests.fakes.openai import opinion
from tests.generate.author import author
from tests.support.teams import prompt_team, write_team

HVAC_TOOLS = {
    "findCustomer": {"kind": "read"},
    "getAppointments": {"kind": "read"},
    "getAvailability": {"kind": "read"},
    "bookAppointment": {"parameters": {"type": "object", "properties": {"zip": {"type": "string"}}}},
    "rescheduleAppointment": {},
    "cancelAppointment": {},
    "sendText": {},
    "transferCall": {"kind": "transfer"},
}
HVAC_KNOWLEDGE = {
    "facts.md": "Saguaro Air is open Monday to Friday, 8 AM to 5 PM. Office: (602) 555-0150.",
    "services.md": "We repair air conditioners.",
    "programs.md": "Members of the Cool Club get 15% off repairs.",
    "fees.csv": "Fee,Amount\nDispatch fee,$89.00\nDuct inspection,$149.50\n",
    "transfers.csv": "Reason,Number\nGas smell,(602) 555-0199\nBilling dispute,(602) 555-0198\n",
    "service-area.csv": "ZIP\n85003\n85004\n",
}
PIANO_TOOLS = {"open_slots": {"kind": "read"}, "create_job": {}, "crm_search_client": {"kind": "read"}}
PIANO_KNOWLEDGE = {
    "handbook.txt": "HARBOUR PIANO\nOpen Tuesday to Saturday. Call 617-555-0120.\n\nSERVICES\nWe tune pianos.\n\n"
    "PRICES\nA standard tuning is $185.\n\nWHERE WE GO\nWe serve 02134, 02135 and 02138.\n"
}


def passes_every_line(body):
    lines = json.loads(body["messages"][1]["content"])["rubric"]
    return opinion(*[("pass", "We can help with that.")] * len(lines))


@pytest.fixture
def make_team(openai, dispatcher, tmp_path):
    openai.models |= {
        "generator": author(),
        "agent": lambda body: "We can help with that.",
        "caller": lambda body: "Thanks, bye. [HANG UP]",
        "judge": passes_every_line,
    }

    def make(name, tools, knowledge, **changes):
        team = prompt_team(openai, dispatcher, id=name, tools=tools, suites={"core": {"recipes": "core"}}) | changes
        team["models"]["generator"] = {"name": "generator", "base_url": openai.base_url}
        folder = write_team(tmp_path / name, team)
        (folder / "knowledge").mkdir(exist_ok=True)
        for file, text in knowledge.items():
            (folder / "knowledge" / file).write_text(text, encoding="utf-8")
        return folder

    return make


@pytest.fixture
def hvac_with(make_team):
    return lambda **changes: make_team("saguaro", HVAC_TOOLS, HVAC_KNOWLEDGE, **changes)


@pytest.fixture
def hvac(hvac_with):
    return hvac_with()


@pytest.fixture
def piano(make_team):
    return make_team("harbour", PIANO_TOOLS, PIANO_KNOWLEDGE, timezone="America/New_York")


@pytest.fixture
def asked(openai):
    """The generator's requests since the last look."""

    def since():
        bodies = openai.bodies("generator")
        openai.requests.clear()
        return bodies

    return since
