"""Chat Completions on any OpenAI-compatible endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dryline import loading
from dryline.deps import Deps
from dryline.formats.tool_calls import object_at
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput, Outage
from dryline.model.model_spec import ModelSpec
from dryline.model.outcome import Usage
from dryline.model.values import brief, parse_json, to_json

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: list[Any]
    refusal: str | None
    cut_off: bool


@dataclass
class Meter:
    """Adds up what a conversation spends, including requests whose replies were no use."""

    usage: Usage = field(default_factory=Usage)

    def add(self, usage: Usage) -> None:
        self.usage += usage


@cache
def _load_the_sdk() -> None:
    """On first use, since it takes longer than all the rest of a command's start-up."""
    with loading():
        import openai  # noqa: F401


class _Clients:
    def __init__(self, deps: Deps) -> None:
        self._made: dict[tuple[str, str], openai.OpenAI] = {}
        self._lock = Lock()
        _load_the_sdk()

    def get(self, base_url: str, key: str) -> "openai.OpenAI":
        with self._lock:
            if (base_url, key) not in self._made:
                import openai

                self._made[base_url, key] = openai.OpenAI(base_url=base_url, api_key=key)
            return self._made[base_url, key]


class ChatModel:
    def __init__(self, deps: Deps, team: str, spec: ModelSpec, role: str) -> None:
        """Raises `BadInput` if the key is missing, so making one is a check before anything is spent."""
        self.spec = spec
        self._deps = deps
        self._base_url = spec.base_url or deps.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        self._label = f"the {role} model ({spec.name} at {urlsplit(self._base_url).netloc})"
        if spec.api_key:
            self._key = deps.secrets.expand(team, spec.api_key)
        elif self._base_url.rstrip("/") == OPENAI_URL:
            self._key = deps.secrets.expand(team, "${OPENAI_API_KEY}")
        else:
            # The OpenAI key goes only where the environment sends it, never to an address in a team's file.
            self._key = (None if spec.base_url else deps.secrets.find(team, "OPENAI_API_KEY")) or "none"

    def reply(self, messages: Sequence[JsonObject], meter: Meter, **extra: Any) -> Reply:
        data = self._post({**self.spec.options, "model": self.spec.name, "messages": messages, **extra})
        meter.add(self._usage(object_at(data, "usage")))
        choices = object_at(data).get("choices")
        message = object_at(choices[0], "message") if isinstance(choices, list) and choices else {}
        if not message:
            raise Outage(f"{self._label} answered with no message: {self._deps.secrets.hide(brief(data))}")
        content, calls = message.get("content"), message.get("tool_calls")
        if isinstance(content, list):
            content = "".join(str(object_at(part).get("text", "")) for part in content)
        return Reply(
            text=content if isinstance(content, str) else "",
            tool_calls=calls if isinstance(calls, list) else [],
            refusal=str(message["refusal"]) if message.get("refusal") else None,
            cut_off=object_at(choices[0] if choices else {}).get("finish_reason") in ("length", "content_filter"),
        )

    def structured(self, messages: Sequence[JsonObject], name: str, schema: JsonObject, meter: Meter) -> Any:
        """The reply as JSON. A refusal, or JSON that is cut off or broken, raises `UnusableReply`."""
        wanted = {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}
        reply = self.reply(messages, meter, response_format=wanted)
        if reply.refusal:
            raise UnusableReply(f"{self._label} refused: {brief(reply.refusal)}")
        if reply.cut_off:
            raise UnusableReply(f"the reply of {self._label} was cut off")
        try:
            return parse_json(reply.text, f"the reply of {self._label}")
        except BadInput as error:
            raise UnusableReply(str(error)) from None

    def _post(self, body: JsonObject) -> Any:
        client = self._deps.shared(_Clients).get(self._base_url, self._key)
        import openai

        try:
            # Untyped both ways: the SDK still retries 429 and 5xx, but builds no models, which is most of its cost.
            reply = client.post(
                "/chat/completions",
                content=to_json(body).encode(),
                cast_to=bytes,
                options={"timeout": self.spec.timeout_seconds},
            )
            return parse_json(reply, "its reply")
        except openai.APIStatusError as error:
            detail = object_at(error.body).get("message") or error.body or "no detail"
            cause = f"answered HTTP {error.status_code}: {brief(self._deps.secrets.hide(str(detail)))}"
        except openai.APITimeoutError:
            cause = f"did not answer within {self.spec.timeout_seconds:g} s"
        except openai.APIConnectionError as error:
            cause = f"could not be reached ({self._deps.secrets.hide(str(error.__cause__))})"
        except (BadInput, openai.OpenAIError) as error:
            cause = f"failed: {error}"
        raise Outage(f"{self._label} {cause}")

    def _usage(self, counted: JsonObject) -> Usage:
        sent, received = (
            n if isinstance(n := counted.get(key), int) else 0 for key in ("prompt_tokens", "completion_tokens")
        )
        price = self.spec.price
        cost = (sent * price.input + received * price.output) / 1e6 if price else 0
        return Usage(requests=1, input_tokens=sent, output_tokens=received, cost=cost, unpriced=int(price is None))


class UnusableReply(Outage):
    """The model answered, but not with what was asked for."""


def strict_object(**properties: JsonObject) -> JsonObject:
    """An object as OpenAI's strict structured outputs require: every key present, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
