"""Serves a seeded store, and the sample company, for `sam local invoke`. See docs/local-invoke.md."""

import argparse
import json
import re
import signal
import socket
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from socketserver import ThreadingTCPServer
from types import SimpleNamespace

from dryline.aws.clients import Clients
from dryline.local.home import local_deps
from dryline.threads import background
from dryline_cli.sample.server import sample_company
from scripts.emulators import leave_real_accounts
from scripts.seed import seed
from tests.fakes.server import FakeServer
from tests.support.aws import PATIENT, create_resources, moto_server
from tests.support.template import Deployment, functions

SETTINGS = Path(".aws-sam/local-env.json")


@contextmanager
def relayed(address, port):
    """Pass connections to this port at another of this machine's addresses on to loopback."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65_536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def relay(client, *ignored):
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            background(lambda: pump(client, upstream))
            pump(upstream, client)

    with ThreadingTCPServer((address, port), relay) as server:
        server.daemon_threads = True
        background(lambda: server.serve_forever(0.05))
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def seeded(endpoint, name, folder, host="127.0.0.1", listen=None):
    """`host` is what the functions call this machine. `listen` is an address to serve besides loopback."""

    def seen_from_functions(text):
        return text.replace("127.0.0.1", host)

    clients, deployment = Clients(endpoint=endpoint, config=PATIENT), Deployment(name)
    create_resources(clients, deployment)
    with sample_company(local_deps(folder / "home"), folder) as sample, FakeServer() as webhook, ExitStack() as relays:
        team_file = sample.team / "team.yaml"
        addresses = f"{endpoint} {webhook.url} {team_file.read_text()}"
        for port in set(re.findall(r"127\.0\.0\.1:(\d+)", addresses)) if listen else ():
            relays.enter_context(relayed(listen, int(port)))
        team_file.write_text(seen_from_functions(team_file.read_text()))
        seed(clients, deployment, sample.team, seen_from_functions(webhook.url))
        emulated = {"DRYLINE_AWS_ENDPOINT": seen_from_functions(endpoint)}
        settings = {function: deployment.environment(function) | emulated for function in functions()}
        yield SimpleNamespace(settings=settings, webhook=webhook)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", help="what the functions call this machine")
    parser.add_argument("--listen", help="an address to serve besides loopback, such as that of Docker's bridge")
    asked = parser.parse_args()
    leave_real_accounts()
    with (
        tempfile.TemporaryDirectory() as folder,
        moto_server(runs_state_machines=False) as endpoint,
        seeded(endpoint, "dryline", Path(folder), asked.host or asked.listen or "127.0.0.1", asked.listen) as stack,
        suppress(KeyboardInterrupt),
    ):
        SETTINGS.parent.mkdir(exist_ok=True)
        SETTINGS.write_text(json.dumps(stack.settings, indent=2))
        print(f"The store is seeded, and the functions' settings are in {SETTINGS}. Ctrl-C stops it.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
