"""Secrets from Parameter Store."""

import re
from collections.abc import Callable
from threading import Lock

from dryline.aws.clients import Clients
from dryline.errors import Outage
from dryline.store.dynamo import aws_errors

FOUND_SECONDS = 300
MISSING_SECONDS = 5  # Long enough that refused requests cannot use up the account's 40 reads a second.
_PARAMETER_NAME = re.compile(r"[\w.\-/]+", re.ASCII)


class ParameterStore:
    """Secrets at PREFIX/TEAM/NAME, else at PREFIX/NAME."""

    def __init__(self, clients: Clients, prefix: str, clock: Callable[[], float]) -> None:
        self._clients = clients
        self._prefix = prefix
        self._clock = clock
        self._known: dict[tuple[str, str], tuple[str | None, float]] = {}
        self._lock = Lock()

    def __call__(self, team: str, name: str) -> str | None:
        with self._lock:  # A worker's conversations all ask for the same key at once.
            value, fresh_until = self._known.get((team, name), (None, 0))
            if self._clock() < fresh_until:
                return value
            try:
                value = self._read(team, name)
            except Outage:
                if value is None:
                    raise
            self._known[team, name] = value, self._clock() + (FOUND_SECONDS if value else MISSING_SECONDS)
            return value

    def _read(self, team: str, name: str) -> str | None:
        places = [f"{self._prefix}/{team}/{name}"] * bool(team) + [f"{self._prefix}/{name}"]
        paths = [path for path in places if _PARAMETER_NAME.fullmatch(path)]  # One bad name fails the whole request.
        if not paths:
            return None
        with aws_errors("Parameter Store"):
            found = self._clients["ssm"].get_parameters(Names=paths, WithDecryption=True)["Parameters"]
        values: dict[str, str] = {each["Name"]: each["Value"] for each in found}
        return next((values[path] for path in paths if path in values), None)
