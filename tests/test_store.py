"""One contract, on SQLite and on DynamoDB."""

import sqlite3

import pytest

from dryline.errors import BadInput
from dryline.local.sqlite_store import SqliteTable
from dryline.store.records import Item, Rejected
from dryline.threads import map_concurrently


@pytest.fixture
def records(either_deps):
    return either_deps.records


def test_text_comes_back_as_it_went_in(records):
    body = '{"zip": "02134", "fee": 89.10, "big": 12345678901234567890123456789012345678901, "name": "José 🙂"}'
    records.put(Item("p", "s", body))

    assert records.get("p", "s") == Item("p", "s", body, 1)
    assert records.get("p", "other") is None


def test_a_write_that_loses_is_told_what_won(records):
    records.put(Item("p", "s", '"first"'))
    records.put(Item("p", "s", '"second"', 2))

    for stale in (1, 2, 4):
        with pytest.raises(Rejected) as lost:
            records.put(Item("p", "s", '"late"', stale))
        assert lost.value.current == Item("p", "s", '"second"', 2)


def test_a_later_version_of_nothing_is_rejected(records):
    with pytest.raises(Rejected) as lost:
        records.put(Item("p", "s", "1", 2))

    assert lost.value.current is None


def test_a_repeated_write_knows_itself(records):
    records.put(Item("p", "s", '"mine"'))
    records.put(Item("p", "s", '"mine"'))

    assert records.get("p", "s").version == 1


def test_a_query_pages_through_one_prefix_in_order(records):
    keys = [f"a#{number:02}" for number in range(7)] + ["a#é"]
    for key in ["a", "b#00", *reversed(keys)]:
        records.put(Item("p", key, "1"))
    records.put(Item("other", "a#99", "1"))

    assert [item.sk for item in records.query("p", "a#", page=3)] == keys
    assert [item.sk for item in records.query("p", "a#", after="a#05")] == keys[6:]
    assert len(list(records.query("p"))) == 10


def test_records_past_the_item_limit_are_kept_whole(records):
    body = f'"{"é" * 600_000}"'
    records.put(Item("p", "large", body))
    for number in range(5):
        records.put(Item("p", f"medium{number}", f'"{"x" * 290_000}"'))

    assert records.get("p", "large").body == body
    assert [len(item.body) for item in records.query("p")] == [600_002] + [290_002] * 5
    assert records.create("p", "large", "1").body == body


def test_a_delete_can_depend_on_the_version(records):
    records.put(Item("p", "s", "1"))

    with pytest.raises(Rejected):
        records.delete("p", "s", 2)
    records.delete("p", "s", 1)
    records.delete("p", "s", 1)
    records.delete("p", "s")

    assert records.get("p", "s") is None


def test_racing_writers_have_one_winner(records):
    standing = map_concurrently(lambda number: records.create("p", "s", str(number)).body, range(16), 16)

    assert len(set(standing)) == 1


def test_racing_updates_lose_nothing(records):
    map_concurrently(lambda name: records.update("p", "s", lambda body: f"{body or 0}{name}"), "abcdefgh", 8)

    assert sorted(records.get("p", "s").body) == list("0abcdefgh")


def test_a_store_from_a_newer_version_is_left_alone(tmp_path):
    newer = sqlite3.connect(tmp_path / "store.db")
    newer.execute("PRAGMA user_version = 99")
    newer.close()

    with pytest.raises(BadInput, match="newer Dryline"):
        SqliteTable(tmp_path / "store.db")
