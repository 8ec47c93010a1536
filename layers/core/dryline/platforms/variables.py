"""Variables in a prompt that nothing gives a value."""

import re
from collections.abc import Iterator

from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.values import to_json
from dryline.platforms.context import BUILT_IN, VARIABLE, by_name

_LIQUID_TAG = re.compile(r"\{%.*?%\}", re.DOTALL)
_VENDORS_OWN = re.compile(r"(?:call|customer|phoneNumber|transport|assistant|squad|chat|session)\.")


def unfilled_variables(case: Case, agent: Agent) -> Iterator[str]:
    """Why the model would be shown braces, and so be tested on a prompt that no caller gets."""
    members = [text for member in agent.members.values() for text in (member.prompt, member.first_message)]
    texts = "\n".join(dict.fromkeys([agent.prompt, agent.first_message, *members]))
    if "{{" not in texts:
        return
    missing = set(VARIABLE.findall(texts)) - BUILT_IN - by_name(agent.variables | case.context.variables).keys()
    if missing and agent.platform != "prompt":
        # A vendor has values of its own, and its config can set more: in a tag, or from a tool's result.
        mentioned = " ".join([*_LIQUID_TAG.findall(texts), *re.findall(r'"(\w+)"', to_json(agent.definition))])
        elsewhere = {*re.findall(r"\w+", mentioned), "currentDateTime", "transcript", "forloop"}
        missing = {name for name in missing if not _VENDORS_OWN.match(name) and name.split(".")[0] not in elsewhere}
    for name in sorted(missing):
        yield f"config {agent.config} has {{{{{name}}}}} in its prompt, with no value: set it in 'context.variables'"
