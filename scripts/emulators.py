"""AWS emulators on loopback, and an environment that can reach no real account."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

NO_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "SAM_CLI_TELEMETRY": "0",
}
_MINISTACK = ["--python", "3.13", "--with", "aws-sam-translator", "--from", "ministack>=1.5.33,<2", "ministack"]


def leave_real_accounts():
    for name in [name for name in os.environ if name.startswith(("AWS_", "DRYLINE_", "OPENAI_"))]:
        del os.environ[name]
    os.environ.update(NO_ACCOUNT)


@contextmanager
def ministack():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"BIND_HOST": "127.0.0.1", "GATEWAY_PORT": str(port), "LOG_LEVEL": "WARNING"}
    settings |= {"SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0"}  # These two listen on every interface.
    with tempfile.TemporaryDirectory() as scratch:
        process = subprocess.Popen(["uvx", "-q", *_MINISTACK], env=os.environ | settings | {"TMPDIR": scratch})
        try:
            wait_until(lambda: _listens(port), "ministack to start")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what, seconds=180):
    give_up_at = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > give_up_at:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(0.2)
    return found
