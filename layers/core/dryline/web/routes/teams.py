"""Teams, their tools and their schedules."""

from dryline.web.operations import teams
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/teams", teams.list_teams),
    Route("GET", "/teams/{team}", teams.get_team),
    Route("PUT", "/teams/{team}", teams.save_team),
    Route("PATCH", "/teams/{team}", teams.change_team),
    Route("GET", "/teams/{team}/tools", teams.list_tools),
    Route("GET", "/teams/{team}/schedules", teams.get_schedules),
    Route("PUT", "/teams/{team}/schedules", teams.save_schedules),
]
