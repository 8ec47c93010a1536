from dryline_cli import options


def check(teams: options.Teams, config: options.Config = None) -> None:
    """Find mistakes in a team's files before any money is spent."""
    from dryline.authoring.check import hopeless_checks
    from dryline.authoring.prepare import missing_secrets, obstacles, prepare
    from dryline.model.catalog import refuse_all
    from dryline.model.values import counted
    from dryline.resolver.precedence import Resolver
    from dryline.runs.selection import broken_suites
    from dryline_cli.console import say
    from dryline_cli.generation import print_readiness
    from dryline_cli.local import local_deps, open_folders

    deps = local_deps()
    for folder in open_folders(deps, teams):
        prepared, cases = prepare(deps, folder, config), list(folder.cases.values())
        team, resolver = prepared.team, Resolver(prepared.team, None, "chat")
        say(
            f"{team.id}: {counted(len(cases), 'case')}, config {prepared.agent.config} on {prepared.agent.platform}",
            bold=True,
        )
        width = max(map(len, prepared.agent.tools), default=0)
        for name in prepared.agent.tools:
            unmocked = resolver.last_resort(name)
            say(f"  {name:<{width}}  {team.tool(name).kind:<8}  {unmocked.source}: {unmocked.why}")
        print_readiness(deps, folder, prepared)
        for note in dict.fromkeys(missing_secrets(deps, prepared, cases)):
            say(f"before a run: {note}", "yellow")
        # Checks that need a phone call are left to the run, which knows whether it is one.
        problems = [*obstacles(folder, prepared, cases, "voice"), *broken_suites(folder)]
        refuse_all(
            problems
            or (
                f"{folder.place(case.id, where)}: {why}"
                for case in cases
                for where, why in hopeless_checks(case, prepared)
            )
        )
        say("No mistakes found." if cases else "No mistakes found, but there are no cases yet.", "green")
