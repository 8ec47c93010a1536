"""Input at the limits. Each maker takes a folder, writes its input, and returns the work to be measured."""

import json
import os

from dryline.authoring.load_config import load_config
from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.formats.knowledge import MOST_CHARACTERS, read_knowledge
from dryline.formats.team_file import MOST_EXTENDED
from dryline.local.home import local_deps
from dryline.model import limits
from dryline.model.expressions import holds
from dryline.model.locale import Locale
from dryline.model.run import RunRequest
from dryline.model.suite import MAX_REPEAT
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.validation import validated
from dryline.platforms.call_files import read_calls_file
from dryline.platforms.findings import MOST_MEMBERS
from dryline.runs.start import plan_run
from tests.dispatch.rig import Client, entry, send, tool_calls
from tests.platforms.agents import assistant
from tests.support.teams import scripted_case, write_team

# No address, so nothing here can send a request.
TOOLS = {"book": {"parameters": {"type": "object", "properties": {"list": {"items": {"type": "string"}}}}}}
CONFIG = {"platform": "prompt", "prompt": "Answer.", "model": {"name": "m", "api_key": "fictional-key"}}
TEAM = {"id": "acme", "tools": TOOLS, "configs": {"live": CONFIG}, "default_config": "live"}
CASE = scripted_case({"never": "book"})
CASE_TEXT = "caller: {script: [Hi]}\nchecks: [{never: book}]\n"


def _nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def _planning(folder, case=CASE, files=(), **team):
    write_team(folder, json.dumps(TEAM | team), {"a": case if isinstance(case, str) else json.dumps(case)})
    for name, text in dict(files).items():
        (folder / name).write_text(text)

    def work():
        deps, bundle = local_deps(), read_folder(folder)
        deps.secrets.remember("acme", bundle.team_file.inline_secrets)
        deps.runs.create(*plan_run(deps, bundle, RunRequest()))

    return work


def _sending(path, *bodies, **case):
    trial = Client.open(local_deps(), Team.model_validate(TEAM), checks=CASE["checks"], **case)

    def work():
        for body in bodies:
            if (reply := send(trial.deps, f"{trial.url}/{path}", body)).status != 200:
                raise BadInput(reply.json["error"])

    return work


def _many_values(size):
    """The most values that fit, each of which breaks the tool's schema."""
    return f'{{"list":[{"1," * (size // 2 - 10)}1]}}'.ljust(size)


def _case_of_size(folder, size):
    mock = "- {tool: book, when: {zip: '85003'}, result: {status: booked}}\n"
    return _planning(folder, f"{CASE_TEXT}mocks:\n{mock * (size // len(mock) - 2)}".ljust(size))


