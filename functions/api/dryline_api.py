"""Serves the HTTP API and the web page, and does the jobs that it defers."""

from dryline.entry import lambda_handler
from dryline.web.app import handle

__all__ = ["handle", "handler"]

handler = lambda_handler(handle)
