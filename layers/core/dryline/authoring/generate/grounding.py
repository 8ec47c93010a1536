"""Whether a drafted case expects only what the business said, and can be passed. No model has a say here."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dryline.authoring.generate.draft import Cited, Draft
from dryline.authoring.generate.prompt import RecipePrompt, is_fictional, real_email_domains
from dryline.checks.base import Setup, checks_like, checks_of
from dryline.checks.lint import impossible_checks, tools_named
from dryline.checks.tool_calls import ExpectedCall, Succeeded
from dryline.errors import suggestion
from dryline.formats.knowledge.passages import ZIP_WORDS
from dryline.formats.knowledge.transfer_wording import warns_of_its_number
from dryline.model import knowledge
from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.locale import Locale
from dryline.model.matching import found_in
from dryline.model.values import as_text, brief, dotted, leaves, mentions, to_json
from dryline.speech.numerals import GLUE, with_digits
from dryline.speech.tokens import plain, tokens_of

_MONEY_KEY = r"fees?|prices?|costs?|amount|charges?|rate|discount"
_BARE_PRICE = re.compile(
    rf"\b(?:{_MONEY_KEY}) (?:is|of|as|at) ({knowledge.NUMBER})(?![\d:%-]| ?(?:[ap]\.?m|per ?cent)\b)", re.IGNORECASE
)


def faults_in(draft: Draft, case: Case, prompt: RecipePrompt) -> list[str]:
    """What is ungrounded in a case, as sentences for the model to act on, and for a person if it does not."""
    if unknown := list(_unknown_tools(case, prompt)):
        return unknown
    loaded = prompt.inputs.loaded
    found = [
        *_uncited(draft, case, prompt),
        *_wrong_caller(draft, case, prompt),
        *_real_people(case, prompt),
        *_invented_in_mocks(case, prompt),
        *_invented_arguments(case, prompt),
        *_missing_mocks(case, prompt),
        *(
            f"{checks_of(case)[int(where[1])]}: {why}"
            for where, why in impossible_checks(Setup(case, loaded.team, loaded.agent))
        ),
    ]
    return list(dict.fromkeys(found))


def _unknown_tools(case: Case, prompt: RecipePrompt) -> Iterator[str]:
    known = prompt.inputs.agent.tools
    for name in dict.fromkeys(name for _, name in tools_named(case) if name not in known):
        yield f"the agent has no tool '{name}'. {suggestion(name, known)}"


@lru_cache(maxsize=64)
def _words(text: str) -> str:
    """A text's words, padded so that one text is found in another only at whole words."""
    return f" {' '.join(re.findall(r'[^\W_]+', text.casefold()))} "


@lru_cache(maxsize=64)
def _figures(text: str, locale: Locale) -> frozenset[str]:
    in_digits = with_digits(plain(text)).replace(GLUE, "")
    dialled = [
        found
        for each in (text, in_digits)
        for found in (*knowledge.phones(each, locale), *knowledge.zips(each, locale))
    ]
    return frozenset((*_prices(text), *dialled))


def _prices(text: str) -> set[str]:
    """The prices in a text, in digits or in words, spelled as `knowledge.amounts` does."""
    spoken = knowledge.amounts(
        " ".join(token.text for token in tokens_of(text) if re.match(r"[$£€]\d|\d.*%", token.text))
    )
    return {*spoken, *map(knowledge.plain_number, _BARE_PRICE.findall(text))}


def _story(case: Case) -> str:
    """What the case itself brings into the call."""
    assert case.caller is not None
    return to_json([case.caller.facts, case.context.as_written(), [mock.result for mock in case.mocks]])


