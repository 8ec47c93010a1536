"""Importing this does once, in the fork server, what every short command would otherwise spend most of its time on."""

import gc
from importlib import import_module

from dryline.model.base import Record

_MODULES = (
    *("openai", "httpcore", "uvicorn.protocols.http.auto", "dryline_cli.output", "dryline_cli.results"),
    *("dryline.local.host", "dryline.reports.files", "dryline.platforms.vapi.platform", "tests.faults.audits"),
    *("dryline.platforms.elevenlabs.platform", "dryline.driving.audits"),
)


def _build_validators(model):
    for each in model.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build_validators(each)


for name in _MODULES:
    import_module(name)
_build_validators(Record)
gc.freeze()
