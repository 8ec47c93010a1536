"""The difference between two agents as single edits, and an agent with any of them made."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from typing import Any

from dryline.model.values import as_text
from dryline.model.variant import Edit, Outline, Variant

_SENTENCE = re.compile(
    r"\s*\S.*?(?:(?<!\b[A-Z])(?<![ap]\.m)(?<!\b[DM]r)(?<!\be\.g)(?<!^\d)[.!?][\"')”]?(?=\s|$)"
    r"|(?=\n\s*(?:[-*#\n]|\d+[.)]|[A-Z]))|\Z)",
    re.DOTALL,
)
_ABBREVIATION = re.compile(r"\b(?:Mr?s|Sra?|Srta|Dra|Prof|Lic|Ing|Ud|St|Mt|Ft|vs|approx|i\.e|E\.g|p\. ej)\.$")
_SHORT = re.compile(r"\b(?:[A-Z][a-z]{1,4}|etc|ext|min|hrs?|tel)\.$")
_ALIKE = 0.5


def sentences(prompt: str) -> list[str]:
    """A prompt in pieces, each with the space that comes before it."""
    pieces: list[str] = []
    for piece in _SENTENCE.findall(prompt):
        pieces[-1:] = [pieces[-1] + piece] if pieces and _goes_on(pieces[-1], piece) else [*pieces[-1:], piece]
    return pieces


def _goes_on(before: str, piece: str) -> bool:
    """Whether a full stop only numbered a list's item or ended an abbreviation."""
    if re.fullmatch(r"\s*\d+\.", before):
        return True
    is_in_line = before.endswith(".") and re.match(r" +\S", piece)
    return bool(
        is_in_line and (_ABBREVIATION.search(before) or (_SHORT.search(before) and piece.lstrip()[0].islower()))
    )


def words_in(piece: str) -> str:
    return re.sub(r"^(?:[-*]|\d+[.)]) ", "", " ".join(piece.split()))


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of pieces, in order. One that is only on one side has nothing beside it."""
    matcher = SequenceMatcher(None, [*map(words_in, old)], [*map(words_in, new)], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        before, after = deque(old[start:end]), deque(new[new_start:new_end])
        while before and after:
            if (
                len(before) == len(after)
                or SequenceMatcher(None, before[0].split(), after[0].split()).ratio() >= _ALIKE
            ):
                yield before.popleft(), after.popleft()
            else:
                yield (before.popleft(), "") if len(before) > len(after) else ("", after.popleft())
        yield from ((each, "") for each in before)
        yield from (("", each) for each in after)


class Difference:
    def __init__(self, old: Outline, new: Outline) -> None:
        self._old, self._new = old, new
        self.edits: list[Edit] = []
        self._prompts: dict[str, list[tuple[str, str, int | None]]] = {}
        shared = [member for member in new.greetings if member in old.greetings]
        for member in (each for each in shared if each in old.prompts and each in new.prompts):
            pairs = _aligned(sentences(old.prompts[member]), sentences(new.prompts[member]))
            self._prompts[member] = self._prompt_edits(member, [*pairs])
        self._greetings = {
            each: self._add("greeting", each, old.greetings[each], new.greetings[each]) for each in shared
        }
        self._model = self._add("model", "", old.model, new.model)
        splits_tools = old.platform == new.platform == "prompt"
        names = dict.fromkeys([*old.tools, *new.tools] if splits_tools else ())
        self._tools = {name: self._add("tool", name, _told(name, old), _told(name, new)) for name in names}
        self._variables = {
            name: self._add("variable", name, *(as_text(side.variables.get(name, "")) for side in (old, new)))
            for name in dict.fromkeys([*old.variables, *new.variables])
        }
        is_same = old.rest == new.rest
        self._rest = (
            None if is_same else self._add("other settings", "", f"those of {old.config}", f"those of {new.config} now")
        )

    def _prompt_edits(self, member: str, pairs: list[tuple[str, str]]) -> list[tuple[str, str, int | None]]:
        """A sentence that is taken out in one place and put in at another is one edit."""
        moved = {words_in(a) for a, b in pairs if not b} & {words_in(b) for a, b in pairs if not a}
        moves: dict[str, int | None] = {}

        def edit(old: str, new: str) -> int | None:
            if (old and new) or (text := old or new) not in moved:
                return self._add("prompt", member, old, new)
            if text not in moves:
                moves[text] = self._add("prompt", member, text, f"{text} (moved {'down' if old else 'up'})")
            return moves[text]

        return [(a, b, edit(words_in(a), words_in(b))) for a, b in pairs]

    def _add(self, what: Any, where: str, before: str, after: str) -> int | None:
        if before == after:
            return None
        self.edits.append(Edit(what=what, where=where, before=before, after=after))
        return len(self.edits) - 1

    def with_only(self, made: Collection[int]) -> tuple[str, Variant]:
        """The config to start from, and its changes, that give the old agent with these edits made."""

        def side(edit: int | None) -> Outline:
            return self._new if edit in made else self._old

        base = side(self._rest)
        offered = {
            member: [name for name, edit in self._tools.items() if name in side(edit).offered.get(member, ())]
            for member in (base.offered if self._tools else ())
        }
        return base.config, Variant(
            prompts={
                member: joined(new if edit is None or edit in made else old for old, new, edit in pieces)
                for member, pieces in self._prompts.items()
            },
            greetings={member: side(edit).greetings[member] for member, edit in self._greetings.items()},
            offered=offered,
            model_of=None if self._model is None else side(self._model).config,
            tools={name: side(edit).tools[name] for name, edit in self._tools.items() if name in side(edit).tools},
            variables={
                name: side(edit).variables[name]
                for name, edit in self._variables.items()
                if name in side(edit).variables
            },
        )


def joined(pieces: Iterable[str]) -> str:
    return "".join(each if each[:1].isspace() else f" {each}" for each in pieces if each).strip()


def _told(name: str, agent: Outline) -> str:
    if name not in agent.tools:
        return ""
    tool, members = agent.tools[name], [member for member, tools in agent.offered.items() if name in tools and member]
    parts = [f"{name}: {tool.description}".removesuffix(": "), tool.parameters, tool.destinations, members]
    return " ".join(map(as_text, filter(None, parts)))