def _uncited(draft: Draft, case: Case, prompt: RecipePrompt) -> Iterator[str]:
    locale = prompt.inputs.team.locale
    # The agent may read back the caller's own details and a job's number, but a price is never the case's to set.
    own = {*prompt.numbers, *re.findall(r"\w{3,}", _story(case).upper())}
    for line in (*draft.rubric, *draft.says):
        prices = _prices(line.text)
        if line in draft.says and re.fullmatch(knowledge.NUMBER, line.text) and line.text != draft.caller.zip:
            prices.add(knowledge.plain_number(line.text))
        yield from _unsupported(line.text, set(_figures(line.text, locale) - own) | prices, line, prompt)
    if transfer := draft.transfer:
        number = transfer.number and (locale.phone(transfer.number) or transfer.number)
        is_sip = number and number.startswith("sip:") and _words(number) in _words(transfer.quote)
        yield from _unsupported("the transfer", {number} if number and not is_sip else set(), transfer, prompt)
        if number and _may_be_no_target(number, prompt):
            yield f"what the business says of {number} may mean that calls are not transferred there"
    must_transfer = [check.get("transferred") for check in prompt.recipe.checks]
    if True in must_transfer and not draft.transfer:
        yield "this recipe expects a transfer: give 'transfer', citing where the business asks for it"
    if False in must_transfer and draft.transfer:
        yield "this recipe forbids a transfer"


def _may_be_no_target(number: str, prompt: RecipePrompt) -> bool:
    """Whether only the knowledge has the number, and only beside a warning."""
    known, locale = prompt.inputs.knowledge, prompt.inputs.team.locale
    if any(number == each.number for each in known.transfers):
        return False
    is_given = any(number in _figures(prompt.citable.get(name, ""), locale) for name in ("agent", "tools", "recipe"))
    return not is_given and any(
        number in each.figures and warns_of_its_number(each.text) for each in known.other_figures
    )


def _unsupported(what: str, expected: set[str], cited: Cited, prompt: RecipePrompt) -> Iterator[str]:
    source, locale = prompt.citable.get(cited.source, ""), prompt.inputs.team.locale
    label = f'"{brief(what, 80)}"'
    if not _words(cited.quote).strip() or _words(cited.quote) not in _words(source):
        yield f'{label} quotes "{brief(cited.quote, 80)}", which is not in {cited.source}'
        return
    # In the source too, because a quote that stops at "$89" is found in "$89.50".
    for figure in sorted(expected - (_figures(cited.quote, locale) & _figures(source, locale))):
        yield f"{label} expects {figure}, which is not in what it quotes from {cited.source}"


def _wrong_caller(draft: Draft, case: Case, prompt: RecipePrompt) -> Iterator[str]:
    assert case.caller is not None
    inputs, facts = prompt.inputs, case.caller.facts
    if blank := [name for name, value in {**facts, "goal": case.caller.goal}.items() if not value]:
        yield f"the caller has no {', '.join(blank)}"
    if not draft.rubric:
        yield "the rubric is empty"
    served, locale = inputs.knowledge.zips, inputs.team.locale
    code = next(iter(knowledge.zips(facts["zip"], locale)), None)
    inside = {"inside": True, "outside": False}.get(prompt.recipe.caller_zip, draft.caller.in_service_area)
    if served and code is None:
        yield f"the caller's ZIP, {facts['zip']!r}, is not a ZIP code"
    elif code in inputs.knowledge.unclear_zips:
        yield f"the business has not said plainly whether it serves the caller's ZIP, {code}: choose another"
    elif served and inside and code not in served:
        yield f"the caller's ZIP, {code}, must be in the service area and is not"
    elif not inside and code not in inputs.knowledge.excluded_zips and (code in served or _is_mentioned(code, prompt)):
        yield f"the caller's ZIP, {code}, must be outside the service area: choose one that no source mentions"
    last_word = facts["address"].rpartition(" ")[2]
    if any(other != code for other in knowledge.zips(last_word, locale)):
        yield f"the caller's address ends in {last_word}, but their ZIP is {code}"


def _is_mentioned(code: str | None, prompt: RecipePrompt) -> bool:
    inputs = prompt.inputs
    return any(code in _figures(text, inputs.team.locale) for text in inputs.sources.values())


