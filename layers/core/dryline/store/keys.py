"""API keys. The store holds each one's hash, never the key."""

import hmac
import re
from collections.abc import Iterator
from hashlib import sha256
from secrets import token_hex, token_urlsafe
from typing import Literal

from pydantic import Field

from dryline.errors import NotFound
from dryline.model.base import Record
from dryline.store.records import Records

type Role = Literal["viewer", "editor", "admin"]

_SHAPE = re.compile(r"dryline_([0-9a-f]{12})_[\w-]{43}", re.ASCII)


class Key(Record):
    id: str
    name: str
    role: Role
    team: str | None = Field(None, description="None for an admin.")
    created_at: float = 0
    revoked_at: float | None = None


class _Stored(Record):
    key: Key
    hash: str


def _hash(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()  # 256 random bits need no salt and no stretching.


class Keys:
    def __init__(self, records: Records) -> None:
        self._records = records

    def create(self, name: str, role: Role, team: str | None, now: float) -> tuple[Key, str]:
        """Make a key, and return its record and the secret that is shown once."""
        key = Key(id=token_hex(6), name=name, role=role, team=team, created_at=now)
        secret = f"dryline_{key.id}_{token_urlsafe(32)}"
        self._records.create("keys", key.id, _Stored(key=key, hash=_hash(secret)).to_json())
        return key, secret

    def opened_by(self, secret: str) -> Key | None:
        """The key that a secret opens. It is read afresh each time, so that revoking takes effect at once."""
        shaped = _SHAPE.fullmatch(secret)
        item = self._records.get("keys", shaped[1]) if shaped else None
        stored = _Stored.model_validate_json(item.body) if item else None
        return stored.key if stored and hmac.compare_digest(stored.hash, _hash(secret)) else None

    def after(self, key: str | None = None) -> Iterator[Key]:
        return (_Stored.model_validate_json(item.body).key for item in self._records.query("keys", after=key))

    def revoke(self, key: str, now: float) -> Key:
        def revoked(body: str | None) -> str:
            if body is None:
                raise NotFound(f"there is no key '{key}'")
            stored = _Stored.model_validate_json(body)
            return stored.replace(key=stored.key.replace(revoked_at=stored.key.revoked_at or now)).to_json()

        return _Stored.model_validate_json(self._records.update("keys", key, revoked).body).key
