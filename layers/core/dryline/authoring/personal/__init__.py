"""Personal data in a recorded call: finding it, and putting stand-ins in its place."""

from dryline.authoring.personal.scrub import NOT_REPLACED, scrub

__all__ = ["NOT_REPLACED", "scrub"]
