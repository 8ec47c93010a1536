"""Reading back what `--json` wrote, as far as a baseline or a rerun needs it."""

from pathlib import Path

from pydantic import Field, ValidationError

from dryline.errors import BadInput
from dryline.formats.files import read_text
from dryline.model.base import Record
from dryline.model.run import Gate, Tally
from dryline.model.validation import mistakes
from dryline.model.values import dotted

RESULT_BYTES = 1024 * 2**20


class CaseScore(Record):
    id: str
    status: Gate
    tally: Tally
    version: str = ""
    failed: dict[str, int] = Field(default_factory=dict)


class Scores(Record):
    run: str
    team: str
    config: str
    cases: list[CaseScore]

    @property
    def all_passed(self) -> bool:
        return {case.status for case in self.cases} == {"pass"}


class _Several(Record):
    runs: list[Scores] | None = None


def read_result_file(path: Path, team: str) -> Scores:
    text = read_text(path, RESULT_BYTES)
    try:
        runs = _Several.model_validate_json(text).runs or [Scores.model_validate_json(text)]
    except ValidationError as error:
        where, why = mistakes(error)[0]
        detail = ": ".join(filter(None, [dotted(where), why]))
        raise BadInput(f"{path}: this is not a file that --json wrote ({detail})") from None
    if found := next((each for each in runs if each.team == team), None):
        return found
    raise BadInput(f"{path} holds results for {', '.join(each.team for each in runs)}, and none for {team}")
