"""Answers tool calls, for trials and on the standing routes."""

from dryline.startup import loading

with loading():  # A caller is on the line during a cold start.
    from dryline.dispatch.routes import handle
    from dryline.entry import lambda_handler

__all__ = ["handle", "handler"]

handler = lambda_handler(handle)
