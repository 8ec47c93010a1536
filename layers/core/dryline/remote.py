"""Calling operations on a deployed stack, or on `dryline serve`, over HTTP."""

import os
import time
from base64 import b64decode
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from ipaddress import ip_address
from itertools import accumulate, repeat
from typing import Any, Self
from urllib.parse import urlsplit

import httpx
from pydantic import ValidationError

from dryline.deps import http_client
from dryline.errors import BadInput, Conflict, DrylineError, Forbidden, NotFound, Outage, TooLarge, Unauthorized
from dryline.model import limits
from dryline.model.base import JsonObject, is_name
from dryline.model.bundle import TeamBundle
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.validation import mistakes
from dryline.model.values import brief, dotted, json_or_text, map_text, to_json
from dryline.operations.access import ADMIN_KEY
from dryline.operations.base import API_PREFIX, Operation, as_plain_data, every_item
from dryline.operations.overlay import TeamOverlay, with_places
from dryline.operations.results import TrialEvidence, get_recording, get_result, list_case_results, list_outcomes
from dryline.operations.runs import cancel_run, get_run
from dryline.operations.teams import get_team
from dryline.operations.vendor_account import sweep_scratch
from dryline.platforms.cleanup import Cleanup
from dryline.reports.report import Report

_ERRORS = {error.http_status: error for error in (BadInput, Unauthorized, Forbidden, NotFound, Conflict, TooLarge)}
_THROTTLED = 429
_WAITS_BETWEEN_TRIES = (0.25, 1, 3)
_OUTCOMES_A_PAGE = 50


def error_of(status: int, message: str) -> DrylineError:
    return _ERRORS.get(status, Outage if status >= 500 or status == _THROTTLED else BadInput)(message)


class RemoteBackend:
    """A stack and the key to it. A refusal is raised as the error that the stack raised."""

    def __init__(self, url: str, key: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = url
        self.interrupted = False
        self.publish: Callable[[str, JsonObject], None] = lambda kind, detail: None
        self._stored_team = lru_cache(maxsize=1)(self._read_team)  # A command may pin many calls for one folder.
        headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
        if transport is None and _is_loopback(urlsplit(url).hostname or ""):
            transport = httpx.HTTPTransport()  # With a transport of its own, a client uses no proxy.
        self._client = http_client(base_url=url + API_PREFIX, headers=headers, timeout=35, transport=transport)

    @classmethod
    def at(cls, url: str, key: str | None = None) -> Self:
        """Check an address that a user gave. By default, the key is the one in DRYLINE_API_KEY."""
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
        key = (key or os.environ.get(ADMIN_KEY, "")).strip()
        if not key or not key.isascii() or not key.isprintable():
            raise BadInput(f"--remote needs a key: set {ADMIN_KEY}")
        return cls(url.rstrip("/").removesuffix(API_PREFIX), key)

    def call[**P, R](self, operation: Operation[P, R], /, *args: P.args, **named: P.kwargs) -> R:
        """Post an operation's arguments to its route, and wait for the result if it is a job."""
        given = operation.bind(*args, **named)
        path = operation.path.format(**{name: _path_name(name, given[name]) for name in operation.path_names})
        request = given.get(operation.body or "")
        bundle = request.own_bundle if isinstance(request, TeamOverlay) else None
        body = as_plain_data(request)
        if isinstance(request, TeamOverlay) and bundle:
            body |= request.fields_for(bundle, self._stored_team(bundle))
        try:
            data = self.request(operation.method, path, body, **{name: given.get(name) for name in operation.query})
            data = self.job_result(data) if operation.job else data
        except DrylineError as error:
            raise type(error)(with_places(str(error), bundle) if bundle else str(error)) from None
        data = map_text(data, lambda text, _: with_places(text, bundle)) if bundle else data
        try:
            result: R = operation.adapter("return").validate_json(to_json(None if operation.status == 204 else data))
        except ValidationError as error:
            where, why = mistakes(error)[0]
            raise Outage(f"{self.url} did not answer as this version of Dryline does: {dotted(where)}: {why}") from None
        return result

    def _read_team(self, bundle: TeamBundle) -> JsonObject:
        try:
            return self.call(get_team, bundle.team.id).value
        except NotFound as error:
            raise NotFound(f"{self.url}: {error}. An admin puts a team there with `dryline push`") from None

    def job_result(self, job: JsonObject) -> Any:
        """Poll a job to its end."""
        path, pauses = f"/teams/{job['team']}" * bool(job["team"]) + f"/jobs/{job['id']}", _pauses()
        while (job := self.request("GET", path))["state"] in ("queued", "running"):
            time.sleep(next(pauses))
        if job["state"] == "failed":
            raise error_of(job["error_status"], job["error"])
        return job["result"]

    def running(self) -> AbstractContextManager[None]:
        """Do nothing: a stack needs no tunnel, and tears its runs down itself."""
        return nullcontext()

    def sweep(self) -> Cleanup:
        return self.call(sweep_scratch)

    def report(self, team: str, run: str) -> Report:
        """Wait for a run's end. Evidence is fetched when it is asked for, with that of the trials after it."""
        self._await_run(team, run)
        cases = every_item(lambda **page: self.call(list_case_results, team, run, **page))
        result = self.call(get_result, team, run).replace(cases=list(cases))
        trials = [row.trial for case in result.cases for row in case.trials]
        before, held = dict(zip(trials, [None, *trials], strict=False)), dict[str, TrialEvidence]()

        def evidence(trial: str) -> tuple[Outcome, Verdicts]:
            if trial not in held:
                page = self.call(list_outcomes, team, run, cursor=before[trial], limit=_OUTCOMES_A_PAGE)
                held.clear()
                held.update({each.outcome.id: each for each in page.items})
            return held[trial].outcome, held[trial].verdicts

        def recording_part(trial: str, number: int) -> bytes:
            return b64decode(self.call(get_recording, team, run, trial, part=number).mu_law)

        return Report(result, evidence, recording_part)

    def _await_run(self, team: str, run: str) -> None:
        """Poll a run, and publish the events that it would in this process."""
        told = Counter[str]()
        for pause in _pauses():
            if (progress := self.call(get_run, team, run)).state == "finished":
                return
            self.publish("wave-planned", {"run": run, "trials": progress.planned})
            finished = Counter({status: number for status, number in progress.trials.items() if status != "running"})
            for status in (finished - told).elements():
                self.publish("trial-finished", {"run": run, "status": status})
            told = finished
            time.sleep(pause)

    def interrupt(self, run: tuple[str, str] | None = None) -> None:
        """Start no more runs, and cancel the one with this team and id."""
        self.interrupted = True
        if run:
            self.call(cancel_run, *run)
            self.publish("warning", {"text": f"cancelled run {run[1]}: waiting for the trials that are under way"})

    def latest_run(self, team: str, option: str) -> str:
        raise BadInput(f"a stack's latest run may be someone else's: name yours with {option}")

    def request(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Make one request to a path after `/api/v1`, in plain data."""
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


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _path_name(what: str, argument: Any) -> str:
    name = str(getattr(argument, "id", argument))
    if not is_name(name):
        raise NotFound(f"there is no {what} '{brief(name, 60)}'")
    return name


def _pauses() -> Iterator[float]:
    return accumulate(repeat(1.5), lambda pause, growth: min(pause * growth, 2), initial=0.05)
