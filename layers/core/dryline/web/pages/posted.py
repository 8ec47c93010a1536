"""What a browser sent with a form."""

from dataclasses import dataclass, field
from email import message_from_bytes, policy
from typing import cast
from urllib.parse import parse_qsl

from dryline.formats.http import Request


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class Posted:
    fields: dict[str, str] = field(default_factory=dict)
    upload: Upload | None = None

    @classmethod
    def of(cls, request: Request) -> "Posted":
        kind = request.headers.get("content-type", "")
        if not kind.startswith("multipart/form-data"):
            pairs = parse_qsl(request.body.decode(errors="replace"), keep_blank_values=True)
            return cls({name: value.replace("\r\n", "\n") for name, value in pairs})
        fields, upload = {}, None
        message = message_from_bytes(f"content-type: {kind}\r\n\r\n".encode() + request.body, policy=policy.HTTP)
        for part in message.iter_parts():
            content = cast(bytes | None, part.get_payload(decode=True)) or b""
            if file_name := part.get_filename():
                upload = Upload(file_name, content)
            else:
                fields[str(part.get_param("name", header="content-disposition"))] = content.decode(errors="replace")
        return cls(fields, upload)
