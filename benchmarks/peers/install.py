"""The peers, installed with npm, and a network in which they can reach nothing."""

import json
import os
import shutil
import subprocess
import sys

from benchmarks.support.processes import require

VERSIONS = {"promptfoo": "0.126.0", "@mbtest/mountebank": "2.9.2", "wiremock": "3.13.2"}
PROMPTFOO_SETTINGS = {f"PROMPTFOO_DISABLE_{each}": "1" for each in ("TELEMETRY", "UPDATE", "SHARING")}


def require_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        sys.exit(f"This needs {', '.join(missing)} on PATH. docs/benchmarks.md lists what each row needs.")


def install_peers(cache):
    def installed(name):
        manifest = cache / "node_modules" / name / "package.json"
        return json.loads(manifest.read_text())["version"] if manifest.exists() else None

    if wanted := [f"{name}@{version}" for name, version in VERSIONS.items() if installed(name) != version]:
        require_programs("npm")
        cache.mkdir(parents=True, exist_ok=True)
        command = ["npm", "install", "--prefix", cache, "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
        subprocess.run([*command, *wanted], stdout=sys.stderr, check=True, timeout=1_800)


def require_only_loopback():
    routes = subprocess.check_output(["ip", "route", "show"], text=True)
    require(routes, "", "routes out of the benchmark's network")


def start_again_with_only_loopback(arguments):
    """promptfoo tries to send telemetry even when told not to."""
    require_programs("unshare", "ip")
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    os.execvp("unshare", [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *arguments])
