"""The case editor and the team's settings, without JavaScript."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.model.case import Case
from dryline.model.form_fields import FieldReader, show_fields
from dryline.web.pages.editor import merge, same

A = "/teams/acme/cases/a"
EVERYTHING = {
    "id": "a",
    "title": " Two\r\nlines ",
    "tags": ["one, with a comma", "two"],
    "critical": True,
    "origin": {"call": "c1", "cites": ["The fee is $89"]},
    "hamming_case_id": "h1",
    "max_turns": 9,
    "caller": {"persona": "\nCalm", "goal": "Book", "facts": {" zip": "02134", "none": ""}, "script": ["Hi\r\nthere"]},
    "context": {
        "calling_from": "+16025550100",
        "as_of": "2027-07-04T21:30:15-07:00",
        "start_at": "desk",
        "variables": {"a b": 1, "none": None},
    },
    "replay": [{"tool": "find", "args": {"zip": "85003"}, "result": {"ok": 1}}, {"tool": "find", "error": "Down"}],
    "mocks": [
        {"tool": "book", "when": {"zip": "85003", "n": 1, "at": {"instant": "2027-07-04T21:30"}}, "result": {}},
        {"tool": "book", "error": "Timed out", "times": 2, "after": "find", "delay_ms": 5},
        *({"tool": "find", "result": result} for result in ("", "5", 5, False, [], [1], "a: b", {"a": "true"})),
    ],
    "checks": [
        {"succeeded": "book", "args": {"name": {"regex": "^D"}, "to": {"phone": "602 555 0100"}}, "times": 1},
        {"attempted": "find", "args": {}},
        *({kind: "find"} for kind in ("executed", "replayed", "never")),
        {"order": ["find", "book"]},
        {"writes": []},
        {"writes": [{"tool": "book", "args": {"zip": "85003"}}, {"tool": "cancel"}]},
        *({kind: value} for kind in ("transferred", "handed_off") for value in (True, False, "true")),
        {"ended_by": "agent"},
        {"says": "89"},
        {"never_says": {"regex": "free|gratis"}},
        {"state": "find", "args": {"id": 1}, "expect": "length(jobs) == `1`", "within_seconds": 2.5},
        {"post_call": {"is_booked": True}},
    ],
    "rubric": ["States the fee", "States the fee"],
}
SINGLE_TURN = {"id": "a", "history": [{"role": "user", "content": "Hi"}], "max_turns": 1, "rubric": ["Greets"]}


def store(site, case):
    """With no config, no check is impossible, and one case can hold every kind."""
    site.deps.teams.change("acme", lambda team: team.replace(configs={}))
    site.deps.teams.save_case("acme", Case.model_validate(case))
    return site.case()


@pytest.mark.parametrize("case", [EVERYTHING, SINGLE_TURN])
def test_an_edit_changes_nothing_else_of_a_case(site, editor, case):
    before = store(site, case)

    page = editor.open(A).press("Add a rubric line")
    saved = page.press("Save", {f"rubric.{len(before['rubric'])}.text": "Is kind"})

    assert "✓ Saved" in saved.text
    assert same(site.case(), before | {"rubric": [*before["rubric"], "Is kind"]})


def test_every_kind_of_row_is_read_back_from_its_fields(site, editor):
    before = store(site, EVERYTHING)
    form = editor.open(A).form()

    editor.client.post("/teams/acme/new-case", data=form | {"_base": "{}", "title": "Copy"}).raise_for_status()

    expected = [before["mocks"], before["replay"], before["context"] | {"as_of": "2027-07-04T21:30:15"}]
    assert same([site.case("copy")[key] for key in ("mocks", "replay", "context")], expected)
    assert site.case("copy")["checks"] == [before["checks"][0], {"attempted": "find"}, *before["checks"][2:]]


def test_mistakes_stand_beside_their_fields_and_what_was_typed_stays(site, editor):
    before = site.case()
    page = editor.open(A).press("Add an answer")
    typed = {"title": "New", "mocks.0.answer": "status booked", "context.calling_from": "12", "max_turns": "many"}

    first = page.press("Save", typed)
    second = first.press("Save", {"mocks.0.tool": "book", "mocks.0.answer": "status: booked"})
    third = second.press("Save", {"max_turns": "3"})

    assert (first.status, typed.items() <= first.form().items(), site.case()) == (400, True, before)
    assert 'id="mocks.0.tool-error">▲ Choose a tool.' in first.reply.text
    assert 'id="mocks.0.answer-error">▲ Write each line as a name' in first.reply.text
    assert 'id="max_turns-error">▲ Give a whole number.' in second.reply.text
    assert 'id="context.calling_from-error"' in third.reply.text
    third.press("Save", {"context.calling_from": ""})
    assert site.case()["mocks"] == [{"tool": "book", "result": {"status": "booked"}}]


def test_a_new_case_says_what_it_lacks_and_never_replaces_another(site, editor):
    page, before = editor.open("/teams/acme/new-case"), site.case()
    typed = {"caller.goal": "Book", "checks.0.kind": "not transferred"}

    assert "add at least one check" in page.press("Save", {"title": "B", "caller.goal": "Book"}).text
    assert "already a case with this title" in page.press("Save", typed | {"title": "first"}).text
    for title in ("A", "x" * 60 + " one", "x" * 60 + " two"):
        assert "✓ Saved" in page.press("Save", typed | {"title": title}).text
    page.press("Save", typed | {"title": "Größe / size"})

    assert (site.case(), site.case("größe-size")["checks"]) == (before, [{"transferred": False}])


def test_rows_move_and_go_and_a_recording_can_be_removed(site, editor):
    before = store(site, EVERYTHING)

    editor.open(A).press("Move answer 2 up").press("Remove recording 1").press("Remove check 1").press("Save")

    assert site.case()["mocks"][:2] == before["mocks"][1::-1]
    assert (site.case()["checks"], site.case()["replay"]) == (before["checks"][1:], before["replay"][1:])


def test_two_people_editing_different_things_are_both_saved(site, editor):
    one, other = editor.open(A), site.signed_in("editor").open(A).press("Add a check")

    one.press("Save", {"title": "Mine"})
    other.press("Save", {"tags": "theirs", "checks.1.kind": "says", "checks.1.words": "other"})

    assert (site.case()["title"], site.case()["tags"]) == ("Mine", ["theirs"])
    assert site.case()["checks"] == [{"never": "cancel"}, {"says": "other"}]


def test_two_people_editing_one_thing_are_shown_both(site, editor):
    one, other = editor.open(A), editor.open(A)
    one.press("Save", {"title": "One", "checks.0.tool": "book", "tags": "kept"})

    clash = other.press("Save", {"title": "Other", "checks.0.tool": "find"})

    assert (clash.status, site.case()["title"], clash.form()["title"]) == (409, "One", "Other")
    assert "changed this to “One”" in clash.text
    assert "book" in clash.text.partition("someone else changed this to “[")[2][:30]
    clash.press("Save")
    assert (site.case()["title"], site.case()["tags"]) == ("Other", ["kept"])
    assert site.case()["checks"] == [{"never": "find"}]


def test_an_edit_outlives_the_deletion_of_its_case(site, editor):
    before, page = store(site, EVERYTHING | {"hamming_case_id": None}), editor.open(A)
    assert "No cases yet" in editor.open(A).press("Yes, delete it").text

    told = page.press("Save", {"title": "Still wanted"})
    assert ("deleted this case" in told.text, [*site.deps.teams.cases("acme")]) == (True, [])
    told.press("Save")

    assert same(site.case(), before | {"title": "Still wanted"})


def test_a_recording_is_corrected(site, editor):
    store(
        site, site.case() | {"replay": [{"tool": "find", "args": {"name": "Ode"}, "result": {"name": "Ode", "n": 1}}]}
    )

    editor.open(A).press("Save", {"replay.0.args": "name: Dana", "replay.0.answer": "name: Dana\nn: 1\nzip: 85003"})

    assert site.case()["replay"] == [
        {"tool": "find", "args": {"name": "Dana"}, "result": {"name": "Dana", "n": 1, "zip": "85003"}}
    ]


def test_suites_defaults_and_schedules_are_edited(site, editor):
    suites, defaults, schedules = (f"/teams/acme/settings/{each}" for each in ("suites", "defaults", "schedules"))
    editor.open(A).press("Save", {"tags": "a, b"})
    editor.open(suites).press("Add a suite").press("Save", {"suites.0.name": "nightly", "suites.0.tags": "a, b"})
    mock = {"mocks.0.tool": "book", "mocks.0.kind": "error", "mocks.0.answer": "Down"}
    editor.open(defaults).press("Add an answer").press("Save", mock)
    when = {"schedules.0.suite": "nightly", "schedules.0.days": "MON-FRI", "schedules.0.time": "03:05"}
    saved = editor.open(schedules).press("Add a schedule").press("Save", when)

    in_use = editor.open(suites).press("Remove suite 1").press("Save")

    team = site.deps.teams.as_written("acme").as_written()
    assert (in_use.status, team["suites"]) == (400, {"nightly": {"tags": ["a", "b"]}})
    assert team["default_mocks"] == [{"tool": "book", "error": "Down"}]
    assert team["schedules"] == [{"suite": "nightly", "cron": "5 3 ? * MON-FRI *"}]
    assert when.items() <= saved.form().items()


def test_a_typed_value_is_text_where_the_tool_takes_text():
    reader = FieldReader({"book": {"parameters": {"properties": {"zip": {"type": "string"}}}}})

    read = reader.fields("zip: 85003\n\n rooms : 2\nat: 14:30\ncode: 02134", (), "book")

    assert read == {"zip": "85003", "rooms": 2, "at": "14:30", "code": "02134"}


SCALARS = st.none() | st.booleans() | st.integers(-9, 9) | st.text(' "{:1aetru\n', max_size=4)
VALUES = st.recursive(
    SCALARS, lambda each: st.lists(each) | st.dictionaries(st.text("ab: ", max_size=2), each), max_leaves=5
)


@given(st.dictionaries(st.text("ab: ", max_size=2), VALUES))
def test_any_data_is_read_as_it_was_shown(data):
    assert same(FieldReader({}).fields(show_fields(data), ()), data)


@given(*[st.lists(st.integers(0, 7), unique=True)] * 3)
def test_no_row_that_either_person_added_is_lost_without_a_word(base, mine, theirs):
    clashes = []
    merged = merge(base, mine, theirs, clashes)

    assert set(mine + theirs) - set(base) <= {*merged, *(row for _, rows in clashes for row in rows)}


def test_a_case_too_large_for_a_plain_reply_is_still_edited(site, editor):
    large = {"replay": [{"tool": "find", "result": "<" * 5_000}] * 220, "origin": {"cites": ["<" * 5_000] * 150}}
    before = store(site, site.case() | large)

    page = editor.open(A)
    page.press("Save", {"title": "Large"})

    assert page.reply.num_bytes_downloaded < 1_000_000 < len(page.reply.content) / 4
    assert site.case() == before | {"title": "Large"}


def test_a_suite_keeps_its_audio_when_something_else_in_it_is_edited(site, editor):
    audio = {"noise_db": 15, "interrupt": {"turn": 1, "say": "No, 85003."}}
    typed = {"suites.0.name": "noisy", "suites.0.audio": 'noise_db: 15\ninterrupt: {"turn": 1, "say": "No, 85003."}'}
    editor.open("/teams/acme/settings/suites").press("Add a suite").press("Save", typed)

    editor.open("/teams/acme/settings/suites").press("Save", {"suites.0.repeat": "3"})

    assert site.deps.teams.as_written("acme").as_written()["suites"] == {"noisy": {"audio": audio, "repeat": 3}}
