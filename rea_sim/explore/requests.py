"""A new call as a request, worded like the recorded one that it was made from."""

from urllib.parse import quote, urlencode

from rea_sim.events.recorded import Record
from rea_sim.model.tools import Call
from rea_sim.record.messages import Headers, Request, Response
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps, equal
from rea_sim.values.pointers import at, replace_at, walk

_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"


def request_for(call: Call, recorded: Call | None, record: Record | None) -> Request | None:
    """None where the record's wording cannot carry the call, as when a document spells its arguments out."""
    tool, headers = call.tool, {"Accept": f"{_JSON}, */*"}
    if tool.procedure:
        if record is None or recorded is None or (body := _carried(record.request.value, recorded, call)) is ABSENT:
            return None
        return Request.made(record.method, record.path, Headers.of({**headers, "Content-Type": _JSON}), dumps(body))
    target = paths.with_query(call.spelled_path, urlencode(call.query, quote_via=quote))
    if call.body is ABSENT:
        return Request.made(tool.method, target, Headers.of(headers))
    if record and record.request.kind == "none" and recorded and type(recorded.body) is type(call.body) is dict:
        return Request.made(tool.method, paths.with_query(target, _encoded(call.body)), Headers.of(headers))
    media_type = (record.request.media_type if record else "") or _JSON
    if record and record.request.kind == "json":
        data = dumps(call.body)
    elif media_type == _FORM and type(call.body) is dict:
        data = _encoded(call.body).encode()
    else:
        return None
    return Request.made(tool.method, target, Headers.of({**headers, "Content-Type": media_type}), data)


def _encoded(fields: Object) -> str:
    return urlencode({name: v if type(v) is list else as_text(v) for name, v in fields.items()}, doseq=True)


def _carried(message: Json, recorded: Call, call: Call) -> Json:
    """A procedure's message, with each argument that differs put where the recorded one stood. Else ABSENT."""
    old, new = recorded.body, call.body
    if type(message) is not dict:
        return ABSENT
    if equal(old, new):
        return message
    if type(old) is not dict or type(new) is not dict:
        place = next((pointer for pointer, value in walk(message) if pointer and equal(value, old)), None)
        return ABSENT if place is None else replace_at(message, place, new)
    holders = [pointer for pointer, value in walk(message) if len(pointer) == 1 and type(value) is dict]
    for name in (name for name in {**old, **new} if not equal(old.get(name, ABSENT), new.get(name, ABSENT))):
        places = [(*holder, name) for holder in holders if equal(at(message, (*holder, name)), old.get(name, ABSENT))]
        if len(places) != 1:
            return ABSENT
        message = replace_at(message, places[0], new.get(name, ABSENT))
    return message


def succeeded(call: Call, response: Response) -> bool:
    """A procedure reports its errors under status 200."""
    answer = response.json() if call.tool.procedure else ABSENT
    return response.succeeded and not any(at(answer, (name,)) not in (ABSENT, None, []) for name in ("error", "errors"))
