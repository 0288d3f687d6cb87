"""The ways in which a request carries documents: a JSON body, a batch, a query string, bare text or a hash."""

import re
from contextlib import suppress
from typing import Final, NamedTuple

from rea_sim.model.procedures import Request
from rea_sim.values.json import Json, Object, parse
from rea_sim.values.pointers import at

_DOCUMENT: Final = re.compile(r"\s*(?:#[^\n]*\n\s*)*+(?:\{|(?:query|mutation|subscription|fragment)\b[^{]*\{)")
_HASHES: Final = (("extensions", "persistedQuery", "sha256Hash"), ("documentId",), ("doc_id",), ("id",))


class Message(NamedTuple):
    text: str | None
    hash: str | None
    """Names a document that the server has kept."""
    name: str | None
    variables: Object

    @property
    def has_document(self) -> bool:
        return self.text is not None and _DOCUMENT.match(self.text) is not None


def messages(request: Request) -> list[Message]:
    """None at all when some part of the request is not GraphQL."""
    body = dict(request.query) if request.method == "GET" else request.body
    if type(body) is str:
        body = {**dict(request.query), "query": body}
    found = [_message(part) for part in (body if type(body) is list else [body])]
    return [] if None in found else [message for message in found if message]


def _message(part: Json) -> Message | None:
    if type(part) is not dict:
        return None
    part = part | {name: _object(part.get(name)) for name in ("variables", "extensions")}
    text, name = _text(part.get("query")), _text(part.get("operationName"))
    hash = next(filter(None, (_text(at(part, pointer)) for pointer in _HASHES)), None)
    return Message(text, hash, name, part["variables"]) if text or hash else None


def _text(value: Json) -> str | None:
    return value if type(value) is str and value else None


def _object(value: Json) -> Object:
    if type(value) is str:
        with suppress(ValueError):
            value = parse(value)
    return value if type(value) is dict else {}
