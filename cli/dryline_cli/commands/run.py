from contextlib import suppress
from typing import Annotated, Any

from typer import Exit, Option

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def run(
    teams: options.Teams,
    config: options.Config = None,
    case: options.Cases = None,
    tag: options.Tags = None,
    suite: options.Suite = None,
    repeat: Annotated[int | None, Option(metavar="N", help="Exactly N trials a case, with no early stop.")] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="CONFIG|RUN|FILE|git:REF", help="A failing case fails the gate only if it is worse than it is here."
        ),
    ] = None,
    audio: Annotated[bool, Option("--audio", help="Speak each conversation over a WebSocket.")] = False,
    voice: Annotated[bool, Option("--voice", help="Hold each conversation on a real call to a test line.")] = False,
    failed: Annotated[bool, Option("--failed", help="Run only the cases that did not pass in the latest run.")] = False,
    failed_in: Annotated[str | None, Option(metavar="RUN|FILE", help="Likewise, for this run or --json file.")] = None,
    changed: Annotated[
        bool, Option("--changed", help="Run only the cases whose case, config or tools differ from their last pass.")
    ] = False,
    concurrency: Annotated[int, Option(metavar="N", help="Conversations at once, across all the teams.")] = 20,
    max_cost: options.MaxCost = None,
    public_url: options.PublicUrl = None,
    port: options.Port = DEFAULT_PORT,
    remote: options.Remote = None,
    json_file: options.JsonFile = None,
    junit: options.JunitFile = None,
    markdown: options.MarkdownFile = None,
    html: options.HtmlFile = None,
) -> None:
    """Hold each case's conversations, and gate on the result.

    Exits 0 on pass, 1 on fail, 2 on bad input and 3 if inconclusive.
    """
    from dryline.errors import BadInput
    from dryline.formats.folder import read_folder
    from dryline.model.run import RunRequest
    from dryline.model.validation import validated
    from dryline.reports.files import ReportFiles
    from dryline_cli.progress import open_client
    from dryline_cli.results import MOST_TEAMS_IN_FULL, deliver

    asked: dict[str, Any] = {"config": config, "suite": suite, "cases": case, "tags": tag, "repeat": repeat}
    asked |= {"concurrency": concurrency, "max_cost": max_cost}
    validated(RunRequest, asked, lambda where: f"--{str(where[0]).rstrip('s').replace('_', '-')}")
    if (failed or failed_in) and (case or tag):
        raise BadInput("--failed chooses the cases itself, so it takes no --case or --tag")
    folders = {}
    for path in teams:
        with suppress(BadInput):  # The client reports it, and runs the others.
            folders[path] = read_folder(path, only=() if tag or suite else case or ())
    files = ReportFiles(json_file, junit, markdown, html)
    files.check([*folders.values()], baseline, failed_in)
    client, given = open_client(remote, public_url=public_url, port=port), [folders.get(path, path) for path in teams]
    asked |= {"baseline": baseline, "audio": audio, "voice": voice, "failed": failed, "failed_in": failed_in}
    asked |= {"changed": changed}
    reports = client.run_teams(given, **asked)
    raise Exit(deliver(client, reports, files, is_fleet=len(teams) > MOST_TEAMS_IN_FULL))
