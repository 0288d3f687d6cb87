"""A new call as a request, worded like the recorded one that it was made from."""

from urllib.parse import quote, urlencode

from rea_sim.dialects.forms import URL_ENCODED
from rea_sim.events.recorded import Record
from rea_sim.model.tools import Call
from rea_sim.record.messages import Headers, Request, Response
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps, equal
from rea_sim.values.pointers import Pointer, at, replace_at, walk

_JSON = "application/json"
_TELLING_LENGTH = 8


def request_for(call: Call, recorded: Call | None, record: Record | None) -> Request | None:
    """None where the record's wording cannot carry the call, as when a document spells its arguments out."""
    tool, headers = call.tool, {"Accept": f"{_JSON}, */*"}
    if tool.procedure:
        if record is None or recorded is None or type(message := record.request.value) is not dict:
            return None
        if (body := _carried(message, recorded.body, call.body)) is ABSENT:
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
    elif media_type == URL_ENCODED and type(call.body) is dict:
        data = _encoded(call.body).encode()
    else:
        return None
    return Request.made(tool.method, target, Headers.of({**headers, "Content-Type": media_type}), data)


def _encoded(fields: Object) -> str:
    return urlencode({name: v if type(v) is list else as_text(v) for name, v in fields.items()}, doseq=True)


def _carried(message: Json, old: Json, new: Json, name: str = "") -> Json:
    """A procedure's message, with each argument that differs put where the recorded one stood. Else ABSENT."""
    if message is ABSENT or equal(old, new):
        return message
    places = [pointer for pointer, value in walk(message) if pointer and _stands_for(old, name, pointer, value)]
    places = [pointer for pointer in places if pointer[-1] == name] or places
    if type(old) is not dict or type(new) is not dict:
        return replace_at(message, places[0], new) if len(places) == 1 else ABSENT
    for member in {**old, **new}:
        before, after = old.get(member, ABSENT), new.get(member, ABSENT)
        if len(places) == 1:
            message = replace_at(message, (*places[0], member), after)
        else:
            message = _carried(message, before, after, member)
    return message


def _stands_for(argument: Json, name: str, pointer: Pointer, value: Json) -> bool:
    """A short value may be another argument's by chance, and the call would then still name the recorded entity."""
    if type(argument) is dict:
        held = (equal(value.get(member, ABSENT), each) for member, each in argument.items())
        return type(value) is dict and all(held) and (bool(argument) or len(pointer) == 1)
    is_telling = pointer[-1] == name or type(argument) is list or len(as_text(value)) >= _TELLING_LENGTH
    return is_telling and (len(pointer) > 1 or type(argument) is list) and equal(value, argument)


def succeeded(call: Call, response: Response) -> bool:
    """A procedure reports its errors under status 200."""
    answer = response.json() if call.tool.procedure else ABSENT
    return response.succeeded and not any(at(answer, (name,)) not in (ABSENT, None, []) for name in ("error", "errors"))
