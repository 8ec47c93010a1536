"""Asking a language model, on OpenAI or any endpoint that is compatible with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dryline.deps import Deps
from dryline.errors import BadInput, Outage
from dryline.formats.messages import content_of
from dryline.llm.apis import CHAT_ONLY_OPTIONS, OUTPUT_ITEMS, Completion, read_chat_completion, read_response
from dryline.llm.endpoint import Address, Endpoint, Post, Refused, address_of, written_host
from dryline.llm.quirks import Quirk, adapted, known_by_name, sendable_call, suspected_from
from dryline.model.base import JsonObject
from dryline.model.config import ModelSpec
from dryline.model.outcome import Usage
from dryline.model.secrets import Secrets
from dryline.model.values import as_text, brief, map_text, object_at, parse_json, text_at, to_json
from dryline.speech.utterances import CLOSING_MARK, without_thinking

BYTES_PER_TOKEN = 4
_FENCE = re.compile(r"```(?:json)?(.*)```", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Reply:
    text: str
    """Only what would be spoken."""
    tool_calls: list[Any]
    """Each has an id."""
    refusal: str | None
    cut_off: bool
    message: JsonObject
    """To append to the messages of the next request. It keeps what the provider added, such as its reasoning."""
    seconds: float
    """How long the model took, without any wait for a rate limit."""


@dataclass
class Meter:
    """Adds up what a conversation spends, including requests whose replies were no use."""

    usage: Usage = field(default_factory=Usage)

    def add(self, usage: Usage) -> None:
        self.usage += usage


class UnusableReply(Outage):
    """The model answered, but not with what was asked for."""


def strict_object(**properties: JsonObject) -> JsonObject:
    """An object as OpenAI's strict structured outputs require: every key present, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _endpoints(_: Deps) -> dict[tuple[Address, str], Endpoint]:
    return {}


class Model:
    """One of a team's models, at its address."""

    def __init__(self, deps: Deps, team: str, spec: ModelSpec, role: str) -> None:
        """Prepare to ask a model. Raises `BadInput` if a secret is missing, before anything is spent."""
        self.spec = spec
        self._deps = deps
        # A reply is searched only for what its endpoint was sent. Another secret may be a word that the agent says.
        self._secrets = Secrets(deps.secrets.require)
        self._address = address_of(deps, self._secrets, team, spec)
        self._options = map_text(spec.options, lambda text, _: self._secrets.expand(team, text))
        self._label = f"the {role} model ({spec.name} at {written_host(deps, spec)})"
        fresh = Endpoint(deps, dict(self._address.headers))
        self._endpoint = deps.shared(_endpoints).setdefault((self._address, spec.name), fresh)

    def _hidden(self, value: Any) -> Any:
        return map_text(value, lambda text, _: self._secrets.hide(text))

    def _usage(self, sent: int, received: int) -> Usage:
        price = self.spec.price
        cost = (sent * price.input + received * price.output) / 1e6 if price else 0
        return Usage(requests=1, input_tokens=sent, output_tokens=received, cost=cost, unpriced=int(price is None))

    def _guessed_usage(self, sent: int, received: int) -> Usage:
        """For a request whose tokens were not reported, which must still count towards a ceiling."""
        guess = self._usage(sent, received)
        return Usage(requests=1, cost=guess.cost, unpriced=guess.unpriced, estimated=1)


