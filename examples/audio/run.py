"""Start the sample company, the speech server and the bot; hold a spoken call; and save its recording."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dryline
from dryline.local.home import local_deps
from dryline_cli.sample.server import sample_company

HERE = Path(__file__).parent


@contextmanager
def servers():
    """Yields a team folder that names them, and the sample company."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        company = stack.enter_context(sample_company(local_deps(folder / "store"), folder))
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            speech, bot = one.getsockname()[1], other.getsockname()[1]
        urls = {"NORTHWIND_URL": company.url, "SPEECH_URL": f"http://127.0.0.1:{speech}"}
        team = shutil.copytree(HERE / "cases", folder / "team/cases").parent
        settings = (HERE / "team.yaml").read_text(encoding="utf-8").replace("http://127.0.0.1:8710", company.url)
        (team / "team.yaml").write_text(
            settings.replace(":8711/", f":{speech}/").replace(":8712/", f":{bot}/"), "utf-8"
        )
        started = {}
        for file, port in {"speech_server.py": speech, "bot.py": bot}.items():
            started[port] = stack.enter_context(
                subprocess.Popen([sys.executable, HERE / file, str(port)], env=os.environ | urls)
            )
            stack.callback(started[port].kill)
        for port, process in started.items():
            while not _is_listening(port):
                if process.poll() is not None:
                    sys.exit(f"{process.args[1]} could not start")
                time.sleep(0.2)
        yield team, company


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    print("Starting Piper, Whisper and the bot. The first time, this fetches 350 MB of models.", flush=True)
    with servers() as (team, _):
        report = dryline.Client().run(team, config=next(iter(sys.argv[1:]), None), audio=True, repeat=1, concurrency=1)
    print(report)
    dryline.write_reports(report, html="call.html")
    booking = next(case for case in report.cases if case.id == "book")
    Path("call.wav").write_bytes(report.recording(booking.trials[-1].id))
    print("\nListen to call.wav, or open call.html to jump to each turn.")
