"""The command in a process of its own, with real streams and limits."""

import os
import resource
import subprocess
import sys


def command(*args, setup=""):
    return [sys.executable, "-c", f"{setup}\nfrom dryline_cli.main import main; main()", *map(str, args)]


def run_process(*args, setup="", env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(
        command(*args, setup=setup), env=os.environ | (env or {}), timeout=120, check=False, **streams
    )


def run_on_a_full_disk(*args, room):
    """No file can grow past `room` bytes."""
    setup = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, ({room}, {room}))"
    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # Python 3.13.0 would keep the part of a .pyc file that fits.
    return run_process(*args, setup=setup, env=env, text=True)


def contents(folder):
    """Hidden files and empty folders too."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