class ChatModel(Model):
    def __init__(self, deps: Deps, team: str, spec: ModelSpec, role: str) -> None:
        super().__init__(deps, team, spec, role)
        self._known = known_by_name(spec.name)
        if role == "caller":  # It often hears two lines in a row. An agent's messages stay as production sends them.
            self._known |= {Quirk.ALTERNATING}
        if self._starts_on_responses():
            self._known |= {Quirk.RESPONSES_API}

    def _starts_on_responses(self) -> bool:
        if self.spec.api:
            return self.spec.api == "responses"
        needs_chat = not CHAT_ONLY_OPTIONS.isdisjoint(self._options)
        return self._address.names_responses or (self._address.is_openai and not needs_chat)

    def reply(self, messages: Sequence[JsonObject], meter: Meter, **extra: Any) -> Reply:
        """Ask for the next message. `messages` and `extra` are written as for Chat Completions, for either API."""
        return self._ask(messages, meter, extra, None)

    def structured(self, messages: Sequence[JsonObject], name: str, schema: JsonObject, meter: Meter) -> Any:
        """The reply as JSON. A refusal, or JSON that is cut off or broken, raises `UnusableReply`."""
        wanted = {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}
        is_chosen = text_at(self._options, "response_format", "type") in ("json_object", "text")
        reply = self._ask(messages, meter, {} if is_chosen else {"response_format": wanted}, schema)
        if reply.refusal:
            raise UnusableReply(f"{self._label} refused: {brief(reply.refusal)}")
        if reply.cut_off:
            raise UnusableReply(f"the reply of {self._label} was cut off")
        try:
            return self._hidden(json_in(content_of(reply.message), f"the reply of {self._label}"))
        except BadInput as error:
            raise UnusableReply(str(error)) from None

    def _ask(self, messages: Sequence[JsonObject], meter: Meter, extra: JsonObject, schema: JsonObject | None) -> Reply:
        """Sends the request, and after a refusal sends it again in any other form that might be accepted."""
        request = {**self._options, "model": self.spec.name, "messages": messages, **extra}
        ruled_out = {Quirk.RESPONSES_API} if self.spec.api == "chat" else set()
        quirks, learned = (self._known | self._endpoint.quirks) - ruled_out, set[Quirk]()
        while True:
            body = adapted(request, quirks, schema)
            try:
                completion, seconds = self._complete(body, Quirk.RESPONSES_API in quirks, meter)
            except Refused as refusal:
                suspects = (each for each in suspected_from(refusal.body) if each not in ruled_out)
                quirk = next((each for each in suspects if adapted(request, quirks | {each}, schema) != body), None)
                if quirk is None:
                    raise
                quirks |= {quirk}
                learned.add(quirk)
            else:
                self._endpoint.quirks |= learned
                return self._reply(completion, seconds, len(messages))

    def _complete(self, body: JsonObject, on_responses: bool, meter: Meter) -> tuple[Completion, float]:
        address = self._address
        if on_responses and address.deployment:
            body = body | {"model": address.deployment}
        url, content = address.responses_url if on_responses else address.chat_url, to_json(body).encode()

        def count_the_prompt() -> None:
            meter.add(self._estimate(content, ""))

        answer = self._endpoint.send(Post(url, content, self.spec.timeout_seconds, self._label, count_the_prompt))
        completion = (read_response if on_responses else read_chat_completion)(answer.data)
        sent, received = completion.input_tokens, completion.output_tokens
        meter.add(self._usage(sent, received) if sent else self._estimate(content, to_json(completion.message)))
        if completion.message is None:
            shown = brief(self._deps.secrets.hide(as_text(answer.data)))
            raise Outage(f"{self._label} answered with no message: {shown}")
        return completion, answer.seconds

    def _reply(self, completion: Completion, seconds: float, position: int) -> Reply:
        hide = self._hidden
        # Some endpoints send an empty `tool_calls` and the like, and refuse to have it back.
        given = (completion.message or {}) | {"role": "assistant"}
        message = {key: value for key, value in given.items() if key == "content" or value not in (None, [])}
        entries, refusal = message.pop("tool_calls", None), text_at(message, "refusal")
        calls = [
            object_at(entry) | {"id": text_at(entry, "id") or f"call{position:03}{number:02}"}
            for number, entry in enumerate(entries if isinstance(entries, list) else ())
        ]
        text = without_thinking(content_of(message))
        if calls:
            message["tool_calls"] = [*map(sendable_call, calls)]
        elif not text.strip():
            message.pop(OUTPUT_ITEMS, None)
            message["content"] = message.pop("refusal", "")
        return Reply(hide(text), hide(calls), refusal and hide(refusal), completion.cut_off, message, seconds)

    def _estimate(self, sent: bytes, received: str) -> Usage:
        return self._guessed_usage(len(sent) // BYTES_PER_TOKEN, len(received) // BYTES_PER_TOKEN)


def json_in(text: str, what: str) -> Any:
    """The JSON that a reply holds: bare, in a code fence, after thinking or amid prose. Raises `BadInput` for none."""
    # The JSON may itself quote a thinking mark, so marks are taken out only if it cannot be read with them in.
    for whole in (text, CLOSING_MARK.split(text, maxsplit=1)[-1]):
        fenced = _FENCE.fullmatch(whole.strip())
        with suppress(BadInput):
            return parse_json(fenced[1] if fenced else whole, what)
    said = without_thinking(text)
    if fenced := _FENCE.search(said):
        said = fenced[1]
    start, end = said.find("{"), said.rfind("}")
    return parse_json(said[start : end + 1] if 0 <= start < end else said, what)
