"""Addresses that a call has a hand in, through its name or its arguments."""

import re
from urllib.parse import quote, urlsplit

from dryline.errors import BadInput
from dryline.model.base import JsonObject
from dryline.model.team import Team
from dryline.model.tools import Target, endpoint
from dryline.model.trial import ToolCall
from dryline.model.values import as_text

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")  # `${NAME}` is a secret.


def fill_placeholders(url: str, args: JsonObject) -> tuple[str, JsonObject]:
    """The URL with its `{argument}`s filled in, and the arguments that are left."""
    if in_host := PLACEHOLDER.search(urlsplit(url).netloc):
        raise BadInput(f"The argument '{in_host[1]}' cannot choose the host that a tool is on.")
    used = set(PLACEHOLDER.findall(url))
    for name in used:
        # A value that a server could read as a path of its own would turn a read into some other request.
        if args.get(name) is None or {"", ".", ".."} & set(re.split(r"[/\\]", as_text(args[name]))):
            raise BadInput(f"The argument '{name}' is missing or cannot be part of an address.")
    filled = PLACEHOLDER.sub(lambda found: quote(as_text(args[found[1]]), safe=""), url)
    return filled, {name: value for name, value in args.items() if name not in used}


def strays(call: ToolCall, target: Target, team: Team) -> bool:
    """Whether the call would steer itself to a part of production that a test must not reach."""
    listed = call.tool in team.tools
    if listed and not PLACEHOLDER.search(target.url):
        return False  # A fixed address was checked when the team was read.
    try:
        url = _spelled(fill_placeholders(target.url, call.args)[0])
    except BadInput:
        return False  # It is never sent.
    off_limits = _off_limits(target, team)
    if not listed and target.dialect == "plain":
        # Where production lies below the sandbox's address, a made-up name could be any of its routes.
        below = url.partition("?")[0].rpartition("/")[0] + "/"
        query = url.partition("?")[2]
        if any(each.startswith(below) and each.partition("?")[2] == query for each in off_limits):
            return True
    return any(re.fullmatch("[^?&]+".join(map(re.escape, PLACEHOLDER.split(each)[::2])), url) for each in off_limits)


def _off_limits(target: Target, team: Team) -> list[str]:
    """The addresses that a test must not reach: all of production from a sandbox, and its writes from a read."""
    urls = [team.dispatcher.url] if target.is_sandbox and team.dispatcher.url else []
    for name, tool in team.tools.items():
        if other := team.production(name):
            is_another_write = tool.kind != "read" and other.method == target.method and other.url != target.url
            if target.is_sandbox or is_another_write:
                urls.append(other.url)
    return [*map(_spelled, urls)]


def _spelled(url: str) -> str:
    host, port, path, query = endpoint(url)
    return f"{host}:{port}{path}?{'&'.join(sorted(query))}"
