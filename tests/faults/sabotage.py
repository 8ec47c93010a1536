"""For each of the soak's checks, a way of breaking the product that it must notice."""

from dryline.model.team import Team
from dryline.platforms.scratch import ScratchRegistry
from dryline.store.runs import Runs
from dryline.store.trials import Trials


def take_every_tool_for_a_read():
    tool = Team.tool
    Team.tool = lambda team, name: tool(team, name).replace(kind="read")


def _settle_every_trial_as(status):
    settle = Runs.settle
    Runs.settle = lambda runs, run, row: settle(runs, run, row.replace(status=status, forbidden=False))


def pass_everything():
    _settle_every_trial_as("pass")


def fail_everything():
    _settle_every_trial_as("fail")


def store_no_outcome():
    Trials.save_outcome = lambda trials, outcome: outcome


def record_no_scratch_object():
    ScratchRegistry.save = lambda registry, scratch: None


def close_no_run():
    Runs.cleaned_up = lambda runs, run: None


def crash():
    Runs.finish = None


SABOTAGE = {
    "production write": take_every_tool_for_a_read,
    "false pass": pass_everything,
    "lost finished trial": store_no_outcome,
    "leftover scratch object": record_no_scratch_object,
    "agent blamed for our fault": fail_everything,
    "run left open": close_no_run,
    "traceback": crash,
}
