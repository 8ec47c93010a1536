"""A client for a deployed stack, or for `dryline serve`."""

import os
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import httpx

from dryline.authoring.init import Draft, lift_from_export
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput, Conflict, DrylineError, Forbidden, NotFound, Outage, TooLarge, Unauthorized
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.recipe import Recipe
from dryline.model.run import RunResult
from dryline.model.values import brief, json_or_text, to_json
from dryline.reports.report import Report
from dryline.runs.cleanup import Cleanup
from dryline.web.access import ADMIN_KEY
from dryline.web.paging import LARGEST_PAGE
from dryline.web.router import PREFIX

_ERRORS = {error.http_status: error for error in (BadInput, Unauthorized, Forbidden, NotFound, Conflict, TooLarge)}
_THROTTLED = 429
_WAITS_BETWEEN_TRIES = (0.25, 1, 3)
_OUTCOMES_A_PAGE = 50


def error_of(status: int, message: str) -> DrylineError:
    return _ERRORS.get(status, Outage if status >= 500 or status == _THROTTLED else BadInput)(message)


class Remote:
    """Paths start after `/api/v1`. A refusal is raised as the error that the stack raised."""

    def __init__(self, url: str, key: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = url
        headers = {"authorization": f"Bearer {key}", "content-type": "application/json", "user-agent": "dryline"}
        if transport is None and _is_loopback(urlsplit(url).hostname or ""):
            transport = httpx.HTTPTransport()  # With a transport of its own, a client uses no proxy.
        try:
            self._client = httpx.Client(base_url=url + PREFIX, headers=headers, timeout=35, transport=transport)
        except (ImportError, ValueError, httpx.InvalidURL):  # Their messages may hold the proxy's password.
            raise BadInput(
                "--remote cannot use the proxy settings. ALL_PROXY, HTTPS_PROXY and HTTP_PROXY must each be unset or "
                "an http:// or https:// address, not SOCKS, and NO_PROXY a list of hosts"
            ) from None

    @classmethod
    def at(cls, url: str) -> "Remote":
        """With the key in DRYLINE_API_KEY."""
        try:
            parts = urlsplit(url)
            httpx.URL(url)
            is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        except (ValueError, httpx.InvalidURL):
            is_whole = False
        if not is_whole:
            raise BadInput("--remote: write the stack's whole address, such as https://dryline.example.com")
        if parts.scheme == "http" and not _is_loopback(parts.hostname or ""):
            raise BadInput("--remote: use https, since http would show the key to the network")
        key = os.environ.get(ADMIN_KEY, "").strip()
        if not key or not key.isascii() or not key.isprintable():
            raise BadInput(f"--remote needs a key: set {ADMIN_KEY}")
        return cls(url.rstrip("/").removesuffix(PREFIX), key)

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        content = None if body is None else to_json(body).encode()
        if content and len(content) > limits.REQUEST_BYTES:
            raise TooLarge(f"this is more than the {limits.REQUEST_BYTES // 2**20} MB that one request may hold")
        params = {name: value for name, value in query.items() if value is not None}
        reply = self._send(self._client.build_request(method, path, content=content, params=params))
        data = json_or_text(reply.text)
        if reply.status_code == 204 or (reply.is_success and isinstance(data, dict)):
            return data
        explained = data.get("error") if isinstance(data, dict) else None
        message = explained or f"{self.url} answered {reply.status_code}, and not as Dryline does: {brief(reply.text)}"
        raise error_of(reply.status_code, str(message))

    def _send(self, request: httpx.Request) -> httpx.Response:
        can_repeat = request.method != "POST"  # A second POST could start a second run.
        waits = list(_WAITS_BETWEEN_TRIES)
        while True:
            try:
                reply = self._client.send(request)
            except httpx.HTTPError as error:
                if not (waits and can_repeat):
                    raise Outage(f"{self.url} cannot be reached: {error}") from None
            else:
                if not (waits and (reply.status_code == _THROTTLED or (can_repeat and reply.is_server_error))):
                    return reply
            time.sleep(waits.pop(0))

    def listed(self, path: str) -> Iterator[JsonObject]:
        """Every item of a paged list."""
        cursor = None
        while True:
            page = self.call("GET", path, cursor=cursor, limit=LARGEST_PAGE)
            yield from page["items"]
            if not (cursor := page["next"]):
                return

    def start_run(self, team: str, request: JsonObject) -> str:
        """`request` is a `StartRun` as written. Returns the run's id."""
        return str(self.call("POST", f"/teams/{team}/runs", request)["id"])

    def watch_run(self, team: str, run: str, show: Callable[[JsonObject], None] = lambda progress: None) -> Report:
        for progress in self._polled(f"/teams/{team}/runs/{run}"):
            if progress["state"] == "finished":
                break
            show(progress)
        return self.report(team, run)

    def cancel_run(self, team: str, run: str) -> None:
        self.call("POST", f"/teams/{team}/runs/{run}/cancel")

    def report(self, team: str, run: str) -> Report:
        """Evidence is fetched when it is asked for, with that of the trials after it."""
        path = f"/teams/{team}/runs/{run}"
        result = RunResult.model_validate(
            self.call("GET", f"{path}/result") | {"cases": [*self.listed(f"{path}/cases")]}
        )
        trials = [row.trial for case in result.cases for row in case.trials]
        before = dict(zip(trials, [None, *trials], strict=False))
        held: JsonObject = {}

        def evidence(trial: str) -> tuple[Outcome, Verdicts]:
            if trial not in held:
                page = self.call("GET", f"{path}/outcomes", cursor=before[trial], limit=_OUTCOMES_A_PAGE)
                held.clear()
                held.update({each["outcome"]["id"]: each for each in page["items"]})
            return Outcome.model_validate(held[trial]["outcome"]), Verdicts.model_validate(held[trial]["verdicts"])

        return Report(result, evidence)

    def core_recipes(self) -> dict[str, Recipe]:
        return {each["id"]: Recipe.model_validate(each) for each in self.call("GET", "/core-recipes")["recipes"]}

    def draft_team(self, team: str, source: str, export: JsonObject | None) -> Draft:
        """An export's credentials stay on this machine."""
        export = deepcopy(export)
        lift_from_export(export or {})
        return Draft.model_validate(self.job_result(None, "init", {"team": team, "source": source, "export": export}))

    def sweep(self) -> Cleanup:
        return Cleanup(**self.job_result(None, "sweep", {}))

    def job_result(self, team: str | None, path: str, request: JsonObject, **query: Any) -> Any:
        """Start the job at `/teams/TEAM/PATH`, or with no team at `/PATH`, and wait for it."""
        within = f"/teams/{team}" if team else ""
        started = self.call("POST", f"{within}/{path}", request, **query)
        polled = self._polled(f"{within}/jobs/{started['id']}")
        job = next(job for job in polled if job["state"] in ("done", "failed"))
        if job["state"] == "failed":
            raise error_of(job["error_status"], job["error"])
        return job["result"]

    def _polled(self, path: str) -> Iterator[JsonObject]:
        wait = 0.05
        while True:
            yield self.call("GET", path)
            time.sleep(wait)
            wait = min(wait * 1.5, 2)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
