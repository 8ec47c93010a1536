"""The sample company's servers on one loopback port: production, a sandbox, and an OpenAI-compatible endpoint."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dryline.deps import Deps, Handle
from dryline.dispatch.routes import answers_http
from dryline.formats.files import read_bytes, write_files
from dryline.formats.http import Request, Response
from dryline.local.host import hosting
from dryline.model.base import JsonObject
from dryline.model.values import object_at, parse_json, to_json
from dryline_cli.console import warn
from dryline_cli.sample.crm import Crm
from dryline_cli.sample.models import next_message, opinion

TEAM = Path(__file__).parent / "team"
_CALLS = Path(__file__).parent / "calls"  # Five fictional calls to the broken config, to try `audit` and `pin` on.
_URL_IN_FILES = "http://127.0.0.1:8710"
_MODEL_IN_FILES = f"{{name: sample-rules, base_url: {_URL_IN_FILES}/v1}}"
_PORT = re.compile(rb"(?<=127\.0\.0\.1:)\d+")


@dataclass(frozen=True)
class Sample:
    team: Path
    calls: Path
    url: str
    production: Crm
    sandbox: Crm


@contextmanager
def sample_company(deps: Deps, folder: Path, model: str | None = None, port: int = 0) -> Iterator[Sample]:
    """Start the servers, and write a team that points at them. Other files in the team's folder are left alone."""
    team = folder / "northwind-hvac"
    folder.mkdir(parents=True, exist_ok=True)
    production, sandbox = Crm(folder / "production.db", is_sandbox=False), Crm(folder / "sandbox.db", is_sandbox=True)
    routes = {"production": _dispatcher(production), "sandbox": _dispatcher(sandbox), "v1": _chat_completions}
    with hosting(deps, routes, port) as url:
        settings = (TEAM / "team.yaml").read_text(encoding="utf-8")
        settings = settings.replace(_MODEL_IN_FILES, to_json(model)) if model else settings
        files = {file.relative_to(TEAM): file.read_bytes() for file in TEAM.rglob("*") if file.is_file()}
        write_copy(team, files | {Path("team.yaml"): settings.replace(_URL_IN_FILES, url).encode()})
        write_copy(folder / "calls", {Path(file.name): file.read_bytes() for file in _CALLS.iterdir()})
        yield Sample(team, folder / "calls", url, production, sandbox)


def _dispatcher(crm: Crm) -> Handle:
    @answers_http
    def handle(event: JsonObject, deps: Deps) -> JsonObject:
        request = Request.from_event(event)
        status, result = crm.run(request.path[-1], object_at(parse_json(request.body, "the request")), request.headers)
        return Response.json(result, status).to_event()

    return handle


def _chat_completions(event: JsonObject, deps: Deps) -> JsonObject:
    body = json.loads(Request.from_event(event).body)
    if "response_format" in body:
        message = {"role": "assistant", "content": to_json(opinion(json.loads(body["messages"][1]["content"])))}
    else:
        message = next_message(body["messages"], [each["function"]["name"] for each in body.get("tools", ())])
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    reply = {"id": "sample", "object": "chat.completion", "created": 0, "model": body["model"], "choices": [choice]}
    if not body.get("stream"):
        return Response.json(reply).to_event()
    for index, call in enumerate(object_at(message).get("tool_calls", ())):
        call["index"] = index
    chunk = reply | {
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": message, "finish_reason": choice["finish_reason"]}],
    }
    events = f"data: {to_json(chunk)}\n\ndata: [DONE]\n\n"
    return Response(200, events.encode(), {"content-type": "text/event-stream"}).to_event()


def write_copy(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Write a folder of the demo's. A file that differs in more than its ports is first saved beside it."""
    found = {name: read_bytes(folder / name) for name in files if (folder / name).exists()}
    if changed := {name: old for name, old in found.items() if _PORT.sub(b"", old) != _PORT.sub(b"", files[name])}:
        saved = folder.with_name(f"saved-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        write_files({saved / name: [old] for name, old in changed.items()})
        warn(f"the demo writes its files afresh. The files that differed are saved in {saved}")
    write_files({folder / name: [content] for name, content in files.items()}, overwrite=True)
