import time

import pytest

from dryline.platforms import vendor_api
from dryline.runs import teardown, waves
from dryline.voice import lines
from tests.fakes.elevenlabs_calls import FakeElevenLabsWithPhones
from tests.fakes.hamming import FakeHamming
from tests.fakes.phones import Network
from tests.fakes.vapi_calls import FakeVapiWithPhones
from tests.platforms.agents import obedient
from tests.platforms.conftest import port  # noqa: F401
from tests.voice.rig import Rig, Vendors


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(vendor_api, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(waves, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(lines, "_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(teardown, "SECONDS_TO_HANG_UP", 0.5)


@pytest.fixture
def vendors(monkeypatch):
    network = Network()
    with (
        FakeVapiWithPhones(obedient, network) as vapi,
        FakeElevenLabsWithPhones(obedient, network) as elevenlabs,
        FakeHamming(network) as hamming,
    ):
        made = Vendors(network, vapi, elevenlabs, hamming)
        for name, value in (made.urls | made.keys).items():
            monkeypatch.setenv(name, value)
        yield made
        network.close()


@pytest.fixture
def rig(vendors, deps, dispatcher, tmp_path):
    with Rig(vendors, deps, dispatcher, tmp_path).serving() as made:
        deps.clock = vendors.vapi.clock = lambda: time.time() + made.skipped
        yield made
