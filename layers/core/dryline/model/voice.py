"""How a team's cases are run over a real phone call."""

from pydantic import Field

from dryline.model.base import Authored, JsonObject, Line, Lines
from dryline.model.tools import Headers, Url


class TestLine(Authored):
    """A phone number kept for tests. Every call to it is one."""

    number: Line
    phone_number_id: Line | None = None
    """The vendor's id for the number."""


class PostCall(Authored):
    """The company's own workflow, which acts on a call's report."""

    sandbox_url: Url | None = None
    """Where a test call's report goes. By default, to the sandbox of a dispatcher that speaks Vapi's dialect."""
    headers: Headers = Field(default_factory=dict)
    fields: Lines = Field(default_factory=list)
    """What the workflow posts back for `post_call` checks."""
    within_seconds: float = Field(60, ge=0, le=300)
    """How long its fields, and the effects that `state` checks look for, may take."""


class Voice(Authored):
    call_from: Line | None = None
    """A number of the Vapi account, from which Dryline's own caller dials."""
    caller_model: JsonObject = Field(default_factory=lambda: {"provider": "openai", "model": "gpt-5.6-luna"})
    caller_voice: JsonObject | None = None
    """Both as in a Vapi assistant."""
    hamming_agent_id: Line | None = None
    """With it, Hamming places the call for each case that has a `hamming_case_id`."""
    max_seconds: int = Field(600, ge=30, le=1800)
    post_call: PostCall = Field(default_factory=PostCall)
