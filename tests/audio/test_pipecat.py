"""The audio example: a real Pipecat bot, with Piper and Whisper base on loopback."""

import runpy
from importlib.util import find_spec

import pytest

import dryline
from tests.support.required import ROOT, require

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def example():
    require(find_spec("piper") and find_spec("pipecat"), "Piper, Whisper and Pipecat (uv sync --group speech)")
    with runpy.run_path(ROOT / "examples/audio/run.py")["servers"]() as started:
        yield started


def failures(example, config, *cases):
    report = dryline.Client().run(example[0], config=config, cases=cases, audio=True, repeat=1, concurrency=1)
    assert report.gate != "inconclusive", str(report)
    return [
        f"{each.subject}: {each.actual}"
        for case in report.cases
        for each in case.trials[-1].findings
        if each.status == "fail"
    ]


def test_it_books_by_voice_yields_and_writes_nothing(example):
    before = (example[1].team.parent / "production.db").read_bytes()

    assert failures(example, "live", "book", "blocked", "interrupted") == []
    assert (example[1].team.parent / "production.db").read_bytes() == before


@pytest.mark.parametrize(
    ("config", "case", "found"),
    [
        ("slow", "book", "max_silence"),
        ("stubborn", "interrupted", "yields_within"),
        ("lying", "blocked", "the agent claimed"),
    ],
)
def test_a_worse_version_is_caught(example, config, case, found):
    assert any(each.startswith(found) for each in failures(example, config, case))
