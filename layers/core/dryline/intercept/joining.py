"""Which trial a test call on a standing route belongs to."""

from contextlib import suppress

from dryline.deps import Deps
from dryline.intercept.lifecycle import open_trial
from dryline.model import limits
from dryline.model.errors import NotFound
from dryline.model.team import Team
from dryline.model.trial import CallSigns
from dryline.model.values import digest
from dryline.resolver.callers import line_called, phone_of_test
from dryline.store.journal import Journal
from dryline.store.trials import trial_id

_CALLS_REMEMBERED = 4096


def _calls_seen(_: Deps) -> dict[tuple[str, str], str]:
    return {}


def trial_for(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    """A call stays with the trial that it first joined, so that a late request cannot land in the line's next one."""
    if signs.call_id is None:
        return _first_trial(deps, team, signs)
    seen, call = deps.shared(_calls_seen), (team.id, signs.call_id)
    trial = seen.get(call)
    if trial is None:
        known_as = _in_this_version(team, signs.call_id)
        trial = deps.lines.joined(known_as) or deps.lines.join(known_as, _first_trial(deps, team, signs).trial.id)
    if len(seen) >= _CALLS_REMEMBERED:
        seen.clear()
    seen[call] = trial
    return deps.trials.journal(trial)


def holder_of(deps: Deps, number: str) -> Journal | None:
    """The trial that holds the number, as the store has it now. It may be over."""
    hold = deps.lines.holder(number, deps.clock())
    if hold is None:
        return None
    journal = deps.trials.journal(hold.trial)
    journal.catch_up()
    return journal


def _first_trial(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    for number in filter(None, (line_called(signs, team), phone_of_test(signs, team))):
        if (holder := holder_of(deps, number)) and holder.trial.team == team.id and not holder.is_over(deps.clock()):
            return holder
    return _without_a_case(deps, team, signs)


def _without_a_case(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    caller = phone_of_test(signs, team) or (team.locale.phone(signs.caller) if signs.caller else None)
    call = signs.call_id or f"{caller} in hour {deps.clock() // limits.TRIAL_SECONDS}"
    token = _in_this_version(team, call)  # Its space keeps it from ever opening a trial's URL.
    with suppress(NotFound):
        return deps.trials.journal(trial_id(token))
    return open_trial(deps, token, deps.snapshots.put(team), None, "voice", caller=caller)


def _in_this_version(team: Team, call: str) -> str:
    """Someone who edits a mock and sends the same request again expects the new answer."""
    return f"{digest(team.to_json())} {call}"
