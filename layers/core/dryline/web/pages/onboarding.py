"""Adding a business: reading its agent, marking the tools that only read, and storing the team."""

from urllib.parse import urlencode
from zoneinfo import available_timezones

from dryline.authoring.init import TeamFiles, is_entry
from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.files import decode
from dryline.formats.http import Response
from dryline.model.base import JsonObject, is_name
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.model.validation import parsed
from dryline.model.values import parse_json
from dryline.operations.access import require
from dryline.operations.cases import save_case
from dryline.operations.jobs import Job, get_admin_job, submit
from dryline.operations.teams import save_team
from dryline.operations.vendor_account import InitRequest, draft_team_files
from dryline.web.pages.cases import free_name, name_from
from dryline.web.pages.request import PageRequest, redirect
from dryline.web.pages.team import checked_title


def ask_for_agent(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "admin")
    return page.show("new_team.html", refusal)


def read_agent(page: PageRequest) -> Response:
    require(page.key, "admin")
    upload, agent = page.posted.upload, page.typed("agent")
    try:
        title = checked_title(page, page.typed("name"))
        name = free_name(name_from(title) or "team", page.deps.teams.ids())
        if bool(upload) == bool(agent):
            raise BadInput("give the agent’s id or choose its file" + ", but not both" * bool(agent))
        if agent and (is_entry(agent) or not is_name(agent)):
            raise BadInput("that is not an agent’s id. Copy it from Vapi or ElevenLabs")
        if upload and not upload.name.lower().endswith((".json", ".txt")):
            raise BadInput("choose the agent’s export, a JSON file. The office’s own files come in the next step")
        export = upload and {"definition": parse_json(decode(upload.content, upload.name), upload.name)}
        asked = {"team": name, "source": upload.name if upload else agent, "export": export}
        job = submit(draft_team_files, page.scope[0], parsed(InitRequest.model_validate, asked))
    except DrylineError as refusal:
        return ask_for_agent(page, refusal)
    return redirect(["new-team", job.id], urlencode({"name": title, "agent": agent}))


def _job(page: PageRequest, job: str) -> Job:
    found = get_admin_job(page.scope[0], job)
    if found.kind != "init":
        raise NotFound("there is no page at this address")
    return found


def review(page: PageRequest, job: str, refusal: DrylineError | None = None) -> Response:
    if (found := _job(page, job)).state != "done":
        return page.show("job.html", job=found)
    files = TeamFiles.model_validate(found.result)
    written, _ = files.as_stored()
    tools = {name: tool | {"description": files.descriptions.get(name, "")} for name, tool in _tools(written).items()}
    zones = ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))]
    ticked = [name for name, tool in tools.items() if tool["kind"] == "read" or page.typed(f"read.{name}")]
    name = page.query.get("name") or written["id"]
    return page.show("review_team.html", refusal, files=files, name=name, tools=tools, ticked=ticked, zones=zones)


def _tools(written: JsonObject) -> dict[str, JsonObject]:
    return written.get("tools") or {}


def add_team(page: PageRequest, job: str) -> Response:
    if (found := _job(page, job)).state != "done":
        return review(page, job)
    written, case = TeamFiles.model_validate(found.result).as_stored()
    for name, tool in _tools(written).items():
        if tool["kind"] == "write" and page.typed(f"read.{name}"):
            tool["kind"] = "read"
    try:
        if not page.typed("timezone"):
            raise BadInput("choose the business’s time zone")
        chosen = {"title": page.query.get("name", ""), "timezone": page.typed("timezone")}
        team = parsed(Team.model_validate, written | chosen)
        save_team(page.scope[0], team)
    except Conflict:
        return review(page, job, Conflict(f"there is already a team called {team.title or team.id}"))
    except DrylineError as refusal:
        return review(page, job, refusal)
    save_case(page.scope[0], team.id, parsed(Case.model_validate, case))
    return redirect(["teams", team.id, "knowledge"], "done=added")
