"""The command in a process of its own, with real streams and limits."""

import os
import resource
import subprocess
import sys


def command(*args, setup=""):
    return [sys.executable, "-c", f"{setup}\nfrom dryline_cli.main import main; main()", *map(str, args)]


def run_process(*args, env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command(*args), env=os.environ | (env or {}), timeout=120, check=False, **streams)


def run_on_a_full_disk(*args, room):
    """No file can grow past `room` bytes."""
    setup = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, ({room}, {room}))"
    return subprocess.run(command(*args, setup=setup), capture_output=True, text=True, timeout=120, check=False)


def contents(folder):
    """Hidden files and empty folders too."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
