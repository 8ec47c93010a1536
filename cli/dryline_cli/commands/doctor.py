from typer import Exit

from dryline_cli import options


def doctor(
    team: options.Team,
    config: options.Config = None,
    public_url: options.PublicUrl = None,
    port: options.Port = options.DEFAULT_PORT,
) -> None:
    """Test what Dryline assumes about your vendor and dispatcher, in a short real conversation.

    Exits 0 if all of it held, 1 if something did not, and 3 if it could not tell.
    """
    from dryline.authoring.prepare import prepare
    from dryline.runs.doctor import PROBE_REQUEST, Assumption, examine_dispatcher, examine_vendor, probe_catalog
    from dryline_cli.console import COLOURS, say
    from dryline_cli.local import local_deps, open_folders
    from dryline_cli.running import Job, run_jobs

    deps = local_deps()
    [folder] = open_folders(deps, [team])
    prepared = prepare(deps, folder, config)
    assumptions: list[Assumption] = []
    if prepared.platform.vendor:
        [report] = run_jobs(deps, [Job(probe_catalog(prepared), PROBE_REQUEST)], public_url, port)
        assumptions += examine_vendor(deps, report.result)
    assumptions += examine_dispatcher(deps, prepared.team)
    say(f"{folder.team.id}: config {prepared.agent.config} on {prepared.agent.platform}", bold=True)
    words = {"pass": "held", "fail": "FAILED", "error": "unknown", "note": "not tried"}
    for each in assumptions:
        say(f"  {words[each.status]:<9}  {each.claim}{f': {each.detail}' if each.detail else ''}", COLOURS[each.status])
    for note in prepared.agent.notes:
        say(f"note: {note}", "yellow")
    found = {each.status for each in assumptions}
    raise Exit(1 if "fail" in found else 3 if "error" in found or "pass" not in found else 0)
