from typer import Exit

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def mutate(
    team: options.Team,
    config: options.Config = None,
    case: options.Cases = None,
    tag: options.Tags = None,
    suite: options.Suite = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    public_url: options.PublicUrl = None,
    port: options.Port = DEFAULT_PORT,
    remote: options.Remote = None,
    json_file: options.ResultFile = None,
) -> None:
    """Break the agent on purpose, and show which breaks no case catches.

    Exits 0 if all are caught, 1 if one is not, 2 on bad input and 3 if it was cut short with none found.
    """
    from dryline.formats.folder import read_folder
    from dryline.reports.experiments import mutation_lines
    from dryline.reports.files import EXPERIMENT, check_report_path, write_report
    from dryline_cli.console import say
    from dryline_cli.progress import open_client
    from dryline_cli.results import print_lines

    folder = read_folder(team, only=() if tag or suite else case or ())
    if json_file:
        check_report_path(json_file, [folder], EXPERIMENT)
    client = open_client(remote, public_url=public_url, port=port)
    result = client.mutate(folder, config=config, suite=suite, cases=case, tags=tag, max_cost=max_cost, dry_run=dry_run)
    print_lines(mutation_lines(result))
    has_survivors = any(each.status == "survived" for each in result.mutants)
    if json_file:
        write_report(json_file, [result.to_json(), "\n"])
    if has_survivors and json_file:
        say(f"To write a case for each survivor: dryline generate {team} --survivors {json_file}")
    raise Exit(1 if has_survivors else 3 if result.stopped else 0)
