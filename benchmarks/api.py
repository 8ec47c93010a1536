"""Push, pull and the API's pages on a laptop's store: `uv run python benchmarks/api.py`."""

import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dryline.formats.folder import read_folder
from dryline_cli.local import local_deps
from dryline_cli.stores import open_store
from dryline_cli.sync.pair import Pair
from dryline_cli.sync.pull import pull_team, start_folder
from dryline_cli.sync.push import push_team

CASE = """\
title: Case {number}
caller: {{script: [My furnace stopped., Monday works., Thank you.]}}
mocks: [{{tool: book, when: {{zip: "{number:05}"}}, result: {{status: booked}}}}]
checks: [{{succeeded: book}}, {{never: cancel}}]
rubric: [States the fee before booking]
"""


@contextmanager
def timed(label):
    started = time.process_time()
    yield
    print(f"  {label:<24}{time.process_time() - started:8.3f} CPU s")


def measure(root, cases):
    (root / "acme/cases").mkdir(parents=True)
    (root / "acme/team.yaml").write_text("tools: {book: {}, cancel: {}}\n")
    for number in range(cases):
        (root / f"acme/cases/case-{number}.yaml").write_text(CASE.format(number=number))
    deps = local_deps(root / "home", {})
    store = open_store(deps, None)
    print(f"{cases:,} cases")
    for label in ("first push", "push with no change"):
        with timed(label):
            push_team(Pair(deps, read_folder(root / "acme"), store))
    with timed("pull into a new folder"):
        start_folder(store, root / "new/acme")
        pull_team(Pair(deps, read_folder(root / "new/acme"), store))
    with timed("one page of cases"):
        store.call("GET", "/teams/acme/cases")


if __name__ == "__main__":
    for size in (28, 10_000):
        with TemporaryDirectory() as folder:
            measure(Path(folder), size)
