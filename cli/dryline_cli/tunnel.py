"""Serving trials to a vendor through the user's tunnel. Nothing but the trial routes is on that port."""

from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_hex
from urllib.parse import urlsplit

import dryline_dispatch
import dryline_ingest
from dryline.deps import Deps
from dryline.formats.http import Response
from dryline.intercept.post_call import is_webhook
from dryline.intercept.transport import NoAnswer, Outgoing, exchange
from dryline.model.base import JsonObject
from dryline.model.catalog import validated
from dryline.model.errors import BadInput
from dryline.model.tools import Dispatcher
from dryline_cli.host import hosting

_SECONDS = 10


def trial_routes(event: JsonObject, deps: Deps) -> JsonObject:
    """Everything under /t, shared out as template.yaml does."""
    return (dryline_ingest.handle_webhook if is_webhook(event) else dryline_dispatch.handle)(event, deps)


@contextmanager
def behind_tunnel(deps: Deps, public_url: str, port: int) -> Iterator[None]:
    validated(Dispatcher, {"url": public_url}, lambda _: "--public-url")
    if urlsplit(public_url).query or urlsplit(public_url).fragment:
        raise BadInput("--public-url: give the address without a '?' or '#' part")
    question, answer = f"/t/{token_hex(8)}", Response.json({"answer": token_hex(8)})

    def handle(event: JsonObject, deps: Deps) -> JsonObject:
        return answer.to_event() if event["rawPath"] == question else trial_routes(event, deps)

    with hosting(deps, {"t": handle}, port) as local:
        try:
            reply = exchange(deps, Outgoing("POST", public_url.rstrip("/") + question, {}), _SECONDS)
            fault = None if reply.body == answer.body else f"something else answered, with HTTP {reply.status}"
        except NoAnswer as error:
            fault = f"it {error}"
        if fault:
            raise BadInput(f"--public-url {public_url} does not lead here: {fault}. Point the tunnel at {local}")
        yield
