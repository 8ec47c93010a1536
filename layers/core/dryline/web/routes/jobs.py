"""Slow work. Each POST answers with a job to poll."""

from dryline.web.operations import jobs, pin
from dryline.web.router import Route

ROUTES = [
    Route("POST", "/teams/{team}/pin", pin.pin_call, 202),
    Route("GET", "/teams/{team}/jobs/{job}", jobs.get_job),
]
