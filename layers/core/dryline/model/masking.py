"""Taking secrets out of text that a server sent, however it spelled them."""

import re
from base64 import b64decode, b64encode, urlsafe_b64encode
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

MASK = "[secret]"
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "/": "sol", "+": "plus", "=": "equals"}
# Not `token` alone, nor `wifi_password`: the agent may need a page's token for its next call, or read a password out.
_ISSUED = (
    r"(?:(?:access|refresh|auth|api|bearer)[_-]?token|(?:api|secret|private)[_-]?key|(?:client|api)[_-]?secret"
    r"|\b(?:id[_-]?token|password))"
)
_HINTS = ("token", "key", "secret", "password")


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
    """Hiding a short word or number would mangle ordinary text."""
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
