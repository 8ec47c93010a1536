"""The parts of a team that an editor may change: suites, default answers and schedules."""

import re
from functools import cached_property
from typing import ClassVar

from pydantic import Field

from dryline.errors import BadInput, NotFound
from dryline.formats.http import Response
from dryline.model.base import InputModel, JsonObject, Location, Name
from dryline.model.cron import next_time
from dryline.model.form_fields import FieldReader, filled, show_fields, split_names
from dryline.model.suite import Suite
from dryline.model.validation import parsed, raise_field_errors
from dryline.operations import teams
from dryline.operations.upkeep import lint_suite
from dryline.store.teams import DefaultMocks
from dryline.web.pages.cases import tags_of
from dryline.web.pages.editor import Draft, Editor
from dryline.web.pages.request import PageRequest
from dryline.web.pages.rows import MOCK, read_mock, show_mock
from dryline.web.pages.team import settings_of

_DAYS = {"*": "Every day", "MON-FRI": "Weekdays"} | {
    day[:3].upper(): f"{day}s" for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
}
_AT_A_TIME = re.compile(rf"(\d\d?) (\d\d?) (?:\* \* \?|\? \* ({'|'.join(map(re.escape, _DAYS))})) \*")
_LISTS = ("tags", "cases", "recipes")
_NUMBERS = ("repeat", "pass_rate", "max_cost", "unreported_cost")


def edit(page: PageRequest, section: str) -> Response:
    if section not in _EDITORS:
        raise NotFound("there is no page at this address")
    editor = _EDITORS[section](page)
    form = editor.respond()
    if form is None:
        return page.go("settings", section, done="saved")
    return page.show(
        f"{section}.html", status=form.status, form=form, editor=editor, settings=settings_of(page), days=_DAYS
    )


class _Defaults(Editor):
    shape: ClassVar[Draft] = {"mocks": [MOCK]}

    def load(self) -> JsonObject:
        self._stored = teams.get_team_defaults(*self.page.scope)
        return self._stored.value.as_written()

    def show(self, document: JsonObject) -> Draft:
        return {"mocks": [*map(show_mock, document.get("mocks", []))]}

    def read(self, draft: Draft, reader: FieldReader) -> JsonObject:
        return filled(mocks=[read_mock(row, reader, ("mocks", index)) for index, row in enumerate(draft["mocks"])])

    def checked(self, document: JsonObject) -> JsonObject:
        return parsed(DefaultMocks.model_validate, document).as_written()

    def save(self, document: JsonObject) -> None:
        teams.save_team_defaults(*self.page.scope, DefaultMocks(**document), version=self._stored.version)

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return tuple("mocks" if step == "default_mocks" else step for step in where), why


class _Schedules(Editor):
    shape: ClassVar[Draft] = {"schedules": [dict.fromkeys(("suite", "config", "days", "time", "cron"), "")]}

    def load(self) -> JsonObject:
        self._stored = teams.get_schedules(*self.page.scope)
        return self._stored.value.as_written()

    @cached_property
    def next_times(self) -> list[float | None]:
        timezone, times = settings_of(self.page)["timezone"], list[float | None]()
        for schedule in self._stored.value.schedules:
            try:
                times.append(next_time(schedule.cron, timezone, self.page.deps.clock()))
            except BadInput:
                times.append(None)
        return times

    def show(self, document: JsonObject) -> Draft:
        def row(schedule: JsonObject) -> Draft:
            when = {"days": "other", "time": "", "cron": schedule["cron"]}
            if at := _AT_A_TIME.fullmatch(schedule["cron"]):
                when = {"days": at[3] or "*", "time": f"{at[2]:0>2}:{at[1]:0>2}", "cron": ""}
            return {"suite": schedule["suite"], "config": schedule.get("config", "")} | when

        return {"schedules": [*map(row, document.get("schedules", []))]}

    def read(self, draft: Draft, reader: FieldReader) -> JsonObject:
        def schedule(row: Draft, where: Location) -> JsonObject:
            suite = reader.required(row["suite"], (*where, "suite"), "choose a suite")
            return filled(suite=suite, config=row["config"], cron=_cron(row, reader, where))

        return filled(schedules=[schedule(row, ("schedules", index)) for index, row in enumerate(draft["schedules"])])

    def checked(self, document: JsonObject) -> JsonObject:
        return parsed(teams.Schedules.model_validate, document).as_written()

    def save(self, document: JsonObject) -> None:
        teams.save_schedules(*self.page.scope, teams.Schedules(**document), version=self._stored.version)

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return where, "give six parts, such as 0 3 1 * ? *" if why.startswith("String should match") else why


