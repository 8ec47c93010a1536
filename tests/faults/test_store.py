"""Edits that race, and a process that dies between two writes."""

from tests.dispatch.rig import team_of
from tests.faults.soak import Soak


def test_the_spare_copy_is_the_newest_of_two_racing_edits(deps, dispatcher, monkeypatch):
    put, newer = deps.records.blobs.put, team_of(dispatcher, test_numbers=["+16025550143"])

    def overtaken(key, text):
        monkeypatch.setattr(deps.records.blobs, "put", put)
        deps.teams.save(newer)
        put(key, text)

    monkeypatch.setattr(deps.records.blobs, "put", overtaken)
    deps.teams.save(team_of(dispatcher))

    assert deps.teams.spare_copy("acme") == deps.teams.as_written("acme") == newer


def test_a_run_killed_while_it_is_being_stored_is_not_left_open(tmp_path):
    with Soak(tmp_path) as soak:
        soak.kill_at_every_write("prompt", first=4, last=7)

    assert soak.endings["run", "killed"] == 4
    assert soak.broken["run left open"] == []
