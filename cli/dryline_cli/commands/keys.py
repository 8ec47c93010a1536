from datetime import UTC, datetime
from typing import Annotated

from typer import Option

from dryline_cli import options


def keys(
    create: Annotated[str | None, Option(metavar="NAME", help="Make a key for this person or system.")] = None,
    role: Annotated[str, Option(metavar="ROLE", help="With --create: viewer, editor or admin.")] = "viewer",
    team: Annotated[str | None, Option(metavar="ID", help="With --create: the team of a viewer or editor.")] = None,
    revoke: Annotated[str | None, Option(metavar="ID", help="Stop this key from working.")] = None,
    remote: options.Remote = None,
) -> None:
    """List the API's keys, make one or revoke one."""
    from dryline.errors import BadInput
    from dryline.model.base import is_name
    from dryline.model.validation import parsed
    from dryline.operations.base import every_item
    from dryline.operations.keys import KeyRequest, create_key, list_keys, revoke_key
    from dryline_cli.console import say, warn
    from dryline_cli.progress import open_client

    client = open_client(remote)
    if create is not None and revoke is not None:
        raise BadInput("give --create or --revoke, not both")
    if create is not None:
        new = client.call(create_key, parsed(KeyRequest.model_validate, {"name": create, "role": role, "team": team}))
        say(new.secret)
        warn(f"this is the only time that key {new.id} is shown")
    elif revoke is not None:
        if not is_name(revoke):
            raise BadInput("--revoke: give a key's id, as `dryline keys` lists it")
        key = client.call(revoke_key, revoke)
        say(f"Revoked {key.id} ({key.name}).")
    else:
        listed = sorted(every_item(lambda **page: client.call(list_keys, **page)), key=lambda key: key.created_at)
        width = max((len(key.team or "all teams") for key in listed), default=0)
        for key in listed:
            made = f"{datetime.fromtimestamp(key.created_at, UTC):%Y-%m-%d}"
            name = f"{key.name} (revoked)" if key.revoked_at else key.name
            say(f"{key.id}  {made}  {key.role:<6}  {key.team or 'all teams':<{width}}  {name}")
        if not listed:
            say("There are no keys yet. Make one with --create NAME --role ROLE --team ID.")