def _is_label(path: Location) -> bool:
    """Whether the digits at `path` are an id or a count, and so neither a price nor a phone number."""
    return mentions(dotted(path[-2:]), r"ids?|code|ref|reference|count|hours|minutes|days|(job|confirmation) number")


def _real_people(case: Case, prompt: RecipePrompt) -> Iterator[str]:
    assert case.caller is not None
    locale, given = prompt.inputs.team.locale, prompt.citable["recipe"]
    parts = [
        (case.caller.as_written(), given),
        ([mock.as_written() for mock in case.mocks], "\n".join(prompt.citable.values())),
    ]
    for part, allowed in parts:
        text = " | ".join(value for path, value in leaves(part) if isinstance(value, str) and not _is_label(path))
        for number, spelling in knowledge.phones(text, locale).items():
            if not is_fictional(number) and number not in _figures(allowed, locale):
                yield f"{spelling} could be a real person's number: use caller_phone or spare_phone"
        for domain in real_email_domains(text):
            if domain not in allowed:
                yield f"an address at {domain} could be a real person's: use example.com"


def _invented_in_mocks(case: Case, prompt: RecipePrompt) -> Iterator[str]:
    assert case.caller is not None
    team, served = prompt.inputs.team, prompt.inputs.knowledge.zips
    said = {"0"}.union(*(_figures(text, team.locale) for text in prompt.citable.values()))
    for mock in case.mocks:
        if team.tool(mock.tool).kind == "transfer" and mock.error is None:
            yield f"a mock of {mock.tool} would hide where the call really goes: leave it out"
        for path, value in leaves(mock.result):
            text, key = as_text(value), next((step for step in reversed(path) if isinstance(step, str)), "")
            prices = sorted(_prices(text))
            is_price = mentions(dotted(path), _MONEY_KEY) and not _is_label(path)
            if is_price and re.fullmatch(knowledge.NUMBER, text):
                prices.append(knowledge.plain_number(text))
            for price in prices:
                if not {price, f"{price}%"} & said:
                    yield f"the mock of {mock.tool} holds the amount {price}, which is in no source"
            if served and mentions(key, ZIP_WORDS) and text != case.caller.facts["zip"]:
                for code in set(knowledge.zips(text, team.locale)) - set(served):
                    yield f"the mock of {mock.tool} holds the ZIP {code}, which is neither the caller's nor served"


def _invented_arguments(case: Case, prompt: RecipePrompt) -> Iterator[str]:
    """The expected arguments that the agent could not have heard, been told by a tool, or chosen from its schema."""
    team, story = prompt.inputs.team, _story(case)
    from_recipe = [check.get("args") for check in prompt.recipe.checks]
    for check in checks_like(case, ExpectedCall):
        if not check.args or check.args in from_recipe:
            continue
        known = f"{story} {to_json(team.tool(check.tool).parameters)}"
        for path, value in leaves(check.args):
            text = as_text(value)
            if path[-1] == "regex":
                is_known = any(found_in(text, as_text(each)) for _, each in leaves(case.as_written() | {"checks": []}))
            else:
                is_known = isinstance(value, bool) or _words(text.removesuffix(":00")) in _words(known)
            if not is_known:
                yield f"{check.tool} is expected to get {brief(text, 60)}, which is in neither the facts nor a mock"


def _missing_mocks(case: Case, prompt: RecipePrompt) -> Iterator[str]:
    inputs, recipe = prompt.inputs, prompt.recipe
    mocked = {mock.tool for mock in case.mocks}
    for wanted in recipe.mocks:
        if (tools := inputs.tools_for(wanted)) and not mocked.intersection(tools):
            yield f"{' or '.join(tools)} needs a mock"
    for check in checks_like(case, ExpectedCall):
        if (tool := check.tool) not in mocked:
            kind = inputs.team.tool(tool).kind
            if isinstance(check, Succeeded) and kind == "write" and mocked:
                yield f"{tool} needs a mock, since no real system knows what the other mocks made up"
            elif kind == "read" and inputs.needs_mock(tool):
                yield f"{tool} needs a mock, since nothing else answers it"
