import fcntl
import gc
import os
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings

from dryline.local.home import local_deps
from dryline_cli.main import main
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import FakeServer
from tests.support.required import RUNTIMES, amount
from tests.support.speed import share_start_up, with_spoken_calls_spread
from tests.support.teams import Ran, prompt_team, write_team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Every worker, and every Python that a test starts, would otherwise compile the same libraries again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Pipecat loads onnxruntime, which would report home.
gc.set_threshold(50_000)  # At Python's default, collecting garbage is a tenth of the tests' time.


def pytest_xdist_auto_num_workers(config):
    """No workers for a few files, or for the heavy tests, whose speech runs in real time and needs every core."""
    if config.option.markexpr == "heavy" or all(".py" in each for each in config.args):
        return 0
    # More than the cores, since some tests wait. CI's longer tests keep the cores busy with fewer.
    return min(os.process_cpu_count() + amount(4, in_ci=1), 8)


@pytest.hookimpl(wrapper=True)
def pytest_collection(session):
    """In a fresh clone one worker collects before the others, or each would compile the same libraries."""
    if not hasattr(session.config, "workerinput") or (session.config.rootpath / ".pytest_cache").exists():
        return (yield)
    with (Path(session.config.option.basetemp).parent / "collecting").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if os.fstat(turn.fileno()).st_size:
            fcntl.flock(turn, fcntl.LOCK_UN)
        turn.write("done")
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test whose parameter `platform` is a large runtime is heavy."""
    if workers := getattr(config, "workerinput", {}).get("workercount"):
        items[:] = with_spoken_calls_spread(items, workers)
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("platform") in RUNTIMES:
            item.add_marker(pytest.mark.heavy)


@pytest.fixture(scope="session", autouse=True)
def _one_start_up():
    with pytest.MonkeyPatch.context() as patch:
        share_start_up(patch)
        yield


@pytest.fixture(autouse=True)
def _no_real_accounts(monkeypatch, tmp_path):
    for name in list(os.environ):
        ours = name.startswith("DRYLINE_") and name not in ("DRYLINE_REQUIRE_ALL", "DRYLINE_SHARED")
        if ours or name.startswith(("AWS_", "OPENAI_", "VAPI_", "ELEVENLABS_", "HAMMING_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("DRYLINE_HOME", str(tmp_path / "home"))


@pytest.fixture
def dryline(monkeypatch, capsys):
    """Runs the command in this process."""

    def run(*args, may_crash=False):
        monkeypatch.setattr(sys, "argv", ["dryline", *map(str, args)])
        on_terminate = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as stopped:
            main()
        signal.signal(signal.SIGTERM, on_terminate)
        ran = Ran(stopped.value.code or 0, *capsys.readouterr())
        assert may_crash or "This is a bug" not in ran.err, ran.err
        return ran

    return run


@pytest.fixture
def openai():
    with FakeOpenAI() as fake:
        yield fake


@pytest.fixture
def dispatcher():
    """Production."""
    with FakeServer() as fake:
        yield fake


@pytest.fixture
def sandbox():
    with FakeServer() as fake:
        yield fake


@pytest.fixture
def run_cases(dryline, openai, dispatcher, tmp_path):
    """`dryline run --json` on these cases, with a prompt team and any changes to it."""
    numbers = count()

    def run(cases, *options, **changes):
        folder = write_team(tmp_path / f"team-{next(numbers)}", prompt_team(openai, dispatcher, **changes), cases)
        ran = dryline("run", folder, "--json", folder / "result.json", *options)
        ran.json_file = folder / "result.json"
        return ran

    return run


@pytest.fixture(scope="session")
def moto_endpoint():
    from tests.support.aws import moto_server

    with moto_server() as url:
        yield url


@pytest.fixture
def stack(moto_endpoint, monkeypatch):
    from tests.support.aws import Stack

    made = Stack(moto_endpoint, monkeypatch)
    with made.lambdas:
        yield made


@pytest.fixture
def deps():
    """The laptop's."""
    return local_deps()


@pytest.fixture(params=["sqlite", "dynamodb"])
def either_deps(request):
    return local_deps() if request.param == "sqlite" else request.getfixturevalue("stack").deps
