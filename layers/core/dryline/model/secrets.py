"""Secrets: `${NAME}` stands for one everywhere but in the request that needs it, and replies are masked."""

import re
from base64 import b64decode, b64encode, urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import shake_256
from threading import Lock
from urllib.parse import quote, unquote

from dryline.errors import BadInput
from dryline.model.tools import whole_url

MASK = "[secret]"
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "/": "sol", "+": "plus", "=": "equals"}
# Not `token` alone, nor `wifi_password`: the agent may need a page's token for its next call, or read a password out.
_ISSUED = (
    r"(?:(?:access|refresh|auth|api|bearer)[_-]?token|(?:api|secret|private)[_-]?key|(?:client|api)[_-]?secret"
    r"|\b(?:id[_-]?token|password))"
)
_HINTS = ("token", "key", "secret", "password")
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


@lru_cache(maxsize=4096)
def forms_of(secret: str) -> frozenset[str]:
    """What a server might echo of it: all, all but a scheme, one cookie of several, or a Basic login's password."""
    bare = secret.rpartition(" ")[2]
    forms = {secret, bare, unquote(secret)}
    if "://" not in secret:
        forms |= {part for part in re.split(r"[\s;,&=:]", secret) if len(part) >= 8 and re.search(r"\d", part)}
    with suppress(ValueError):
        login = b64decode(bare, validate=True).decode("ascii")
        forms |= {login, login.partition(":")[2]} if ":" in login and login.isprintable() else set()
    return frozenset(filter(_stands_out, forms))


def _stands_out(text: str) -> bool:
    """Whether a text can be hidden. Hiding a short word or number would mangle ordinary text."""
    return len(text) >= 8 or bool(len(text) >= 5 and re.search(r"\d", text) and re.search("[A-Za-z]", text))


def mask(text: str, secret: str) -> str:
    """`text` without `secret`: as it is, escaped for JSON, a URL or HTML, or encoded as base64 or hex."""
    for spelling in _spellings(secret):
        text = text.replace(spelling, MASK)
    # Escaping leaves letters and digits alone, so most text needs no pattern to be compiled or run.
    return _escaped(secret).sub(MASK, text) if _longest_word(secret) in text else text


def mask_issued_credentials(text: str) -> str:
    """`text` without the credentials that a server hands out: fields such as `access_token`, and any JWT."""
    if "eyJ" in text:
        text = re.sub(r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", MASK, text)
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return text
    # The backslashes are those of JSON within a JSON string, whose closing quote has as many as its opening one.
    text = re.sub(rf'(?i)({_ISSUED}(\\{{0,7}})"\s*:\s*\2")(?:(?!\2")(?:\\.|[^"\\]+))++', rf"\1{MASK}", text)
    return re.sub(rf'(?i)({_ISSUED}=)(?:[^&\s"\'<\\]+|\\{{1,7}}/)++', rf"\1{MASK}", text)


@lru_cache(maxsize=4096)
def _spellings(secret: str) -> list[str]:
    raw = secret.encode()
    found = [secret, raw.hex(), raw.hex().upper()]
    for form in ("%{:02X}", "%{:02x}", "\\u{:04x}", "\\u{:04X}"):
        found.append("".join(form.format(byte) for byte in raw))
    # Within longer base64, the secret can start at any of three offsets, and shares its first and last characters.
    for offset, shared in enumerate((0, 2, 3)):
        for encode in (b64encode, urlsafe_b64encode):
            found.append(encode(bytes(offset) + raw).decode()[shared : (offset + len(raw)) * 4 // 3])
    return list(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def _longest_word(secret: str) -> str:
    return max(re.split("[^A-Za-z0-9]", secret), key=len)


@lru_cache(maxsize=4096)
def _escaped(secret: str) -> re.Pattern[str]:
    def any_spelling(found: re.Match[str]) -> str:
        code = ord(found[0])
        literal = "[ +]" if found[0] == " " else re.escape(found[0])
        entity = f"&(?:#0*{code}|#x0*{code:x}|{_ENTITIES.get(found[0], code)});"
        return rf"(?i:%(?:25)*{code:02x}|\\{{1,4}}u{code:04x}|{entity}|\\{{0,7}}{literal})"

    return re.compile(re.sub("[^A-Za-z0-9]", any_spelling, secret))


def is_credential_header(name: str, value: str = "") -> bool:
    """Whether a header is a credential, by name or value. A long word counts, unless the name is known not to."""
    if _CREDENTIAL_HEADER.search(name) or re.match(r"(bearer|basic|token) \S", value, re.IGNORECASE):
        return True
    return not _PLAIN_HEADER.search(name) and (is_credential_value(value) or bool(_LONG_WORD.fullmatch(value)))


def is_credential_value(text: str) -> bool:
    """Whether it looks made by a random generator, as a key or a UUID does and `getSlotsV2` or a date does not."""
    switches = re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z])", text)
    return len(text) >= 16 and " " not in text and (len(switches) >= 3 or text.startswith(("eyJ", "sk-", "sk_")))


def is_credential_field(name: str) -> bool:
    """Whether a field's name is a credential's. An argument called `sessionKey` or `author` is ordinary data."""
    return _CREDENTIAL_FIELD.search(name) is not None


def secret_name(*words: str) -> str:
    """A name that a shell and Parameter Store both take."""
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_")
    return f"AT_{name}" if name[:1].isdigit() else name


def masked(secret: bytes, token: str) -> bytes:
    """Mask, or unmask, what only a token's holder may read. The token is random, and masks nothing else."""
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
        """Keep credentials that were typed into a team's files. They live in this process alone."""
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

    def expand_url(self, team: str, url: str, *, raw_ending: bool = False) -> str:
        """As `expand`, escaping each secret for its place in the URL. What is already escaped stays as it is.

        With `raw_ending`, a secret that ends the path is the rest of the address, and may hold a query.
        """

        def escaped(found: re.Match[str]) -> str:
            value = self.require(team, found[1])
            is_the_rest = raw_ending and found.end() == len(url) and "?" not in url
            if found[0] == url or is_the_rest or (team, found[1]) in self._inline:
                return value
            return re.sub("%25(?=[0-9A-Fa-f]{2})", "%", quote(value, "" if "?" in url[: found.start()] else "/:"))

        if "${" not in url:
            return url
        try:
            whole = REFERENCE.sub(escaped, url)
            return "ws" + whole_url("http" + whole[2:])[4:] if whole.startswith(("ws:", "wss:")) else whole_url(whole)
        except ValueError:
            raise BadInput(f"{team}: with its secrets filled in, {url} is not a whole address") from None

    def reveal_url(self, team: str, url: str) -> str:
        """As `expand_url`, for comparing addresses: one whose secret is not set stays as it is written."""
        try:
            return self.expand_url(team, url)
        except BadInput:
            return url

    def hide(self, text: str, team: str | None = None) -> str:
        """Mask secrets in text from a server that may echo them. With a `team`, only its own are hidden."""
        seen = self._seen.get(team, ()) if team else {each for values in self._seen.values() for each in values}
        for value in sorted(seen, key=len, reverse=True):
            text = mask(text, value)
        return text
