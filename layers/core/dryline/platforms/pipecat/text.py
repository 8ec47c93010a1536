"""A bot's pipeline by text: its transport and speech services are taken out, and what it would say is noted."""

import time
from collections.abc import Iterator
from typing import Any

from pipecat.frames import frames
from pipecat.pipeline.base_pipeline import BasePipeline
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_response_universal import LLMAssistantAggregator
from pipecat.processors.filters.identity_filter import IdentityFilter
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.ai_service import AIService
from pipecat.services.llm_service import LLMService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport

from dryline.errors import BadInput
from dryline.platforms.conversation import Conversation
from dryline.platforms.pipecat.guard import ACTIVITY

_CONNECTED = ("on_client_connected", "on_first_participant_joined")


class _Line(IdentityFilter):
    """An end of `TextTransport`."""


class TextTransport(BaseTransport):
    """What a bot's `run_bot` is given. It takes a handler for any event, and has only those of a caller arriving."""

    def input(self) -> FrameProcessor:
        return _Line()  # type: ignore[no-untyped-call]

    output = input

    def add_event_handler(self, event_name: str, handler: Any) -> None:
        if event_name in _CONNECTED:
            vars(self).setdefault("greeters", []).append(handler)

    async def connect(self) -> None:
        for handler in vars(self).get("greeters", ()):
            await handler(self, {"id": "caller"})


class _Listener(FrameProcessor):
    """Stands where the bot's voice was."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(enable_direct_mode=True)
        self._conversation, self._words, self._began = conversation, "", time.time()

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.LLMFullResponseStartFrame):
            self._words, self._began = "", time.time()
        elif isinstance(frame, frames.TextFrame) and not (frame.skip_tts or direction is FrameDirection.UPSTREAM):
            self._words += frame.text
        await self.push_frame(frame, direction)
        if isinstance(frame, frames.TTSSpeakFrame):
            await self._speak(frame.text, None)
            if frame.append_to_context:
                await self.push_frame(frames.LLMMessagesAppendFrame([{"role": "assistant", "content": frame.text}]))
        elif isinstance(frame, frames.LLMFullResponseEndFrame):
            words, self._words = self._words, ""
            await self._speak(words, self._began)
        if isinstance(frame, frames.DataFrame | frames.LLMFullResponseEndFrame | frames.FunctionCallsStartedFrame):
            ACTIVITY.get().steps += 1

    async def _speak(self, words: str, began: float | None) -> None:
        if words.strip():
            self._conversation.said(words, began)
            # A flow waits for these before it goes on.
            await self.broadcast_frame(frames.BotStartedSpeakingFrame)
            await self.broadcast_frame(frames.BotStoppedSpeakingFrame)


def processors_in(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    yield processor
    for each in processor.processors:
        yield from processors_in(each)


def _is_audio(processor: FrameProcessor) -> bool:
    is_speech = isinstance(processor, AIService) and not isinstance(processor, LLMService)
    return is_speech or isinstance(processor, BaseInputTransport | BaseOutputTransport | _Line)


def _steps(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    """The processors of a pipeline, and of those within it, in order."""
    if isinstance(processor, Pipeline):
        for each in processor.processors[1:-1]:
            yield from _steps(each)
    else:
        yield processor


def by_text(pipeline: BasePipeline, conversation: Conversation) -> Pipeline:
    kept, voice, has_model = list[FrameProcessor](), None, False
    for step in _steps(pipeline):
        inside = list(processors_in(step))
        is_audio, is_model = any(map(_is_audio, inside)), any(isinstance(each, LLMService) for each in inside)
        if is_audio and is_model:
            raise BadInput(f"its {type(step).__name__} holds both a model and speech, so it cannot be run by text")
        speaks = any(
            isinstance(each, TTSService | BaseOutputTransport | _Line | LLMAssistantAggregator) for each in inside
        )
        if has_model and speaks and voice is None:
            voice = len(kept)
        has_model |= is_model
        kept += [] if is_audio else [step]
    if not has_model:
        raise BadInput(
            "its pipeline has no LLM service. A bot whose model is in another worker needs --audio, as a media_stream"
        )
    kept.insert(len(kept) if voice is None else voice, _Listener(conversation))
    return Pipeline(kept)
