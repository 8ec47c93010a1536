"""`sam local invoke` without Docker: runs the `sam build` artifact under AWS's own runtime client."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, Queue
from threading import Event

from scripts.emulators import NO_ACCOUNT
from tests.fakes.server import FakeServer, HangUp, Reply
from tests.support.required import ROOT
from tests.support.template import functions

BUILD = ROOT / ".aws-sam/build"
LAYER = BUILD / "CoreLayer/python"
_RUNTIME_MODULES = ["awslambdaric", "runtime_client", "simplejson", "snapshot_restore_py"]


class Instance:
    """Lambda's Runtime API, for one instance of a function."""

    def __init__(self, timeout):
        self._timeout = timeout
        self._events, self._replies = Queue(), Queue()
        self.idle = Event()

    def invoke(self, event):
        """The reply. A failure comes back as Lambda gives it, with an `errorType`."""
        self._events.put(event)
        try:
            return self._replies.get(timeout=max(self._timeout, 60))
        except Empty:
            return {"errorType": "Sandbox.Timedout"}

    def answer(self, seen):
        if seen.method == "POST":
            self.idle.clear()
            self._replies.put(seen.json)
            return Reply({"status": "OK"}, 202)
        self.idle.set()
        if (event := self._events.get()) is None:
            raise HangUp
        headers = {
            "Lambda-Runtime-Aws-Request-Id": "local",
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + self._timeout) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": "local",
        }
        return Reply(event, headers=headers)

    def close(self):
        self._events.put(None)


@contextmanager
def instance_of(function, settings):
    """It sees the artifact, the runtime client and the standard library, and nothing else of this environment."""
    properties = functions()[function]
    instance = Instance(properties["Timeout"])
    with tempfile.TemporaryDirectory() as runtime, FakeServer(instance.answer) as api:
        for spec in map(find_spec, _RUNTIME_MODULES):
            source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
            (Path(runtime) / source.name).symlink_to(source)
        lambdas_own = {
            "AWS_LAMBDA_FUNCTION_NAME": function,
            "AWS_LAMBDA_RUNTIME_API": api.url.removeprefix("http://"),
            "PYTHONPATH": f"{LAYER}:{runtime}",
        }
        command = [sys.executable, "-S", "-B", "-m", "awslambdaric", properties["Handler"]]
        process = subprocess.Popen(command, cwd=BUILD / function, env=NO_ACCOUNT | settings | lambdas_own)
        try:
            yield instance
        finally:
            instance.idle.wait(2)  # Killed sooner, it would reset a connection that still has our answer in it.
            process.kill()
            process.wait()
            instance.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("function", choices=functions())
    parser.add_argument("event", type=Path)
    asked, settings = parser.parse_args(), ROOT / ".aws-sam/local-env.json"
    if not (LAYER.exists() and settings.exists()):
        parser.error("run `sam build`, and start `python -m scripts.local_stack`, first")
    with instance_of(asked.function, json.loads(settings.read_text())[asked.function]) as instance:
        reply = instance.invoke(json.loads(asked.event.read_text()))
    print(json.dumps(reply))
    sys.exit("errorType" in reply)


if __name__ == "__main__":
    main()
