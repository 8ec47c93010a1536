"""What a command line says of its reports, read before it is parsed."""

from collections.abc import Sequence
from itertools import pairwise

REPORT_OPTIONS = ("--json", "--junit", "--markdown", "--html")
_STANDARD_OUTPUT = ("/dev/stdout", "/dev/fd/1")


def words_of(arguments: Sequence[str]) -> list[str]:
    return [word for each in arguments for word in (each.split("=", 1) if each.startswith("--") else [each])]


def reports_to_stdout(arguments: Sequence[str]) -> bool:
    return any(option in REPORT_OPTIONS and word in _STANDARD_OUTPUT for option, word in pairwise(words_of(arguments)))
