"""Piper and Whisper base behind OpenAI's two audio routes, on loopback. The models, 350 MB, are fetched on first use.

Piper is GPL-3.0, so it is no dependency of Dryline's. Any OpenAI-compatible speech server will do in its place.
"""

import json
import os
import re
import shutil
import sys
import wave
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy
import soxr
import uvicorn
from ctranslate2.specs import WhisperSpec
from fastapi import FastAPI, File, Response
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download, snapshot_download
from piper import PiperVoice, SynthesisConfig
from safetensors.numpy import load_file

PORT = 8711
app = FastAPI()


@cache
def voice(name):
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", each) for each in (path, f"{path}.json")))


@app.post("/v1/audio/speech")
def speech(request: dict):
    speaker = voice("john" if request["voice"] == "onyx" else "ljspeech")
    text = re.sub(r"\$(\d+)", r"\1 dollars", request["input"])  # Piper would say "dollar eighty-nine".
    steady = SynthesisConfig(length_scale=1 / request.get("speed", 1), noise_scale=0, noise_w_scale=0)
    sound = numpy.concatenate([chunk.audio_int16_array for chunk in speaker.synthesize(text, steady)])
    pcm = soxr.resample(sound, speaker.config.sample_rate, 24_000).tobytes()
    if request.get("response_format") == "pcm":
        return Response(pcm, media_type="audio/pcm")
    with wave.open(buffer := BytesIO(), "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes(pcm)
    return Response(buffer.getvalue(), media_type="audio/wav")


@app.post("/v1/audio/transcriptions")
def transcribe(file: Annotated[bytes, File()]):
    with wave.open(BytesIO(file)) as wav:
        sound = soxr.resample(numpy.frombuffer(wav.readframes(len(file)), "int16") / 2**15, wav.getframerate(), 16_000)
    segments = list(
        whisper().transcribe(sound.astype("float32"), "en", beam_size=1, temperature=0, without_timestamps=True)[0]
    )
    sureness = [{"avg_logprob": each.avg_logprob, "no_speech_prob": each.no_speech_prob} for each in segments]
    return {"text": "".join(each.text for each in segments).strip(), "segments": sureness}


@cache
def whisper():
    source = Path(snapshot_download("openai/whisper-base", allow_patterns=["*.json", "model.safetensors"]))
    with TemporaryDirectory() as folder:
        for_ctranslate(source).save(folder)
        shutil.copy(source / "tokenizer.json", folder)
        return WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1, num_workers=2)


def for_ctranslate(source):
    """OpenAI's own weights in CTranslate2's layout. Its converter would need PyTorch."""
    weights = load_file(source / "model.safetensors")
    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(
        *(config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )

    def linear(target, *names):
        parts = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", numpy.zeros(len(parts[0]), "float32")) for name in names]
        target.weight, target.bias = numpy.concatenate(parts), numpy.concatenate(biases)

    def norm(target, name):
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(target, name, *groups):
        norm(target.layer_norm, f"{name}_layer_norm")
        for each, group in zip(target.linear, (*groups, "out"), strict=True):
            linear(each, *(f"{name}.{part}_proj" for part in group.split()))

    for side, stack in {"model.encoder": spec.encoder, "model.decoder": spec.decoder}.items():
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if stack is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    ids = tokenizer["model"]["vocab"] | {each["content"]: each["id"] for each in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids, spec.config.suppress_ids_begin = (
        generation["suppress_tokens"],
        generation["begin_suppress_tokens"],
    )
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize("int8")
    return spec


if __name__ == "__main__":
    whisper(), voice("john"), voice("ljspeech")
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else PORT, log_level="warning")
