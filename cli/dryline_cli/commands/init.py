from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dryline_cli import options


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The team folder to make.", show_default=False)],
    source: Annotated[
        str,
        Option(
            "--from",
            metavar="AGENT",
            help="A Vapi or ElevenLabs id or export, a LiveKit, Pipecat or Python agent as FILE.py[:NAME], or an MCP "
            "server's address.",
            show_default=False,
        ),
    ],
    tool_file: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A tool that the export refers to by id. Repeatable.")
    ] = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="'NAME: VALUE'", help="For an MCP server. Write a secret as ${NAME}. Repeatable."),
    ] = None,
    remote: options.Remote = None,
) -> None:
    """Make a team folder from an agent that you already have."""
    from dryline.authoring.init import is_entry
    from dryline.errors import BadInput
    from dryline.formats.credentials import lift_credentials
    from dryline.formats.files import os_errors_as_bad_input, write_files
    from dryline.formats.folder import case_id
    from dryline.formats.team_file import read_tools
    from dryline.formats.yaml_text import read_data
    from dryline.model.validation import validated
    from dryline.model.values import counted
    from dryline.operations.vendor_account import InitRequest, draft_team_files
    from dryline_cli.console import say
    from dryline_cli.progress import open_client

    team, file, export = case_id(Path(f"{folder.resolve().name}.team")) or "team", Path(source), None
    with os_errors_as_bad_input():
        is_export = "://" not in source and not is_entry(source) and (file.suffix or file.is_file())
    if is_export:
        export = {"definition": read_data(file), "tool_definitions": read_tools(tool_file or [])}
    headers = {name.strip(): value.strip() for name, _, value in (each.partition(":") for each in header or ())}
    asked = {"team": team, "source": source, "export": export, "headers": headers, "folder": str(folder)}
    request = validated(InitRequest, asked, lambda where: "--header" if "headers" in where else f"--from {source}")
    if remote and lift_credentials({"url": source, "headers": dict(headers)}):
        raise BadInput("a typed-in credential is never sent to a stack. Write ${NAME}, and give the stack that secret")
    draft = open_client(remote).call(draft_team_files, request)
    if taken := next((folder / name for name in ("team.yml", *draft.files) if (folder / name).exists()), None):
        raise BadInput(f"{taken} is there already, and nothing was written. Choose another folder")
    write_files({folder / name: [text.encode()] for name, text in draft.files.items()})
    say(f"Wrote {folder}: {counted(len(draft.tools), 'tool')} on {draft.platform}.", bold=True)
    for note in draft.notes:
        say(f"note: {note}", "yellow")
    say("\nEvery tool is a write, and so is blocked in tests, until team.yaml says `kind: read`.")
    if draft.likely_reads:
        say(f"These look like reads: {', '.join(draft.likely_reads)}.")
    say(f"\nNext: set the time zone and the reads in {folder / 'team.yaml'}, then")
    if remote is None:
        say(f"  dryline check {folder}\n  dryline run {folder}{' --public-url YOUR_TUNNEL' * draft.needs_a_tunnel}")
    else:
        say("\n".join(f"  dryline {command} {folder} --remote {remote}" for command in ("push", "check", "run")))
