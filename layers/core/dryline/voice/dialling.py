"""The start of a voice trial: what would stop one, and having its line dialled."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from dryline.authoring.load_config import LoadedConfig
from dryline.checks.after_call import PostCallFields
from dryline.checks.base import checks_of
from dryline.deps import Deps
from dryline.dispatch.hooks import workflow_of
from dryline.errors import BadInput, DrylineError, Outage, suggestion
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.config import prompt_hash
from dryline.model.team import TestLine
from dryline.model.validation import raise_problems
from dryline.platforms.base import platform_named
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import Unconfirmed
from dryline.store.phone_calls import PhoneCall, PhoneCalls
from dryline.voice.callers import dialler_for
from dryline.voice.lines import pointing


def on_test_lines(deps: Deps, bundle: TeamBundle, loaded: LoadedConfig) -> LoadedConfig:
    """The config with only the test lines that are at its vendor, each with the vendor's id for its number."""
    team, agent = loaded.team, loaded.agent
    if loaded.platform.vendor is None:
        raise BadInput(
            f"{bundle.place(None, ('configs', agent.config))}: --voice needs an agent that a phone number can lead "
            f"to, and a {agent.platform} config has no phone or voice. Use a vapi or elevenlabs config"
        )
    if not team.test_lines:
        raise BadInput(
            f"{bundle.place(None, ())}: --voice dials only a declared test line. "
            "List a number that no customer calls under 'test_lines'"
        )
    at_vendor = loaded.platform.phones(deps, team.id).numbers()
    vendor, lines, problems = loaded.platform.vendor.name, {}, []
    for index, line in enumerate(team.test_lines):
        place, number = bundle.place(None, ("test_lines", index)), str(team.locale.phone(line.number))
        for each in at_vendor:
            same_number, same_id = team.locale.same_phone(each.number, number), each.id == line.phone_number_id
            if same_id and not same_number:
                problems.append(f"{place}: at {vendor}, {each.id} is {each.number}, which is not this test line")
            elif same_number and each.objection:
                problems.append(f"{place}: {number} is no safe test line, since {each.objection}")
            elif same_number:
                lines[number] = TestLine(number=number, phone_number_id=each.id)
    raise_problems(problems)
    if not lines:
        where = bundle.place(None, ("test_lines",))
        raise BadInput(f"{where}: config {agent.config} runs on {vendor}, and none of these numbers is in that account")
    return replace(loaded, team=team.replace(test_lines=list(lines.values())))


def voice_problems(deps: Deps, bundle: TeamBundle, loaded: LoadedConfig, cases: Sequence[Case]) -> Iterator[str]:
    team = loaded.team
    for dialler in dict.fromkeys(dialler_for(team, case) for case in cases):
        try:
            dialler(deps, team.id).check(team)
        except BadInput as error:
            yield f"{bundle.place(None, ('voice',))}: {error}"
    for case in cases:
        if case.history:
            yield f"{bundle.place(case.id, ('history',))}: a phone call cannot start in mid-conversation"
    yield from _workflow_problems(deps, bundle, loaded)
    checks = [
        (case, n, check)
        for case in cases
        for n, check in enumerate(checks_of(case))
        if isinstance(check, PostCallFields)
    ]
    supplied = {*team.voice.post_call.fields}
    if checks:
        supplied |= loaded.platform.phones(deps, team.id).extracted_fields(loaded.agent)
    for case, index, check in checks:
        for field in sorted(check.post_call.keys() - supplied):
            yield (
                f"{bundle.place(case.id, ('checks', index))}: config {loaded.agent.config} extracts no '{field}' "
                f"after a call, and voice.post_call.fields does not list it. {suggestion(field, supplied)}"
            )


def _workflow_problems(deps: Deps, bundle: TeamBundle, loaded: LoadedConfig) -> Iterator[str]:
    team, place = loaded.team, bundle.place(None, ("voice", "post_call"))
    workflow, posts_fields = workflow_of(team, loaded.agent.platform), bool(team.voice.post_call.fields)
    if posts_fields and workflow is None:
        yield f"{place}: no workflow can post these 'fields' without a 'sandbox_url' to be sent the call's report"
    if posts_fields and not team.webhook_secret:
        yield f"{place}: the workflow posts its 'fields' with the team's 'webhook_secret', and there is none"
    try:
        deps.secrets.expand_all(team.id, workflow.headers if workflow else {})
        deps.secrets.expand_url(team.id, workflow.url if workflow else "")
        deps.secrets.expand(team.id, team.webhook_secret or "" if posts_fields else "")
    except BadInput as error:
        yield str(error)


def dial(session: Session, line: TestLine) -> None:
    deps, team, trial = session.deps, session.team, session.journal.trial
    platform, calls = platform_named(session.agent.platform), PhoneCalls(deps.records)
    phones, dialler = platform.phones(deps, team.id), dialler_for(team, session.case)(deps, team.id)
    platform.refresh(session)
    start = dialler.ready(session, line.number)
    copy = phones.store_copy(session)
    with pointing(deps, phones, session.agent.platform, line, trial.id, copy):
        session.check_time()
        if stopped := deps.runs.stopped(str(trial.run)):
            raise Outage(stopped)
        call = PhoneCall(
            trial=trial.id,
            team=team.id,
            platform=session.agent.platform,
            number=line.number,
            line_id=str(line.phone_number_id),
            scratch=copy,
            prompt=session.prompt,
            prompt_hash=prompt_hash(session.agent.prompt),
            caller=dialler.name,
            placed_at=deps.clock(),
        )
        calls.save(call)
        try:
            call_id = start()
        except Unconfirmed:
            return  # It may ring all the same, so the line is watched as for any call.
        except DrylineError:
            calls.save(call.replace(over_at=deps.clock()))
            raise
        with suppress(Outage):  # Without its id, it is watched likewise.
            calls.save(call.replace(id=call_id))
