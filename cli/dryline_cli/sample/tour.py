"""The demo: a good config passes, a broken one is caught, and production is untouched."""

from contextlib import suppress

from dryline.client import Interrupted
from dryline.local.home import home, local_deps
from dryline.reports.text import summary_lines
from dryline_cli.console import say
from dryline_cli.progress import open_client
from dryline_cli.results import print_lines
from dryline_cli.sample.server import Sample, sample_company

_CONFIGS = {
    "good": "1. The config that answers the phone today.",
    "broken": "2. A prompt edit that reads well. It mangles the appointment time, then tells the caller all is well.",
}


def tour(model: str | None, *, stay: bool, port: int = 0) -> bool:
    """Run the demo. True if everything came out as it should."""
    deps = local_deps()
    with sample_company(deps, home() / "demo", model, port) as sample:
        say("Northwind Heating & Cooling is a fictional company, with a real HTTP dispatcher and CRM on this machine.")
        say(f"Its agent and judge are {model or 'samples made of rules, not models, so no key is needed'}.")
        before = sample.production.dump()
        client, gates = open_client(None), {}
        for config, heading in _CONFIGS.items():
            say(f"\n{heading}", "cyan", bold=True)
            say(f"$ dryline run {sample.team} --config {config}\n", "cyan")
            try:
                report = client.run(sample.team, config=config)
            except Interrupted as stop:
                print_lines(summary_lines(stop.reports[0].result, stop.reports[0].evidence))
                return False
            print_lines(summary_lines(report.result, report.evidence))
            gates[config] = report.gate
        untouched = sample.production.dump() == before
        say("\n3. What the tests changed.", "cyan", bold=True)
        say(f"  sandbox CRM     {sample.sandbox.jobs_booked_by_tests()} jobs booked")
        say(f"  production CRM  {'unchanged: every row is as it was' if untouched else 'CHANGED'}")
        as_expected = untouched and gates == {"good": "pass", "broken": "fail"}
        if as_expected:
            _say_what_next(sample)
        else:
            say(f"\nThe demo expected good to pass and broken to fail, and got {' and '.join(gates.values())}.", "red")
        if stay:
            say(f"\nThe sample's servers are up. In another terminal: dryline run {sample.team}\nPress Ctrl-C to stop.")
            with suppress(KeyboardInterrupt):
                deps.stopping.wait()
    return as_expected


def _say_what_next(sample: Sample) -> None:
    say("\nThe good config passed, the broken one was caught, and production was not touched.", "green", bold=True)
    say(f"\nTo find the same lie in recorded calls:\n  dryline audit {sample.team} {sample.calls}")
    say("\nTo test your own agent:")
    say(f"  cp -r {sample.team} my-team")
    say("  In my-team, put your dispatcher, model and tools in team.yaml, and your own cases in cases/.")
    say("  dryline check my-team")
    say("  dryline run my-team")
