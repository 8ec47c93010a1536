"""Whether a tool's result is a success, and the ways in which a dispatcher reports a failure with HTTP 200.

A read's result may describe a failure without being one, such as a declined payment, so only plain signs count for it.
The patterns are compiled on first use, which keeps them out of dispatch's cold start.
"""

import re
from functools import lru_cache
from http import HTTPStatus
from typing import Any

import jsonschema_rs

from dryline.model.base import JsonObject
from dryline.model.expressions import holds
from dryline.model.mocks import Canned
from dryline.model.tools import Tool
from dryline.model.trial import Answer
from dryline.model.values import as_text, brief, dotted, json_or_text, leaves, to_json

_ERROR = (
    r"err|fault|exception(?:type|message)?|stacktrace|(?:is|has|user|validation)?error(?:s"
    r"|es|messages?|msg|te?xt|type)?"
)
_NO_ERROR = {"", "0", "false", "none", "null", "ok", "no error", "no errors", "success", "n/a"}
_SUCCESS = {"success", "ok", "succeeded", "successful", "issuccess", "issuccessful", "exito", "éxito"}
_STATUS = {"status", "result", "outcome", "state", "estado", "resultado", "code", "resultcode", "severity"}
_WRAPPERS = {"body", "result", "response"}
_WRAPPERS_OF_WRITES = r"body|\w*(?:results?|response)|data|output|payload|json|content|text|meta|messages|issue"
_MESSAGES = {"message", "msg", "detail", "reason", "mensaje"}
_DONE = r"(?:is|was)?(?:booked|(?:re)?scheduled|reserved|saved|sent|agendad[oa]|reservad[oa]|enviad[oa])"
_MAYBE_DONE = (
    r"(?:is|was)?(?:created|updated|cancell?ed|deleted|confirmed|accepted|paid|charged|refunded|available|done"
    r"|(?:cancel|confirm|cre|actualiz|pag)ad[oa])"
)
_GOOD_STATUS = rf"ok|success\w*|succeeded|completed?|queued|pending|{_DONE}|{_MAYBE_DONE}"
_BAD_STATUS = (
    r"(?:\w+_)?(?:error|fail(?:ed|ure)?|unavailable|taken|full|conflict|invalid|denied|declined|rejected|refused"
    r"|timeout|timed_out|unauthori[sz]ed|forbidden|unsuccessful|undelivered|not_\w+|fallid[oa]|fallo|rechazad[oa]"
    r"|ocupad[oa])(?:_\w+)?|no_(?:availab|slot|capacity|disponib)\w*|requires_\w+|bad_request|ko|nok"
)
_ERROR_TEXT = (
    r"Error|ERROR|error:|\w*(?:Error|Exception):|Traceback \(most|(?i:internal server error|bad gateway|rate limit"
    r"|service unavailable|gateway time-?out|(?:endpoint )?request timed out"
    r"|request failed with status code [45]|your server rejected|timeout of \d+ ?ms exceeded"
    r"|too many requests|an error (?:has )?occurred"
    r"|(?:unauthori[sz]ed|forbidden|not authenticated)\W*$|(?:HTTP )?[45]\d\d (?:bad|unauth|forbidden|not |internal))"
)
_REFUSAL = (
    r"(?i)\b(?:fail(?:ed|ure|s)?|unable|could ?n[o'’]t|can ?n?[o'’]t|(?:was|were|is|has)(?: not|n['’]t) (?:been )?\w+ed"
    r"|not (?:found|available|booked|allowed|sent|possible|authori[sz]ed)|no longer|unavailable|invalid|denied"
    r"|declined?|rejected|timed? ?out|went wrong|(?:an|server|unexpected|validation) error|exceeded|expired|is full"
    r"|unsuccessful|(?:is|are) required|already (?:booked|taken)|fully booked|missing required|no (?:availab\w+|slots)"
    r"|no such|no se (?:pudo|puede|encontr\w+)|no (?:fue posible|hay|est[aá] disponible|disponible)|fall[oó]|un error"
    r"|inv[aá]lid[oa])\b|^\w+_error$"
)
_OPENING = r"(?i)(?:(?:sorry|oops|unfortunately|lo siento|lo sentimos)\W+)?(.*?)(?:[.;,!]\s|:? [(\"]|$)"
_PAGE = r"(?i)(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b"
_BAD_PAGE = r"(?i)type=.?password|<title>[^<]*(?:sign.?in|log.?in|error|not found|denied|unavailable|[45]\d\d)"
_BAD_XML = (
    r"(?i)<(?:\w+:)?(?:fault|error|errormessage)(?:\s[^>]*)?(?<!/)>\s*(?!</|0<|false<)\S|<success>false<"
    r"|<status>(?:error|fail)|<b>(?:fatal|parse) error"
)
_START_OF_TEXT = 4_000


