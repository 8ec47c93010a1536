"""Cases."""

from dryline.web.operations import cases
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/teams/{team}/cases", cases.list_cases),
    Route("GET", "/teams/{team}/cases/{case}", cases.get_case),
    Route("PUT", "/teams/{team}/cases/{case}", cases.save_case),
    Route("DELETE", "/teams/{team}/cases/{case}", cases.delete_case, 204),
]
