"""CPU time to start the built dispatch function, against importing its libraries and making their clients."""

import statistics
import subprocess
import sys

from scripts.emulators import NO_ACCOUNT
from scripts.invoke import BUILD, LAYER
from tests.support.template import Deployment

ROUNDS = 7
PROGRAMS = {
    "libraries": """
import botocore.session, httpx
from pydantic import BaseModel
botocore.session.Session().create_client("dynamodb")
httpx.Client()
""",
    "dispatch": """
import dryline_dispatch
from dryline.entry import _warm_deps
_warm_deps().http
""",
}
PROGRAMS["dispatch, with the validators of a first call"] = f"""{PROGRAMS["dispatch"]}
from dryline.model.team import Team
from dryline.store.journal import Line
Team(id="a"), Line()
"""


def cpu_ms(program):
    settings = NO_ACCOUNT | Deployment("dryline").environment("DispatchFunction") | {"PYTHONPATH": str(LAYER)}
    command = [sys.executable, "-S", "-B", "-c", f"{program}\nimport time; print(time.process_time())"]
    return 1000 * float(subprocess.check_output(command, cwd=BUILD / "DispatchFunction", env=settings))


def main():
    rounds = [{name: cpu_ms(program) for name, program in PROGRAMS.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in PROGRAMS}
    for name, ms in medians.items():
        print(f"{name}: {ms:.0f} ms, {ms / medians['libraries']:.2f} times")


if __name__ == "__main__":
    main()
