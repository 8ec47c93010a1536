"""What is kept of a tool's address in a vendor's config, when the team says where its tools are too."""

from dryline.model.base import JsonObject
from dryline.model.tools import Dispatcher, Tool, endpoint, target_for

_WIRE = ("dialect", "method", "encoding", "timeout_seconds")


def beneath(name: str, found: Tool, own: Tool, dispatcher: Dispatcher) -> JsonObject:
    """`found`, less whatever would overrule the team's dispatcher or keep the tool from its sandbox."""
    kept = found.as_written()
    if found.url is None:
        return kept
    if own.url or dispatcher.url or (dispatcher.sandbox_url and not own.sandbox_url):
        del kept["url"]
    stated = target_for(name, own, dispatcher, sandbox=False)
    if stated and endpoint(found.url) not in {endpoint(stated.url), endpoint(own.url or dispatcher.url or "")}:
        # Another service: neither the credentials nor the manners of the config's apply to it.
        return {key: value for key, value in kept.items() if key not in (*_WIRE, "headers", "query")}
    kept = {key: value for key, value in kept.items() if not (key in _WIRE and getattr(dispatcher, key))}
    overruled = {header.lower() for header in dispatcher.headers}
    kept["headers"] = {header: value for header, value in found.headers.items() if header.lower() not in overruled}
    if kept["headers"] and not own.headers:
        kept["sandbox_headers"] = {}  # These credentials were given to production alone.
    return kept