def reports_failure(value: Any, *, strictly: bool) -> bool:
    """Whether a result says that it failed. `strictly` adds the signs that mean failure only from a write."""
    if isinstance(value, str):
        return _text_fails(value.lstrip("\ufeff \t\r\n"), strictly)
    if isinstance(value, dict):
        return _object_fails({re.sub(r"[_\- ]", "", key.lower()): child for key, child in value.items()}, strictly)
    if isinstance(value, list):
        return strictly and any(isinstance(each, dict) and reports_failure(each, strictly=True) for each in value)
    return strictly and value is False


def _text_fails(text: str, strictly: bool) -> bool:
    # A framework encodes again what a handler has already encoded.
    if text.startswith(("{", "[")) and not isinstance(inner := json_or_text(text), str):
        return reports_failure(inner, strictly=strictly)
    if text.startswith(("data:", "event:", "id:", "retry:", ":")) and (data := re.findall(r"(?m)^data:(.*)", text)):
        is_error_event = re.search(r"(?im)^event: ?(?:\w+[._])?(?:error|failed)\s*$", text) is not None
        return is_error_event or any(_text_fails(each.strip(), strictly) for each in data if "data:" not in each[:9])
    start = text[:_START_OF_TEXT]
    if re.match(_PAGE, start):
        return strictly or re.search(_BAD_PAGE, text[: _START_OF_TEXT * 10]) is not None
    if start.startswith("<"):
        return re.search(_BAD_XML, start) is not None
    return re.match(_ERROR_TEXT, start) is not None or (strictly and _refuses(start))


def _refuses(text: str) -> bool:
    """Whether a text opens with a refusal. "Booked, but the reminder failed" is a booking."""
    opening = re.match(_OPENING, " ".join(text[:_START_OF_TEXT].split()))
    return opening is not None and re.search(_REFUSAL, opening[1]) is not None


def _object_fails(fields: JsonObject, strictly: bool) -> bool:
    words = {key: _as_word(value) if isinstance(value, str | int) else "" for key, value in fields.items()}
    if any(_holds_an_error(fields[key]) for key in fields if re.fullmatch(_ERROR, key)):
        return True
    if any(words[key] in ("false", "0", "no") for key in _SUCCESS & fields.keys()):
        return True
    if any(words.get(key) == "error" for key in ("status", "result", "estado", "type")):
        return True
    if any(_is_http_error(words.get(key, "")) for key in ("status", "statuscode", "httpstatus", "httpcode")):
        return True
    if messages := [] if _has_id(fields) or _says_good(words) else [fields[key] for key in _MESSAGES & fields.keys()]:
        is_all_there_is = len(fields) == len(messages)
        texts = (each for each in messages if isinstance(each, str) and (strictly or is_all_there_is))
        if _is_http_error(words.get("code", "")) or any(_text_fails(each, strictly) for each in texts):
            return True
    if strictly and _write_fails(fields, words):
        return True
    # GraphQL puts a mutation's result under the mutation's own name.
    inside = (
        child
        for key, child in fields.items()
        if key in _WRAPPERS or (strictly and (len(fields) == 1 or re.fullmatch(_WRAPPERS_OF_WRITES, key)))
    )
    said_good = _says_good(words)
    return any(
        reports_failure(each, strictly=strictly and not (said_good and isinstance(each, str)))
        for each in inside
        if isinstance(each, dict | list) or (isinstance(each, str) and _is_answer(each, fields, strictly))
    )


