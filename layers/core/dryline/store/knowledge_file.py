"""A knowledge file as the store and the API carry it."""

from base64 import b64decode, b64encode
from collections.abc import Iterator

from pydantic import Field

from dryline.model.base import Authored, Location
from dryline.model.values import digest


class KnowledgeFile(Authored):
    name: str = Field(min_length=1, max_length=200)
    """Its path within `knowledge/`. The ending says how it is read."""
    text: str | None = None
    base64: str | None = None
    """In place of `text`, for a spreadsheet."""

    @classmethod
    def holding(cls, name: str, content: bytes) -> "KnowledgeFile":
        try:
            return cls.model_construct(name=name, text=content.decode())
        except UnicodeDecodeError:
            return cls.model_construct(name=name, base64=b64encode(content).decode())

    @property
    def content(self) -> bytes:
        return self.text.encode() if self.text is not None else b64decode(self.base64 or "", validate=True)

    @staticmethod
    def key(name: str) -> str:
        """A file's name may hold what a key or a cursor cannot."""
        return digest(name)

    def problems(self) -> Iterator[tuple[Location, str]]:
        # `dryline pull` writes a file of this name.
        parts = self.name.split("/")
        if not self.name.isprintable() or set(self.name) & set("\\:") or any(each[:1] in ".~" for each in parts):
            yield (
                ("name",),
                "give a path within knowledge/, with no '\\' or ':', and no part that starts with '.' or '~'",
            )
        if (self.text is None) == (self.base64 is None):
            yield (), "give either 'text' or 'base64'"
        try:
            self.content  # noqa: B018
        except ValueError:
            yield ("base64",), "this is not base64"
