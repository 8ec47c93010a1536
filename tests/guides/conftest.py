from contextlib import ExitStack

import pytest

from dryline.local.home import home, local_deps
from dryline_cli.sample.server import sample_company
from tests.guides.reader import Reader
from tests.platforms.conftest import elevenlabs, port, tunnel, vapi  # noqa: F401


@pytest.fixture
def until_done():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def reader(dryline, tmp_path, monkeypatch):
    """In an empty folder, with the store where a user has it."""
    (tmp_path / "reader").mkdir()
    monkeypatch.chdir(tmp_path / "reader")
    monkeypatch.delenv("DRYLINE_HOME")
    return Reader(dryline, monkeypatch)


@pytest.fixture
def sample(reader, until_done):
    """The sample, set up as the first guide says. The demo's own two runs are left to the README's test."""
    company = until_done.enter_context(sample_company(local_deps(), home() / "demo"))
    reader.stand_ins["dryline demo --stay"] = lambda words: None
    reader.follow("docs/guides/first-gate.md", "Practise on the sample")
    before = company.production.dump()
    yield company
    assert company.production.dump() == before
