"""A form that is sent twice, as by a double click, is carried out once."""

import time
from collections.abc import Callable
from secrets import token_hex

from dryline.errors import Conflict
from dryline.formats.http import Request, Response
from dryline.model.values import digest, json_or_text, to_json
from dryline.store.records import Records
from dryline.web.pages.request import FormData

_SECONDS_TO_WAIT = 20


def once(records: Records, request: Request, posted: FormData, act: Callable[[], Response]) -> Response:
    """The second is led where the first was. A form that was refused, or only rearranged, did nothing to repeat."""
    if "_once" not in posted.fields or "_rows" in posted.fields:
        return act()
    sent = to_json([request.path, posted.fields, posted.upload and posted.upload.name])
    place, ours = (f"job#form-{digest(sent)[:32]}", "led to"), to_json({"claim": token_hex(8)})
    give_up_at = time.monotonic() + _SECONDS_TO_WAIT
    while (stands := records.create(*place, ours).body) != ours:
        if isinstance(location := json_or_text(stands), str):
            return Response(303, b"", {"location": location})
        if time.monotonic() > give_up_at:
            raise Conflict("this was already sent, and is still being carried out")
        time.sleep(0.05)
    location = None
    try:
        response = act()
        location = response.headers.get("location")
        return response
    finally:
        if location:
            records.update(*place, lambda _: to_json(location))
        else:
            records.delete(*place)
