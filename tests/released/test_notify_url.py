"""Dryline 0.1's manual kept the end of `notify_url` in a secret, which was filled in as it stood."""

import pytest

from dryline.runs.notify import notify
from tests.dispatch.rig import team_of


@pytest.mark.parametrize(
    ("secret", "path", "query"),
    [
        ("services/T1/B2/fictional", "/services/T1/B2/fictional", ""),
        ("spaces/A1/messages?key=fictional&token=made-up%3D", "/spaces/A1/messages", "key=fictional&token=made-up%3D"),
    ],
)
def test_a_secret_that_ends_the_path_may_hold_a_query(secret, path, query, deps, dispatcher, monkeypatch):
    monkeypatch.setenv("NOTIFY_PATH", secret)
    deps.teams.save(team_of(dispatcher, notify_url=dispatcher.url + "/${NOTIFY_PATH}"))

    notify(deps, "Run Refused", {"team": "acme", "reason": "no such suite"})

    assert [(seen.path, seen.query) for seen in dispatcher.requests] == [(path, query)]
