"""Teams: each one's latest gate and its trend."""

from dryline.formats.http import Response
from dryline.web.operations.fleet import get_fleet
from dryline.web.pages.visit import Visit


def show(visit: Visit) -> Response:
    return visit.show("teams.html", fleet=get_fleet(visit.deps, visit.asker))
