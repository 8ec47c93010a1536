"""Serves a seeded store, and the sample company, for `sam local invoke`. See docs/local-invoke.md."""

import argparse
import json
import signal
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from dryline.aws.clients import Clients
from dryline_cli.local import local_deps
from dryline_cli.sample.server import sample_company
from scripts.emulators import leave_real_accounts
from scripts.seed import seed
from tests.fakes.server import FakeServer
from tests.support.aws import PATIENT, create_resources, moto_server
from tests.support.template import Deployment, functions

SETTINGS = Path(".aws-sam/local-env.json")


@contextmanager
def seeded(endpoint, name, folder, host="127.0.0.1"):
    """`host` is what the functions call this machine."""

    def seen_from_functions(text):
        return text.replace("127.0.0.1", host)

    clients, deployment = Clients(endpoint=endpoint, config=PATIENT), Deployment(name)
    create_resources(clients, deployment)
    with sample_company(local_deps(folder / "home"), folder) as sample, FakeServer() as webhook:
        team_file = sample.team / "team.yaml"
        team_file.write_text(seen_from_functions(team_file.read_text()))
        seed(clients, deployment, sample.team, seen_from_functions(webhook.url))
        emulated = {"DRYLINE_AWS_ENDPOINT": seen_from_functions(endpoint)}
        settings = {function: deployment.environment(function) | emulated for function in functions()}
        yield SimpleNamespace(settings=settings, webhook=webhook)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="what the functions call this machine")
    host = parser.parse_args().host
    leave_real_accounts()
    with (
        tempfile.TemporaryDirectory() as folder,
        moto_server(runs_state_machines=False) as endpoint,
        seeded(endpoint, "dryline", Path(folder), host) as stack,
        suppress(KeyboardInterrupt),
    ):
        SETTINGS.parent.mkdir(exist_ok=True)
        SETTINGS.write_text(json.dumps(stack.settings, indent=2))
        print(f"The store is seeded, and the functions' settings are in {SETTINGS}. Ctrl-C stops it.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
