from typing import Annotated

from typer import Argument, Option

from dryline_cli import options


def show(
    name: Annotated[
        str | None, Argument(metavar="[RUN|TRIAL]", help="By default, the newest run.", show_default=False)
    ] = None,
    case: Annotated[str | None, Option(metavar="ID", help="Only this case of the run, with its trials.")] = None,
    remote: options.Remote = None,
    json_file: options.JsonFile = None,
    junit: options.JunitFile = None,
    markdown: options.MarkdownFile = None,
    html: options.HtmlFile = None,
) -> None:
    """Read a run's failures by cause, or a trial's whole conversation."""
    from dryline.errors import BadInput, NotFound, suggestion
    from dryline.operations.results import get_outcome
    from dryline.operations.runs import list_latest_runs, locate
    from dryline.reports.files import ReportFiles
    from dryline.reports.text import case_lines, summary_lines, trial_lines
    from dryline_cli.console import say
    from dryline_cli.progress import open_client
    from dryline_cli.results import print_lines

    client, files = open_client(remote), ReportFiles(json_file, junit, markdown, html)
    files.check([])
    name = name or next((run.id for run in client.call(list_latest_runs).items if run.gate), None)
    if name is None:
        raise BadInput("there is no finished run yet")
    found = client.call(locate, name)
    if found.trial:
        if case or files != ReportFiles():
            raise BadInput(f"{name} is a trial, and these options are for a run. Its run is {found.run}")
        evidence = client.call(get_outcome, found.team, found.run, found.trial)
        print_lines(trial_lines(evidence.outcome, evidence.verdicts))
        return
    report = client.report(found.run)
    cases = {each.id: each for each in report.result.cases}
    if case is None:
        print_lines(summary_lines(report.result, report.evidence))
    elif case in cases:
        print_lines(case_lines(cases[case], report.evidence))
        say()
        for row in cases[case].trials[:30]:
            say(f"  {row.status:<6} {row.trial}{'  on the baseline' * (row.side == 'baseline')}")
    else:
        raise NotFound(f"run {found.run} has no case '{case}'. {suggestion(case, cases)}")
    files.write([report])
