"""A call to a scratch copy over Vapi's WebSocket transport."""

import time
from collections.abc import Iterable
from contextlib import suppress

from dryline.audio.line import Dialect, Line, Message, event_in
from dryline.audio.samples import RATE
from dryline.errors import DrylineError, Outage
from dryline.formats.messages import number_at
from dryline.model.base import JsonObject
from dryline.model.outcome import Usage
from dryline.model.values import brief, text_at, to_json
from dryline.platforms.aloud import hold_aloud, script_speech, take_vendors_record
from dryline.platforms.scratch import ScratchRegistry, recording
from dryline.platforms.session import Session
from dryline.platforms.vapi.api import UNOPENED_CALL
from dryline.platforms.vapi.phones import VapiPhones
from dryline.platforms.vapi.recorded import SILENCE, ending_of
from dryline.platforms.vendor_api import VendorApi

_SECONDS_TO_END = 60
_FORMAT = {"format": "mulaw", "sampleRate": RATE, "container": "raw"}


def call_aloud(session: Session, api: VendorApi) -> None:
    phones = VapiPhones(api)
    script_speech(session)  # Before the call exists, which may not wait for us.
    copy = phones.store_copy(session)
    transport = {"provider": "vapi.websocket", "audioFormat": _FORMAT}
    with recording(session, api, UNOPENED_CALL, copy.id) as asked:
        call = api.post("/call", {"squadId": copy.id, "transport": transport})
    ScratchRegistry(session.deps.records).forget(asked)  # From here on it goes with its squad.
    call_id, url = text_at(call, "id"), text_at(call, "transport", "websocketCallUrl")
    try:
        if not call_id or not url:
            raise Outage("Vapi gave the call no id, or no WebSocket")
        hold_aloud(session, _Socket(url))
    finally:
        with suppress(DrylineError):  # The socket was told too, if it could be.
            phones.hang_up(str(call_id))
    report = _report(session, phones, call_id)
    cost = number_at(report, "message", "cost")
    session.meter.add(Usage(requests=1, cost=cost or 0, unpriced=cost is None))
    take_vendors_record(session, lambda: phones.adopt(session, report, copy))


def _report(session: Session, phones: VapiPhones, call_id: str) -> JsonObject:
    give_up_at, pause = time.monotonic() + _SECONDS_TO_END, 0.05
    while (report := phones.report(call_id)) is None:
        session.check_time()
        if time.monotonic() > give_up_at:
            raise Outage(f"Vapi had not ended the call {_SECONDS_TO_END} s after it was told to")
        time.sleep(pause := min(pause * 2, 2))
    return report


class _Socket(Dialect):
    label = "Vapi"

    def __init__(self, url: str) -> None:
        self.url, self.headers = url, {}

    def frame(self, mu_law: bytes, at_ms: int) -> Message:
        return mu_law

    def receive(self, message: Message, line: Line) -> Iterable[Message]:
        match event := message if isinstance(message, bytes) else event_in(message):
            case bytes(sound):
                line.play(sound)
            case {"type": "user-interrupted"}:
                line.clear()
            case {"role": "assistant", "transcriptType": "final", "transcript": str(text)}:
                line.add_words(text)
            case {"type": "status-update", "status": "ended"} as update:
                reason = text_at(update, "endedReason") or "no reason was given"
                if ending_of(reason) is None and reason != SILENCE:
                    raise Outage(f"the call broke off: {brief(reason)}")
                line.has_hung_up = True
            case {"role": "assistant", "transcriptType": "final"} | str():  # The words in it could be a lie.
                raise Outage(f"Vapi sent a message that cannot be read: {brief(event, 80)}")
        return ()

    def closing(self) -> Iterable[Message]:
        yield to_json({"type": "end-call"})
