"""Slow work. Each POST answers with a job to poll."""

from dryline.web.operations import diagnosis, generation, jobs, judging, pin, vendor_account
from dryline.web.router import Route

ROUTES = [
    Route("POST", "/teams/{team}/generate", generation.generate_cases, 202),
    Route("POST", "/teams/{team}/compile", generation.compile_cases, 202),
    Route("POST", "/teams/{team}/draft", generation.draft_case, 202),
    Route("POST", "/teams/{team}/pin", pin.pin_call, 202),
    Route("POST", "/teams/{team}/runs/{run}/judge", judging.judge_again, 202),
    Route("POST", "/teams/{team}/judge-calls", judging.judge_calls, 202),
    Route("POST", "/teams/{team}/check", diagnosis.check_team, 202),
    Route("POST", "/teams/{team}/doctor", diagnosis.examine_assumptions, 202),
    Route("GET", "/teams/{team}/jobs/{job}", jobs.get_job),
    Route("POST", "/init", vendor_account.draft_team_files, 202),
    Route("POST", "/sweep", vendor_account.sweep_scratch, 202),
    Route("GET", "/jobs/{job}", jobs.get_admin_job),
]
