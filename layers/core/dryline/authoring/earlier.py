"""A config as it stood at a commit, beside today's team. Tools keep today's kinds and addresses."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

from dryline.checks.lint import tools_named
from dryline.errors import BadInput
from dryline.formats.folder import Folder, read_folder
from dryline.formats.git import GIT, folder_at
from dryline.formats.team_file import read_team_file
from dryline.model.bundle import TeamBundle
from dryline.model.team import Team
from dryline.model.variant import ToolText, Variant


class Earlier(NamedTuple):
    bundle: TeamBundle
    """Today's, with one more config."""
    config: str
    variant: Variant
    rewritten: list[str]
    """The cases that are new or edited, or whose tools are. The old agent would fail them for that alone."""


class GitBaselines:
    """Copies each commit once, however many teams ask for it. Threads may share it."""

    def __init__(self) -> None:
        self._scratch: TemporaryDirectory[str] | None = None
        self._lock = Lock()

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def of(self, bundle: TeamBundle, config: str | None, ref: str) -> Earlier | str:
        """The config at `ref`, or why there is none to compare with."""
        if not isinstance(bundle, Folder):
            raise BadInput(f"{GIT}{ref} needs a team that is in a folder")
        with self._lock:
            self._scratch = self._scratch or TemporaryDirectory(prefix="dryline-")
            found = folder_at(bundle.path, ref, Path(self._scratch.name))
        file = found and found / Path(bundle.team_file.documents[0].name).name
        if not (file and file.is_file()):
            return f"the team did not exist at {ref}"
        try:
            then, today = read_team_file(file), bundle.team.config(bundle.team.config_name(config))
            name = then.team.config_name(config if config in then.team.configs else None)
        except BadInput as error:
            why = re.sub(rf"{re.escape(self._scratch.name)}/\w+/", "", str(error))
            raise BadInput(f"at {ref}: {why}") from None
        team, old = then.team, then.team.config(name)
        for read in [*then.config_files, *(Path(each.name) for each in then.documents)]:
            if not read.resolve().is_relative_to(Path(self._scratch.name).resolve()):
                return f"{read.resolve()} is not taken from the commit, so at {ref} it would be today's"
        if "entry" in old.settings:
            return f"the agent's code at {ref} cannot be run beside today's"
        if (
            old == today
            and team.variables == bundle.team.variables
            and not (old.platform == "prompt" or old.definition)
        ):
            return f"the agent is not described in the folder, so at {ref} it would be today's"
        if old.platform == "prompt" and not old.definition and not old.settings and old.tools is None:
            old = old.replace(tools=[each for each, tool in team.tools.items() if tool.offered])
        tools = {each: ToolText.of(tool) for each, tool in team.tools.items() if each in (old.tools or ())}
        label = "git-" + re.sub(r"[^\w.-]+", "-", ref)[:100]
        with_old = bundle.team.replace(
            configs=bundle.team.configs | {label: old},
            default_config=bundle.team.default_config or bundle.team.config_name(config),
        )
        secrets = {**then.inline_secrets, **bundle.inline_secrets}
        return Earlier(
            replace(bundle, team=with_old, inline_secrets=secrets),
            label,
            Variant(tools=tools, variables=team.variables),
            _rewritten(bundle, team, file),
        )


def _rewritten(today: Folder, then: Team, file: Path) -> list[str]:
    try:
        cases = read_folder(file).cases
    except BadInput:
        cases = {}

    def rules(team: Team, tool: str) -> object:
        return team.tool(tool).kind, team.tool(tool).ok_when, team.defaults_for(tool)

    return [
        case.id
        for case in today.cases.values()
        if case.id not in cases
        or cases[case.id].version != case.version
        or any(rules(then, tool) != rules(today.team, tool) for _, tool in tools_named(case))
    ]
