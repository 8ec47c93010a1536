"""Sending bytes to a model through the OpenAI SDK."""

from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any, cast

import httpx

from dryline.deps import Deps, http_client
from dryline.model.base import JsonObject
from dryline.startup import loading

if TYPE_CHECKING:
    import openai

_REQUESTS_PER_CLIENT = 20


@cache
def _load_the_sdk() -> None:
    """Import the SDK on first use, since it takes longer than all the rest of a command's start-up."""
    with loading():
        import openai  # noqa: F401


class Transport:
    """A pool of SDK clients: one httpx client scans all its connections each time, and past 40 keeps none open."""

    def __init__(self, _: Deps) -> None:
        self._lock = Lock()
        self._places: list[openai.OpenAI] = []

    def post(
        self, url: str, body: bytes, headers: dict[str, str], seconds: float, form: JsonObject | None = None
    ) -> httpx.Response:
        """Post once, and return the reply with any status. Raises httpx's errors."""
        client = self._take()
        import openai

        # The SDK's own headers hold OpenAI's settings from the environment, which other addresses must not get.
        omitted = {name.lower(): openai.omit for name in ("authorization", *client.default_headers)}
        sent = omitted | {"accept": "application/json", "user-agent": "dryline"} | headers
        given: JsonObject = {"content": body}
        if form is not None:
            given = {"body": form, "files": [("file", ("speech.wav", body, "audio/wav"))]}
            sent["content-type"] = "multipart/form-data"
        try:
            # Untyped both ways: building the SDK's models is most of its cost.
            return client.post(url, cast_to=httpx.Response, options={"headers": sent, "timeout": seconds}, **given)
        except openai.APIStatusError as error:
            return cast(httpx.Response, error.response)
        except openai.APIConnectionError as error:
            raise error.__cause__ or error from None
        finally:
            self._places.append(client)

    def _take(self) -> "openai.OpenAI":
        with self._lock:
            if not self._places:
                _load_the_sdk()
                import openai

                # Ours follows no redirect, keeps no cookie and reaches loopback past a proxy.
                http: Any = http_client()
                client = openai.OpenAI(api_key="none", base_url="http://unused", max_retries=0, http_client=http)
                self._places += [client] * _REQUESTS_PER_CLIENT
            return self._places.pop()
