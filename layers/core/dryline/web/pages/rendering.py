"""Templates, and the two files that every page loads."""

from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import ChoiceLoader, Environment, PackageLoader

from dryline.formats.http import Response
from dryline.model.values import counted, digest
from dryline.reports.html import stylesheet, templates

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


@cache
def assets() -> dict[str, Response]:
    def own(name: str) -> str:
        return (files(__package__) / "static" / name).read_text(encoding="utf-8")

    def asset(text: str, kind: str) -> Response:
        headers = {"content-type": f"{kind}; charset=utf-8", "cache-control": "max-age=31536000, immutable"}
        return Response(200, text.encode(), headers)

    return {
        "page.css": asset(stylesheet() + own("page.css"), "text/css"),
        "page.js": asset(own("page.js"), "text/javascript"),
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
    environment.globals = shared.globals | {"assets": addresses}
    environment.filters = shared.filters | {"ago": _ago, "moment": _moment, "sentence": _sentence}
    return environment


def _ago(then: float, now: float) -> str:
    passed = now - then
    return next((f"{counted(int(passed // size), unit)} ago" for unit, size in _UNITS if passed >= size), "just now")


def _moment(then: float, timezone: str) -> str:
    local = datetime.fromtimestamp(then, ZoneInfo(timezone))
    return f"{local.day} {local:%b %Y, %H:%M}"


def _sentence(text: object) -> str:
    """Messages are written to follow a place, as in "checks[0]: …". Here they stand alone."""
    words = str(text)
    first = words.partition(" ")[0]
    words = words[:1].upper() + words[1:] if first.isalpha() and first.islower() else words
    return words if words.endswith((".", "?", "!", "…")) else words + "."
