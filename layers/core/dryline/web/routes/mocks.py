"""The mocks of a case, of a team and of all teams."""

from dryline.web.operations import defaults, mocks, teams
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/teams/{team}/cases/{case}/mocks", mocks.list_mocks),
    Route("POST", "/teams/{team}/cases/{case}/mocks", mocks.add_mock, 201),
    Route("PUT", "/teams/{team}/cases/{case}/mocks/{position}", mocks.replace_mock),
    Route("DELETE", "/teams/{team}/cases/{case}/mocks/{position}", mocks.delete_mock),
    Route("GET", "/teams/{team}/default-mocks", teams.get_team_defaults),
    Route("PUT", "/teams/{team}/default-mocks", teams.save_team_defaults),
    Route("GET", "/default-mocks", defaults.get_global_defaults),
    Route("PUT", "/default-mocks", defaults.save_global_defaults),
]
