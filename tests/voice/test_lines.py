"""A test line always goes back to its own config, and no test call reaches that."""

import pytest

from dryline.errors import BadInput
from dryline.local.home import local_deps
from dryline.platforms import cleanup
from dryline.runs import waves
from dryline.runs.teardown import sweep, tear_down
from dryline.store.phone_calls import PhoneCalls, PhoneLines
from dryline.voice import lines
from tests.fakes.server import Reply
from tests.support.teams import write_team
from tests.voice.rig import CALLER, LANES, LINE


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_two_runs_take_turns_on_one_line(platform, rig):
    rig.network.talks.clear()
    first, second = rig.install(platform).create(), rig.create()
    rig.look(first)
    rig.await_calls("talking")

    assert all(rig.look(second)["waiting"] for _ in range(waves.MOST_IDLE_WAVES + 2))
    assert (len(rig.network.calls), rig.deps.runs.rows(second)) == (1, [])

    rig.network.talks.set()
    assert [[row.status for row in rig.finish(run).cases[0].trials] for run in (first, second)] == [["pass"]] * 2
    rig.assert_nothing_left()


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_a_run_with_another_store_waits_too_and_is_not_idle(platform, rig, vendors, tmp_path):
    rig.network.talks.clear()
    elsewhere = local_deps(tmp_path / "another-laptop")
    ours, theirs = rig.install(platform).create(), rig.create(deps=elsewhere)
    rig.look(ours)
    copy = vendors.answerer

    assert not any(rig.look(theirs, elsewhere)["done"] for _ in range(waves.MOST_IDLE_WAVES + 2))
    assert (vendors.answerer, elsewhere.runs.rows(theirs)) == (copy, [])

    rig.network.talks.set()
    assert rig.finish(ours).gate == "pass"
    rig.assert_nothing_left()


def test_a_pool_carries_as_many_calls_as_it_has_lines(rig, vendors, tmp_path):
    rig.network.talks.clear()
    rig.install()
    vendors.vapi.add_number("+16025550152", assistantId=vendors.live)
    pool = [*rig.team.pop("test_lines"), {"number": "(602) 555-0152"}, {"number": "+16025550153"}]
    write_team(tmp_path / "company", {"test_lines": pool})
    rig.team["extends"] = "../company/team.yaml"
    run = rig.create(cases=3)

    rig.look(run)
    rig.look(run)

    assert sorted(call.number for call in rig.network.calls) == [LINE, "+16025550152"]
    rig.network.talks.set()
    assert rig.finish(run).gate == "pass"
    assert len(set(rig.network.answered_by) - {vendors.live}) == 3


@pytest.mark.parametrize(("platform", "caller"), LANES)
def test_an_abort_in_mid_call_ends_it_and_restores_the_line(platform, caller, rig, vendors, monkeypatch):
    can_be_ended = (platform, caller) != ("elevenlabs", "hamming")
    monkeypatch.setattr(cleanup, "SECONDS_TO_END", 30 * can_be_ended)
    rig.network.talks.clear()
    run = rig.install(platform, caller).create()
    rig.look(run)
    rig.await_calls("talking")

    assert tear_down(rig.deps, run, "aborted").gate == "inconclusive"

    assert rig.network.calls[0].hung_up is can_be_ended
    assert [entry.tool for entry in rig.outcome(run).ledger] == ["find"]
    assert vendors.answerer == vendors.live
    if not can_be_ended:
        rig.network.talks.set()
        rig.await_calls()
        sweep(rig.deps)
    rig.assert_nothing_left()


def test_a_call_that_is_still_queued_keeps_the_line_from_the_live_agent(rig, vendors, dispatcher):
    rig.network.rings.clear()
    run = rig.install(caller="hamming").create()
    rig.look(run)

    tear_down(rig.deps, run, "aborted")

    assert vendors.answerer != vendors.live
    assert "may yet ring" in sweep(rig.deps).left[0]
    rig.network.rings.set()
    rig.await_calls()
    assert (sweep(rig.deps).left, dispatcher.requests) == ([], [])
    rig.assert_nothing_left()


class Killed(BaseException):
    pass


def _kill_at(step, monkeypatch):
    """Nothing of the worker's runs afterwards, not even its `finally`."""

    def die(*ignored):
        raise Killed

    save = PhoneCalls.save
    monkeypatch.setattr(PhoneLines, "end_change", die)
    if step == "before the line is changed":
        monkeypatch.setattr("dryline.platforms.vapi.phones.VapiPhones.route", die)
    elif step == "before the call is placed":
        monkeypatch.setattr(PhoneCalls, "save", die)
    elif step == "before the call's id is stored":
        monkeypatch.setattr(PhoneCalls, "save", lambda self, call: die() if call.id else save(self, call))


