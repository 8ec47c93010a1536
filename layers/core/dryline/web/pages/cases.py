"""A team's cases: finding them, running a selection, and renaming or deleting one."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from itertools import count

from dryline.errors import BadInput, DrylineError
from dryline.formats.http import Response
from dryline.model.case import Case
from dryline.model.suite import Suite
from dryline.operations.cases import delete_case, get_case, save_case
from dryline.operations.status import find_cases, get_case_history
from dryline.operations.upkeep import mend_suites, suites_affected
from dryline.runs.status import CaseStatus
from dryline.store.case_index import CaseLine
from dryline.web.pages.request import PageRequest
from dryline.web.pages.team import settings_of, started

_SHOWN = 100


def name_from(words: str) -> str:
    return "-".join(re.findall(r"\w+", words.lower()))[:60].rstrip("-")


def free_name(name: str, taken: Container[str]) -> str:
    return next(each for n in count(1) if (each := name if n == 1 else f"{name}-{n}") not in taken)


def tags_of(lines: Iterable[CaseLine]) -> list[str]:
    return sorted({tag for line in lines for tag in line.tags}, key=str.casefold)


def _matching(cases: list[CaseStatus], asked: Mapping[str, str]) -> list[CaseStatus]:
    if state := asked.get("state"):
        cases = [case for case in cases if case.state == state]
    if tag := asked.get("tag"):
        cases = [case for case in cases if tag in case.line.tags]
    for word in asked.get("search", "").casefold().split():
        cases = [case for case in cases if word in " ".join([case.id, case.line.title, *case.line.tags]).casefold()]
    return cases


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    every = find_cases(*page.scope)
    found, start = _matching(every, page.query), page.query.get("after", "")
    first = int(start) if start.isdecimal() and len(start) < 9 else 0
    return page.show(
        "cases.html",
        refusal,
        cases=found[first : first + _SHOWN],
        next=str(first + _SHOWN) if found[first + _SHOWN :] else None,
        found=len(found),
        states=Counter(case.state for case in every),
        tags=tags_of(case.line for case in every),
        settings=settings_of(page),
    )


def run_chosen(page: PageRequest) -> Response:
    try:
        if page.typed("which") == "found":
            every = find_cases(*page.scope)
            chosen = [case.id for case in _matching(every, page.query)]
            if chosen and len(chosen) == len(every):
                return started(page)
        else:
            chosen = [name.removeprefix("case.") for name in page.posted.fields if name.startswith("case.")]
        if not chosen:
            raise BadInput("tick at least one case")
        return started(page, cases=chosen)
    except DrylineError as refusal:
        return show(page, refusal)


def show_history(page: PageRequest, case: str) -> Response:
    return page.show("history.html", case=get_case_history(*page.scope, case), settings=settings_of(page))


def emptied(affected: Mapping[str, Suite | None]) -> str:
    """Why an edit is refused, if it would leave a suite with no case."""
    names = ", ".join(name for name, suite in affected.items() if suite is None)
    return names and f"that would leave the suite {names} with no case. Change or remove the suite first"


def delete(page: PageRequest, case: str) -> Response:
    if why := emptied(suites_affected(*page.scope, case)):
        raise BadInput(why)
    delete_case(*page.scope, case, version=page.typed("version"))
    mend_suites(*page.scope)
    return page.go("cases", done="removed")


def as_a_persons(case: Case, name: str) -> Case:
    """Under another id, generation no longer looks after it."""
    return case.replace(id=name, origin=case.origin and case.origin.replace(recipe="", inputs={}, fingerprint=""))


def rename(page: PageRequest, case: str) -> Response:
    name, stored = name_from(page.typed("name")), get_case(*page.scope, case)
    if name != case:
        if not name or name in page.deps.teams.case_lines(page.team):
            raise BadInput(f"there is already a case called {name}" if name else "give the case a name")
        save_case(*page.scope, as_a_persons(stored.value, name))
        for identity in {*map(page.written.identity, page.written.configs)}:
            page.deps.runs.rename_latest(page.team, identity, case, name)
        mend_suites(*page.scope, renamed={case: name})
        delete_case(*page.scope, case, version=stored.version)
    return page.go("cases", name, done="renamed")
