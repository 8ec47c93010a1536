"""Taking out of a test's messages whatever would let their receiver dial, or control or listen to a call."""

import re
from typing import Any

from dryline.model.base import JsonObject
from dryline.model.values import object_at

_REMOVED = "[removed]"
_LINKS = frozenset({"controlurl", "listenurl", "webcallurl", "websocketcallurl", "callsipuri"})
# A carrier's handle on the call is enough to redirect it, for a server that has the company's carrier key.
_HANDLES = frozenset(
    {"callsid", "systemcallsid", "sbccallsid", "calltoken", "callcontrolid", "calluuid", "phonecallproviderid"}
)
_SETTINGS = frozenset(
    {"monitor", "credentials", "twilioauthtoken", "twilioapikey", "twilioapisecret", "serverurlsecret"}
    | {"phonecallproviderdetails", "callurl", "conversationuuid"}
)
_CONTROL_URL = re.compile(r"(?:https|wss)://[\w.-]{1,200}\.vapi\.ai/[\w-]+/(?:control|listen|transport)\b")
_TRIAL_URL = re.compile(r"/t/[\w-]{32}", re.ASCII)


def strip_credentials(message: Any) -> Any:
    """A vendor's message without the agent's servers, their secrets, and the links that control the call."""
    return _cleaned(message, _links_of(object_at(message, "message") or object_at(message)), is_settings=True)


def strip_control_links(args: JsonObject, message: JsonObject) -> JsonObject:
    """The arguments without control links, which a static parameter such as `{{call.monitor.controlUrl}}` adds."""
    cleaned: JsonObject = _cleaned(args, _links_of(message), is_settings=False)
    return cleaned


def _links_of(message: JsonObject) -> list[str]:
    monitor = object_at(message, "call", "monitor") or object_at(message, "monitor")
    return [link for link in monitor.values() if isinstance(link, str) and "://" in link]


def _cleaned(value: Any, links: list[str], *, is_settings: bool) -> Any:
    if isinstance(value, str) and "/" in value:
        for link in links:
            value = value.replace(link, _REMOVED)
        value = _CONTROL_URL.sub(_REMOVED, value)
        return _TRIAL_URL.sub("/t/[token]", value) if is_settings else value
    if isinstance(value, list):
        return [_cleaned(child, links, is_settings=is_settings) for child in value]
    if not isinstance(value, dict):
        return value
    kept: JsonObject = {}
    for key, child in value.items():
        name = key.replace("_", "").lower()
        if name in _LINKS or name in _HANDLES:
            kept |= {} if is_settings else {key: _REMOVED}  # The tool may require the argument.
        elif not (is_settings and (name in _SETTINGS or (name == "server" and "url" in object_at(child)))):
            kept[key] = _cleaned(child, links, is_settings=is_settings)
    return kept
