"""Every route of the API."""

from dryline.web.routes import cases, jobs, keys, knowledge, mocks, recipes, runs, teams, trials

RESOURCES = {
    module.__name__.rpartition(".")[2]: module.ROUTES
    for module in (teams, knowledge, cases, mocks, recipes, jobs, runs, trials, keys)
}
ROUTES = [route for routes in RESOURCES.values() for route in routes]
