"""The Pipecat adapter. Only the other modules here import Pipecat, which is an extra."""

from dryline.platforms.in_process import InProcess


class PipecatPlatform(InProcess):
    name = "pipecat"
    runtime = "dryline.platforms.pipecat.runtime"
    usual_entries = ("make_pipeline", "run_bot")
    takes_history = False
    cannot_apply = (*InProcess.cannot_apply, "first_message")
