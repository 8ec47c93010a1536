"""The DynamoDB store under a `dryline` process. Only its locks stay in the laptop's folder."""

import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from secrets import token_hex

import httpx
from botocore.config import Config
from botocore.session import Session

from dryline.aws import clients
from dryline.local.sqlite_store import FolderBlobs, SqliteTable
from dryline.store.dynamo import DynamoTable, S3Blobs
from dryline.store.records import DEFAULT_DAYS, Records
from tests.fakes.server import FakeServer
from tests.faults.weather import relay
from tests.support.template import template

_session = cache(Session)


@cache
def _clients(endpoint, seconds=60):
    """With a function's own retries."""
    return clients.Clients(_session(), endpoint, clients._CONFIG.merge(Config(read_timeout=seconds)))


@dataclass(frozen=True)
class DynamoStore:
    """A table and a bucket of one name, on an emulator."""

    endpoint: str
    front: str
    """Where a process reaches the table, through the weather."""
    name: str = ""

    def fresh(self):
        made, table = replace(self, name=f"soak-{token_hex(6)}"), template()["Resources"]["Table"]["Properties"]
        keys = {key: table[key] for key in ("BillingMode", "AttributeDefinitions", "KeySchema")}
        _clients(self.endpoint)["dynamodb"].create_table(TableName=made.name, **keys)
        _clients(self.endpoint)["s3"].create_bucket(Bucket=made.name)
        return made

    def records(self, *way_to_the_table):
        table = _clients(*way_to_the_table or [self.endpoint])["dynamodb"]
        blobs = S3Blobs(lambda: _clients(self.endpoint)["s3"], self.name)
        return Records(DynamoTable(table, self.name, DEFAULT_DAYS, time.time), blobs)

    def bodies(self):
        pages = _clients(self.endpoint)["dynamodb"].get_paginator("scan").paginate(TableName=self.name)
        return [item["body"]["S"] for page in pages for item in page["Items"]]

    def replace_sqlite(self, seconds):
        """For the rest of this process."""
        records = self.records(self.front, seconds)
        _hand_over(SqliteTable, records.table, "get", "put", "query", "delete")
        _hand_over(FolderBlobs, records.blobs, "get", "put")


def _hand_over(kind, other, *methods):
    for name in methods:
        setattr(kind, name, lambda _, *args, name=name: getattr(other, name)(*args))


@contextmanager
def dynamo_store(endpoint, weather):
    """Faults at this level meet botocore's retries, so a write can arrive twice, or after it was given up."""

    with (
        httpx.Client(verify=False, timeout=60) as client,
        FakeServer(weather.over("dynamodb", partial(relay, client, endpoint))) as front,
    ):
        yield DynamoStore(endpoint, front.url)
