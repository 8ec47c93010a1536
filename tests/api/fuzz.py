"""Schemathesis against a served store: `uv run python -m tests.api.fuzz [EXAMPLES]`.

It gets an environment of its own, since it needs an older jsonschema-rs than Dryline does.
"""

import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from dryline.local.home import local_deps
from dryline_cli.serving import serving
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import FakeServer
from tests.faults.damage import EVERYTHING
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case

SCHEMATHESIS = "schemathesis==4.32.5"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
KEY = "the-fuzzers-admin-key"


def seed(remote):
    """Something for each path parameter to name."""
    with FakeOpenAI() as openai, FakeServer() as dispatcher:
        openai.models["agent"] = lambda body: "Hello."
        remote.request("PUT", "/teams/acme", prompt_team(openai, dispatcher))
        remote.request("PUT", "/teams/acme/cases/a", scripted_case({"never": "cancel"}))
        run = remote.start_run("acme", {"repeat": 1})
        trial = remote.report("acme", run).result.cases[0].trials[0].trial
    return {"team": "acme", "run": run, "trial": trial}


def cut_off(deps):
    """Generated teams hold generated addresses, which nothing may call."""

    def refuse(*_, **__):
        raise OSError("the fuzzed server has no network")

    deps.execute = lambda run: None
    socket.getaddrinfo = socket.socket.connect = socket.socket.connect_ex = refuse


def main(examples="20"):
    with TemporaryDirectory() as folder:
        deps = local_deps(Path(folder, "home"), {"DRYLINE_API_KEY": KEY})
        with serving(deps) as url:
            known = seed(StackApi(url, KEY))
            cut_off(deps)
            # The first pass names things that exist, and the second whatever Schemathesis likes. Coverage takes
            # minutes, and in the second pass most of it stops at a 404, so only DRYLINE_FUZZ=all repeats it.
            passes = [
                (known | {"case": "a", "position": "0"}, "coverage,fuzzing"),
                ({}, "coverage,fuzzing" if EVERYTHING else "fuzzing"),
            ]
            for parameters, phases in passes:
                lines = [f'"path.{name}" = "{value}"' for name, value in parameters.items()]
                Path(folder, "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
                options = ["--checks", CHECKS, "--max-examples", examples, "--seed", "1", "--continue-on-failure"]
                command = ["uvx", "--from", SCHEMATHESIS, "schemathesis", "run", f"{url}/api/v1/openapi.json", *options]
                command += ["--url", url, "--phases", phases, "-H", f"Authorization: Bearer {KEY}"]
                if code := subprocess.run(command, cwd=folder, check=False).returncode:
                    return code
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
