"""One conversation over the Chat API. The copy goes inline with each turn, and Vapi stores each turn as a chat."""

import time

from dryline.errors import BadInput, Outage
from dryline.formats.messages import number_at, objects_in, openai_messages, timeline_of
from dryline.model.base import JsonObject
from dryline.model.case import Message
from dryline.model.outcome import Attempt, Event, Handoff, Speech, Usage
from dryline.platforms.scratch import confirm, record, recording
from dryline.platforms.session import Session, require_arrival
from dryline.platforms.vapi.api import CHAT, NO_RESULT
from dryline.platforms.vapi.reading import greeting_of, prompt_of
from dryline.platforms.vapi.tools import name_of, reaches_us, was_rejected
from dryline.platforms.vapi.trial_copy import as_sent, trial_assistants, variables_for
from dryline.platforms.variables import joined_prompt, substituted
from dryline.platforms.vendor_api import VendorApi

TURN_SECONDS = 120.0


class Chat:
    def __init__(self, session: Session, api: VendorApi) -> None:
        self._session = session
        self._api = api
        self._assistants = trial_assistants(session)
        self._member = session.agent.first_member(session.case.context.start_at)
        self._previous: str | None = None
        prompts = {name: self._shown(prompt_of(assistant), name) for name, assistant in self._assistants.items()}
        session.prompt = joined_prompt(prompts)
        self._greeting = greeting_of(self._assistants[self._member])
        self._assistants[self._member].pop("firstMessage", None)

    def _shown(self, text: str, member: str) -> str:
        return substituted(text, variables_for(self._session, member))

    def greet(self) -> None:
        """Add the greeting as something that was already said, since a chat starts with the caller."""
        if self._greeting:
            messages = self._assistants[self._member]["model"]["messages"]
            messages.append({"role": "assistant", "content": self._greeting})
            self._session.agent_said(self._shown(self._greeting, self._member))

    def continue_from(self, history: list[Message]) -> None:
        messages = openai_messages(history)
        self._session.history = earlier = timeline_of(messages)
        self._session.turn = earlier[-1].turn or 0
        self.reply(messages)
        self._session.end("caller", "a single-turn case ends after one turn")

    def reply(self, said: str | list[JsonObject]) -> None:
        session = self._session
        # The member who has the call goes first, in case Vapi does not remember a handoff from one turn to the next.
        body = as_sent(session, self._assistants, self._member)
        name = f"dryline-{session.journal.trial.id}"
        body |= {"input": said, "name": name}
        body |= {"previousChatId": self._previous} if self._previous else {}
        calls_before = len(session.journal.entries)

        def may_repeat() -> bool:
            session.journal.catch_up()
            if len(session.journal.entries) > calls_before:
                return False
            record(session, self._api, CHAT, name)  # The try that failed may have left a chat too.
            return True

        with recording(session, self._api, CHAT, name) as scratch:
            started = time.perf_counter()
            chat = self._api.post("/chat", body, seconds=TURN_SECONDS, harmless=may_repeat)
        latency_ms = round((time.perf_counter() - started) * 1000, 1)
        cost = number_at(chat, "cost")
        session.meter.add(Usage(requests=1, cost=cost or 0, unpriced=cost is None))
        self._previous = confirm(session, self._api, CHAT, scratch, chat)
        # An output that is there and holds nothing is the agent's own silence, for the verdicts to judge.
        if chat.get("output") is None:
            raise Outage("Vapi's chat came back with no output")
        try:
            events = timeline_of(objects_in(chat["output"], "output"), session.turn)
        except BadInput as error:
            raise Outage(f"Vapi's chat could not be read: {error}") from None
        for event in events:
            session.timeline += (
                [event.replace(latency_ms=latency_ms)] if isinstance(event, Speech) else self._call(event)
            )
        attempts = [event for event in session.timeline if isinstance(event, Attempt)]
        require_arrival(session, [each for each in attempts if (each.result or "").startswith(NO_RESULT)])

    def _call(self, attempt: Event) -> list[Event]:
        assert isinstance(attempt, Attempt)
        tools = {name_of(tool): tool for tool in self._assistants[self._member]["model"]["tools"]}
        if reaches_us(attempt, tools, self._session.agent):
            return [attempt]
        handled, rejected = attempt.replace(dispatched=False), was_rejected(attempt, tools.get(attempt.tool, {}))
        to = self._session.agent.members[self._member].handoff(attempt.tool, attempt.args)
        if to is None or rejected or (attempt.result or "").lower().startswith(("error", NO_RESULT.lower())):
            return [handled]
        self._member = to
        return [handled, Handoff(to=to, turn=self._session.turn)]
