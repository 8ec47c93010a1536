"""Writing the sample's team, without losing what a person changed in an earlier copy."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from dryline.formats.files import read_bytes, write_files
from dryline_cli.console import warn

_PORT = re.compile(rb"(?<=127\.0\.0\.1:)\d+")


def write_team_copy(team: Path, files: Mapping[Path, bytes]) -> None:
    """`files` are named from inside `team`. One that differs in more than its ports is first saved beside the team."""
    found = {name: read_bytes(team / name) for name in files if (team / name).exists()}
    if changed := {name: old for name, old in found.items() if _PORT.sub(b"", old) != _PORT.sub(b"", files[name])}:
        saved = team.with_name(f"saved-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        write_files({saved / name: [old] for name, old in changed.items()})
        warn(f"the demo writes its team afresh. The files that differed are saved in {saved}")
    write_files({team / name: [content] for name, content in files.items()}, overwrite=True)
