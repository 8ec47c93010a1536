"""The `dryline` command."""

import signal
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from dryline_cli import commands
from dryline_cli.console import complain, say

app = typer.Typer(
    help="Test voice agents through their real tool dispatcher, without touching production.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
    pretty_exceptions_enable=False,
)
for module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"dryline {version('dryline')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    from dryline.model.errors import DrylineError

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A cancelled CI job tears down as Ctrl-C does.
    try:
        app()
    except DrylineError as error:
        complain(str(error))
        sys.exit(error.exit_code)
