"""The `dryline` command."""

import signal
import sqlite3
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, cast

import typer

from dryline.errors import BadInput, DrylineError, Outage
from dryline_cli import commands
from dryline_cli.console import complain, safe_printing, say
from dryline_cli.old_reports import replacing_old_reports
from dryline_cli.report_options import reports_to_stdout

app = typer.Typer(
    help="Test voice agents through their real tool dispatcher, without touching production.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
    pretty_exceptions_enable=False,
)


@contextmanager
def _explaining_failures() -> Iterator[None]:
    """Give each failure a message and an exit code. Python and Typer would exit 1, which says that a case failed."""
    try:
        yield
    except (typer.Exit, KeyboardInterrupt):
        raise
    except DrylineError as error:
        complain(str(error))
        raise typer.Exit(error.exit_code) from None
    except BaseException as error:
        if isinstance(error, OSError) and error.strerror:
            complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
        elif isinstance(error, sqlite3.OperationalError):  # From a run's lock, or the demo's CRM.
            complain(f"a database on this machine failed: {error}")
        else:
            traceback.print_exc()
            complain("Dryline itself failed. This is a bug, and says nothing about the agent")
        raise typer.Exit(Outage.exit_code) from None


for module in iter_modules(commands.__path__):
    app.command()(_explaining_failures()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)))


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


def _hang_up(*_: object) -> None:
    signal.signal(signal.SIGHUP, lambda *_: None)  # The shell sends it too, and a second stop would end the teardown.
    raise KeyboardInterrupt


def main() -> None:
    # httpx would load its own command line, and with it rich and pygments.
    sys.modules.setdefault("httpx._main", cast(Any, None))
    # A cancelled CI job and a closed terminal tear down as Ctrl-C does. Under nohup, the run goes on.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)
    with safe_printing() as stdout, replacing_old_reports(sys.argv[1:]):
        try:
            # Whoever reads a report from standard output must find nothing else there.
            with redirect_stdout(sys.stderr if reports_to_stdout(sys.argv[1:]) else sys.stdout):
                app()
        except SystemExit as stop:
            if stdout.failure:
                complain(f"standard output was cut short: {stdout.failure.strerror}")
                sys.exit(stop.code or BadInput.exit_code)
            raise
