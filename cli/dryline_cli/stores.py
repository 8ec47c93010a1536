"""The store that a command works on: a stack's with `--remote`, else the laptop's, through the same API."""

import httpx

from dryline.deps import Deps
from dryline.formats.http import Request, Response
from dryline.model.errors import DrylineError
from dryline.web.access import FIRST_KEY
from dryline.web.api import answer
from dryline_cli.remote import Remote

LAPTOP = "http://localhost"


def open_store(deps: Deps, remote: str | None) -> Remote:
    def in_process(sent: httpx.Request) -> httpx.Response:
        request = Request(sent.method, sent.url.path.strip("/").split("/"), sent.url.query.decode(), {}, sent.read())
        try:
            # Whoever can open the laptop's store is its admin.
            reply = answer(deps, FIRST_KEY, request, LAPTOP)
        except DrylineError as error:
            reply = Response.of_error(error)
        return httpx.Response(reply.status, content=reply.body)

    return Remote.at(remote) if remote is not None else Remote(LAPTOP, "none", httpx.MockTransport(in_process))
