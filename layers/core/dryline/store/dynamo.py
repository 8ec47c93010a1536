"""The table on DynamoDB and the blobs on S3."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError

from dryline.errors import Outage
from dryline.store.records import Item, Rejected, lifetime

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_s3 import S3Client


@contextmanager
def aws_errors(service: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise Outage(f"{service} refused a request: {error.response['Error'].get('Code')}") from error
    except BotoCoreError as error:
        raise Outage(f"{service} could not be reached: {type(error).__name__}") from error


class DynamoTable:
    def __init__(self, client: "DynamoDBClient", name: str, retention_days: int, clock: Callable[[], float]) -> None:
        self._client = client
        self._name = name
        self._retention_days = retention_days
        self._clock = clock

    def get(self, pk: str, sk: str) -> Item | None:
        with aws_errors("DynamoDB"):
            found = self._client.get_item(TableName=self._name, Key=_key(pk, sk), ConsistentRead=True).get("Item")
        return _item(found) if found and self._is_kept(found) else None

    def put(self, item: Item) -> None:
        stored = _key(item.pk, item.sk) | {"body": {"S": item.body}, "version": {"N": str(item.version)}}
        if seconds := lifetime(item.pk, item.sk, self._retention_days):
            stored["expires"] = {"N": str(int(self._clock()) + seconds)}
        absent = {"ConditionExpression": "attribute_not_exists(pk)"}
        condition = absent if item.version == 1 else _version_is(item.version - 1)
        with self._conditionally() as request:
            self._client.put_item(Item=stored, **request, **condition)

    def query(self, pk: str, prefix: str, after: str | None, limit: int) -> tuple[list[Item], bool]:
        request: dict[str, Any] = {
            "KeyConditionExpression": "pk = :pk" + (" AND begins_with(sk, :prefix)" if prefix else ""),
            "ExpressionAttributeValues": {":pk": {"S": pk}} | ({":prefix": {"S": prefix}} if prefix else {}),
        }
        if after is not None:
            request["ExclusiveStartKey"] = _key(pk, after)
        while True:
            with aws_errors("DynamoDB"):
                page = self._client.query(TableName=self._name, ConsistentRead=True, Limit=limit, **request)
            items, last = [_item(each) for each in page["Items"] if self._is_kept(each)], page.get("LastEvaluatedKey")
            if items or last is None:
                return items, last is not None
            request["ExclusiveStartKey"] = last

    def delete(self, pk: str, sk: str, version: int | None) -> None:
        condition = {} if version is None else _version_is(version, " OR attribute_not_exists(pk)")
        with self._conditionally() as request:
            self._client.delete_item(Key=_key(pk, sk), **request, **condition)

    def _is_kept(self, stored: Mapping[str, Any]) -> bool:
        """Whether an item has not expired. DynamoDB deletes an expired one days later, and in no order."""
        return "expires" not in stored or int(stored["expires"]["N"]) > self._clock()

    @contextmanager
    def _conditionally(self) -> Iterator[dict[str, Any]]:
        with aws_errors("DynamoDB"):
            try:
                yield {"TableName": self._name, "ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
            except self._client.exceptions.ConditionalCheckFailedException as error:
                current: Any = error.response.get("Item")
                raise Rejected(_item(current) if current else None) from None


def _key(pk: str, sk: str) -> dict[str, Any]:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _version_is(version: int, otherwise: str = "") -> dict[str, Any]:
    return {
        "ConditionExpression": "#version = :version" + otherwise,
        "ExpressionAttributeNames": {"#version": "version"},
        "ExpressionAttributeValues": {":version": {"N": str(version)}},
    }


def _item(stored: Mapping[str, Any]) -> Item:
    return Item(stored["pk"]["S"], stored["sk"]["S"], stored["body"]["S"], int(stored["version"]["N"]))


class S3Blobs:
    def __init__(self, client: Callable[[], "S3Client"], bucket: str) -> None:
        """Take a way to make the client on first use: most invocations never meet a large record."""
        self._client = client
        self._bucket = bucket

    def get(self, key: str) -> str | None:
        client = self._client()
        with aws_errors("S3"):
            try:
                return client.get_object(Bucket=self._bucket, Key=key)["Body"].read().decode()
            except client.exceptions.NoSuchKey:
                return None

    def put(self, key: str, text: str) -> None:
        with aws_errors("S3"):
            self._client().put_object(Bucket=self._bucket, Key=key, Body=text.encode())
