"""One request by someone who is signed in, and the replies that a screen can give."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from dryline.deps import Deps
from dryline.formats.http import Response
from dryline.model.errors import DrylineError
from dryline.store.keys import Key
from dryline.web.access import may
from dryline.web.pages.posted import Posted
from dryline.web.pages.rendering import render
from dryline.web.pages.session import Session


@dataclass(frozen=True)
class Visit:
    deps: Deps
    session: Session
    team: str
    """Empty on a screen that is no team's."""
    query: dict[str, str]
    posted: Posted
    public_url: str

    @property
    def asker(self) -> Key:
        return self.session.asker

    @property
    def scope(self) -> tuple[Deps, Key, str]:
        """The first three arguments of a team's operations."""
        return self.deps, self.asker, self.team

    def typed(self, name: str) -> str:
        return self.posted.fields.get(name, "").strip()

    def show(self, template: str, refusal: DrylineError | None = None, status: int = 200, **values: Any) -> Response:
        return render(
            template,
            refusal.http_status if refusal else status,
            refusal=refusal,
            session=self.session,
            team=self.team,
            home=f"/teams/{self.team}",
            can_edit=may(self.asker, "editor", self.team or None),
            query=self.query,
            typed=self.query | self.posted.fields,
            now=self.deps.clock(),
            **values,
        )

    def go(self, *steps: str, **query: str) -> Response:
        """To a screen of this team."""
        return redirect(["teams", self.team, *steps], urlencode(query))


def redirect(path: list[str], query: str = "") -> Response:
    location = "/" + "/".join(quote(step, safe="") for step in path if step)
    return Response(303, b"", {"location": f"{location}?{query}" if query else location})
