"""The pytest plugin: `pytest --dryline TEAM` has a test for each case, and `dryline_client` runs cases built in Python.

Every pytest run loads this module, so it imports the rest of Dryline only on use.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

import pytest

from dryline.errors import BadInput, DrylineError
from dryline.model.limits import DEFAULT_PORT

if TYPE_CHECKING:
    from dryline.client import Client

type Verdict = tuple[str, str]
"""What becomes of a test (`pass`, `fail`, `xfail` or `skip`), and why."""

_RUN_OPTIONS: dict[str, tuple[type, str]] = {
    "config": (str, "The config to use, in place of each team's default."),
    "suite": (str, "Collect this suite of team.yaml."),
    "repeat": (int, "Exactly this many trials a case, with no early stop."),
    "baseline": (str, "A config, run or result file. A case that fails no worse than there is an expected failure."),
    "concurrency": (int, "Conversations at once."),
    "max-cost": (float, "Stop each team's run at this cost, in US dollars."),
}
_SHARED_FOLDER = pytest.StashKey[str]()
_LONGEST_RUN_SECONDS = 86_400


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("dryline").addoption
    add("--dryline", action="store_true", help="Collect a test for each case of the teams under the given paths.")
    for name, (kind, text) in _RUN_OPTIONS.items():
        add(f"--dryline-{name}", type=kind, metavar=name.upper(), help=text)
    add("--dryline-audio", action="store_true", help="Speak each conversation over a WebSocket.")
    add(
        "--dryline-remote",
        metavar="URL",
        help="A deployed stack, in place of this machine. The key is DRYLINE_API_KEY.",
    )
    add("--dryline-public-url", metavar="URL", help="Your tunnel to --dryline-port, for a vendor's tool calls.")
    add("--dryline-port", type=int, default=DEFAULT_PORT, metavar="N", help="The loopback port behind that tunnel.")


@pytest.fixture
def dryline_client(request: pytest.FixtureRequest) -> "Client":
    """A `dryline.Client` that follows --dryline-remote, --dryline-public-url and --dryline-port."""
    return _client(request.node)


def _client(test: pytest.Item) -> "Client":
    from dryline.client import Client

    def show(kind: str, detail: dict[str, Any]) -> None:
        if kind in ("warning", "problem"):
            test.warn(UserWarning(detail["text"]))

    given = test.config.option
    return Client(given.dryline_remote, public_url=given.dryline_public_url, port=given.dryline_port, on_event=show)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if parent.config.option.dryline and file_path.name in ("team.yaml", "team.yml"):
        return TeamFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if session.config.option.dryline and not (session.testsfailed or any(isinstance(each, CaseTest) for each in items)):
        raise pytest.UsageError(f"--dryline: there is no team.yaml in {', '.join(session.config.args)}")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Give xdist's workers one folder, through which they share each team's run."""
    config = node.config
    if config.option.dryline:
        if _SHARED_FOLDER not in config.stash:
            config.stash[_SHARED_FOLDER] = mkdtemp(prefix="dryline-")
            config.add_cleanup(lambda: shutil.rmtree(config.stash[_SHARED_FOLDER], ignore_errors=True))
        node.workerinput["dryline"] = config.stash[_SHARED_FOLDER]


class TeamFile(pytest.File):
    """A team. Its selected cases are held in one run, as by the command, when the first of them is reached."""

    def collect(self) -> Iterator["CaseTest"]:
        from dryline.formats.folder import read_folder
        from dryline.model.run import RunRequest
        from dryline.model.validation import parsed
        from dryline.runs.selection import select

        try:
            self._folder = read_folder(self.path)
            cases, recipes = select(
                self._folder, parsed(RunRequest.model_validate, {"suite": self.config.option.dryline_suite})
            )
        except BadInput as error:
            raise self.CollectError(str(error)) from None
        self._tags = {case.id: case.tags for case in cases} | {each.case_id: each.case_tags for each in recipes}
        self._verdicts: dict[str, Verdict] = {}
        for case, tags in self._tags.items():
            test = CaseTest.from_parent(self, name=case)
            test.extra_keyword_matches.update(tags)
            yield test

    def verdict_on(self, test: "CaseTest") -> Verdict:
        if test.name not in self._verdicts:
            shared = getattr(self.config, "workerinput", {}).get("dryline")
            self._verdicts = self._run_once(test, Path(shared)) if shared else self._run(test)
        return self._verdicts[test.name]

    def _run_once(self, test: "CaseTest", shared: Path) -> dict[str, Verdict]:
        """Run once for all workers: the first to get here holds the run, and the others read what it found."""
        from dryline.local.driver import locked
        from dryline.model.values import digest

        shared.mkdir(parents=True, exist_ok=True)
        file = shared / f"{digest(self.nodeid)}.json"
        # One tunnel has one port, so then the teams take turns too.
        with locked(
            shared / "tunnel" if self.config.option.dryline_public_url else file.with_suffix(""), _LONGEST_RUN_SECONDS
        ):
            if not file.exists():
                file.write_text(json.dumps(self._run(test)), encoding="utf-8")
        return dict(json.loads(file.read_text(encoding="utf-8")))

    def _run(self, test: "CaseTest") -> dict[str, Verdict]:
        from dryline.reports.text import as_plain_text, case_lines
        from dryline.reports.wording import OTHER_MODE

        wanted = [each.name for each in self.session.items if isinstance(each, CaseTest) and each.path == self.path]
        options = {key: self.config.getoption(f"dryline_{key}") for key in (n.replace("-", "_") for n in _RUN_OPTIONS)}
        options["audio"] = self.config.getoption("dryline_audio")
        options["cases"] = None if set(wanted) == self._tags.keys() else wanted
        try:
            report = _client(test).run(self._folder, fail_fast=False, skip_other_modes=True, **options)
        except DrylineError as error:
            return dict.fromkeys(wanted, ("fail", f"the run could not be held: {error}"))
        gaps = "; ".join(report.result.gaps)
        verdicts = dict.fromkeys(
            wanted, ("fail", f"it was not run: {gaps}") if gaps else ("skip", "its recipe does not apply")
        )
        verdicts |= dict.fromkeys(report.result.other_mode, ("skip", OTHER_MODE))
        for case in report.result.cases:
            if case.known_failure or case.status == "pass":
                verdicts[case.id] = "xfail" if case.known_failure else "pass", case.reason
            else:
                ending = f"\n\nrun {report.result.run}{f': {gaps}' * bool(gaps)}"
                verdicts[case.id] = "fail", as_plain_text(case_lines(case, report.evidence)).lstrip() + ending
        return verdicts


class CaseTest(pytest.Item):
    """One case. An inconclusive one fails, since a pass needs evidence."""

    def runtest(self) -> None:
        assert isinstance(self.parent, TeamFile)
        outcome, why = self.parent.verdict_on(self)
        if outcome == "fail":
            pytest.fail(why, pytrace=False)
        elif outcome != "pass":
            (pytest.xfail if outcome == "xfail" else pytest.skip)(why)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.name}: {self.name}"
