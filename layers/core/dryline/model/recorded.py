"""A real call, in terms that no vendor owns."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from dryline.model.audio import Audio
from dryline.model.base import JsonObject, Record
from dryline.model.outcome import Attempt, EndedBy, Event, Handoff, Speech
from dryline.model.values import digest, to_json


class RecordedAttempt(Attempt):
    """A real call's tool call. `args` are the model's own, and `result` is what the model was shown."""

    sent: JsonObject | None = None
    """The arguments that reached the tool, where the recording shows them."""
    is_error: bool = False
    """The platform marked the result as an error."""
    made_up: bool = False
    """The platform wrote the result. No dispatcher did."""
    destination: str | None = None
    """Where the platform says that this call transferred the caller."""

    @property
    def sent_args(self) -> JsonObject:
        return self.args if self.sent is None else self.sent

    @property
    def plain(self) -> Attempt:
        return Attempt(**vars(self))

    @property
    def answered(self) -> bool:
        """Whether the result is the tool's own."""
        return self.result is not None and not self.made_up


RecordedEvent = Annotated[Speech | RecordedAttempt | Handoff, Field(discriminator="type")]


class RecordedCall(Record):
    platform: str
    """`prompt` stands for OpenAI-style messages."""
    id: str = ""
    timeline: list[RecordedEvent] = Field(default_factory=list)
    caller: str | None = None
    """The caller's phone number."""
    called: str | None = None
    agent_ids: list[str] = Field(default_factory=list)
    """The vendor's ids for the agent, squad and number that answered."""
    is_test: bool = False
    """It shows that Dryline set it up."""
    is_over: bool = True
    lacks_its_messages: bool = False
    """People spoke, but this record of the call does not hold what happened."""
    started_at: datetime | None = None
    seconds: float = 0
    prompt: str = ""
    variables: JsonObject = Field(default_factory=dict)
    """Without those that the platform sets itself."""
    ended_by: EndedBy | None = None
    end_reason: str = ""
    transferred_to: str | None = None
    post_call: JsonObject | None = None
    recording_url: str | None = None
    audio: Audio | None = None
    """What the vendor's timings show."""
    cost: float | None = None
    """US dollars."""

    @property
    def reference(self) -> str:
        """Its id or, if it has none, a hash of what was said, by which the call is known again in any file."""
        said = (each.text for each in self.timeline if isinstance(each, Speech))
        return self.id or f"call-{digest(to_json([*said, *(each.result for each in self.attempts)]))[:12]}"

    @property
    def plain_timeline(self) -> list[Event]:
        return [each.plain if isinstance(each, RecordedAttempt) else each for each in self.timeline]

    @property
    def attempts(self) -> list[RecordedAttempt]:
        return [event for event in self.timeline if isinstance(event, RecordedAttempt)]