def _recorded_call(folder, size):
    turns = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}] * (size // 90)
    (folder / "calls").write_text(json.dumps({"case": "a", "call": turns}).ljust(size))
    return lambda: list(read_calls_file(folder / "calls"))


def _knowledge(folder, size):
    text = "\n\n".join(["word " * 19 + "word."] * (size // 100) + ["x"] * (size % 100))
    return lambda: read_knowledge({"facts.md": text.encode()}, Locale())


def _squad(folder, size):
    members = [{"assistant": assistant(name=f"m{number}")} for number in range(size)]
    write_team(folder, {"id": "acme", "configs": {"live": {"platform": "vapi", "definition": {"members": members}}}})
    return lambda: load_config(local_deps(), read_folder(folder), None)


LIMITS = {
    "bytes in a request": (limits.REQUEST_BYTES, lambda _, size: _sending("tools/book", _many_values(size))),
    "levels in a request": (limits.NESTING, lambda _, size: _sending("tools/book", _nested(size))),
    "calls in a request": (limits.CALLS_PER_REQUEST, lambda _, n: _sending("vapi", tool_calls(*[entry("book")] * n))),
    "calls in a trial": (limits.CALLS_PER_TRIAL, lambda _, size: _sending("tools/book", *["{}"] * size)),
    "bytes in a case": (limits.FILE_BYTES, _case_of_size),
    "levels in a case": (
        limits.NESTING,
        lambda folder, size: _planning(folder, f"{CASE_TEXT}mocks: [{{tool: book, result: {_nested(size - 3)}}}]"),
    ),
    "cases in a team": (
        limits.CASES_PER_RUN,
        lambda folder, size: _planning(folder, files={f"cases/{n}.yaml": CASE_TEXT for n in range(size - 1)}),
    ),
    "files extended": (MOST_EXTENDED, lambda folder, size: _extending(folder, size - 1, 1)),
    "turns": (limits.TURNS, lambda folder, size: _planning(folder, CASE | {"max_turns": size})),
    "seconds for a tool": (limits.TOOL_SECONDS, lambda folder, n: _planning(folder, dispatcher={"timeout_seconds": n})),
    "repeats": (MAX_REPEAT, lambda folder, size: _planning(folder, suites={"all": {"repeat": size}})),
    "members of a squad": (MOST_MEMBERS, _squad),
    "bytes in a recorded call": (limits.FILE_BYTES, _recorded_call),
    "characters of knowledge": (MOST_CHARACTERS, _knowledge),
}


def _aliases_of_long_text(folder):
    text = f"[&a {'x' * 1_000_000}, &b [{'*a,' * 1000}], {'*b,' * 500}]"
    return _planning(folder, f"{CASE_TEXT}mocks: [{{tool: book, result: {text}}}]")


def _merges(folder):
    keys = "".join(f"k{number}: 1, " for number in range(100_000))
    return _planning(folder, f"{CASE_TEXT}mocks: [{{tool: book, result: {{{keys} <<: [{'{a: 1},' * 100_000}]}}}}]")


def _extending(folder, depth, times):
    files = {f"{number}.yaml": json.dumps({"extends": [f"{number + 1}.yaml"] * times}) for number in range(depth)}
    return _planning(folder, files=files | {f"{depth}.yaml": "region: US"}, extends="0.yaml")


def _chain_of_configs(folder):
    configs = {f"c{number}": {"from": f"c{number - 1}" if number else "live"} for number in range(5000)}
    return _planning(folder, configs=TEAM["configs"] | configs)


def _pipe_as_a_case(folder):
    work = _planning(folder)
    os.mkfifo(folder / "cases/pipe.yaml")
    return work


def _matching(pattern, text):
    mocks = [{"tool": "book", "when": {"note": {"regex": pattern}}, "result": "ok"}]
    return _sending("tools/book", {"note": text}, mocks=mocks)


def _state(expression):
    return CASE | {"checks": [{"state": "find", "expect": expression}]}


_LONG_KEY = {"k" * 1_000_000: [1] * 200_000}
_DOUBLING = "[@, @] | " * 40 + "to_string(@)"
_READ = {"find": {"kind": "read"}}
COSTLY = {
    "20,000 misspelt keys": lambda folder: _planning(folder, CASE | {f"key{n}": 1 for n in range(20_000)}),
    "20,000 mocks of unknown tools": lambda folder: _planning(
        folder, CASE | {"mocks": [{"tool": f"tool{n}", "result": 1} for n in range(20_000)]}
    ),
    "a time zone of 3 MB": lambda folder: _planning(folder, timezone="x" * 3_000_000),
    "aliases of long text": _aliases_of_long_text,
    "100,000 merges": _merges,
    "40 files that each extend the next twice": lambda folder: _extending(folder, 40, 2),
    "5,000 configs that each come from the last": _chain_of_configs,
    "a pipe as a case": _pipe_as_a_case,
    "a long key over many values": lambda _: _sending("vapi", tool_calls(entry("book", _LONG_KEY, "call-1"))),
    "a long key that misses a recording": lambda _: _sending(
        "tools/book", _LONG_KEY, replay=[{"tool": "book", "args": {}, "result": 1}]
    ),
    "deep values that miss a recording": lambda _: _sending(
        "tools/book", _nested(60).replace("1", _many_values(4_000_000)), replay=[{"tool": "book", "result": 1}]
    ),
    "a long key in knowledge": lambda _: lambda: read_knowledge({"a.json": json.dumps(_LONG_KEY).encode()}, Locale()),
    "a long key over nothing in knowledge": lambda _: (
        lambda: read_knowledge({"a.json": json.dumps({"k " * 500_000: [{}] * 200_000}).encode()}, Locale())
    ),
    "a knowledge file of blanks": lambda _: (
        lambda: read_knowledge({"a.md": b"# a" + b" " * 4_000_000 + b"b"}, Locale())
    ),
    "a knowledge file of digits": lambda _: lambda: read_knowledge({"fees.md": b"1," * 190_000}, Locale()),
    "a knowledge file of commas": lambda _: (
        lambda: read_knowledge({"a.csv": b"," * 2_000_000 + b"\n,a" * 500_000}, Locale())
    ),
    "regex that backtracks": lambda _: _matching(
        r"^(\w+\s?)+$", "The furnace is making a loud noise and smells of gas!"
    ),
    "regex over 4 MB": lambda _: _matching(r".*gas.*", "x" * 4_000_000),
    "regex with a huge count": lambda folder: _planning(
        folder, CASE | {"checks": [{"says": {"regex": "a{99999999999}"}}]}
    ),
    "regex nested deep": lambda folder: _planning(
        folder, CASE | {"checks": [{"says": {"regex": "(" * 9000 + ")" * 9000}}]}
    ),
    "JMESPath nested deep": lambda folder: _planning(folder, _state("(" * 9000 + "a" + ")" * 9000), tools=_READ),
    "JMESPath of many steps": lambda folder: _planning(folder, _state("a" + " || a" * 5000), tools=_READ),
    "JMESPath that doubles at each step": lambda _: (
        lambda: holds(validated(Tool, {"ok_when": _DOUBLING}, str).ok_when, 1)
    ),
    "JMESPath on a huge number": lambda _: lambda: holds("ceil(to_number(@))", "1e999"),
}
