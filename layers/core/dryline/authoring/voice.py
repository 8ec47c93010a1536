"""Finding the test lines of a voice run, and what would stop its cases from running on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dryline.authoring.prepare import Prepared
from dryline.deps import Deps
from dryline.intercept.workflow import workflow_of
from dryline.model.case import Case
from dryline.model.catalog import Catalog, refuse_all
from dryline.model.errors import BadInput, suggestion
from dryline.model.voice import TestLine
from dryline.platforms.callers import dialler_for


def on_test_lines(deps: Deps, catalog: Catalog, prepared: Prepared) -> Prepared:
    """With only the test lines that are at the config's vendor, each with the id that the vendor has for its number."""
    team, agent = prepared.team, prepared.agent
    if prepared.platform.vendor is None:
        raise BadInput(
            f"{catalog.place(None, ('configs', agent.config))}: --voice needs an agent that a phone number can lead "
            f"to, and a {agent.platform} config has no phone or voice. Use a vapi or elevenlabs config"
        )
    if not team.test_lines:
        raise BadInput(
            f"{catalog.place(None, ())}: --voice dials only a declared test line. "
            "List a number that no customer calls under 'test_lines'"
        )
    at_vendor = prepared.platform.phones(deps, team.id).numbers()
    vendor, lines, problems = prepared.platform.vendor.name, {}, []
    for index, line in enumerate(team.test_lines):
        place, number = catalog.place(None, ("test_lines", index)), str(team.locale.phone(line.number))
        for each in at_vendor:
            same_number, same_id = team.locale.same_phone(each.number, number), each.id == line.phone_number_id
            if same_id and not same_number:
                problems.append(f"{place}: at {vendor}, {each.id} is {each.number}, which is not this test line")
            elif same_number and each.objection:
                problems.append(f"{place}: {number} is no safe test line, since {each.objection}")
            elif same_number:
                lines[number] = TestLine(number=number, phone_number_id=each.id)
    refuse_all(problems)
    if not lines:
        where = catalog.place(None, ("test_lines",))
        raise BadInput(f"{where}: config {agent.config} runs on {vendor}, and none of these numbers is in that account")
    return replace(prepared, team=team.but(test_lines=list(lines.values())))


def voice_obstacles(deps: Deps, catalog: Catalog, prepared: Prepared, cases: Sequence[Case]) -> Iterator[str]:
    team = prepared.team
    for dialler in dict.fromkeys(dialler_for(team, case) for case in cases):
        try:
            dialler(deps, team.id).check(team)
        except BadInput as error:
            yield f"{catalog.place(None, ('voice',))}: {error}"
    for case in cases:
        if case.history:
            yield f"{catalog.place(case.id, ('history',))}: a phone call cannot start in mid-conversation"
    yield from _workflow_obstacles(deps, catalog, prepared)
    checks = [(case, index, check) for case in cases for index, check in enumerate(case.checks) if check.post_call]
    supplied = {*team.voice.post_call.fields}
    if checks:
        supplied |= prepared.platform.phones(deps, team.id).extracted_fields(prepared.agent)
    for case, index, check in checks:
        for field in sorted((check.post_call or {}).keys() - supplied):
            yield (
                f"{catalog.place(case.id, ('checks', index))}: config {prepared.agent.config} extracts no '{field}' "
                f"after a call, and voice.post_call.fields does not list it. {suggestion(field, supplied)}"
            )


def _workflow_obstacles(deps: Deps, catalog: Catalog, prepared: Prepared) -> Iterator[str]:
    team, place = prepared.team, catalog.place(None, ("voice", "post_call"))
    workflow, posts_fields = workflow_of(team, prepared.agent.platform), bool(team.voice.post_call.fields)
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
