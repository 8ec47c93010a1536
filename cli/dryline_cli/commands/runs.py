from typing import Annotated

from typer import Argument, Option

from dryline_cli import options


def runs(
    team: Annotated[
        str | None, Argument(metavar="[TEAM]", help="A team's folder or id. By default, all.", show_default=False)
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=100, help="How many to list.")] = 50,
    remote: options.Remote = None,
) -> None:
    """List the newest runs."""
    from datetime import UTC, datetime

    from dryline.formats.folder import team_id_of
    from dryline.operations.runs import list_latest_runs, list_runs
    from dryline_cli.console import say
    from dryline_cli.output import print_table
    from dryline_cli.progress import open_client

    client = open_client(remote)
    page = client.call(list_runs, team_id_of(team), limit=limit) if team else client.call(list_latest_runs, limit=limit)
    rows = [
        [
            run.id,
            f"{datetime.fromtimestamp(run.created_at, UTC).astimezone():%Y-%m-%d %H:%M}",
            run.team,
            f"judged {run.rejudges}" if run.rejudges else run.config or "recorded calls",
            run.gate or "running",
            ", ".join(f"{number:,} {status}" for status, number in sorted(run.counts.items()))
            + f"; {run.known_failures:,} known to fail" * bool(run.known_failures),
        ]
        for run in page.items
    ]
    if rows:
        print_table([["run", "started", "team", "config", "gate", "cases"], *rows], indent="")
    else:
        say(f"There are no runs{f' of {team}' if team else ''} yet.")
