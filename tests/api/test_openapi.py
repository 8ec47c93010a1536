"""The served document. fuzz.py drives Schemathesis by it."""

import httpx
from openapi_spec_validator import validate

from dryline.operations.base import routes


def test_the_document_is_valid_and_needs_no_key(empty_api):
    document = httpx.get(f"{empty_api.url}/api/v1/openapi.json").json()

    validate(document)
    assert len({each["operationId"] for path in document["paths"].values() for each in path.values()}) == len(routes())
