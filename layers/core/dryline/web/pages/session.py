"""Staying signed in.

The cookie holds a random token, and the store holds the key masked by that token. Neither is of use alone, and the key
is checked afresh at each request, so a session ends the moment that its key is revoked or replaced.
"""

import hmac
import re
from dataclasses import dataclass
from itertools import islice, takewhile
from secrets import token_hex

from dryline.deps import Deps
from dryline.errors import Unauthorized
from dryline.formats.http import Request
from dryline.model.secrets import masked
from dryline.model.values import digest, json_or_text, to_json
from dryline.operations.access import authenticate
from dryline.store.keys import Key

LIFETIME_SECONDS = 12 * 3_600
_PARTITION = "sessions"
_SWEPT_AT_ONCE = 10


@dataclass(frozen=True)
class Session:
    token: str
    """When it ends, a dot, and 256 random bits."""
    key: Key

    @property
    def form_token(self) -> str:
        """The token that forms carry. Another site cannot read it, so it cannot forge one."""
        return hmac.new(self.token.encode(), b"form", "sha256").hexdigest()


def sign_in(deps: Deps, secret: str) -> Session:
    if not secret:
        raise Unauthorized("paste your key here")
    key = authenticate(deps, secret)
    token = f"{int(deps.clock()) + LIFETIME_SECONDS:012}.{token_hex(32)}"
    _sweep(deps)
    deps.records.create(_PARTITION, _record_key(token), to_json(masked(secret.encode(), token).hex()))
    return Session(token, key)


def resume(deps: Deps, request: Request) -> Session | None:
    found = re.search(
        rf"(?:^|; ){_cookie_name(request)}=([0-9]{{12}}\.[0-9a-f]{{64}})", request.headers.get("cookie", "")
    )
    item = deps.records.get(_PARTITION, _record_key(found[1])) if found and not _has_ended(deps, found[1]) else None
    if found is None or item is None:
        return None
    secret = masked(bytes.fromhex(json_or_text(item.body)), found[1]).decode()
    try:
        return Session(found[1], authenticate(deps, secret))
    except Unauthorized:
        return None


def sign_out(deps: Deps, session: Session) -> None:
    deps.records.delete(_PARTITION, _record_key(session.token))


def cookie(request: Request, session: Session) -> str:
    secure = "; Secure" if _is_https(request) else ""
    return (
        f"{_cookie_name(request)}={session.token}; Path=/; Max-Age={LIFETIME_SECONDS}; HttpOnly; SameSite=Lax{secure}"
    )


def _is_https(request: Request) -> bool:
    return request.headers.get("x-forwarded-proto") != "http"


def _cookie_name(request: Request) -> str:
    # The prefix keeps other APIs under amazonaws.com from setting it. Browsers take it over HTTPS only.
    return "__Host-dryline" if _is_https(request) else "dryline"


def _record_key(token: str) -> str:
    return f"{token.partition('.')[0]}.{digest(token)}"


def _has_ended(deps: Deps, token_or_record_key: str) -> bool:
    return int(token_or_record_key.partition(".")[0]) <= deps.clock()


def _sweep(deps: Deps) -> None:
    oldest = list(islice(deps.records.query(_PARTITION, page=_SWEPT_AT_ONCE), _SWEPT_AT_ONCE))
    for item in takewhile(lambda item: _has_ended(deps, item.sk), oldest):
        deps.records.delete(item.pk, item.sk)
