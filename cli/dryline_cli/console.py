"""Printing. What came from a user, a model or a server is shown as text, never obeyed as a terminal code."""

import re

import typer

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "inconclusive": "yellow", "note": "bright_black"}


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    clean = _CONTROL.sub("\ufffd", text)
    return typer.style(clean, fg=colour, bold=bold or None) if colour or bold else clean


def say(text: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    typer.echo(styled(text, colour, bold=bold))


def complain(text: str) -> None:
    for line in text.splitlines():
        typer.echo(f"{styled('error:', 'red', bold=True)} {styled(line)}", err=True)


def warn(text: str) -> None:
    typer.echo(f"{styled('note:', 'yellow', bold=True)} {styled(text)}", err=True)
