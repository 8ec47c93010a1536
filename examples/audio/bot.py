"""The receptionist of Northwind Heating & Cooling, a fictional company: a Pipecat bot behind Twilio's Media Streams."""

import asyncio
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import httpx
import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_start import VADUserTurnStartStrategy
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

PORT = 8712
NORTHWIND = os.environ.get("NORTHWIND_URL", "http://127.0.0.1:8710")
SPEECH = {"base_url": os.environ.get("SPEECH_URL", "http://127.0.0.1:8711") + "/v1", "api_key": "none"}
PROMPT = "You book repairs for Northwind. State the fee first. Say that a visit is booked only if the tool says so."
TOOLS = {
    "findCustomer": [],
    "checkZipCode": ["zip"],
    "getFeeInfo": [],
    "getAvailability": ["zip"],
    "bookAppointment": ["name", "address", "zip", "start"],
}
app, client = FastAPI(), httpx.AsyncClient()


@app.websocket("/twilio")
async def answer(socket: WebSocket):
    await socket.accept()
    _, call = await parse_telephony_websocket(socket)
    given = call["body"]  # The stream's `customParameters`.
    # The one line that a test needs: its tool calls go to Dryline.
    tools_url = given.get("tools_url", f"{NORTHWIND}/production/tools")

    async def crm(params):
        await asyncio.sleep(float(given.get("delay", 0)))
        reply = await client.post(f"{tools_url}/{params.function_name}", json=dict(params.arguments))
        await params.result_callback(reply.json() if reply.is_success else {"error": reply.text})

    twilio = TwilioFrameSerializer(call["stream_id"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    transport = FastAPIWebsocketTransport(
        socket, FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=twilio)
    )
    tools = [
        FunctionSchema(name, name, {each: {"type": "string"} for each in takes}, takes, handler=crm)
        for name, takes in TOOLS.items()
    ]
    turns = UserTurnStrategies(
        start=[VADUserTurnStartStrategy(enable_interruptions="stubborn" not in given)],
        # At the default of 0.6 s, the bot takes the pause at a caller's comma for its turn.
        stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=1.2)],
    )
    user, assistant = LLMContextAggregatorPair(
        LLMContext(tools=tools),
        user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer(), user_turn_strategies=turns),
    )
    rules = OpenAILLMService.Settings(model="sample-rules", system_instruction=given.get("prompt", PROMPT))
    steps = [
        transport.input(),
        OpenAISTTService(**SPEECH, settings=OpenAISTTService.Settings(model="whisper-base"), ttfs_p99_latency=5),
        user,
        OpenAILLMService(base_url=f"{NORTHWIND}/v1", api_key="none", settings=rules),
        OpenAITTSService(**SPEECH, sample_rate=24_000, settings=OpenAITTSService.Settings(model="piper", voice="nova")),
        transport.output(),
        assistant,
    ]
    worker = PipelineWorker(
        Pipeline(steps), params=PipelineParams(audio_in_sample_rate=8000, audio_out_sample_rate=8000), enable_rtvi=False
    )

    @transport.event_handler("on_client_connected")
    async def greet(*_):
        await worker.queue_frame(LLMRunFrame())

    @transport.event_handler("on_client_disconnected")
    async def leave(*_):
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level=os.environ.get("LOG_LEVEL", "ERROR"))
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else PORT, log_level="warning")
