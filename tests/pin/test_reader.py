import copy
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dryline.authoring.pin import Pinner, pinned_text
from dryline.errors import BadInput
from dryline.model.bundle import TeamBundle
from dryline.model.team import Team
from dryline.model.values import leaves
from dryline.platforms.recorded import outcome_of, read_recorded_call
from tests.fakes.openapi import spec_of
from tests.pin import calls
from tests.pin.calls import CALLER, ON_CALL, answered, asked, said
from tests.support.required import amount

TEAM = Team(id="acme", tools={"find": {"kind": "read"}, "book": {}, "cancel": {}})
STARTED = datetime(2027, 7, 5, 4, 30, tzinfo=UTC)


def read(data):
    return read_recorded_call(data, "call.json")


def ledger_of(data):
    return [(each.tool, each.kind, each.ok) for each in outcome_of(read(data), TEAM, "case", "trial").ledger]


@pytest.mark.parametrize(
    ("vendor", "schema", "fixture"),
    [
        ("vapi", "Call", calls.vapi_call()),
        ("vapi", "ServerMessageEndOfCallReport", calls.vapi_report()),
        ("elevenlabs", "GetConversationResponseModel", calls.elevenlabs_conversation()),
    ],
)
def test_the_fixtures_are_what_the_vendors_send(vendor, schema, fixture):
    spec_of(vendor).check(schema, fixture)

    with pytest.raises(AssertionError, match="analysis"):
        spec_of(vendor).check(schema, fixture | {"analysis": 3})


@pytest.mark.parametrize("data", [calls.vapi_call(), calls.vapi_report(), {"message": calls.vapi_report()}])
def test_a_vapi_call_is_read_the_same_in_each_wrapping(data):
    call = read(data)

    assert (call.platform, call.id, call.caller, call.prompt) == ("vapi", "call-1", CALLER, calls.PROMPT)
    assert (call.started_at, call.seconds, call.cost, call.ended_by) == (STARTED, 120, 0.21, "transfer")
    assert call.variables == {"firstName": "Dana"}
    assert call.post_call == {"is_booked": True, "urgency": "high"}
    assert [each.answered for each in call.attempts] == [True, False, True, False, False]
    assert json.loads(call.attempts[0].result) == calls.CUSTOMER


def test_a_vapi_ledger_trusts_only_what_a_dispatcher_said():
    outcome = outcome_of(read(calls.vapi_call()), TEAM, "case", "trial")

    assert [(each.tool, each.ok, each.unknown) for each in outcome.ledger] == [
        ("find", True, False),
        ("book", False, True),
        ("book", True, False),
        ("cancel", False, True),
        ("transferCall", True, False),
    ]
    assert outcome.ledger[-1].destination == ON_CALL


def test_a_transfer_that_did_not_end_the_call_did_not_connect():
    for reason in ("customer-ended-call", "call.in-progress.error-transfer-failed"):
        assert ledger_of(calls.vapi_call() | {"endedReason": reason})[-1] == ("transferCall", "transfer", False)


def test_a_transfer_by_the_dispatcher_went_where_the_calls_ending_says():
    data = calls.vapi_call([said("user", "Gas!"), asked("a", "transferCall"), answered("a", "transferCall", "ok")])

    assert outcome_of(read(data), TEAM, "case", "trial").ledger[0].destination == ON_CALL


def test_vapi_results_pair_by_id_and_a_new_speaker_is_a_handoff():
    call = read(
        [
            said("bot", "Hello.") | {"assistantName": "Front"},
            answered("trimmed", "find", "lost"),
            asked("a", "find"),
            asked("b", "book"),
            said("user", "Hello?"),
            answered("b", "book", "") | {"error": "CRM down"},
            answered("a", "find", "found"),
            said("bot", "Billing here.") | {"assistantName": "Billing"},
        ]
    )

    assert [(each.result, each.is_error) for each in call.attempts] == [("found", False), ("CRM down", True)]
    assert [event.to for event in call.timeline if event.type == "handoff"] == ["Billing"]


def test_a_pending_result_in_vapis_openai_transcript_is_made_up():
    formatted = calls.messages("Hi.", "Book it.", outcome="Tool Result Still Pending But Proceed Further If Possible.")

    assert not read({"artifact": {"messagesOpenAIFormatted": formatted}}).attempts[0].answered


