"""A stack's API as plain data, for tests that look at the routes themselves."""

from base64 import b64decode

import httpx

import dryline_api
from dryline.remote import RemoteBackend
from dryline.store.keys import Keys


class StackApi(RemoteBackend):
    def start_run(self, team, request):
        return self.request("POST", f"/teams/{team}/runs", request)["id"]

    def do_job(self, team, path, request):
        return self.job_result(self.request("POST", f"/teams/{team}/{path}", request))

    def listed(self, path, **page):
        found = self.request("GET", path, limit=3, **page)
        return found["items"] + (self.listed(path, cursor=found["next"]) if found["next"] else [])


def in_process(deps):
    """The API of these dependencies as an admin, with no server."""

    def answer(sent):
        event = {"rawPath": sent.url.path, "rawQueryString": sent.url.query.decode(), "body": sent.read().decode()}
        event["requestContext"] = {"domainName": "localhost", "http": {"method": sent.method}}
        reply = dryline_api.handle(event | {"headers": dict(sent.headers)}, deps)
        return httpx.Response(reply["statusCode"], content=b64decode(reply["body"]))

    return StackApi(
        "http://localhost", Keys(deps.records).create("a test", "admin", None, 0)[1], httpx.MockTransport(answer)
    )
