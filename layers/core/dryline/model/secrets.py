"""`${NAME}` stands for a secret everywhere but in the request that needs it."""

import re
from collections.abc import Callable, Mapping
from hashlib import shake_256
from threading import Lock
from urllib.parse import quote

from dryline.model.errors import BadInput
from dryline.model.masking import forms_of, mask
from dryline.model.tools import whole_url

REFERENCE = re.compile(r"\$\{(\w+)\}")
_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|cookie|passw|signature|credential|jwt|hmac", re.IGNORECASE)
_PLAIN_HEADER = re.compile(
    r"^(accept|content|cache|user-agent|origin|http-referer|referer)|(version|beta|title|team-id|fields|expand|include)$",
    re.IGNORECASE,
)
_LONG_WORD = re.compile(r"(?=.*[A-Z\d])[\w+/=%.~-]{20,}")
_CREDENTIAL_FIELD = re.compile(
    r"(api.?key|secret|token|password|(access|secret|private).?key|authorization|jwt)$|^secret__", re.IGNORECASE
)


def is_credential_header(name: str, value: str = "") -> bool:
    """By its name or by its value. A long word counts, except under a name that is known to hold something else."""
    if _CREDENTIAL_HEADER.search(name) or re.match(r"(bearer|basic|token) \S", value, re.IGNORECASE):
        return True
    return not _PLAIN_HEADER.search(name) and (is_credential_value(value) or bool(_LONG_WORD.fullmatch(value)))


def is_credential_value(text: str) -> bool:
    """Whether it looks made by a random generator, as a key or a UUID does and `getSlotsV2` or a date does not."""
    switches = re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z])", text)
    return len(text) >= 16 and " " not in text and (len(switches) >= 3 or text.startswith(("eyJ", "sk-", "sk_")))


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
        self._seen: dict[str, frozenset[str]] = {}
        self._lock = Lock()

    def remember(self, team: str, values: Mapping[str, str]) -> None:
        """Credentials that were typed into a team's files. They live in this process alone."""
        self._inline |= {(team, name): value for name, value in values.items()}
        for value in values.values():
            self._note(team, value.strip())

    def find(self, team: str, name: str) -> str | None:
        value = (self._inline.get((team, name)) or self._lookup(team, name) or "").strip()
        if not value.isascii() or not value.isprintable():
            raise BadInput(f"the secret {name} must be plain ASCII on one line")
        self._note(team, value)
        return value or None

    def _note(self, team: str, value: str) -> None:
        if not (forms := forms_of(value)) <= self._seen.get(team, frozenset()):
            with self._lock:
                self._seen = self._seen | {team: self._seen.get(team, frozenset()) | forms}

    def require(self, team: str, name: str) -> str:
        if value := self.find(team, name):
            return value
        raise BadInput(f"{team} needs the secret {name}: {self._advice}")

    def expand(self, team: str, text: str) -> str:
        return REFERENCE.sub(lambda found: self.require(team, found[1]), text)

    def expand_all(self, team: str, headers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.expand(team, value) for name, value in headers.items()}

    def expand_url(self, team: str, url: str) -> str:
        """As `expand`, escaping each secret for its place in the URL. What is already escaped stays as it is."""

        def escaped(found: re.Match[str]) -> str:
            value = self.require(team, found[1])
            if found[0] == url or (team, found[1]) in self._inline:
                return value
            return re.sub("%25(?=[0-9A-Fa-f]{2})", "%", quote(value, "" if "?" in url[: found.start()] else "/:"))

        if "${" not in url:
            return url
        try:
            return whole_url(REFERENCE.sub(escaped, url))
        except ValueError:
            raise BadInput(f"{team}: with its secrets filled in, {url} is not a whole address") from None

    def reveal_url(self, team: str, url: str) -> str:
        """As `expand_url`, for comparing addresses: one whose secret is not set stays as it is written."""
        try:
            return self.expand_url(team, url)
        except BadInput:
            return url

    def hide(self, text: str, team: str | None = None) -> str:
        """For text from a server that may echo what it was sent. With a `team`, only its own secrets are hidden."""
        seen = self._seen.get(team, ()) if team else {each for values in self._seen.values() for each in values}
        for value in sorted(seen, key=len, reverse=True):
            text = mask(text, value)
        return text
