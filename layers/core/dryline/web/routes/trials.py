"""Trials that a client drives itself."""

from dryline.web.operations import trials
from dryline.web.router import Route

ROUTES = [
    Route("POST", "/teams/{team}/trials", trials.open_trial, 201),
    Route("GET", "/teams/{team}/trials/{trial}", trials.get_ledger),
    Route("POST", "/teams/{team}/trials/{trial}/finish", trials.finish_trial),
]
