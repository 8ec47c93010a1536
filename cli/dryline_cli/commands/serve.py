from typing import Annotated

from typer import Option

from dryline_cli import options


def serve(
    teams: options.Teams, port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8700
) -> None:
    """Serve the webhooks and the API on loopback."""
    import os
    from contextlib import suppress
    from secrets import token_urlsafe

    import dryline_api
    import dryline_dispatch
    from dryline.web.api import ADMIN_KEY
    from dryline_cli.console import say
    from dryline_cli.host import ANY_OTHER_PATH, hosting
    from dryline_cli.local import local_deps, open_folders

    key = os.environ.get(ADMIN_KEY) or token_urlsafe(24)
    deps = local_deps(environ={**os.environ, ADMIN_KEY: key})
    folders = open_folders(deps, teams)
    for folder in folders:
        deps.teams.save(folder.team)
        for stale in {case.id for case in deps.teams.cases(folder.team.id)} - folder.cases.keys():
            deps.teams.delete_case(folder.team.id, stale)
        for case in folder.cases.values():
            deps.teams.save_case(folder.team.id, case)
    routes = {"t": dryline_dispatch.handle, "hooks": dryline_dispatch.handle, ANY_OTHER_PATH: dryline_api.handle}
    with hosting(deps, routes, port) as url, suppress(KeyboardInterrupt):
        say(f"Serving {', '.join(folder.team.id for folder in folders)} at {url}", bold=True)
        say(f"Admin key: {f'the value of {ADMIN_KEY}' if os.environ.get(ADMIN_KEY) else key}")
        say("Press Ctrl-C to stop.")
        deps.stopping.wait()
