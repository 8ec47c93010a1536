"""Who is asking, and what their role lets them do."""

import hmac
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, cast

from dryline.deps import Deps
from dryline.model.errors import Forbidden, Unauthorized
from dryline.store.keys import Key, Keys, Role

ADMIN_KEY = "DRYLINE_API_KEY"
FIRST_KEY = Key(id="first", name=ADMIN_KEY, role="admin")
_RANKS: dict[Role, int] = {"viewer": 0, "editor": 1, "admin": 2}


def authenticate(deps: Deps, secret: str) -> Key:
    """The key behind a secret. Every operation takes it as `asker`."""
    if not secret:
        raise Unauthorized("send a key as 'Authorization: Bearer KEY'")
    if key := Keys(deps.records).opened_by(secret):
        if key.revoked_at is not None:
            raise Unauthorized("this key has been revoked")
        return key
    first = deps.secrets.find("", ADMIN_KEY)
    if first and hmac.compare_digest(secret.encode(), first.encode()):
        return FIRST_KEY
    raise Unauthorized("this key is not known here")


def may(asker: Key, role: Role, team: str | None = None) -> bool:
    return _RANKS[asker.role] >= _RANKS[role] and (asker.role == "admin" or team in (None, asker.team))


def require(asker: Key, role: Role, team: str | None = None) -> None:
    if not may(asker, "viewer", team):
        raise Forbidden(f"this key is for the team {asker.team} alone")
    if not may(asker, role, team):
        raise Forbidden(
            f"this needs an {role} key, and yours is {'an' if asker.role == 'editor' else 'a'} {asker.role}'s"
        )


def needs[F: Callable[Concatenate[Deps, Key, ...], Any]](role: Role) -> Callable[[F], F]:
    """Makes a function an operation. If its third parameter is `team`, the role must be held in that team."""

    def guard(operation: F) -> F:
        of_team = role != "admin" and operation.__code__.co_varnames[2 : operation.__code__.co_argcount][:1] == (
            "team",
        )

        @wraps(operation)
        def guarded(deps: Deps, asker: Key, *args: Any, **named: Any) -> Any:
            require(asker, role, (args[0] if args else named["team"]) if of_team else None)
            return operation(deps, asker, *args, **named)

        vars(guarded)["role"] = role
        return cast(F, guarded)

    return guard


def role_of(operation: Callable[..., Any]) -> Role:
    """Fails for a function without `needs`, so no route can be left open by accident."""
    role: Role = vars(operation)["role"]
    return role
