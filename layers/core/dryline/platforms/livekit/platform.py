"""The LiveKit adapter. Only `runtime` and `guard` import LiveKit, which is an extra."""

from dryline.platforms.in_process import InProcess


class LiveKitPlatform(InProcess):
    name = "livekit"
    runtime = "dryline.platforms.livekit.runtime"
    usual_entries = ("make_agent", "server", "entrypoint")
    takes_history = False
    cannot_apply = (*InProcess.cannot_apply, "first_message")
