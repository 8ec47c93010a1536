"""Damaging data at every place in it."""

import json
import random

from dryline.model.values import leaves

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


def damaged(data, each_place):
    """JSON text, which is YAML too, with each place in turn given a seeded sample of the junk."""
    chance = random.Random(0)
    for place in places(data):
        for junk in chance.sample(JUNK, min(each_place, len(JUNK))):
            yield f"{place} = {junk!r:.40}", as_json(replaced(data, place, junk))


def corrupted(content, times):
    """Bytes that were cut short, or had a few changed."""
    chance = random.Random(0)
    for _ in range(times):
        at = chance.randrange(len(content))
        junk = chance.choice(
            [b"\0", b"\xff", b"\xed\xa0\x80", b'"', b"\n", b"\r", b"9" * 5000, b"[", b"&a ", b"*a", b""]
        )
        rest = chance.choice([content[at:], content[at + 1 :], content[at + 1 :], b""])
        yield f"byte {at} = {junk!r:.20}", content[:at] + junk + rest
