from typer import Exit

from dryline_cli import options


def doctor(
    team: options.Team,
    config: options.Config = None,
    public_url: options.PublicUrl = None,
    port: options.Port = options.DEFAULT_PORT,
    remote: options.Remote = None,
) -> None:
    """Test what Dryline assumes about your vendor, dispatcher and judge.

    It holds one real conversation, and has the judge mark 40 short ones.

    Exits 0 if all of it held, 1 if something did not, and 3 if it could not tell.
    """
    from dryline.model.values import brief
    from dryline_cli.console import COLOURS, say
    from dryline_cli.workplace import open_workplaces

    [workplace] = open_workplaces([team], remote)
    diagnosis = workplace.diagnose(config, public_url, port)
    say(f"{workplace.folder.team.id}: config {diagnosis.config} on {diagnosis.platform}", bold=True)
    words = {"pass": "held", "fail": "FAILED", "error": "unknown", "note": "not tried"}
    for each in diagnosis.assumptions:
        say(f"  {words[each.status]:<9}  {each.claim}{f': {each.detail}' if each.detail else ''}", COLOURS[each.status])
    if (exam := diagnosis.judge) and exam.usage.requests:
        wrong = {"false pass": exam.marked("fail", "pass"), "false failure": exam.marked("pass", "fail")}
        wrong["no verdict"] = [each for each in exam.conversations if each.got == "error"]
        for label, conversations in wrong.items():
            for marked in conversations:
                say(f"             {label}, {marked.id}: {brief(marked.why)}")
    for note in diagnosis.notes:
        say(f"note: {note}", "yellow")
    found = {each.status for each in diagnosis.assumptions}
    raise Exit(1 if "fail" in found else 3 if "error" in found or "pass" not in found else 0)
