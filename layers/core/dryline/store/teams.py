"""The teams and cases that a stack, or `dryline serve`, works from."""

from collections.abc import Iterator

from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.errors import NotFound, Outage
from dryline.model.team import Team
from dryline.store.records import Records


class Teams:
    def __init__(self, records: Records) -> None:
        self._records = records

    def save(self, team: Team) -> None:
        body = team.to_json()
        self._records.blobs.put(f"teams/{team.id}", body)
        self._records.update("teams", team.id, lambda _: body)

    def get(self, team: str) -> Team:
        item = self._records.get("teams", team)
        if item is None:
            raise NotFound(f"there is no team '{team}'")
        return Team.model_validate_json(item.body)

    def ids(self) -> list[str]:
        return [item.sk for item in self._records.query("teams")]

    def catalog(self, team: str) -> Catalog:
        return Catalog(self.get(team), {case.id: case for case in self.cases(team)})

    def spare_copy(self, team: str) -> Team:
        """From the blobs, so that real calls can be routed while the table is down."""
        body = self._records.blobs.get(f"teams/{team}")
        if body is None:
            raise Outage("the store cannot be reached")
        return Team.model_validate_json(body)

    def save_case(self, team: str, case: Case) -> None:
        self._records.update(f"team#{team}", f"case#{case.id}", lambda _: case.to_json())

    def delete_case(self, team: str, case: str) -> None:
        self._records.delete(f"team#{team}", f"case#{case}")

    def case(self, team: str, case: str) -> Case:
        item = self._records.get(f"team#{team}", f"case#{case}")
        if item is None:
            raise NotFound(f"{team} has no case '{case}'")
        return Case.model_validate_json(item.body)

    def cases(self, team: str) -> Iterator[Case]:
        return (Case.model_validate_json(item.body) for item in self._records.query(f"team#{team}", "case#"))
