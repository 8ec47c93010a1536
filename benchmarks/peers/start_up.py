"""The time to print the help, which is all start-up."""

from benchmarks.peers.conversations import in_turn
from benchmarks.peers.figures import Figure
from benchmarks.peers.install import PROMPTFOO_SETTINGS
from benchmarks.support.processes import DRYLINE, measured, require


def printing_help(scratch, peers):
    def help_of(program, environ=None):
        cost, printed = measured([program, "--help"], scratch, environ)
        require("Commands:" in printed, True, f"whether {program.name} listed its commands")
        return cost

    ours, theirs = in_turn(lambda: help_of(DRYLINE), lambda: help_of(peers / ".bin/promptfoo", PROMPTFOO_SETTINGS))
    yield Figure("`--help`, wall time", "s", ours.wall, {"promptfoo": theirs.wall}, 0.25)
