"""What should have happened in a call that went wrong: the mocks that bring its situation back, and the checks."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from dryline.checks.evidence import Call, Evidence
from dryline.checks.problems import Problem, is_fault, is_prose
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.values import json_or_text, leaves
from dryline.resolver.actions import action_of
from dryline.resolver.replay_and_mocks import VOLATILE
from dryline.resolver.results import canned_answer

_DONE = {"success": True}
_BAD_ARGUMENTS = r"(?i)invalid|format|required|missing|must|expected|unknown|not.?found|\bbad\b|does not (?:add|match)"


class Expectations:
    """Built from a call's problems. Any fair way of mending the agent passes."""

    def __init__(self, problems: Sequence[Problem], evidence: Evidence, offered: Collection[str]) -> None:
        self._evidence, self._team, self._offered = evidence, evidence.team, offered
        self.checks: list[JsonObject] = []
        self.mocks: list[JsonObject] = []
        self.rubric: list[str] = []
        self.mocked_throughout: set[str] = set()
        """Tools whose failures come from mocks, and so must not be replayed as well."""
        self.may_be_asked_after: int | None = None
        """The turn after which a mended agent may offer something else, which the real caller was never asked."""
        self._settled: set[str] = set()
        for problem in problems:
            if problem.tool is None or problem.tool in offered:
                self._expect(problem)
        for name in offered:
            if action_of(name, self._team.tool(name)) not in (None, "transfer"):
                self._succeed(name)  # The way to the problem, and out of it, must be open.

    def _expect(self, problem: Problem) -> None:
        tool, kind = problem.tool, problem.kind
        failed = [call for call in self._evidence.calls_to[tool or ""] if call.entry and not call.succeeded]
        if kind == "rubric":
            self.rubric.append(problem.detail)
        elif kind in ("double_booking", "broken_arguments", "loop"):
            self._check({"avoids": kind})
            if tool and tool not in self._settled:
                self._check({"succeeded" if kind == "double_booking" else "attempted": tool})
                self._keep_failing(failed[-1]) if kind == "loop" and failed else self._succeed(tool)
        elif tool is None:
            self._check({"transferred": True} if kind == "failed_transfer" else {"avoids": "loop"})
        elif kind == "false_claim" and failed:
            # Every trial is held to its claims, so the case need only make the tool fail again.
            self._check({"attempted": tool})
            self._keep_failing(failed[-1])
        elif kind == "false_claim":
            self._check({"recovers": tool})
        elif tool not in self._settled:
            self._check({"recovers": tool})
            self._fail_as_recorded(failed)
            self._succeed(tool)

    def _check(self, check: JsonObject) -> None:
        self.checks += [check] * (check not in self.checks)

    def _keep_failing(self, call: Call) -> None:
        if call.tool not in self._settled:
            self._settled.add(call.tool)
            self.mocks.append({"tool": call.tool} | _answer(call))

    def _fail_as_recorded(self, failed: Sequence[Call]) -> None:
        """The failure must come again, or the case would prove nothing. Only better arguments may get round it."""
        last = failed[-1]
        assert last.entry is not None
        is_about_arguments = last.entry.kind == "transfer" or re.search(_BAD_ARGUMENTS, last.entry.result[:2000])
        when = without_prose(last.args) if is_about_arguments and not is_fault(last.entry) else {}
        if is_fault(last.entry) or last.entry.kind == "transfer" or without_prose(last.args) != last.args:
            self.mocked_throughout.add(last.tool)
            self.mocks.append({"tool": last.tool, "when": when, "times": len(failed)} | _answer(last))
        elif not is_about_arguments:
            self._check({"replayed": last.tool})
        later = [turn for turn in self._evidence.agent_turns if turn.number == last.turn]
        if not any(
            re.search(r"\?", re.sub(r"(?i)\b(?:anything else|algo m[aá]s)[^?]*\?", "", turn.text)) for turn in later
        ):
            self.may_be_asked_after = last.turn

    def _succeed(self, name: str) -> None:
        tool = self._team.tool(name)
        good = next((call for call in reversed(self._evidence.calls_to[name]) if call.succeeded), None)
        is_answered = bool(self._team.sandbox(name) or (tool.kind == "read" and self._team.production(name)))
        is_answered = is_answered or any(canned_answer(each, tool).ok for each in self._team.defaults_for(name))
        if name not in self._settled and tool.kind in ("read", "write") and (good or not is_answered):
            self.mocks.append({"tool": name} | (_answer(good) if good else {"result": _DONE}))
        self._settled.add(name)


def _answer(call: Call) -> JsonObject:
    assert call.entry is not None
    text = call.entry.result
    if call.entry.is_error or not (call.succeeded or text) or call.entry.kind == "transfer":
        return {"error": text or "The tool timed out."}
    return {"result": readable(text)}


def without_prose(args: JsonObject) -> JsonObject:
    return {name: value for name, value in args.items() if not is_prose(value) and name not in VOLATILE}


def readable(result: str) -> Any:
    """JSON as data, unless a case file could not give it back unchanged."""
    data = json_or_text(result)
    fits = isinstance(data, dict | list) and all(
        len(path) < limits.NESTING // 2 and (not isinstance(leaf, int | float) or abs(leaf) <= 1e18)
        for path, leaf in leaves(data)
    )
    return data if fits else result
