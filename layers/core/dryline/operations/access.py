"""Who may do what: keys and their roles, and the settings that only an admin may change or see."""

import hmac
from collections.abc import Iterator

from dryline.deps import Deps
from dryline.errors import Forbidden, Unauthorized
from dryline.formats.credentials import lift_credentials
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.config import Config
from dryline.model.secrets import REFERENCE
from dryline.model.team import Team
from dryline.model.validation import raise_field_errors
from dryline.model.values import dotted, leaves, to_json
from dryline.platforms.base import Platform
from dryline.store.keys import Key, Keys, Role

ADMIN_KEY = "DRYLINE_API_KEY"
FIRST_KEY = Key(id="first", name=ADMIN_KEY, role="admin")
NO_CODE = (
    "an 'entry' runs only from a folder on your own machine. For a stack, serve the agent and use 'platform: http'"
)
_RANKS: dict[Role, int] = {"viewer": 0, "editor": 1, "admin": 2}
EDITABLE_SECTIONS = ("default_mocks", "suites", "schedules")
_EDITABLE_IN_CONFIG = {"from", "prompt", "first_message", "member", "tools"}
_VISIBLE_IN_TEAM = {*EDITABLE_SECTIONS, "id", "timezone", "region", "test_numbers", "default_config", "global_mocks"}
_VISIBLE_IN_TEAM |= {"title", "variables", "audit"}
_VISIBLE_IN_CONFIG = _EDITABLE_IN_CONFIG | {"platform"}
_VISIBLE_IN_TOOL = {"kind", "always_live", "description", "parameters", "volatile", "match_on", "ok_when", "offered"}
_CONFIG_ADVICE = ". An editor's config comes 'from' another, and changes its prompt, greeting, tools or model's name"


def authenticate(deps: Deps, secret: str) -> Key:
    """The key behind a secret."""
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


def may(key: Key, role: Role, team: str | None = None) -> bool:
    return _RANKS[key.role] >= _RANKS[role] and (key.role == "admin" or team in (None, key.team))


def require(key: Key, role: Role, team: str | None = None) -> None:
    if not may(key, "viewer", team):
        raise Forbidden(f"this key is for the team {key.team} alone")
    if not may(key, role, team):
        raise Forbidden(f"this needs an {role} key, and yours is {'an' if key.role == 'editor' else 'a'} {key.role}'s")


def _only(data: JsonObject, keys: set[str]) -> JsonObject:
    return {key: value for key, value in data.items() if key in keys}


def team_as_seen(key: Key, team: Team) -> JsonObject:
    written = team.as_written()
    if key.role == "admin":
        return written
    configs = {
        name: _only(config.as_written(), _VISIBLE_IN_CONFIG) | ({"model": config.model.name} if config.model else {})
        for name, config in team.configs.items()
    }
    return _only(written, _VISIBLE_IN_TEAM) | {"configs": configs, "tools": tools_as_seen(team)}


def tools_as_seen(team: Team) -> dict[str, JsonObject]:
    return {name: {"kind": tool.kind} | _only(tool.as_written(), _VISIBLE_IN_TOOL) for name, tool in team.tools.items()}


def check_team_change(key: Key, before: Team | None, after: Team) -> None:
    """Refuse a change to a team that the key's role may not make, in an edit or in a run's own copy."""
    if key.role != "admin":
        assert before is not None
        _forbid(list(_privileged_changes(before, after)))
    lifted = after.as_written()
    if lift_credentials(lifted):
        # One that an earlier version stored must not stand in the way of other edits.
        typed, stored = dict(leaves(after.as_written())), dict(leaves(before.as_written() if before else {}))
        raise_field_errors(
            (where, "a credential is never stored: write ${NAME} here, and set the secret NAME")
            for where, value in leaves(lifted)
            if typed[where] not in (value, stored.get(where))
        )


def refuse_new_code(before: Team | None, after: Team) -> None:
    """Refuse an `entry` that comes through the API. Even an admin's key must not run code where Dryline is served."""
    known = set(before.entries().values()) if before else set()
    raise_field_errors(
        (("configs", name, "entry"), NO_CODE) for name, code in after.entries().items() if code not in known
    )


def check_case_change(key: Key, before: Case | None, after: Case) -> None:
    """Refuse a vendor's case id from any but an admin: in a shared account it could name another team's case."""
    if key.role != "admin" and after.hamming_case_id not in (None, before and before.hamming_case_id):
        _forbid([("hamming_case_id",)])


def check_fetched_call(key: Key, team: Team, platform: Platform, call: JsonObject) -> None:
    """Refuse a call that is not this team's agent's, since a shared vendor account would hand over any."""
    ours = [
        value for name in team.configs for key, value in team.config(name).settings.items() if key in platform.sources
    ]
    if key.role != "admin" and not any(call.get(key) in ours for key in platform.agent_keys):
        raise Forbidden(
            f"no config of {team.id} names this call's agent by id, so only an admin may fetch it. Give it as a file"
        )


def _forbid(places: list[Location]) -> None:
    if places:
        advice = _CONFIG_ADVICE if any(where[0] == "configs" for where in places) else ""
        raise Forbidden(f"only an admin may change {', '.join(sorted(map(dotted, places))[:10])}{advice}")


def _privileged_changes(before: Team, after: Team) -> Iterator[Location]:
    for key in Team.model_fields.keys() - {*EDITABLE_SECTIONS, "configs", "default_config"}:
        if getattr(before, key) != getattr(after, key):
            yield (key,)
    if after.default_config not in (before.default_config, before.default_config or before.live_config):
        yield ("default_config",)
    for name in before.configs.keys() - after.configs.keys():
        if _wiring(before.configs[name]):
            yield "configs", name
    approved = [_wiring(before.config(name)) for name in before.configs]
    for name in after.configs:
        wiring = _wiring(after.config(name))
        # The whole of it must match one config: an address from one and a key from another would move the key.
        is_an_admins = name in before.configs and _wiring(before.configs[name])
        allowed = [_wiring(before.config(name))] if is_an_admins else approved
        if wiring not in allowed:
            differing = (_differences(wiring, each) for each in allowed or [{}])
            yield from (("configs", name, key) for key in min(differing, key=len))
        # No platform expands a secret in a prompt, and none must come to do so for an editor.
        elif _secrets_in(after.configs[name]) - set().union(*map(_secrets_in, before.configs.values())):
            yield "configs", name, "${NAME}"


def _wiring(config: Config) -> JsonObject:
    """All that decides where a config's requests go, and with what credentials."""
    wiring = {key: value for key, value in config.as_written().items() if key not in _EDITABLE_IN_CONFIG}
    # A model's `options` count: a gateway may take an address from the request's body.
    model = {key: value for key, value in wiring.pop("model", {}).items() if key != "name"}
    return wiring | ({"model": model} if model else {})


def _differences(one: JsonObject, other: JsonObject) -> list[str]:
    return sorted(key for key in one.keys() | other.keys() if one.get(key) != other.get(key))


def _secrets_in(config: Config) -> set[str]:
    return set(REFERENCE.findall(to_json(_only(config.as_written(), _EDITABLE_IN_CONFIG))))
