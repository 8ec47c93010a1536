from typing import Annotated

from typer import Option

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def serve(
    teams: options.Teams,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    public_url: options.PublicUrl = None,
) -> None:
    """Serve the web page, the API and the webhooks on loopback.

    Each folder is pushed at the start and whenever it is saved. Edits made through the API are kept.
    """
    import os
    from contextlib import suppress
    from secrets import token_urlsafe

    from dryline.formats.folder import read_folders
    from dryline.local.backend import LocalBackend
    from dryline.local.home import home, local_deps
    from dryline.model.values import brief
    from dryline.operations.access import ADMIN_KEY
    from dryline.threads import background, wait_for
    from dryline.web.api import PUBLIC_URL
    from dryline_cli.console import say, warn
    from dryline_cli.progress import Progress
    from dryline_cli.serving import serving, take_up, what_would_fail_real_calls

    key = os.environ.get(ADMIN_KEY, "").strip()
    environ = {**os.environ, ADMIN_KEY: key or token_urlsafe(24)}
    deps = local_deps(environ=environ)
    deps.publish, folders = Progress(), read_folders(teams)
    LocalBackend(deps).clear_up()
    with serving(deps, port, take_up(deps, folders)) as url, suppress(KeyboardInterrupt):
        environ[PUBLIC_URL] = public_url or environ.get(PUBLIC_URL) or url
        say(f"Serving {', '.join(folder.team.id for folder in folders)} at {url}", bold=True)
        say(f"Admin key: {f'the value of {ADMIN_KEY}' if key else environ[ADMIN_KEY]}")
        say(f"Web page: {url}/ (sign in with that key)")
        if others := sorted(set(deps.teams.ids()) - {folder.team.id for folder in folders}):
            say(f"Also served, as last pushed to {home()}: {brief(', '.join(others))}")
        for why in dict.fromkeys(
            why for team in others for why in what_would_fail_real_calls(deps, deps.teams.get(team))
        ):
            warn(f"real calls would fail: {why}")
        say("Press Ctrl-C to stop.")
        wait_for(background(deps.stopping.wait))