STEPS = ["before the line is changed", "before the call is placed", "before the call's id is stored", "at the end"]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("then", ["the run goes on", "a sweep", "another run"])
def test_a_killed_worker_s_line_is_restored(step, then, rig, vendors, monkeypatch):
    run = rig.install().create()
    with monkeypatch.context() as patch:
        _kill_at(step, patch)
        with pytest.raises(Killed):
            rig.look(run)
    if rig.network.calls:
        rig.await_calls()
    rig.skipped += lines.CHANGE_SECONDS

    if then == "the run goes on":
        assert rig.finish(run).gate == "pass"
    if then == "another run":
        vendors.vapi.webhooks.delivers, rig.skipped = False, 3600
        assert rig.finish(rig.create()).gate == "pass"
        assert vendors.answerer == vendors.live
    rig.deps.execution_status = lambda run: "KILLED"
    assert sweep(rig.deps).left == []
    rig.assert_nothing_left()


def test_a_line_that_someone_has_pointed_elsewhere_is_left_there(rig, vendors):
    run = rig.install("elevenlabs").create()
    rig.look(run)
    rig.await_calls()
    vendors.elevenlabs.numbers[vendors.line]["agent_id"] = theirs = vendors.elevenlabs.add("agent", {"name": "New"})

    rig.finish(run)

    assert vendors.answerer == theirs


def test_a_line_that_cannot_be_restored_keeps_its_copy_until_it_can(rig, vendors):
    run = rig.install().create()
    rig.look(run)
    vendors.vapi.fault = lambda seen, carry_out: Reply("down", 503) if seen.method == "PATCH" else carry_out()

    assert rig.finish(run).gate == "pass"
    assert (rig.deps.runs.unfinished(), len(vendors.vapi.stored("squad"))) == ([run], 1)

    vendors.vapi.fault = lambda seen, carry_out: carry_out()
    sweep(rig.deps)
    rig.assert_nothing_left()


def test_a_line_that_keeps_its_live_agent_is_not_dialled(rig, vendors):
    def ignore_nulls(seen, carry_out):
        reply = carry_out()
        vendors.vapi.objects["phone-number", vendors.line]["assistantId"] = vendors.live
        return reply

    run = rig.install().create()
    vendors.vapi.fault = ignore_nulls

    assert "does not lead to the scratch copy alone" in rig.finish(run).cases[0].reason
    assert rig.network.calls == []
    rig.assert_nothing_left()


def _production_id(rig):
    return {"test_lines": [{"number": LINE, "phone_number_id": rig.vendors.vapi.add_number("+16025550101")}]}


def _with_a_fallback(rig):
    rig.vendors.vapi.add_number("+16025550102", fallbackDestination={"type": "number", "number": "+16025550199"})
    return {"test_lines": [{"number": "+16025550102"}]}


def _post_call(**settings):
    return lambda rig: {"voice": {"call_from": CALLER, "post_call": settings}}


PROMPT = {"live": {"platform": "prompt", "model": "any", "prompt": "Hi"}}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda rig: {"test_lines": []}, "dials only a declared test line"),
        (lambda rig: {"test_lines": [{"number": "+16025550109"}]}, "none of these numbers is in that account"),
        (_production_id, r"team.yaml:\d+.* is \+16025550101, which is not this test line"),
        (_with_a_fallback, "fallbackDestination could put a test call through"),
        (lambda rig: {"configs": PROMPT}, "a prompt config has no phone or voice"),
        (lambda rig: {"voice": {}}, "nobody can place the call"),
        (lambda rig: {"voice": {"call_from": "+16025550109"}}, "has no such number"),
        (lambda rig: {"voice": {"call_from": LINE}}, "cannot call itself"),
        (_post_call(fields=["job"]), "without a 'sandbox_url'(.|\n)*'webhook_secret'"),
        (lambda rig: _post_call(sandbox_url=rig.team["dispatcher"]["url"] + "/")(rig), "a production address"),
    ],
)
def test_what_cannot_be_called_safely_is_refused_before_anything_changes(change, why, rig, vendors):
    rig.install().team.update(change(rig))

    with pytest.raises(BadInput, match=why):
        rig.create()

    assert {seen.method for seen in vendors.vapi.requests} <= {"GET"}


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_a_field_that_nothing_supplies_is_refused(platform, rig):
    with pytest.raises(BadInput, match=r"case-0.yaml:\d+.*extracts no 'isBooked'.*Did you mean 'is_booked'"):
        rig.install(platform).create({"post_call": {"isBooked": True}})


def test_a_single_turn_case_is_refused(rig):
    with pytest.raises(BadInput, match="cannot start in mid-conversation"):
        rig.install().create(caller=None, history=[{"role": "user", "content": "Hi"}])
