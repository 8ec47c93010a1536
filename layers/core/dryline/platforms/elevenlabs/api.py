"""Where ElevenLabs is, and the sorts of scratch object that a trial stores there."""

import time
from collections.abc import Callable, Iterator

from dryline.formats.recorded.fields import objects_in
from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject
from dryline.platforms.base import ScratchKind, Session
from dryline.platforms.vendor_api import Vendor, VendorApi
from dryline.store.scratch import Scratch

ELEVENLABS = Vendor("ElevenLabs", "ELEVENLABS", "https://api.elevenlabs.io", "xi-api-key")
CONVAI = "/v1/convai"
MARK = "X-Dryline-Scratch"
"""A tool must keep its name, which the model reads, so this header carries the unique one."""
_WEBHOOKS = "/v1/workspace/webhooks"


def _pages(api: VendorApi, path: str, search: str) -> Iterator[JsonObject]:
    page = api.get(path, search=search, page_size=100)
    yield page
    while page.get("has_more") and (cursor := text_at(page, "next_cursor")):
        yield (page := api.get(path, search=search, page_size=100, cursor=cursor))


def _finder(path: str, key: str, id_key: str, *name_at: str) -> Callable[[VendorApi, Scratch], list[str]]:
    def find(api: VendorApi, scratch: Scratch) -> list[str]:
        listed = [each for page in _pages(api, path, scratch.search) for each in objects_in(page.get(key), key)]
        return [str(each[id_key]) for each in listed if text_at(each, *name_at) == scratch.name]

    return find


def _find_webhook(api: VendorApi, scratch: Scratch) -> list[str]:
    listed = objects_in(api.get(_WEBHOOKS).get("webhooks"), "webhooks")
    return [str(each["webhook_id"]) for each in listed if each.get("name") == scratch.name]


_TESTS, _AGENTS, _TOOLS = f"{CONVAI}/agent-testing", f"{CONVAI}/agents", f"{CONVAI}/tools"
_find_agent = _finder(_AGENTS, "agents", "agent_id", "name")
_find_tool = _finder(_TOOLS, "tools", "id", "tool_config", "api_schema", "request_headers", MARK)

TEST = ScratchKind("test", f"{_TESTS}/create", "id", _TESTS + "/{id}", _finder(_TESTS, "tests", "id", "name"))
AGENT = ScratchKind("agent", f"{_AGENTS}/create", "agent_id", _AGENTS + "/{id}", _find_agent)
TOOL = ScratchKind("tool", _TOOLS, "id", _TOOLS + "/{id}?force=true", _find_tool)
WEBHOOK = ScratchKind("webhook", _WEBHOOKS, "webhook_id", _WEBHOOKS + "/{id}", _find_webhook)


def poll(session: Session, api: VendorApi, path: str, is_ready: Callable[[JsonObject], bool]) -> JsonObject:
    pause = 0.05
    while not is_ready(found := api.get(path)):
        session.check_time()
        time.sleep(pause)
        pause = min(pause * 2, 2)
    return found
