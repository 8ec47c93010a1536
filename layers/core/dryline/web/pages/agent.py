"""A team's agent: reading a prompt, editing a copy, running it beside the live one, and marking the reads."""

from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.values import digest, to_json
from dryline.operations.access import require
from dryline.operations.configs import get_prompts
from dryline.operations.teams import change_team, get_team, list_tools
from dryline.store.versions import versioned
from dryline.web.pages import team
from dryline.web.pages.cases import free_name, name_from
from dryline.web.pages.request import PageRequest

_OF_A_COPY = {"from", "prompt", "first_message", "member"}


def _written(page: PageRequest, config: str) -> JsonObject | None:
    found = page.written.configs.get(config)
    return found.as_written() if found else None


def _is_a_copy(page: PageRequest, config: str) -> bool:
    """Whether the page may change it. The live config, and any that it comes from, stay as they are."""
    live = page.written.live_config
    while live and live != config:
        live = page.written.configs[live].base
    written = _written(page, config) or {}
    return not live and "from" in written and written.keys() <= _OF_A_COPY


def show(page: PageRequest, config: str | None = None, refusal: DrylineError | None = None) -> Response:
    settings = team.settings_of(page)
    if config and config not in settings["configs"]:
        raise NotFound(f"there is no config '{config}'")
    config = config or settings["default_config"] or next(iter(settings["configs"]), "")
    prompts, unread = None, None
    try:
        prompts = get_prompts(*page.scope, config) if config else None
    except DrylineError as error:
        unread = error
    members = [*prompts.greetings] if prompts else []
    chosen = page.typed("member") or page.query.get("member") or (_written(page, config) or {}).get("member")
    return page.show(
        "agent.html",
        refusal,
        settings=settings,
        config=config,
        prompts=prompts,
        unread=unread,
        member=chosen if chosen in members else next(iter(members), ""),
        only_member=page.written.config(config).member if prompts and members[1:] else None,
        is_a_copy=_is_a_copy(page, config),
        new_name=free_name("draft", settings["configs"]),
        seen=digest(to_json(_written(page, config))),
        tools=list_tools(*page.scope).tools,
    )


def save_copy(page: PageRequest, config: str) -> Response:
    try:
        name = _save(page, config)
    except DrylineError as refusal:
        return show(page, config, refusal)
    if page.typed("then") == "run":
        return team.start(page, config=name, baseline=page.written.live_config)
    return page.go("agent", name, done="saved")


def _save(page: PageRequest, config: str) -> str:
    version, settings = versioned(page.written).version, page.written
    member, now, own = page.typed("member"), get_prompts(*page.scope, config), _written(page, config) or {}
    is_new = "name" in page.posted.fields
    name = name_from(page.typed("name")) if is_new else config
    if is_new and (not name or name in settings.configs):
        raise BadInput(f"there is already a config called {name}: choose another name" if name else "name the copy")
    if not (is_new or _is_a_copy(page, config)):
        raise BadInput("this config cannot be changed here, only copied")
    if not is_new and page.typed("seen") != digest(to_json(own)):
        raise Conflict(
            "someone else changed this copy while you were editing. Yours is shown, and saving replaces theirs"
        )
    if not page.typed("prompt"):
        raise BadInput("the prompt cannot be empty")
    if settings.config(config).member not in (None, member or None) and settings.config(config).prompt and member:
        raise BadInput(
            f"a copy can change only one agent’s prompt, and this changes that of {settings.config(config).member}"
        )
    written = ({"from": config} if is_new else own) | {"prompt": page.typed("prompt"), "member": member or None}
    if page.typed("greeting") != now.greetings.get(member, "").strip():
        written["first_message"] = page.typed("greeting")
    # A lone config is live without saying so, and must stay live beside its copy.
    change_team(*page.scope, {"configs": {name: written}, "default_config": settings.live_config}, version=version)
    return name


def delete_copy(page: PageRequest, config: str) -> Response:
    version, settings = versioned(page.written).version, page.written
    users = [f"the copy {name}" for name, each in settings.configs.items() if each.base == config]
    users += [f"a schedule of {each.suite}" for each in settings.schedules if each.config == config]
    if users or not _is_a_copy(page, config):
        why = f"{users[0]} still needs it" if users else "only a copy can be deleted here"
        return show(page, config, BadInput(why))
    change_team(*page.scope, {"configs": {config: None}}, version=version)
    return page.go("agent", done="removed")


def mark_reads(page: PageRequest) -> Response:
    require(page.key, "admin")
    stored = get_team(*page.scope)
    changes = {
        name: stored.value.get("tools", {}).get(name, {}) | {"kind": kind, "always_live": False}
        for name, tool in list_tools(*page.scope).tools.items()
        if tool["kind"] in ("read", "write")
        and tool["kind"] != (kind := "read" if page.typed(f"read.{name}") else "write")
    }
    try:
        change_team(*page.scope, {"tools": changes}, version=stored.version)
    except DrylineError as refusal:
        return show(page, None, refusal)
    return page.go("agent", done="saved")
