"""One request for a page: the form that it posted, and rendering the reply."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from importlib.resources import files
from secrets import token_hex
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode
from zoneinfo import ZoneInfo

from jinja2 import ChoiceLoader, Environment, PackageLoader
from python_multipart.multipart import Field, File, create_form_parser

from dryline.deps import Deps
from dryline.errors import BadInput, DrylineError
from dryline.formats.http import Request, Response
from dryline.model.team import Team
from dryline.model.values import counted, digest
from dryline.operations.access import may
from dryline.operations.base import Context
from dryline.reports.html import player_script, stylesheet, templates
from dryline.store.keys import Key
from dryline.web.pages.session import Session
from dryline.web.pages.words import plain, sentence

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_MOST_FIELDS = 10_000


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class FormData:
    fields: dict[str, str] = field(default_factory=dict)
    upload: Upload | None = None

    @classmethod
    def of(cls, request: Request) -> "FormData":
        kind = request.headers.get("content-type", "")
        if not kind.startswith("multipart/form-data"):
            pairs = parse_qsl(_text(request.body), keep_blank_values=True)
            return cls({name: value.replace("\r\n", "\n") for name, value in pairs})
        fields, files = list[Field](), list[File]()
        limits = {"MAX_FIELDS": _MOST_FIELDS, "MAX_MEMORY_FILE_SIZE": len(request.body)}
        try:
            parser = create_form_parser({"Content-Type": kind.encode()}, fields.append, files.append, limits)
            parser.write(request.body)
            parser.finalize()
        except ValueError:
            raise BadInput("this form arrived damaged, so nothing was done. Send it again") from None
        # A browser sends a quotation mark in a file's name as %22.
        uploads = (
            Upload(_text(each.file_name).replace("%22", '"'), _content(each)) for each in files if each.file_name
        )
        return cls({_text(each.field_name): _text(each.value) for each in fields}, next(uploads, None))


def _text(sent: bytes | None) -> str:
    return (sent or b"").decode(errors="replace")


def _content(file: File) -> bytes:
    file.file_object.seek(0)
    return file.file_object.read()


@dataclass(frozen=True)
class PageRequest:
    deps: Deps
    session: Session
    team: str
    """Empty on a screen that is no team's."""
    query: dict[str, str]
    posted: FormData
    public_url: str
    headers: dict[str, str]
    stored_team: Team | None = None

    @property
    def written(self) -> Team:
        """The team as it was when the request came."""
        assert self.stored_team
        return self.stored_team

    @property
    def team_title(self) -> str:
        return (self.stored_team and self.stored_team.title) or self.team

    @property
    def key(self) -> Key:
        return self.session.key

    @property
    def scope(self) -> tuple[Context, str]:
        """The first two arguments of a team's operations."""
        return Context(self.deps, self.key, self.public_url), self.team

    def typed(self, name: str) -> str:
        return self.posted.fields.get(name, "").strip()

    def show(self, template: str, refusal: DrylineError | None = None, status: int = 200, **values: Any) -> Response:
        return render(
            template,
            refusal.http_status if refusal else status,
            refusal=refusal,
            session=self.session,
            team=self.team_title,
            home=f"/teams/{self.team}",
            can_edit=may(self.key, "editor", self.team or None),
            is_admin=self.key.role == "admin",
            query=self.query,
            typed=self.query | self.posted.fields,
            now=self.deps.clock(),
            **values,
        )

    def go(self, *steps: str, **query: str) -> Response:
        """Redirect to a screen of this team."""
        return redirect(["teams", self.team, *steps], urlencode(query))


def redirect(path: list[str], query: str = "") -> Response:
    location = "/" + "/".join(quote(step, safe="") for step in path if step)
    return Response(303, b"", {"location": f"{location}?{query}" if query else location})


def download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(200, content, {"content-type": "application/octet-stream", "content-disposition": disposition})


@cache
def assets() -> dict[str, Response]:
    def own(name: str) -> str:
        return (files(__package__) / "static" / name).read_text(encoding="utf-8")

    def asset(text: str, kind: str) -> Response:
        headers = {"content-type": f"{kind}; charset=utf-8", "cache-control": "max-age=31536000, immutable"}
        return Response(200, text.encode(), headers)

    return {
        "page.css": asset(stylesheet() + own("page.css"), "text/css"),
        "page.js": asset(own("page.js") + player_script(), "text/javascript"),
        "icon.svg": asset(own("icon.svg"), "image/svg+xml"),
    }


def render(template: str, status: int = 200, **values: Any) -> Response:
    page = _environment().get_template(template).render(values)
    return Response(status, page.encode(), {"content-type": "text/html; charset=utf-8"})


@cache
def _environment() -> Environment:
    shared = templates()
    assert shared.loader is not None
    environment = shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))
    addresses = {name: f"/static/{name}?v={digest(each.body.decode())[:8]}" for name, each in assets().items()}
    environment.globals = shared.globals | {"assets": addresses, "nonce": partial(token_hex, 8)}
    environment.filters = shared.filters | {"ago": _ago, "moment": _moment, "sentence": sentence, "plain": plain}
    environment.filters["pretty"] = partial(shared.filters["pretty"], longest=None)
    return environment


def _ago(then: float, now: float) -> str:
    passed = now - then
    return next((f"{counted(int(passed // size), unit)} ago" for unit, size in _UNITS if passed >= size), "just now")


def _moment(then: float, timezone: str) -> str:
    local = datetime.fromtimestamp(then, ZoneInfo(timezone))
    return f"{local.day} {local:%b %Y, %H:%M}"
