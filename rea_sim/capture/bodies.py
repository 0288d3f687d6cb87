"""Request and response bodies. What a body is, parsing decides; its media type is only a hint."""

import base64
import re
from typing import Final
from urllib.parse import quote_plus

from rea_sim.capture import har, limits
from rea_sim.capture.payloads import Lost, payload
from rea_sim.capture.sources import Attachments
from rea_sim.model.operations import Body
from rea_sim.values.json import MAX_DEPTH, Json, Object, dumps, inadmissible, parse

URLENCODED: Final = "application/x-www-form-urlencoded"
BOUNDARY: Final = "rea-sim-boundary"
"""Stands for every multipart boundary, which is random and would make equal forms differ."""

NO_BODY: Final = Body()
_PREFIX: Final = re.compile(r"(?:\)\]\}'?,?|while ?\((?:1|true)\);|for ?\(;;\);|\{\} ?&&|throw [^;\n]{1,60};)\s*")
_JSON_START: Final = re.compile(r'\s*[\[{"0-9tfn-]')
_DECLARED_BOUNDARY: Final = re.compile(r'boundary=(?:"([^"]+)"|([^;\s]+))', re.IGNORECASE)
_DROPPED: Final = "the producer left it out"
_CUT: Final = "the producer cut it short"
_DEEP: Final = f"it nests deeper than {limits.NESTING} levels"


def request_body(request: Object, headers: dict[str, str], attachments: Attachments) -> Body:
    posted = har.part(request, "postData")
    media_type = headers.get("content-type") or har.text(posted, "mimeType")
    size = max(har.number(request.get("bodySize")), har.number(headers.get("content-length")))
    try:
        sent = payload(posted, media_type, _coding(headers), attachments, chunked=False) if posted else ""
    except Lost as lost:
        return Body("missing", media_type, text=str(lost))
    if not sent and (fields := har.pairs(posted.get("params"))):
        return _form(fields, media_type)
    if not sent:
        # Some producers count the headers of a GET into its body size.
        declared = har.number(headers.get("content-length"))
        bodiless = declared == 0 or (declared < 0 and har.text(request, "method").upper() in ("GET", "HEAD"))
        return Body("missing", media_type, text=_DROPPED) if size > 0 and not bodiless else NO_BODY
    if isinstance(sent, str) and har.essence(media_type) == URLENCODED:
        return text_body(sent, media_type)
    if har.essence(media_type).startswith("multipart/"):
        return _multipart(sent, media_type)
    return _body(sent, media_type, size)


def response_type(response: Object, headers: dict[str, str]) -> str:
    media_type = headers.get("content-type") or har.text(har.part(response, "content"), "mimeType")
    if media_type.startswith("application/vnd.mozilla.json.view"):
        return "application/json"
    return "" if media_type == "x-unknown" else media_type


def response_body(entry: Object, method: str, status: int, headers: dict[str, str], attachments: Attachments) -> Body:
    response = har.part(entry, "response")
    content, media_type = har.part(response, "content"), response_type(response, headers)
    if method == "HEAD" or status in (204, 205):
        return NO_BODY
    try:
        answer = payload(content, media_type, _coding(headers), attachments, chunked="_order" in entry)
    except Lost as lost:
        return Body("missing", media_type, text=str(lost))
    size = har.number(content.get("size"))
    if answer:
        return _body(answer, media_type, size)
    declared = har.number(headers.get("content-length"))
    if 300 <= status < 400 or declared == 0:
        return NO_BODY
    # A browser that has let go of a body reports a size of 0, and no read answers with empty JSON.
    stated_empty = content.get("text") == "" or (size == 0 and not (method == "GET" and "json" in media_type.lower()))
    if size <= 0 and (declared < 0 or (_coding(headers) and "text" in content)) and (stated_empty or not media_type):
        return NO_BODY
    return Body("missing", media_type, text=_DROPPED)


def json_body(value: Json, media_type: str, prefix: str = "") -> Body:
    exact = inadmissible(value, MAX_DEPTH) is None
    if not exact and _deeper_than(value, limits.NESTING):
        return Body("missing", media_type, text=_DEEP)
    return Body("json", media_type, value, size=len(dumps(value)), exact=exact, prefix=prefix)


def text_body(text: str, media_type: str) -> Body:
    return Body("text", media_type, text=text, size=_size(text))


def binary_body(data: bytes, media_type: str) -> Body:
    return Body("binary", media_type, text=base64.b64encode(data).decode(), size=len(data))


def _body(sent: str | bytes, media_type: str, stated_size: float) -> Body:
    if isinstance(sent, bytes):
        return binary_body(sent, media_type)
    prefix = found.group() if (found := _PREFIX.match(sent)) else ""
    if _JSON_START.match(sent, len(prefix)):
        try:
            value = parse(sent[len(prefix) :])
        except ValueError as error:
            if "nested" in str(error):
                return Body("missing", media_type, text=_DEEP)
            if _is_cut(sent[len(prefix) :], media_type, stated_size - len(prefix)):
                return Body("missing", media_type, text=_CUT)
        else:
            return json_body(value, media_type, prefix)
    return text_body(sent, media_type)


def _is_cut(text: str, media_type: str, stated_size: float) -> bool:
    text = text.strip()
    if not text.startswith(("{", "[")):
        return False
    at_a_limit = len(text) >= limits.MIB // 2 and "json" in media_type.lower() and not text.endswith(("}", "]"))
    return at_a_limit or stated_size > _size(text) + 8  # A byte order mark and a line end are no loss.


def _form(fields: list[tuple[str, str]], media_type: str) -> Body:
    if not har.essence(media_type).startswith("multipart/"):
        text = "&".join("=".join(quote_plus(side, errors="replace") for side in field) for field in fields)
        return text_body(text, media_type or URLENCODED)
    parts = (f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{n}"\r\n\r\n{value}\r\n' for n, value in fields)
    return text_body("".join(parts) + f"--{BOUNDARY}--\r\n", f"{har.essence(media_type)}; boundary={BOUNDARY}")


def _multipart(sent: str | bytes, media_type: str) -> Body:
    text = sent if isinstance(sent, str) else sent.decode("latin-1")
    declared = _DECLARED_BOUNDARY.search(media_type)
    opening = text.lstrip().partition("\n")[0].rstrip()
    delimiter = "--" + (declared[1] or declared[2]) if declared else opening
    if len(delimiter) > 2 and delimiter.startswith("--"):
        text = text.replace(delimiter, "--" + BOUNDARY)
        media_type = f"{har.essence(media_type)}; boundary={BOUNDARY}"
    return text_body(text, media_type) if isinstance(sent, str) else binary_body(text.encode("latin-1"), media_type)


def _coding(headers: dict[str, str]) -> str:
    return headers.get("content-encoding", "").strip().lower()


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def _deeper_than(value: Json, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [m for v in level if type(v) in (dict, list) for m in (v.values() if type(v) is dict else v)]
    return any(type(member) in (dict, list) for member in level)
