"""A conversation by hand: the lines that a person types, and what the agent has done by each of them."""

from pydantic import Field

from dryline.model.audit import TranscriptLine
from dryline.model.base import Record
from dryline.model.values import json_or_text, to_json
from dryline.store.records import Records


class ChatTurn(Record):
    number: int = Field(description="How many lines the person had typed.")
    lines: list[TranscriptLine] = Field(description="What has happened since the turn before.")
    ended: str | None = Field(None, description="Why the conversation is over, if it is.")


class Chats:
    def __init__(self, records: Records, run: str) -> None:
        self._records, self._partition = records, f"run#{run}"

    def say(self, number: int, text: str) -> None:
        """Store the person's line. An empty one hangs up."""
        self._records.create(self._partition, f"said#{number:03}", to_json(text))

    def said(self, number: int) -> str | None:
        item = self._records.get(self._partition, f"said#{number:03}")
        return str(json_or_text(item.body)) if item else None

    def tell(self, turn: ChatTurn) -> None:
        self._records.create(self._partition, f"turn#{turn.number:03}", turn.to_json())

    def turn(self, number: int) -> ChatTurn | None:
        item = self._records.get(self._partition, f"turn#{number:03}")
        return ChatTurn.model_validate_json(item.body) if item else None
