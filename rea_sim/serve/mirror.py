"""The HTTP mirror: answers at the application's own paths, with no link that leads back to the real one."""

import base64
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final
from urllib.parse import quote

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.requests import Query, answer_request, body_of, query_of
from rea_sim.episodes.trace import RequestLine
from rea_sim.errors import Refused
from rea_sim.model.tools import Answer
from rea_sim.serve.wire import Header, Headers, HttpError, Response
from rea_sim.values.json import ABSENT, dumps

_NEVER_SERVED: Final = ("content-type", "content-length", "content-encoding", "transfer-encoding")
_HEADER_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_PRINTABLE: Final = "".join(map(chr, range(32, 127)))
_ROOTED_LINK = re.compile(rb"<(?=/(?!/))")
# A recorded page must not run its scripts on the origin that also holds the data plane.
_INERT: Final = (b"content-security-policy", b"sandbox"), (b"x-content-type-options", b"nosniff")


@lru_cache(maxsize=1024)
def _whole(origin: bytes) -> re.Pattern[bytes]:
    """An origin, where it does not begin a longer host or port."""
    default = b"(?::443)?" if origin.startswith(b"https:") else b"(?::80)?"
    return re.compile(re.escape(origin) + default + rb"(?![\w-]|\.[\w-]|:[0-9])")


def moved(data: bytes, old: bytes, new: bytes) -> bytes:
    """`data` with one origin in place of another. `new` holds no backslash: it is a checked Host, or a URL's origin."""
    # On bytes, `in` first tries its operand as an integer, which costs more than this search.
    if data.find(old) < 0:
        return data
    # Nearly always a path follows, and then no pattern is needed.
    return data.replace(old, new) if data.count(old) == data.count(old + b"/") else _whole(old).sub(new, data)


class Mirror:
    def __init__(self, origin: str) -> None:
        self._recorded = quote(origin, ":/[]").encode()

    def respond(
        self, branch: Branch, method: str, path: str, query: bytes, headers: Headers, data: bytes, own: bytes
    ) -> Response:
        """`own` is the URL at which the client found the mirror."""
        pairs = self._query(query, own) if query else ()
        try:
            sent = body_of(moved(data, own, self._recorded), headers.get(b"content-type", b"")) if data else ABSENT
        except Refused as refusal:
            branch.note_refusal(None, RequestLine(method, path, pairs), refusal)
            raise HttpError(400, str(refusal)) from None
        named = {name.decode("latin-1"): value.decode("latin-1") for name, value in headers.items()}
        answer = answer_request(branch, method, path, pairs, sent, named)
        return self._written(answer, own)

    def _written(self, answer: Answer, own: bytes) -> Response:
        state = answer.state
        labels = _labels(answer.content_type, answer.kind, state["source"], state.get("view"), answer.record_ordinal)
        if answer.headers:
            labels = [*labels, *self._headers(answer, own)]
        if assumed := answer.assumed:
            pointers = (quote(pointer, "/*~", errors="replace") for pointer in assumed)
            labels = [*labels, (b"rea-assumed", ", ".join(pointers).encode())]
        if answer.kind == "json":
            body = answer.prefix.encode() + dumps(answer.body) if answer.prefix else dumps(answer.body)
        elif answer.kind == "text":
            body = answer.body.encode("utf-8", "replace")
        else:
            return answer.status, labels, base64.b64decode(answer.body) if answer.kind == "binary" else b""
        return answer.status, labels, moved(body, self._recorded, own)

    def _query(self, query: bytes, own: bytes) -> Query:
        if "http" not in (text := query.decode("utf-8", "replace")):
            return query_of(text)
        return tuple((name, moved(value.encode(), own, self._recorded).decode()) for name, value in query_of(text))

    def _headers(self, answer: Answer, own: bytes) -> list[Header]:
        served = []
        for name, text in answer.headers:
            if name not in _NEVER_SERVED and _HEADER_NAME.fullmatch(name):
                value = moved(header_value(text), self._recorded, own)
                served.append((name.encode(), _under(own, name, value) if own.count(b"/") > 2 else value))
        # A browser that is given a date and no word on caching guesses how long its copy lasts.
        return [*served, (b"cache-control", b"no-cache")] if "last-modified" in dict(answer.headers) else served


def _under(own: bytes, name: str, value: bytes) -> bytes:
    """A link from the root would leave the episode that is served under a prefix."""
    if name in ("location", "content-location") and value[:1] == b"/" and value[:2] != b"//":
        return own + value
    return _ROOTED_LINK.sub(b"<" + own, value) if name == "link" else value


def header_value(text: str) -> bytes:
    plain = text if text.isascii() and text.isprintable() else quote(text, _PRINTABLE, errors="replace")
    return plain.strip().encode()


@lru_cache(maxsize=4096)
def _labels(content_type: str, kind: str, source: str, view: str | None, ordinal: int | None) -> Sequence[Header]:
    provenance = source + (f"; view={view}" if view else "") + ("" if ordinal is None else f"; record={ordinal}")
    if kind in ("json", "text"):  # Whatever it was recorded in, text goes out as UTF-8.
        content_type = re.sub(r'(?i)charset=(?!"?utf-8)[^;]*', "charset=utf-8", content_type)
    typed = [(b"content-type", header_value(content_type))] if content_type else []
    inert = _INERT if kind != "none" and "json" not in content_type.partition(";")[0] else ()
    return (*typed, (b"rea-sim-source", provenance.encode()), *inert)
