from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The team folder to make.", show_default=False)],
    source: Annotated[
        str,
        Option(
            "--from",
            metavar="AGENT",
            help="An exported agent, or the id of a Vapi assistant or squad or of an ElevenLabs agent.",
            show_default=False,
        ),
    ],
    tool_file: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A tool that the export refers to by id. Repeatable.")
    ] = None,
) -> None:
    """Make a team folder from an agent that you already have."""
    from dryline.authoring.init import config_for_id, draft_team
    from dryline.formats.folder import case_id
    from dryline.formats.team_file import read_tools
    from dryline.formats.yaml_text import read_data
    from dryline.model.errors import BadInput
    from dryline.model.values import counted
    from dryline_cli.console import say
    from dryline_cli.local import local_deps

    deps, team, export = local_deps(), case_id(Path(f"{folder.resolve().name}.team")) or "team", Path(source)
    if export.suffix or export.is_file():
        config = {"definition": read_data(export), "tool_definitions": read_tools(tool_file or [])}
    else:
        config = config_for_id(deps, team, source)
    draft = draft_team(deps, team, config, source)
    if taken := next((folder / name for name in ("team.yml", *draft.files) if (folder / name).exists()), None):
        raise BadInput(f"{taken} is there already, and nothing was written. Choose another folder")
    try:
        for name, text in draft.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None
    say(f"Wrote {folder}: {counted(len(draft.agent.tools), 'tool')} on {draft.agent.platform}.", bold=True)
    for note in draft.notes:
        say(f"note: {note}", "yellow")
    say("\nEvery tool is a write, and so is blocked in tests, until team.yaml says `kind: read`.")
    if draft.likely_reads:
        say(f"These look like reads: {', '.join(draft.likely_reads)}.")
    say(f"\nNext: set the time zone and the reads in {folder / 'team.yaml'}, then")
    say(f"  dryline check {folder}")
    say(f"  dryline run {folder} --public-url YOUR_TUNNEL")
