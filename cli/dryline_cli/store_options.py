"""The name under which `run` takes `--remote`."""

from dryline_cli.options import Remote

__all__ = ["Remote"]
