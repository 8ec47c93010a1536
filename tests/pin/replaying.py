"""Sending tool calls to the dispatch function, for a trial of a case."""

import json
from base64 import b64decode

from dryline.dispatch.trials import new_token, open_trial, seal
from dryline_dispatch import handle


class Trial:
    def __init__(self, deps, team, case):
        self._deps, self._token = deps, new_token()
        self._journal = open_trial(deps, self._token, deps.snapshots.put(team), case, "chat")

    def send(self, tool, args=None, query=""):
        """The body of the answer."""
        event = {
            "rawPath": f"/t/{self._token}/tools/{tool}",
            "rawQueryString": query,
            "requestContext": {"http": {"method": "POST"}},
            "body": json.dumps(args or {}),
        }
        answer = handle(event, self._deps)
        assert answer["statusCode"] == 200
        return b64decode(answer["body"]).decode()

    def ledger(self):
        return seal(self._deps, self._journal)
