"""Runs, their results and the fleet report."""

from dryline.web.operations import changes, fleet, results, runs
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/fleet", fleet.get_fleet),
    Route("GET", "/teams/{team}/runs", runs.list_runs),
    Route("POST", "/teams/{team}/runs", runs.start_run, 202),
    Route("GET", "/teams/{team}/runs/{run}", runs.get_run),
    Route("POST", "/teams/{team}/runs/{run}/cancel", runs.cancel_run, 202),
    Route("GET", "/teams/{team}/runs/{run}/result", results.get_result),
    Route("GET", "/teams/{team}/runs/{run}/changes", changes.get_changes),
    Route("GET", "/teams/{team}/runs/{run}/cases", results.list_case_results),
    Route("GET", "/teams/{team}/runs/{run}/outcomes", results.list_outcomes),
    Route("GET", "/teams/{team}/runs/{run}/outcomes/{trial}", results.get_outcome),
]
