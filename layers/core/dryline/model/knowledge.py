"""What a business has said about itself, in seven blocks."""

from typing import Literal

from pydantic import Field

from dryline.model.base import Record

type Block = Literal["facts", "services", "programs", "agent", "fees", "transfers", "zips"]

BLOCKS: dict[Block, str] = {
    "facts": "facts",
    "services": "services and FAQ",
    "programs": "programs and guidance",
    "agent": "agent config",
    "fees": "fees",
    "transfers": "transfer reasons",
    "zips": "service-area ZIPs",
}


class Fee(Record):
    name: str
    amount: str
    """As `figures.amounts` spells it."""


class TransferReason(Record):
    reason: str
    number: str | None


class Knowledge(Record):
    texts: dict[Block, str] = Field(default_factory=dict)
    """Only the blocks that say something."""
    files: dict[Block, list[str]] = Field(default_factory=dict)
    fees: list[Fee] = Field(default_factory=list)
    transfers: list[TransferReason] = Field(default_factory=list)
    zips: list[str] = Field(default_factory=list)
    """Those that the business serves."""
