"""A vendor's phone numbers: where each leads, and the calls that reach a scratch copy through one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.secrets import masked
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import VendorApi
from dryline.store.phone_calls import PhoneCall, PhoneCalls, ScratchCopy, SigningKey
from dryline.store.trials import trial_id

REPORTS, FIELDS, CALL_START = "post-call", "post-call-fields", "call-start"


@dataclass(frozen=True)
class Number:
    id: str
    number: str
    objection: str | None = None
    """Why it is no safe test line."""
    can_dial: bool = True


class Phones(ABC):
    agent_keys: tuple[str, ...]
    """The keys of a routing that can name who answers."""

    def __init__(self, api: VendorApi) -> None:
        self.api = api

    def answerers(self, routing: JsonObject) -> list[str]:
        return [routing[key] for key in self.agent_keys if routing.get(key)]

    @abstractmethod
    def numbers(self) -> list[Number]:
        """All of the account's numbers."""

    @abstractmethod
    def routing(self, line_id: str) -> JsonObject:
        """Every setting of the line that `route` can change."""

    @abstractmethod
    def route(self, line_id: str, routing: JsonObject) -> None: ...

    @abstractmethod
    def name_behind(self, routing: JsonObject) -> str:
        """The name of what the line leads to, if that could be a scratch copy."""

    @abstractmethod
    def extracted_fields(self, agent: Agent) -> set[str]:
        """What the vendor extracts after a call to this agent."""

    @abstractmethod
    def store_copy(self, session: Session) -> ScratchCopy:
        """Store a scratch copy that signs its report and sends it to the trial."""

    @abstractmethod
    def arrivals(self, call: PhoneCall) -> list[str]:
        """The ids of the calls that have reached the copy."""

    @abstractmethod
    def report(self, call_id: str) -> JsonObject | None:
        """What the webhook would have brought, once the call has ended."""

    @abstractmethod
    def hang_up(self, call_id: str) -> None:
        """End the call, as far as the vendor has a way to."""

    @abstractmethod
    def adopt(self, session: Session, report: JsonObject, copy: ScratchCopy) -> None:
        """Make the report the session's timeline. Raise `Outage` if the call was no fair test."""


def keep_signing_key(deps: Deps, token: str, platform: str, key: str) -> None:
    locked = masked(key.encode(), token).hex()
    PhoneCalls(deps.records).save_key(trial_id(token), SigningKey(platform=platform, locked=locked))
