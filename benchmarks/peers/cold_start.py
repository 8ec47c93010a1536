"""Starting the built dispatch function, against importing its libraries and making their clients."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.peers.figures import Figure
from benchmarks.peers.install import require_programs
from benchmarks.support.processes import measured

ROOT = Path(__file__).parents[2]
BUILD = ROOT / ".aws-sam/build"
ROUNDS = 15

_LIBRARIES = """
import botocore.session, httpx
from pydantic import BaseModel
botocore.session.Session().create_client("dynamodb")
httpx.Client()
"""
_DISPATCH = """
import dryline_dispatch
from dryline.entry import _warm_deps
_warm_deps().http
"""
_FIRST_CALL = f"""{_DISPATCH}
from dryline.model.team import Team
from dryline.store.trials import JournalRecord
Team(id="a"), JournalRecord()
"""
# In a process of its own, since what it imports would count towards the peak memory of every later child.
_SETTINGS = """
import json
from scripts.emulators import NO_ACCOUNT
from tests.support.template import Deployment
print(json.dumps(NO_ACCOUNT | Deployment("dryline").environment("DispatchFunction")))
"""


def build():
    require_programs("uvx", "make")
    command = ["uvx", "--python", "3.13", "--from", "aws-sam-cli>=1.170,<2", "sam", "build"]
    environ = os.environ | {"SAM_CLI_TELEMETRY": "0"}
    built = subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True, timeout=600)
    if built.returncode:
        sys.exit(built.stdout + built.stderr)


def of_dispatch(scratch):
    settings = json.loads(subprocess.check_output([sys.executable, "-c", _SETTINGS], cwd=ROOT))
    settings["PYTHONPATH"] = os.pathsep.join([str(BUILD / "DispatchFunction"), str(BUILD / "CoreLayer/python")])

    def cpu_ms(program):
        # Up to the last line, since Lambda never shuts the interpreter down.
        command = [sys.executable, "-S", "-B", "-c", f"{program}\nimport time; print(time.process_time())"]
        return 1000 * float(measured(command, scratch, settings)[1])

    rounds = [[cpu_ms(program) for program in (_LIBRARIES, _DISPATCH, _FIRST_CALL)] for _ in range(ROUNDS)]
    libraries, dispatch, first_call = map(median, zip(*rounds, strict=True))
    beside = {"its libraries and clients": libraries}
    yield Figure("Cold start of dispatch, CPU time", "ms", dispatch, beside, 1.25)
    yield Figure("The same, with the validators of a first call", "ms", first_call, beside, 1.25)
