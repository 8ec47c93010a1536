from typer import Exit

from dryline_cli import options


def sweep(remote: options.Remote = None) -> None:
    """Close killed runs, and remove what they left at a vendor.

    Exits 3 if any is still there.
    """
    from dryline.model.values import counted
    from dryline.runs.sweep import sweep_in_detail
    from dryline_cli.console import say
    from dryline_cli.liveness import forget_all_but, was_killed
    from dryline_cli.local import local_deps
    from dryline_cli.remote import Remote

    if remote is None:
        deps = local_deps()
        cleanup = sweep_in_detail(deps, was_killed)
        forget_all_but(deps.runs.unfinished())
    else:
        cleanup = Remote.at(remote).sweep()
    for removed in cleanup.removed:
        say(f"removed {removed}")
    for left in cleanup.left:
        say(f"still there: {left}", "yellow")
    advice = f" Sweep again for the {len(cleanup.left)} still there." if cleanup.left else ""
    say(f"Removed {counted(len(cleanup.removed), 'scratch object')}.{advice}", bold=True)
    raise Exit(3 if cleanup.left else 0)
