"""REST: one record is one operation, named by its path, and its method says what it is for."""

import base64
from collections.abc import Mapping, Sequence
from typing import Final

from attrs import evolve

from rea_sim.dialects import forms
from rea_sim.dialects.outcomes import with_outcomes
from rea_sim.events.recorded import Record
from rea_sim.model.operations import FAILED, REDIRECTS, Body, Intent, Operation, Request
from rea_sim.model.tools import Answer
from rea_sim.values.json import ABSENT, Json, dumps, inadmissible

_INTENTS: Final = {
    "GET": Intent.READ,
    "POST": Intent.SUBMIT,
    "PUT": Intent.REPLACE,
    "PATCH": Intent.CHANGE,
    "DELETE": Intent.REMOVE,
}
_OVERRIDE_HEADERS: Final = ("x-http-method-override", "x-http-method", "x-method-override")
_OVERRIDE_FIELD: Final = "_method"


def operations(records: Sequence[Record]) -> list[Operation]:
    """Where forms succeed by a redirect, one that is answered with a page was shown again with its errors."""
    found = with_outcomes([operation(record) for record in records])
    if not any(forms.is_form(call.request.media_type) and call.status in REDIRECTS for call in found):
        return found
    return [evolve(call, status=FAILED, http_status=200) if _shows_form_again(call) else call for call in found]


def operation(record: Record) -> Operation:
    sent = request_of(record)
    meant = overridden(sent, record.request_headers)
    intent = _INTENTS.get(meant.method, Intent.PROBE)
    return Operation(
        ordinal=record.ordinal,
        start=record.start,
        end=record.settled,
        intent=intent,
        method=meant.method,
        path=record.path,
        query=meant.query,
        request=_holding(record.request, meant.body),
        status=record.status,
        headers=record.headers,
        response=Body() if intent.may_write and record.status in REDIRECTS else _response(record),
        cached=record.cached,
        request_headers=record.request_headers,
        issued=record.issued,
        session=record.session,
        tunnelled=meant is not sent,
    )


def request_of(record: Record) -> Request:
    return Request(record.method, record.query, _value(record.request))


def overridden(request: Request, headers: Mapping[str, str]) -> Request:
    """The request that a POST stands for, when it names another method. Otherwise the request itself."""
    members = request.body if type(request.body) is dict else {}
    named = (
        *map(headers.get, _OVERRIDE_HEADERS),
        members.get(_OVERRIDE_FIELD),
        dict(request.query).get(_OVERRIDE_FIELD),
    )
    method = next((name.upper() for name in named if type(name) is str), "")
    if request.method != "POST" or method not in _INTENTS:
        return request
    query = tuple(pair for pair in request.query if pair[0] != _OVERRIDE_FIELD)
    rest = {name: value for name, value in members.items() if name != _OVERRIDE_FIELD}
    return Request(method, query, rest or ABSENT if _OVERRIDE_FIELD in members else request.body)


def encoded(answer: Answer, record: Operation) -> Answer:
    """An answer as the application spelled the record that it is modelled on."""
    if type(answer.body) is list and forms.is_lines(answer.content_type):
        answer = evolve(answer, body=forms.lines(answer.body), kind="text")
    return evolve(answer, status=record.http_status) if record.http_status else answer


def _shows_form_again(call: Operation) -> bool:
    return call.status == 200 and forms.is_form(call.request.media_type) and "html" in call.response.media_type


def _response(record: Record) -> Body:
    body = record.response
    media_type = body.media_type or record.headers.get("content-type", "")
    if not record.succeeded or not forms.is_lines(media_type):
        return body
    return _holding(evolve(body, media_type=media_type), [] if body.kind == "none" else _value(body))


def _value(body: Body) -> Json:
    """A JSON value, text, or ABSENT."""
    if body.kind == "json":
        return [body.value] if forms.is_lines(body.media_type) else body.value
    if body.kind not in ("text", "binary"):
        return ABSENT
    data = body.text.encode("utf-8", "replace") if body.kind == "text" else base64.b64decode(body.text)
    value = forms.decoded(data, body.media_type)
    return body.text if value is ABSENT and body.kind == "text" else value


def _holding(body: Body, value: Json) -> Body:
    """The body as JSON, under the media type that it was sent in."""
    if value is body.value or value is body.text:
        return body
    if value is ABSENT:
        return body if body.kind in ("none", "missing", "binary") else Body()
    return Body("json", body.media_type, value, size=len(dumps(value)), exact=inadmissible(value) is None)