def _is_answer(text: str, fields: JsonObject, strictly: bool) -> bool:
    """Whether text in a wrapper is the answer itself. In a record, `body` or `text` is what someone wrote."""
    return text.lstrip().startswith("{") or (strictly and not _has_id(fields) and not fields.keys() & {"note", "notes"})


def _write_fails(fields: JsonObject, words: dict[str, str]) -> bool:
    statuses = [words[key] for key in _STATUS & fields.keys()]
    if any(re.fullmatch(_BAD_STATUS, each) for each in statuses) or words.get("status") == "false":
        return words.get("updated") != "true"  # Then the status is what the write set.
    if _says_good(words):
        return False
    undone = [key for key, word in words.items() if word == "false"]
    if words.get("result") == "false" or any(re.fullmatch(_DONE, key) for key in undone):
        return True
    if _holds_an_error(fields.get("errorcode")) or _holds_an_error(fields.get("failed")):
        return True
    if _has_id(fields):  # Something was made, so its other fields describe it.
        return False
    # FastAPI lists bad arguments under `detail`, and MongoDB counts what it changed.
    is_refused = (
        isinstance(fields.get("detail"), list) or words.get("matchedcount") == words.get("upsertedcount") == "0"
    )
    return is_refused or any(re.search(f"(?:{_DONE}|{_MAYBE_DONE})$", key) for key in undone)


def _says_good(words: dict[str, str]) -> bool:
    return any(
        (key in _STATUS and re.fullmatch(_GOOD_STATUS, word))
        or (word == "true" and (key in _SUCCESS or re.fullmatch(f"{_DONE}|{_MAYBE_DONE}", key)))
        for key, word in words.items()
    )


def _has_id(fields: JsonObject) -> bool:
    return any(
        value
        and key.endswith(("id", "confirmation", "confirmationnumber"))
        and not key.startswith(("request", "trace"))
        for key, value in fields.items()
        if not isinstance(value, bool)
    )


def _as_word(value: str | int) -> str:
    is_short = isinstance(value, int) or len(value) <= 40
    return re.sub(r"[ -]|(?<=[a-z])(?=[A-Z])", "_", str(value).strip()).lower() if is_short else ""


def _holds_an_error(value: Any) -> bool:
    return any(
        leaf and (not isinstance(leaf, str) or leaf.strip().lower() not in _NO_ERROR) for _, leaf in leaves(value)
    )


def _is_http_error(word: str) -> bool:
    return len(word) == 3 and word.isdecimal() and int(word) >= 400 and int(word) in HTTPStatus


_LONGEST_FULLY_EXPLAINED = 10_000


def is_good(result: str, tool: Tool) -> bool:
    """Whether a result is a success. A tool's own `ok_when` takes the place of the signs that could be misread."""
    value = json_or_text(result)
    if tool.ok_when is not None:
        return not reports_failure(value, strictly=False) and holds(tool.ok_when, value)
    return not reports_failure(value, strictly=tool.kind != "read")


def canned_answer(canned: Canned, tool: Tool) -> Answer:
    if canned.error is not None:
        return Answer.error(canned.error)
    result = as_text(canned.result)
    return Answer(result=result, ok=is_good(result, tool))


def schema_violation(args: JsonObject, tool: Tool) -> str | None:
    if tool.parameters is None:
        return None
    # The platform's own arguments count only where the schema speaks of them too.
    added = set(tool.static).difference(tool.parameters.get("properties", ()))
    checked = {name: value for name, value in args.items() if name not in added}
    validator = _validator(to_json(tool.parameters))
    try:
        validator.validate(checked)
        return None
    except jsonschema_rs.ValidationError as first:
        # Each error holds its own copy of the path and the value, so those of large arguments could fill memory.
        errors = validator.iter_errors(checked) if len(to_json(checked)) < _LONGEST_FULLY_EXPLAINED else [first]
    found = [f"{dotted(tuple(error.instance_path)) or 'arguments'}: {error.message}" for error in errors]
    return brief("; ".join(found), 400)


@lru_cache(maxsize=1024)
def _validator(schema: str) -> Any:
    return jsonschema_rs.validator_for(schema, offline=True)
