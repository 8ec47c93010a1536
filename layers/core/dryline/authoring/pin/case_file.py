"""A pinned case as a file that a person can read."""

from dryline.authoring.pin.pinner import Pinned
from dryline.formats.folder import parse_case
from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline.model import limits
from dryline.model.errors import TooLarge


def pinned_text(pinned: Pinned, *, keep_personal_data: bool) -> str:
    """The recordings come last, since they are long and seldom edited."""
    written = pinned.case.as_written()
    name, replay = written.pop("id"), written.pop("replay", None)
    people = (
        "It holds callers' real details." if keep_personal_data else "Personal data that was found is now fictional."
    )
    text = f"# Pinned from a real call. {people}\n{to_yaml(written)}"
    if replay:
        asked_first = [{key: each[key] for key in ("tool", "args") if key in each} | each for each in replay]
        text += to_yaml({"replay": asked_first}, compact=True)
    if len(text.encode()) > limits.FILE_BYTES:
        raise TooLarge(f"the case would be larger than the limit of {limits.FILE_BYTES // 2**20} MB")
    parse_case(parse_yaml(text, "the case"), name)  # One unreadable case would stop every run of its team.
    return text
