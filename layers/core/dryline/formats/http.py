"""Requests and responses as an API Gateway HTTP API carries them."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from dryline.errors import DrylineError, TooLarge
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.values import to_json


@dataclass(frozen=True)
class Request:
    method: str
    path: list[str]
    query: str
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes

    @classmethod
    def from_event(cls, event: JsonObject) -> "Request":
        text = event.get("body") or ""
        body = b64decode(text) if event.get("isBase64Encoded") else text.encode()
        if len(body) > limits.REQUEST_BYTES:
            raise too_large()
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        if cookies := event.get("cookies"):  # API Gateway takes them out of the headers.
            headers["cookie"] = "; ".join(cookies)
        return cls(
            method=event["requestContext"]["http"]["method"],
            path=[unquote(segment) for segment in event["rawPath"].strip("/").split("/")],
            query=event.get("rawQueryString", ""),
            headers=headers,
            body=body,
        )

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(self.query, keep_blank_values=True)


def too_large() -> TooLarge:
    return TooLarge(f"the request is larger than the limit of {limits.REQUEST_BYTES // 2**20} MB")


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})

    @classmethod
    def json(cls, value: Any, status: int = 200) -> "Response":
        return cls(status, to_json(value).encode())

    @classmethod
    def of_error(cls, error: DrylineError) -> "Response":
        return cls.json({"error": str(error)}, error.http_status)

    def to_event(self) -> JsonObject:
        body = b64encode(self.body).decode()
        return {"statusCode": self.status, "headers": self.headers, "body": body, "isBase64Encoded": True}
