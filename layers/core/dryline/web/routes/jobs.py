"""Slow work. Each POST answers with a job to poll."""

from dryline.web.operations import generation, jobs, judging, pin
from dryline.web.router import Route

ROUTES = [
    Route("POST", "/teams/{team}/generate", generation.generate_cases, 202),
    Route("POST", "/teams/{team}/draft", generation.draft_case, 202),
    Route("POST", "/teams/{team}/pin", pin.pin_call, 202),
    Route("POST", "/teams/{team}/runs/{run}/judge", judging.judge_again, 202),
    Route("POST", "/teams/{team}/judge-calls", judging.judge_calls, 202),
    Route("GET", "/teams/{team}/jobs/{job}", jobs.get_job),
]
