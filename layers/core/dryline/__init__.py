"""Test voice agents through their real tool dispatcher, without touching production."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dryline.checks.base import Check
    from dryline.checks.evidence import Evidence, Result
    from dryline.client import Client, Interrupted
    from dryline.errors import AgentFault, BadInput, DrylineError, Outage
    from dryline.guard import tool
    from dryline.model.case import Case
    from dryline.model.config import Agent
    from dryline.model.team import Team
    from dryline.platforms.base import Platform, Settings
    from dryline.platforms.session import Session
    from dryline.reports.files import write_reports
    from dryline.reports.report import Report

__all__ = ["BadInput", "Case", "Client", "DrylineError", "Interrupted", "Outage", "Report", "Team", "write_reports"]
__all__ += ["tool"]  # For agents.
__all__ += ["Agent", "AgentFault", "Check", "Evidence", "Platform", "Result", "Session", "Settings"]  # For plugins.
_LIGHTEST_FIRST = "errors guard model.case model.team checks.base platforms.base reports.files client"


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that dispatch's cold start pays for none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'dryline' has no attribute '{name}'")
    modules = (vars(import_module(f"dryline.{module}")) for module in _LIGHTEST_FIRST.split())
    return next(module[name] for module in modules if name in module)
