"""Damaging data at any place in it, and seeing what a reader makes of that."""

import json
import os
import random
import traceback

from dryline.errors import BadInput
from dryline.model.values import leaves
from tests.faults.office import zipped

EVERYTHING = os.environ.get("DRYLINE_FUZZ") == "all"
EXAMPLES = 2000 if EVERYTHING else 150 if os.environ.get("DRYLINE_REQUIRE_ALL") else 12

# Neither has a Python value that `json.dumps` will write.
_TOO_LARGE, _TOO_LONG = "<1e999>", "<5,000 digits>"
JUNK = [
    *(None, True, 0, -1, 1.5, 10**30, 1e308, _TOO_LARGE, _TOO_LONG),
    *("", " ", "x", "\0", "a\0b", "\ud800", "x" * 5000, "{{", "${X}", "../x", "http://[", "²", "(", "{" * 3000),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *([], [None], [[]], [{}], ["x"], [1], {}, {"": None}, {"type": []}, {"x": {"x": "\0"}}),
]


def places(data):
    return list(dict.fromkeys(path[:depth] for path, _ in leaves(data) for depth in range(len(path) + 1)))


def replaced(data, place, junk):
    if not place:
        return junk
    copy = data.copy()
    copy[place[0]] = replaced(data[place[0]], place[1:], junk)
    return copy


def as_json(data):
    return json.dumps(data).replace(f'"{_TOO_LARGE}"', "1e999").replace(f'"{_TOO_LONG}"', "9" * 5000)


def damaged(data, one_of=1):
    """JSON text, which is YAML too, with junk in one place. A test that damages several things takes a share each."""
    yield from (("none", as_json(data)), ("cut short", as_json(data)[:-1]))
    every = [(place, junk) for place in places(data) for junk in JUNK]
    for place, junk in every if EVERYTHING else random.Random(0).sample(every, min(EXAMPLES // one_of, len(every))):
        yield f"{place} = {junk!r:.40}", as_json(replaced(data, place, junk))


def corrupted(content, one_of=1):
    """Bytes that were cut short, or had a few changed."""
    yield from (("none", content), ("another kind of file", b"\x89PNG\r\n\0\x81"))
    chance = random.Random(0)
    for _ in range(EXAMPLES // one_of):
        at = chance.randrange(len(content))
        junk = chance.choice(
            [b"\0", b"\xff", b"\xed\xa0\x80", b'"', b"\n", b"\r", b"9" * 5000, b"[", b"&a ", b"*a", b""]
        )
        rest = chance.choice([content[at:], content[at + 1 :], content[at + 1 :], b""])
        yield f"byte {at} = {junk!r:.20}", content[:at] + junk + rest


def with_damaged_parts(parts, *names):
    """Sound zip files, in which one of the parts with these names is damaged."""
    chosen = [part for part in parts if any(name in part for name in names)]
    for part in chosen:
        for damage, content in corrupted(parts[part], len(chosen)):
            yield f"{part} {damage}", zipped(parts | {part: content})


def survives(read, inputs, refusal=BadInput):
    """Both ends must occur, or the inputs were not what they are taken for."""
    ends, crashes = set(), {}
    for damage, content in inputs:
        try:
            read(content)
            ends.add("read")
        except refusal as error:
            ends.add("refused" if str(error).strip().encode() else "refused without a word")
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
            crashes.setdefault(
                f"{ours[-1].filename}:{ours[-1].lineno}: {type(error).__name__}", f"{damage}: {error!r:.150}"
            )
    assert not crashes, "\n".join(f"{where}\n    {damage}" for where, damage in crashes.items())
    assert ends == {"read", "refused"}
