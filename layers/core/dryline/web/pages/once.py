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
        match json_or_text(stands):
            case [str(location), at] if time.time() - at < _SECONDS_TO_WAIT:
                return Response(303, b"", {"location": location})
            case [_, _]:  # Someone went back to the form, and means to send it again.
                return act()
        if time.monotonic() > give_up_at:
            raise Conflict("this was already sent, and is still being carried out")
        time.sleep(0.05)
    led_to = None
    try:
        response = act()
        led_to = response.headers.get("location")
        return response
    finally:
        if led_to:
            records.update(*place, lambda _: to_json([led_to, time.time()]))
        else:
            records.delete(*place)
