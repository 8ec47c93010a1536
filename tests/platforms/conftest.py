import socket
import sys
from itertools import count

import httpx
import pytest

from dryline.platforms import vendor_api
from tests.fakes.elevenlabs import FakeElevenLabs
from tests.fakes.server import FakeServer, Reply
from tests.fakes.vapi import FakeVapi
from tests.platforms.agents import obedient
from tests.support.teams import write_team


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(vendor_api, "FIRST_PAUSE_SECONDS", 0.001)


def _serving(fake, prefix, monkeypatch):
    monkeypatch.setenv(f"{prefix}_BASE_URL", fake.url)
    monkeypatch.setenv(f"{prefix}_API_KEY", fake.key)
    return fake


@pytest.fixture
def vapi(monkeypatch):
    with _serving(FakeVapi(obedient), "VAPI", monkeypatch) as fake:
        yield fake


@pytest.fixture
def elevenlabs(monkeypatch):
    with _serving(FakeElevenLabs(obedient), "ELEVENLABS", monkeypatch) as fake:
        yield fake


@pytest.fixture
def port():
    """Linux lets us keep the port from other processes while Dryline listens on it."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        number = held.getsockname()[1]
        if sys.platform != "linux":
            held.close()
        yield number


@pytest.fixture
def tunnel(port):
    """Passes requests on to a free port, as a user's tunnel would."""
    local = f"http://127.0.0.1:{port}"

    def relay(seen):
        url = f"{local}{seen.path}?{seen.query}"
        reply = client.request(seen.method, url, content=seen.body, headers={"content-type": "application/json"})
        return Reply(reply.content, reply.status_code)

    with httpx.Client(verify=False, timeout=60) as client, FakeServer(relay) as fake:
        fake.local, fake.relay = local, relay
        fake.options = ("--public-url", fake.url, "--port", str(port))
        yield fake


@pytest.fixture
def run_on(dryline, tunnel, tmp_path, vapi, elevenlabs):
    """One trial of one case on this config. Both vendors are fakes, whichever is used."""
    numbers = count()

    def run(config, case, *options, **team):
        team = {"id": "acme", "timezone": "America/Phoenix", "configs": {"live": config}} | team
        folder = write_team(tmp_path / f"team-{next(numbers)}", team, {"case": case})
        ran = dryline("run", folder, "--json", folder / "out.json", "--repeat", 1, *tunnel.options, *options)
        ran.json_file, ran.folder = folder / "out.json", folder
        return ran

    return run