def _cron(row: Draft, reader: FieldReader, where: Location) -> str:
    days = reader.required(row["days"], (*where, "days"), "choose the days")
    if days == "other":
        return reader.required(row["cron"], (*where, "cron"), "give a cron expression").strip()
    time = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", row["time"].strip())
    if time is None:
        reader.mistakes.append(((*where, "time"), "give a time, such as 03:00"))
        return ""
    return f"{int(time[2])} {int(time[1])} {'* * ?' if days == '*' else f'? * {days}'} *"


class _NamedSuite(Suite):
    name: Name


class _SuiteList(InputModel):
    suites: list[_NamedSuite] = Field(default_factory=list)


class _Suites(Editor):
    shape: ClassVar[Draft] = {"suites": [dict.fromkeys(("name", "audio", *_LISTS, *_NUMBERS), "")]}

    def load(self) -> JsonObject:
        self._stored = teams.get_team(*self.page.scope)
        return filled(suites=[suite | {"name": name} for name, suite in self._stored.value.get("suites", {}).items()])

    def show(self, document: JsonObject) -> Draft:
        def row(suite: JsonObject) -> Draft:
            lists = {key: ", ".join(suite.get(key, [])) for key in _LISTS}
            lists["audio"] = show_fields(suite.get("audio", {}))
            return lists | {key: str(suite.get(key, "")) for key in ("name", *_NUMBERS)}

        return {"suites": [*map(row, document.get("suites", []))]}

    def read(self, draft: Draft, reader: FieldReader) -> JsonObject:
        def suite(row: Draft, index: int) -> JsonObject:
            return filled(
                name=reader.required(row["name"], ("suites", index, "name"), "name the suite").strip(),
                audio=reader.fields(row["audio"], ("suites", index, "audio")),
                **{key: split_names(row[key]) for key in _LISTS},
                **{key: row[key].strip() for key in _NUMBERS},
            )

        suites = [suite(row, index) for index, row in enumerate(draft["suites"])]
        reader.named([(each["name"], each) for each in suites if "name" in each], ("suites",))
        return filled(suites=suites)

    def checked(self, document: JsonObject) -> JsonObject:
        return parsed(_SuiteList.model_validate, document).as_written()

    def save(self, document: JsonObject) -> None:
        reader = FieldReader({})
        kept = reader.named(
            [(each.pop("name"), each) for each in self.checked(document).get("suites", [])], ("suites",)
        )
        raise_field_errors(reader.mistakes)  # Two people may each have added a suite of one name.
        raise_field_errors(
            (("suites", index, *where), why)
            for index, suite in enumerate(kept.values())
            for where, why in lint_suite(*self.page.scope, Suite(**suite))
        )
        changes = {"suites": dict.fromkeys(self._stored.value.get("suites", {})) | kept}
        teams.change_team(*self.page.scope, changes, version=self._stored.version)

    def choices(self) -> JsonObject:
        lines = self.page.deps.teams.case_lines(self.page.team)
        return {"tags": tags_of(lines.values()), "cases": sorted(lines)}

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return where, "a schedule still runs a suite by its old name. Change the schedule first" if where[:1] == (
            "schedules",
        ) else why


_EDITORS: dict[str, type[Editor]] = {"suites": _Suites, "defaults": _Defaults, "schedules": _Schedules}
