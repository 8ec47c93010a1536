"""ElevenLabs' API: where it is, how it spells its fields, and the scratch objects that a trial stores there."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from dryline.errors import NotFound, Outage
from dryline.formats.messages import number_at, objects_in
from dryline.model.base import JsonObject
from dryline.model.values import object_at, text_at
from dryline.platforms.base import CallPage
from dryline.platforms.scratch import Scratch, ScratchKind, delete
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import Vendor, VendorApi, segment

ELEVENLABS = Vendor("ElevenLabs", "ELEVENLABS", "https://api.elevenlabs.io", "xi-api-key")
CONVAI = "/v1/convai"
MARK = "X-Dryline-Scratch"
"""A tool must keep its name, which the model reads, so this header carries the unique one."""
OVER = ("done", "failed")
"""The statuses of a conversation that will change no more."""
_WEBHOOKS, _MCP_SERVERS = "/v1/workspace/webhooks", f"{CONVAI}/mcp-servers"
_TESTS, _AGENTS, _TOOLS = f"{CONVAI}/agent-testing", f"{CONVAI}/agents", f"{CONVAI}/tools"
_KEYED_BY_THE_USER = {
    *("properties", "path_params_schema", "request_headers", "schema_overrides", "data_collection", "nodes", "edges"),
    *("language_presets", "text_translations", "text_behavior_overrides"),
}
_USERS_VALUES = {"dynamic_variable_placeholders", "constant_value"}
_CAMEL_IN_THE_API = {"trueExpression", "falseExpression"}
_CALLS_A_PAGE = 100
_MOST_EMPTY_PAGES = 100
TRANSCRIPTION = "post_call_transcription"


def listed(api: VendorApi, path: str, key: str, **query: str) -> Iterator[JsonObject]:
    page = api.get(path, **query, page_size=100)
    yield from objects_in(page.get(key), key)
    cursors, empty = set[str](), 0
    while page.get("has_more") and (cursor := text_at(page, "next_cursor")):
        empty = 0 if page.get(key) else empty + 1
        if cursor in cursors or empty > _MOST_EMPTY_PAGES:
            raise Outage(f"ElevenLabs' list of {key} does not end: it gives a page again, or only empty ones")
        cursors.add(cursor)
        page = api.get(path, **query, page_size=100, cursor=cursor)
        yield from objects_in(page.get(key), key)


def conversations_of(api: VendorApi, agent_id: str) -> list[JsonObject]:
    found = listed(api, f"{CONVAI}/conversations", "conversations", agent_id=agent_id)
    return [each for each in found if each.get("agent_id") == agent_id]


def conversations_between(api: VendorApi, agent_id: str, since: float, until: float) -> Iterator[CallPage]:
    # The schema does not say whether the bounds are included, so they are widened here and applied below.
    bounds = {"call_start_after_unix": str(int(since) - 1), "call_start_before_unix": str(int(until) + 1)}
    summaries = listed(
        api, f"{CONVAI}/conversations", "conversations", agent_id=agent_id, sort_direction="asc", **bounds
    )
    page: dict[str, None] = {}
    latest = since
    for each in summaries:
        began = number_at(each, "start_time_unix_secs") or 0
        if since <= began < until:
            if began < latest:
                raise Outage("ElevenLabs did not list its conversations oldest first, as it was asked to")
            if len(page) >= _CALLS_A_PAGE and began > latest:
                yield CallPage([*page], began)
                page = {}
            page[str(each.get("conversation_id"))], latest = None, began
    yield CallPage([*page], until)


def _finder(path: str, key: str, id_key: str, *name_at: str) -> Callable[[VendorApi, Scratch], list[str]]:
    def find(api: VendorApi, scratch: Scratch) -> list[str]:
        found = listed(api, path, key, search=scratch.search)
        return [str(each[id_key]) for each in found if text_at(each, *name_at) == scratch.name]

    return find


def _find_webhook(api: VendorApi, scratch: Scratch) -> list[str]:
    found = objects_in(api.get(_WEBHOOKS).get("webhooks"), "webhooks")
    return [str(each["webhook_id"]) for each in found if each.get("name") == scratch.name]


def _find_mcp_server(api: VendorApi, scratch: Scratch) -> list[str]:
    found = objects_in(api.get(_MCP_SERVERS).get("mcp_servers"), "mcp_servers")
    return [str(each["id"]) for each in found if text_at(each, "config", "request_headers", MARK) == scratch.name]


def _clear_agent(api: VendorApi, agent: Scratch, force: bool) -> bool:
    """Delete its conversations, which hold what its tools read, and the items that its `data_collection` made."""
    agent_id = str(agent.id)
    try:
        items = object_at(api.get(f"{_AGENTS}/{segment(agent_id)}"), "platform_settings", "analysis_items")
    except NotFound:
        return True
    conversations = conversations_of(api, agent_id)
    if not force and any(each.get("status") not in OVER for each in conversations):
        return False
    for each in conversations:
        delete(api, f"{CONVAI}/conversations/{segment(str(each['conversation_id']))}")
    for item in objects_in(items.get("data_collection"), "analysis_items"):
        path = f"{CONVAI}/analysis-items/{segment(str(item.get('analysis_item_id')))}"
        with suppress(NotFound):
            users = {each.get("id") for each in listed(api, f"{path}/dependent-agents", "agents")}
            if item.get("source") == "user" and users == {agent_id}:
                delete(api, f"{path}?force=true")
    return True


_find_agent = _finder(_AGENTS, "agents", "agent_id", "name")
_find_tool = _finder(_TOOLS, "tools", "id", "tool_config", "api_schema", "request_headers", MARK)

TEST = ScratchKind("test", f"{_TESTS}/create", "id", _TESTS + "/{id}", _finder(_TESTS, "tests", "id", "name"))
AGENT = ScratchKind("agent", f"{_AGENTS}/create", "agent_id", _AGENTS + "/{id}", _find_agent, _clear_agent)
TOOL = ScratchKind("tool", _TOOLS, "id", _TOOLS + "/{id}?force=true", _find_tool)
MCP_SERVER = ScratchKind("MCP server", _MCP_SERVERS, "id", _MCP_SERVERS + "/{id}", _find_mcp_server)
WEBHOOK = ScratchKind("webhook", _WEBHOOKS, "webhook_id", _WEBHOOKS + "/{id}", _find_webhook)


def poll(session: Session, api: VendorApi, path: str, is_ready: Callable[[JsonObject], bool]) -> JsonObject:
    pause = 0.05
    while not is_ready(found := api.get(path)):
        session.check_time()
        time.sleep(pause)
        pause = min(pause * 2, 2)
    return found


def in_snake_case(value: Any, field: str = "") -> Any:
    """Respell the fields as the API does. Names that the user chose, such as a tool's arguments, stay as they are."""
    if isinstance(value, list):
        return [in_snake_case(each, field) for each in value]
    if not isinstance(value, dict) or field in _USERS_VALUES:
        return value
    if field in _KEYED_BY_THE_USER:
        return {name: in_snake_case(each) for name, each in value.items()}
    return {_snake(key): in_snake_case(each, _snake(key)) for key, each in value.items()}


def _snake(key: str) -> str:
    return key if key in _CAMEL_IN_THE_API else re.sub("(?<=[a-z0-9])[A-Z]", lambda found: f"_{found[0].lower()}", key)
