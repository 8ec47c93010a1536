from dryline_cli import options


def check(teams: options.Teams, config: options.Config = None, remote: options.Remote = None) -> None:
    """Find mistakes in a team's files before any money is spent."""
    from dryline.model.catalog import refuse_all
    from dryline.model.values import counted
    from dryline_cli.console import say
    from dryline_cli.generation import print_knowledge, print_readiness, print_table
    from dryline_cli.workplace import open_workplaces

    mistakes: list[str] = []
    for workplace in open_workplaces(teams, remote):
        folder, found = workplace.folder, workplace.check(config)
        cases = counted(len(folder.cases), "case")
        say(f"{folder.team.id}: {cases}, config {found.config} on {found.platform}", bold=True)
        print_table([[tool.name, f"{tool.kind:<8}", tool.unmocked] for tool in found.tools])
        if found.knowledge.texts:
            print_knowledge(found.knowledge)
        if found.readiness:
            print_readiness(found.readiness)
        for note in found.notes:
            say(f"note: {note}", "yellow")
        for note in found.missing_secrets:
            say(f"before a run: {note}", "yellow")
        mistakes += found.mistakes
        if not found.mistakes:
            say("No mistakes found." if folder.cases else "No mistakes found, but there are no cases yet.", "green")
    refuse_all(mistakes)
