"""The engine's messages in the words of people who have no terminal and no folder."""

import re
from collections.abc import Callable

_REWORDED: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"Open a tunnel to --port.*--remote", "Ask an engineer to give Dryline a public address"),
    (r"only a --voice run has post-call fields.*--suite", "only a phone call has after-call fields, so talk by phone"),
    (r"Add --audio", "Talk by audio"),
    (r"(?<![\w-])(?:an? )?--audio\b(?: run)?", "a run by audio"),
    (r"(?<![\w-])(?:an? )?--voice\b(?: run)?", "a run by phone"),
    (r"a run of --repeat (\d+)", r"a run of \1 trials for each case"),
    (r"Lower --concurrency", "Try again when the machine is less busy"),
    (r"\. Pin one with --at-turn|, or move it out of knowledge/|\. `dryline runs` lists the runs", ""),
    (r"have `dryline generate` write a suite", "generate some from the team’s knowledge"),
    (r"give a path within knowledge/,", "rename the file,"),
    (r"(?:only )?team\.yaml's tools", "only the team’s own tools"),
    (r" in team\.yaml", " in the team’s settings, which an engineer keeps"),
    (r"is not in these files: set (\w+) in the environment", r"was not kept: ask an engineer to set the secret \1"),
    (
        r"a cost ceiling needs a 'price' for the (\w+) model, (\S+): \{.*\}",
        r"an engineer must first give the price of \2",
    ),
    (r"a suite with 'unreported_cost', in USD a trial", "a sum in “Count an unpriced call as”"),
    (r"set it in 'context\.variables', or in the team's 'variables'", "give it under “Variables”"),
    (r"no tool of 'kind: transfer'", "no tool that transfers a call"),
    (r": set it in the environment", ": ask an engineer to set it"),
    (
        r"give the config an assistant_id, squad_id or phone_number_id,",
        "an engineer must give this agent’s id at Vapi,",
    ),
    (r"keeps no calls to fetch: give them as files", "keeps no calls to fetch. An engineer can audit them from files"),
    (r"List a number that no customer calls under 'test_lines'", "Ask an engineer to set one up"),
    (r"not a JMESPath expression: .*", "this is not an expression such as status == 'booked'. An engineer can help"),
    (r"(significantly worse) at '.*", r"\1"),
    (r"^team: (?:configs\.)?", ""),
    (r"\b(check|mock)s\[(\d+)\](?:\.\w+)*", lambda found: f"{found[1]} {int(found[2]) + 1}"),
    (r"(?<![\w'“\"-])default mock(s?)\b(?![-'”\"])", r"default answer\1"),
    (r"(?<![\w'“\"-])mock(s?)\b(?![-'”\"])", r"made-up answer\1"),
]
_JSON = re.compile(r'\{\s*".*')
_MESSAGE = re.compile(r'"(?:message|detail|error)":\s*"([^"]*)')


def plain(text: object) -> str:
    words = _JSON.sub(_gist, str(text))
    for pattern, instead in _REWORDED:
        words = re.sub(pattern, instead, words)
    return words


def _gist(found: re.Match[str]) -> str:
    """What a service said, without the JSON around it, which may have been cut short."""
    said = _MESSAGE.search(found[0])
    return f"“{said[1]}”" if said else found[0]


def sentence(text: object) -> str:
    """A message as a sentence. They are written to follow a place, as in "checks[0]: …"."""
    words = plain(text)
    first = words.partition(" ")[0]
    words = words[:1].upper() + words[1:] if first.isalpha() and first.islower() else words
    return words if words.endswith((".", "?", "!", "…", ".”")) else words + "."
