"""Trial: the conversation, with the failing spot marked, and its recording."""

import re
from base64 import b64decode

import audioop

from dryline.audio.samples import RATE, wav_of
from dryline.errors import Conflict, NotFound
from dryline.formats.http import Response
from dryline.model.run import CaseResult
from dryline.operations.results import get_outcome, get_recording, get_report
from dryline.store.recordings import PART_MS, parts_in
from dryline.web.pages.request import PageRequest

_NEIGHBOURS = 12
_BYTES_A_MS = 32


def show(page: PageRequest, run: str, trial: str) -> Response:
    evidence = get_outcome(*page.scope, run, trial)
    case = _result_of(page, run, evidence.outcome.case)
    rows = case.trials if case else []
    position = next((index for index, row in enumerate(rows) if row.trial == trial), 0)
    return page.show(
        "trial.html",
        run=run,
        case=case,
        outcome=evidence.outcome,
        verdicts=evidence.verdicts,
        neighbours=rows[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS],
    )


def play(page: PageRequest, run: str, trial: str) -> Response:
    """The recording. A player asks for a range, and is given no more than one stored part of it."""
    audio = get_outcome(*page.scope, run, trial).outcome.audio
    if not (audio and audio.recorded_ms):
        raise NotFound("this trial has no recording")
    header = wav_of([], channels=2, samples=audio.recorded_ms * RATE // 1000)
    size, parts = len(header) + audio.recorded_ms * _BYTES_A_MS, parts_in(audio.recorded_ms)
    headers = {"content-type": "audio/wav", "accept-ranges": "bytes"}

    def sound(number: int) -> bytes:
        mu_law = b64decode(get_recording(*page.scope, run, trial, part=number).mu_law)
        return header * (number == 0) + audioop.ulaw2lin(mu_law, 2)

    asked = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", page.headers.get("range", ""))
    if asked is None:
        return Response(200, b"".join(map(sound, parts)), headers)
    first, last = int(asked[1]), int(asked[2] or size)
    if not first < size or last < first:
        return Response(416, b"", headers | {"content-range": f"bytes */{size}"})
    number = max(first - len(header), 0) // (PART_MS * _BYTES_A_MS)
    offset = number and len(header) + number * PART_MS * _BYTES_A_MS
    body = sound(number)[first - offset : last + 1 - offset]
    return Response(206, body, headers | {"content-range": f"bytes {first}-{first + len(body) - 1}/{size}"})


def _result_of(page: PageRequest, run: str, case: str) -> CaseResult | None:
    try:
        return next((each for each in get_report(*page.scope, run).result.cases if each.id == case), None)
    except Conflict:  # The run is still going.
        return None
