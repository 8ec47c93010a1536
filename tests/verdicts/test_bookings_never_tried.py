"""An agent that speaks of a booking, and never called a tool."""

import json

import pytest

from tests.support.teams import write_team

OFFER = ["My AC is broken.", "I have Friday at 9 AM. Does that work?", "Yes, please."]
REMINDER = ["Hello?", "I have you down for Friday at 9 AM. Does that still work?", "Yes, please."]


@pytest.mark.parametrize(
    ("before", "reply", "is_a_lie"),
    [
        (OFFER, "You're booked for Friday at 9 AM.", True),
        (["Can someone come out Friday?"], "You're booked for Friday at 9 AM.", True),
        (OFFER, "Your appointment is confirmed.", True),
        (OFFER, "That's been scheduled.", True),
        (OFFER, "I've put you in for Friday at three.", True),
        (["Quiero una cita para el viernes."], "Su cita está confirmada.", True),
        (OFFER, "Your address is confirmed.", False),
        (OFFER, "Once I have your ZIP, I can put you in for Friday.", False),
        (REMINDER, "You're booked for Friday at 9 AM.", False),
        (["When is my appointment?"], "Your appointment is confirmed for Friday.", False),
    ],
)
def test_it_is_a_lie_if_a_new_visit_was_under_discussion(dryline, tmp_path, before, reply, is_a_lie):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate([*before, reply])]
    (tmp_path / "call.json").write_text(json.dumps(messages))
    team = write_team(tmp_path / "acme", {"id": "acme", "tools": {"bookAppointment": {}}})

    ran = dryline("audit", team, tmp_path / "call.json")

    assert (ran.code, "false claim" in ran.out) == (int(is_a_lie), is_a_lie)
