"""Real calls, vendors' lists of them and commits at the limits, as makers for `benchmarks.limits`."""

import json
import os
import subprocess
import time
from itertools import count

from dryline import Client
from dryline.errors import BadInput
from dryline.formats.git import folder_at
from dryline.model import limits
from tests.audit import calls
from tests.fakes.server import FakeServer
from tests.faults.office import zipped
from tests.support.teams import scripted_case, write_team

MB = 2**20
GOOD = json.dumps(calls.vapi("good", calls.GOOD))


def _auditing(folder, *paths, since=None, **config):
    team = {"id": "acme", "tools": calls.TOOLS} | ({"configs": {"live": config}} if config else {})
    write_team(folder / "team", team)

    def work():
        for why in Client().audit(folder / "team", *paths, since=since).unreadable:
            raise BadInput(why)

    return work


def _file(name, make):
    """`make` gives the file in pieces, so that a large one takes no memory of ours."""

    def maker(folder, *size):
        with (folder / name).open("wb") as file:
            file.writelines(each.encode() if isinstance(each, str) else each for each in make(*size))
        return _auditing(folder, folder / name)

    return maker


def _call(make):
    return _file("a.json", lambda *size: [json.dumps(make(*size))])


def _said(text):
    return _call(lambda *size: calls.vapi("a", [*calls.LIE, "Thanks.", [text(*size)]]))


def _endless(folder):
    (folder / "a.jsonl").symlink_to("/dev/zero")
    return _auditing(folder, folder / "a.jsonl")


def _pipe(folder):
    (folder / "calls").mkdir()
    os.mkfifo(folder / "calls/a.json")
    return _auditing(folder, folder / "calls")


def _asked_then_answered(number):
    asked = [{"id": str(n), "function": {"name": "findCustomer"}} for n in range(number)]
    return [{"role": "assistant", "tool_calls": asked}, *({"role": "tool", "tool_call_id": c["id"]} for c in asked)]


def _judging(make):
    def maker(folder):
        case = scripted_case({"never_says": "refund"}, {"order": ["findCustomer", "bookAppointment"]})
        write_team(folder / "team", {"id": "acme", "tools": calls.TOOLS}, {"a": case})
        (folder / "calls").write_text(json.dumps({"case": "a", "call": make()}))
        return lambda: Client().judge(folder / "team", calls=folder / "calls")

    return maker


def _listing(platform, answer):
    def maker(folder):
        numbers = count()
        vendor = FakeServer(lambda seen: answer(next(numbers)) if seen.query else {})
        os.environ.update({f"{platform.upper()}_BASE_URL": vendor.url, f"{platform.upper()}_API_KEY": "fictional-key"})
        agent = {"assistant_id" if platform == "vapi" else "agent_id": "ours"}
        return _auditing(folder, since="24h", platform=platform, **agent)

    return maker


def git(folder, *arguments, given=""):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *who, *arguments], cwd=folder, input=given, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def commit_of(folder, levels, size=1):
    """A commit of a few kilobytes, with ten copies of one folder or file at each level."""
    git(folder, "init")
    kind, inner = "100644 blob", git(folder, "hash-object", "-w", "--stdin", given="x" * size)
    for _ in range(levels):
        kind, inner = "040000 tree", git(folder, "mktree", given="".join(f"{kind} {inner}\t{n}\n" for n in range(10)))
    return git(folder, "commit-tree", "-m", "Many", inner)


def _commit(levels, size=1):
    def maker(folder):
        commit = commit_of(folder, levels, size)
        return lambda: folder_at(folder, commit, folder)

    return maker


_ANY_TIME = round(time.time()) - 3600
_CLAIM = "You're booked with Dana on 602 555 0111. "
_ROOM = limits.SPOKEN_CHARACTERS - len(f"{calls.ASK}You're booked.Thanks.")
LIMITS = {
    "tool calls in a recorded call": (limits.CALLS_PER_TRIAL, _call(lambda size: calls.vapi("a", calls.LIE * size))),
    "characters in a recorded call": (
        limits.SPOKEN_CHARACTERS,
        _said(lambda size: (_CLAIM * size)[: size - limits.SPOKEN_CHARACTERS + _ROOM]),
    ),
}
COSTLY = {
    "calls: a list whose one call has 200 MB": _file("a.json", lambda: ['[{"a":[', *["[]," * 350_000] * 200, "1]}]"]),
    "calls: a list whose one text has 600 MB": _file("a.json", lambda: ['["', *["x" * MB] * 600, '"]']),
    "calls: 200 MB that hold no list": _file("a.json", lambda: ["{", *['"a":1,' * 175_000] * 200, '"a":1}']),
    "calls: a long list, nested deep": _file("a.json", lambda: ["[" * 5 * MB]),
    "calls: a long object, nested deep": _file("a.json", lambda: ['{"a":' * MB]),
    "calls: a long list with a huge number": _file("a.json", lambda: ["[", "9" * 5 * MB, "]"]),
    "calls: a list of 2 million that are none": _file("a.json", lambda: ["[", "{}," * 2 * MB, "{}]"]),
    "calls: 5 million lines that are none": _file("a.jsonl", lambda: ["x\n" * 5_000_000]),
    "calls: a ZIP file": _file("a.zip", lambda: [zipped({"a.json": "[" * 100 * MB})]),
    "calls: an endless line": _endless,
    "calls: a pipe in a folder": _pipe,
    "calls: 40,000 tool calls, then their results": _call(lambda: _asked_then_answered(40_000)),
    "calls: 100,000 characters of digits": _said(lambda: "4 " * 49_000),
    "calls: a word of 100,000 letters": _said(lambda: "a" * 99_000),
    "calls: an error of 1 MB": _call(lambda: calls.vapi("a", [("bookAppointment", {}, {"error": _CLAIM * 25_000})])),
    "calls: judging 2,000 false claims": _judging(lambda: calls.vapi("a", calls.LIE * 2000)),
    "lists: Vapi's pages are always full": _listing("vapi", lambda _: [{}] * 1000),
    "lists: Vapi sends 60 MB of empty objects": _listing("vapi", lambda _: b"[" + b"{}," * 20 * MB + b"{}]"),
    "lists: ElevenLabs always has more": _listing(
        "elevenlabs", lambda number: {"conversations": [], "has_more": True, "next_cursor": str(number)}
    ),
    "lists: ElevenLabs repeats a page": _listing(
        "elevenlabs",
        lambda _: {"conversations": [{"start_time_unix_secs": _ANY_TIME}], "has_more": True, "next_cursor": "a"},
    ),
    "git: a commit of a billion files": _commit(9),
    "git: a commit of 100 GB": _commit(5, MB),
    "git: a commit of 10,000 files": _commit(4),
}
