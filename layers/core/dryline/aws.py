"""The one place that builds AWS clients."""

import os
import time
from functools import cache
from threading import Lock
from typing import Any

import botocore.session
from aws_lambda_powertools import Logger
from botocore.config import Config

from dryline.deps import Deps
from dryline.model.errors import Outage
from dryline.model.secrets import Secrets
from dryline.store.dynamo import DynamoTable, S3Blobs, aws_errors
from dryline.store.records import Records

CONVERSATIONS_PER_WORKER = 20
_SECRET_SECONDS = 300
# A tool call must be answered within the vendor's 20 s, even when the store is slow.
_CONFIG = Config(
    connect_timeout=1, read_timeout=3, retries={"mode": "standard", "total_max_attempts": 3}, max_pool_connections=50
)
_CLIENT_LOCK = Lock()

logger = Logger()


@cache
def _session() -> botocore.session.Session:
    return botocore.session.get_session()


@cache
def client(service: str) -> Any:
    with _CLIENT_LOCK:  # Clients may be shared between threads; the session that makes them may not.
        untyped: Any = _session()
        return untyped.create_client(service, config=_CONFIG)


class ParameterStore:
    """Secrets at PREFIX/TEAM/NAME, else at PREFIX/NAME."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix.rstrip("/")
        self._known: dict[tuple[str, str], tuple[str | None, float]] = {}

    def __call__(self, team: str, name: str) -> str | None:
        value, read_at = self._known.get((team, name), (None, 0))
        if value is None or time.monotonic() - read_at > _SECRET_SECONDS:
            try:
                value = self._read(team, name)
            except Outage:
                if value is None:
                    raise
            self._known[team, name] = value, time.monotonic()
        return value

    def _read(self, team: str, name: str) -> str | None:
        paths = [f"{self._prefix}/{team}/{name}"] * bool(team) + [f"{self._prefix}/{name}"]
        with aws_errors("Parameter Store"):
            found = client("ssm").get_parameters(Names=paths, WithDecryption=True)["Parameters"]
        values: dict[str, str] = {each["Name"]: each["Value"] for each in found}
        return next((values[path] for path in paths if path in values), None)


def aws_deps() -> Deps:
    prefix = os.environ["DRYLINE_SECRETS_PREFIX"]
    table = DynamoTable(client("dynamodb"), os.environ["DRYLINE_TABLE"])
    return Deps(
        records=Records(table, S3Blobs(lambda: client("s3"), os.environ["DRYLINE_BUCKET"])),
        secrets=Secrets(ParameterStore(prefix), f"store it in Parameter Store under {prefix}/"),
        conversations_per_worker=CONVERSATIONS_PER_WORKER,
        publish=lambda kind, detail: logger.info(kind, extra=detail),
    )
