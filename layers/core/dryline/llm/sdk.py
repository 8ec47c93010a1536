"""Sending bytes to a model. Importing the OpenAI SDK takes longer than all the rest of a run's start, so only the
upload of a recording, which is a form, goes through it.
"""

import ssl
import time
from functools import cache
from threading import Lock
from typing import Any, cast

import httpx

from dryline.deps import Deps, http_client, read_body
from dryline.model.base import JsonObject

_REQUESTS_PER_CLIENT = 10
_LARGEST_ANSWER = 32 * 2**20  # The longest line of speech, at 48 kHz in stereo, has 22 MB.


class Transport:
    """A pool of clients: one httpx client scans all its connections each time, and past 40 keeps none open."""

    def __init__(self, _: Deps) -> None:
        self._lock = Lock()
        self._places: dict[bool, list[httpx.Client]] = {True: [], False: []}
        """By whether the address is https."""
        # Loading the authorities takes 40 ms. With none loaded, a certificate is refused, not trusted.
        self._tls = cache(
            lambda is_https: httpx.create_ssl_context() if is_https else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )

    def post(
        self, url: str, body: bytes, headers: dict[str, str], seconds: float, form: JsonObject | None = None
    ) -> httpx.Response:
        """Post once, and return the reply with any status. Raises httpx's errors."""
        places = self._places[is_https := url.lower().startswith("https")]
        with self._lock:
            if not places:
                made = http_client(verify=self._tls(is_https), event_hooks={"response": [_read_within_limits]})
                places += [made] * _REQUESTS_PER_CLIENT
            client = places.pop()
        try:
            sent = {"accept": "application/json"} | headers
            if form is None:
                return client.post(url, content=body, headers=sent, timeout=seconds)
            return _upload(client, url, body, sent, seconds, form)
        finally:
            places.append(client)


def _read_within_limits(reply: httpx.Response) -> None:
    """Read the body in httpx's place. As a hook, this also covers what the SDK sends."""
    give_up_at = time.monotonic() + reply.request.extensions["timeout"]["read"]
    reply._content = read_body(reply, _LARGEST_ANSWER, lambda: time.monotonic() > give_up_at)


def _upload(http: Any, url: str, wav: bytes, headers: JsonObject, seconds: float, form: JsonObject) -> httpx.Response:
    import openai

    client = openai.OpenAI(api_key="none", base_url="http://unused", max_retries=0, http_client=http)
    # The SDK's own headers hold OpenAI's settings from the environment, which other addresses must not get.
    omitted = {name.lower(): openai.omit for name in ("authorization", *client.default_headers)}
    sent = omitted | headers | {"user-agent": "dryline", "content-type": "multipart/form-data"}
    files = [("file", ("speech.wav", wav, "audio/wav"))]
    try:
        return client.post(
            url, cast_to=httpx.Response, options={"headers": sent, "timeout": seconds}, body=form, files=files
        )
    except openai.APIStatusError as error:
        return cast(httpx.Response, error.response)
    except openai.APIConnectionError as error:
        raise error.__cause__ or error from None
