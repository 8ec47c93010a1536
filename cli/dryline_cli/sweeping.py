"""What `dryline sweep` does on this machine, and what it says."""

from pathlib import Path

from dryline.model.errors import BadInput, Outage
from dryline.model.values import counted
from dryline.runs.cleanup import Cleanup
from dryline_cli.console import say
from dryline_cli.expiry import expire, remove_older_than
from dryline_cli.liveness import sweep_killed_runs
from dryline_cli.local import home, homes_in_reach, local_deps


def sweep_laptop(older_than: int | None) -> int:
    """Returns the exit code."""
    stores = homes_in_reach()
    if older_than and len(stores) > 1:
        raise BadInput(f"--older-than deletes runs, so name one store with DRYLINE_HOME: {', '.join(map(str, stores))}")
    if not stores:
        above = "" if home().is_absolute() else ", nor in any folder above"
        say(f"There is no store at {home().absolute()}{above}, so nothing was swept.", "yellow")
        say("Sweep in the folder where the run was started, or with the DRYLINE_HOME that it had.")
    return max((_sweep(store, older_than) for store in stores), default=0)


def _sweep(store: Path, older_than: int | None) -> int:
    say(f"Sweeping {store}")
    deps = local_deps(store)
    code = print_cleanup(sweep_killed_runs(deps, store))
    expire(deps)
    if older_than:
        say(f"Deleted {counted(remove_older_than(deps, older_than), 'run')} older than {counted(older_than, 'day')}.")
    return code


def print_cleanup(cleanup: Cleanup) -> int:
    """Returns the exit code."""
    for removed in cleanup.removed:
        say(f"removed {removed}")
    for left in cleanup.left:
        say(f"still there: {left}", "yellow")
    advice = f" Sweep again for the {len(cleanup.left)} still there." if cleanup.left else ""
    say(f"Removed {counted(len(cleanup.removed), 'scratch object')}.{advice}", bold=True)
    return Outage.exit_code if cleanup.left else 0