@pytest.mark.parametrize("wrap", [lambda data: data, lambda data: {"type": "post_call_transcription", "data": data}])
def test_an_elevenlabs_conversation_gives_what_was_really_sent(wrap):
    call = read(wrap(calls.elevenlabs_conversation()))

    assert (call.platform, call.id, call.caller, call.started_at) == ("elevenlabs", "conv_1", CALLER, STARTED)
    assert (call.cost, call.ended_by, call.post_call) == (0.21, "transfer", {"is_booked": True})
    assert call.variables == {"firstName": "Dana"}
    assert [(each.tool, each.sent_args, each.is_error) for each in call.attempts if each.answered] == [
        ("find", {"phone": CALLER, "limit": "1"}, False),
        ("cancel", {"job": "J1"}, True),
        ("book", calls.BOOKING, False),
    ]
    assert "REDACTED" not in call.to_json()


def test_an_elevenlabs_ledger_holds_its_native_transfer_but_no_unattached_tool():
    assert ledger_of(calls.elevenlabs_conversation()) == [
        ("find", "read", True),
        ("cancel", "write", False),
        ("book", "write", True),
        ("transfer_to_number", "transfer", True),
    ]


def test_a_call_that_never_connected_is_no_evidence():
    unconnected = {"id": "c", "orgId": "o", "endedReason": "customer-did-not-answer"}

    assert "customer-did-not-answer" in outcome_of(read(unconnected), TEAM, "case", "trial").error


def test_messages_are_read_bare_or_in_an_object():
    listed = [{"role": "system", "content": "Be kind."}, *calls.messages("Hi.", "Book it.")]

    assert read(listed) == read({"messages": listed})
    assert (read(listed).prompt, read(listed).attempts[0].result) == ("Be kind.", "ok")


@pytest.mark.parametrize(
    ("data", "why"),
    [
        ({"name": "An assistant"}, "expected a Vapi call or end-of-call report"),
        ({"message": {"type": "tool-calls"}}, "Only an end-of-call-report"),
        ({"type": "post_call_audio", "data": {"conversation_id": "c"}}, "Only post_call_transcription"),
        ([calls.vapi_call(), calls.vapi_call()], "Give one call at a time"),
        (calls.vapi_call([said("user", "Hi"), 7]), r"artifact.messages\[1\] must be an object"),
        (calls.vapi_call() | {"startedAt": "yesterday"}, "startedAt must be a time"),
        ([{"role": "tool", "content": "ok"}], "message 1: a tool result with no call"),
    ],
)
def test_what_is_not_a_call_is_refused_with_the_place_and_the_cause(data, why):
    with pytest.raises(BadInput, match=rf"^call\.json: .*{why}"):
        read(data)


SAMPLES = [
    {"message": calls.vapi_report()},
    calls.elevenlabs_conversation(),
    calls.messages("Hi.", "I'm Dana Whitfield.", args=calls.BOOKING, outcome=calls.CUSTOMER),
]
PLACES = [sorted({path[:n] for path, _ in leaves(each) for n in range(1, len(path) + 1)}, key=str) for each in SAMPLES]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["role", "type", "id", "name"]), inner),
    max_leaves=4,
)


@st.composite
def damaged_calls(draw):
    index = draw(st.integers(0, len(SAMPLES) - 1))
    data = copy.deepcopy(SAMPLES[index])
    for *parents, last in draw(st.lists(st.sampled_from(PLACES[index]), min_size=1, max_size=4)):
        with suppress(LookupError, TypeError):  # Earlier damage may have removed this place.
            holder = data
            for step in parents:
                holder = holder[step]
            holder[last] = draw(JUNK)
    return json.loads(json.dumps(data))


def test_any_damage_gives_a_case_or_a_clear_error(deps):
    pinner, ends = Pinner(deps, TeamBundle(TEAM, {})), set()

    @settings(max_examples=amount(60, in_ci=400))
    @given(damaged_calls() | JUNK, st.sampled_from([None, 1, 2]))
    def pin(data, at_turn):
        try:
            call = read(data)
            outcome_of(call, TEAM, "case", "trial").to_json()
            pinned_text(pinner.pin(call, "case", at_turn=at_turn, scripted=True), keep_personal_data=False)
            ends.add("pinned")
        except BadInput:
            ends.add("refused")

    pin()
    assert ends == {"pinned", "refused"}
