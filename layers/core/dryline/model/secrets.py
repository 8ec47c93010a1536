"""`${NAME}` stands for a secret everywhere but in the request that needs it."""

import re
from collections.abc import Callable, Mapping
from hashlib import shake_256

from dryline.model.errors import BadInput

REFERENCE = re.compile(r"\$\{(\w+)\}")
_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|cookie|passw|signature|credential", re.IGNORECASE)
_CREDENTIAL_FIELD = re.compile(r"(api.?key|secret|token|password|access.?key|authorization)$|^secret__", re.IGNORECASE)
_SHORTEST_SECRET = 8  # Hiding anything shorter would mangle ordinary text.


def is_credential_header(name: str) -> bool:
    return _CREDENTIAL_HEADER.search(name) is not None


def is_credential_field(name: str) -> bool:
    """Narrower than for a header: an argument called `sessionKey` or `author` is ordinary data."""
    return _CREDENTIAL_FIELD.search(name) is not None


def secret_name(*words: str) -> str:
    """A name that a shell and Parameter Store both take."""
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_")
    return f"AT_{name}" if name[:1].isdigit() else name


def masked(secret: bytes, token: str) -> bytes:
    """Its own inverse. For what only a token's holder may read. The token is random, and masks nothing else."""
    mask = shake_256(f"mask {token}".encode()).digest(len(secret))
    return bytes(one ^ other for one, other in zip(secret, mask, strict=True))


class Secrets:
    def __init__(self, lookup: Callable[[str, str], str | None], advice: str = "set it in the environment") -> None:
        """`lookup` takes a team and a name."""
        self._lookup = lookup
        self._advice = advice
        self._inline: dict[tuple[str, str], str] = {}
        self._seen: frozenset[str] = frozenset()

    def remember(self, team: str, values: Mapping[str, str]) -> None:
        """Credentials that were typed into a team's files. They live in this process alone."""
        self._inline |= {(team, name): value for name, value in values.items()}

    def find(self, team: str, name: str) -> str | None:
        value = (self._inline.get((team, name)) or self._lookup(team, name) or "").strip()
        if not value.isascii() or not value.isprintable():
            raise BadInput(f"the secret {name} must be plain ASCII on one line")
        if len(value) >= _SHORTEST_SECRET and value not in self._seen:
            self._seen |= {value, value.split()[-1]} if len(value.split()[-1]) >= _SHORTEST_SECRET else {value}
        return value or None

    def require(self, team: str, name: str) -> str:
        if value := self.find(team, name):
            return value
        raise BadInput(f"{team} needs the secret {name}: {self._advice}")

    def expand(self, team: str, text: str) -> str:
        return REFERENCE.sub(lambda found: self.require(team, found[1]), text)

    def reveal(self, team: str, text: str) -> str:
        """As `expand`, for comparing addresses: a secret that is not set stays as its name."""
        return REFERENCE.sub(lambda found: self.find(team, found[1]) or found[0], text)

    def expand_all(self, team: str, headers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.expand(team, value) for name, value in headers.items()}

    def hide(self, text: str) -> str:
        """For text from a server that may echo what it was sent."""
        for value in self._seen:
            text = text.replace(value, "[secret]")
        return text
