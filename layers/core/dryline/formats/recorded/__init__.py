"""Real calls, as Vapi, ElevenLabs and OpenAI-style logs record them."""

from dryline.formats.recorded.call import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.formats.recorded.reader import read_recorded_call

__all__ = ["RecordedAttempt", "RecordedCall", "RecordedEvent", "read_recorded_call"]
