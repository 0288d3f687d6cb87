"""The ways in which a request carries documents: a JSON body, a batch, a query string, bare text or a hash."""

import re
from contextlib import suppress
from typing import Final, NamedTuple

from rea_sim.model.operations import Request
from rea_sim.values.json import Json, Object, inadmissible, parse
from rea_sim.values.pointers import at, replace_at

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
    elif type(body) is dict and "operations" in body:
        body = _with_uploads(body)
    found = [_message(part) for part in (body if type(body) is list else [body])]
    return [] if None in found else [message for message in found if message]


def _with_uploads(form: Object) -> Json:
    """A multipart request holds its documents as `operations`, and in `map` the variables that each file fills."""
    body = _parsed(form["operations"])
    for part, targets in _object(form.get("map")).items():
        for target in targets if type(targets) is list else ():
            pointer = tuple(int(step) if step.isdecimal() else step for step in str(target)[:200].split("."))
            if at(body, pointer) is None:
                body = replace_at(body, pointer, form.get(part))
    return body


def _message(part: Json) -> Message | None:
    if type(part) is not dict:
        return None
    part = part | {name: _object(part.get(name)) for name in ("variables", "extensions")}
    text, name = _text(part.get("query")), _text(part.get("operationName"))
    hash = next(filter(None, (_text(at(part, pointer)) for pointer in _HASHES)), None)
    return Message(text, hash, name, part["variables"]) if text or hash else None


def _text(value: Json) -> str | None:
    return value if type(value) is str and value else None


def _parsed(value: Json) -> Json:
    """A query string or a form holds JSON as text."""
    with suppress(ValueError):
        if type(value) is str and not inadmissible(inner := parse(value)):
            return inner
    return value


def _object(value: Json) -> Object:
    return parsed if type(parsed := _parsed(value)) is dict else {}
