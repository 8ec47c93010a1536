"""Changing a YAML file's values, as `pull` does."""

import re
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline_cli.sample.server import TEAM
from dryline_cli.sync.yaml_edit import edit_yaml
from tests.support.required import amount

AWKWARD = """\
%YAML 1.1
---
# note 1, é ✅
title:   'It''s #not a comment'   # note 2
base: &base {kind: read, n: 007}  # note 3
copy: *base
merged:
    <<: *base   # note 4
    extra: &word 89.50
again: [*word, {a: 1, b: }, [c: d], "x"]
empty:    # note 5
none: []
goal: >  # note 6
    Folded
    # text, and no comment

kept: |+
  text

flush:
# note 7
- one  # note 8
- - nested  # note 9
  - a: 1
    # note 10
    b: 2
-   # note 11
    late: true
      # note 12
-
flow: [  # note 13
  a,  # note 14
  {b: 1,  # note 15
   c: 2},
  # note 16
  d,
]
plain: a long text
  on two lines
         # note 17
last: |
  no line end"""
FILES = [
    AWKWARD,
    '{"a": [1, 2], "b": {\n  "c": "d"\n}}\n',
    *(each.read_text() for each in sorted(TEAM.rglob("*.yaml"))[-3:]),
]
TEXTS = st.sampled_from(
    ["", "a", "a, b", "x: #y", "007", "true", "two\nlines", "end\n\n", " lead", "'\"", "é\u2028✅", "*a"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.just(1.5) | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


def unshared(value):
    if isinstance(value, dict):
        return {key: unshared(each) for key, each in value.items()}
    return [unshared(each) for each in value] if isinstance(value, list) else deepcopy(value)


def collections_in(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from collections_in(each)


def change_something(draw, data):
    holder = draw(st.sampled_from(list(collections_in(data))))
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    action = draw(st.sampled_from(["add", "set", "remove", "reverse"])) if keys else "add"
    if action == "add" and isinstance(holder, list):
        holder.insert(draw(st.integers(0, len(holder))), draw(VALUES))
    elif action == "remove" and (holder is not data or len(data) > 1):
        del holder[draw(st.sampled_from(keys))]
    elif action == "reverse" and isinstance(holder, list):
        holder.reverse()
    else:
        holder[draw(TEXTS if action == "add" else st.sampled_from(keys))] = draw(VALUES)


@settings(max_examples=amount(40, in_ci=150))
@given(st.sampled_from([AWKWARD] * 4 + FILES), st.integers(1, 4), st.data())
def test_any_change_reads_back_and_loses_no_comment(text, changes, data):
    wanted = unshared(parse_yaml(text, "file").data)
    for _ in range(changes):
        change_something(data.draw, wanted)

    edited = edit_yaml(text, wanted, "file")

    assert parse_yaml(edited, "file").data == wanted
    assert sorted(re.findall(r"# note \d+", edited)) == sorted(re.findall(r"# note \d+", text))


@pytest.mark.parametrize("text", [AWKWARD + "\n", *FILES[2:]])
def test_a_new_key_changes_no_other_line(text):
    wanted = parse_yaml(text, "file").data | {"added": ["a"]}

    assert edit_yaml(text, wanted, "file") == text + to_yaml({"added": ["a"]})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('a:   "x"   # why\n', 'a:   "y: z"   # why\n'),
        ("a: { b: 1,  c: 2 }\n", "a: { b: 1,  c: 3,  d: 4 }\n"),
        ("a: [x, y, z]\n", "a: [x, z]\n"),
        ("a:\n  - {b: 1}\n", "a:\n  - {b: 1}\n  - {c: [2]}\n"),
        ("a:\n  # on x\n  - x\n  - y  # on y\n", "a:\n  - y  # on y\n  # on x\n  - x\n"),
        ("a:\n- says: hi\n# - never: book\n- never: cancel\n", "a:\n# - never: book\n- never: cancel\n"),
        ("a:\n- b: 1  # on b\n  c: 2\n", "a:\n  # on b\n- c: 2\n"),
        ("a:\n- one thing\n- the fee is said  # why\n", "a:\n- the fee is said first  # why\n"),
        ("a: &x {b: 1}\nc: *x\n", "a: &x {b: 2}\nc: *x\n"),
        ("a: &x {b: 1}\nc: *x  # why\n", "a: &x {b: 2}\nc:  # why\n  b: 1\n"),
        ('{"a": [1],\n "b": "c"}\n', '{"a": [1, "x"],\n "b": "c",\n "d": {"e": null}}\n'),
    ],
)
def test_a_change_is_written_as_a_person_would(before, after):
    assert edit_yaml(before, parse_yaml(after, "file").data, "file") == after
