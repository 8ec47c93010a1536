"""A conversation by hand, on the terminal."""

import sys
from contextlib import suppress

from dryline.authoring.from_chat import case_from_chat
from dryline.client import Client
from dryline.errors import BadInput, Outage
from dryline.formats.folder import Folder, write_new_case
from dryline.model.base import is_name
from dryline.operations.chat import StartChat, TypedLine, say_in_chat, start_chat
from dryline.reports.text import finding_lines
from dryline.store.chats import ChatTurn
from dryline_cli.console import say, warn
from dryline_cli.results import print_lines


def talk(client: Client, folder: Folder, request: StartChat, name: str | None) -> int:
    """Hold the conversation, save it if it has or is given a `name`, and return the exit code."""
    backend, team = client.backend, folder.team.id
    if name and (why := _cannot_save(folder, name)):
        raise BadInput(why)
    with backend.running():
        run = client.call(start_chat, team, request.using(folder))
        say(
            f"Talking to config {run.config}. Writes stay out of production. /save NAME makes a case; /quit ends.",
            "bright_black",
        )
        try:
            said = TypedLine(number=0)
            while not (turn := _reply(client, team, run.id, said)).ended:
                text, name = _next_line(folder, name)
                said = TypedLine(number=said.number + 1, text=text)
            say(f"ended: {turn.ended}", "bright_black")
        except KeyboardInterrupt:
            backend.interrupt((team, run.id))
        report = backend.report(team, run.id)
    rows = [row for case in report.result.cases for row in case.trials]
    if not rows:
        raise Outage("; ".join(report.reasons))
    outcome, verdicts = report.evidence(rows[0].trial)
    print_lines(finding_lines(outcome, verdicts) if outcome.timeline and not outcome.error else ())
    say(f"To read it again: dryline show {outcome.id}", "bright_black")
    if not name and sys.stdin.isatty() and outcome.ended_by in ("transfer", "agent", "limit"):
        with suppress(EOFError):
            name = input("To save it as a case, give a name: ").strip()
    if name:
        case = case_from_chat(name, outcome, folder.cases.get(request.case or ""))
        say(
            f"Wrote {write_new_case(folder, case)}. It expects what the agent just did, so correct any mistakes.",
            "green",
        )
    return Outage.exit_code if outcome.error else 0


def _reply(client: Client, team: str, run: str, said: TypedLine) -> ChatTurn:
    while (turn := client.call(say_in_chat, team, run, said).turn) is None:
        pass
    for line in turn.lines:
        colour = "yellow" if line.marked else "bright_black" if line.who == "tool" else None
        say(f"{line.who:<7} {line.text}".replace("\n", "\n        "), colour)
    return turn


def _next_line(folder: Folder, name: str | None) -> tuple[str, str | None]:
    """The caller's next line, which is empty to hang up, and the name to save the case under."""
    while True:
        try:
            text = input("you     " * sys.stdin.isatty()).strip()
        except (EOFError, KeyboardInterrupt):
            return "", name
        word, _, rest = text.partition(" ")
        if word == "/quit":
            return "", name
        if word == "/save" and not _cannot_save(folder, rest.strip()):
            return "", rest.strip()
        if word.startswith("/"):
            warn(_cannot_save(folder, rest.strip()) if word == "/save" else "the commands are /save NAME and /quit")
        elif text:
            if not sys.stdin.isatty():
                say(f"you     {text}")
            return text[:10_000], name


def _cannot_save(folder: Folder, name: str) -> str:
    if not is_name(name):
        return "a case's name has up to 128 letters, digits, '_' and '-'"
    return f"{folder.case_files[name]} already exists. Choose another name" if name in folder.case_files else ""
