"""How each vendor signs its post-call webhook: an HMAC-SHA256 of the time, a dot and the body's bytes."""

import hmac

from dryline.formats.http import Request
from dryline.model.errors import Unauthorized

OLDEST_SECONDS = 1_800  # As ElevenLabs' SDK has it.
_CLOCK_SKEW_SECONDS = 300


def require_signature(request: Request, platform: str, key: str, now: float) -> None:
    stamp, offered = _elevenlabs(request) if platform == "elevenlabs" else _vapi(request)
    expected = hmac.new(key.encode(), f"{stamp}.".encode() + request.body, "sha256").hexdigest()
    if not stamp.isdecimal() or not any(hmac.compare_digest(each.encode(), expected.encode()) for each in offered):
        raise Unauthorized("the signature is missing, or does not match the body")
    signed_at = float(stamp) / (1000 if len(stamp) > 11 else 1)  # Vapi does not say which unit it uses.
    if not -_CLOCK_SKEW_SECONDS <= now - signed_at <= OLDEST_SECONDS:
        raise Unauthorized("the signature's time is too far from now")


def _vapi(request: Request) -> tuple[str, list[str]]:
    return request.headers.get("x-timestamp", ""), [request.headers.get("x-signature", "")]


def _elevenlabs(request: Request) -> tuple[str, list[str]]:
    parts = [part.strip().partition("=") for part in request.headers.get("elevenlabs-signature", "").split(",")]
    stamp = next((value for name, _, value in parts if name == "t"), "")
    return stamp, [value for name, _, value in parts if name == "v0"]
