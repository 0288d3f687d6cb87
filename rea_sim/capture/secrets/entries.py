"""A HAR entry written again from its scrubbed exchange, for those who store HAR rather than events."""

from collections.abc import Callable
from typing import Final
from urllib.parse import quote, urlencode

from rea_sim.capture import bodies, har
from rea_sim.capture.exchanges import Exchange, exchange_of
from rea_sim.capture.secrets.signs import sign_of_answered
from rea_sim.capture.secrets.walk import Walk
from rea_sim.model.operations import Body
from rea_sim.values.json import Object, clone, dumps

_CARRYING: Final = ("text", "params", "encoding", "compression", "_isBinary", "_file")
_HANDLED: Final = ("headers", "cookies", "url", "queryString", "postData", "content")


def decoded(entry: Object) -> Exchange:
    """The entry's exchange with both bodies, since a page or a preflight is stored too."""
    exchange = exchange_of(0, entry, _no_attachment)
    if exchange.skip:
        exchange.request = bodies.request_body(har.part(entry, "request"), exchange.request_headers, _no_attachment)
        exchange.response = bodies.response_body(entry, "GET", 200, exchange.headers, _no_attachment)
    return exchange


def rewritten(entry: Object, old: Exchange, new: Exchange, walk: Walk, is_credential: Callable[[str], bool]) -> Object:
    walk.status = 0
    copy = {name: walk.json(member) for name, member in entry.items() if name not in ("request", "response")}
    for side, holder, before, after in (
        ("request", "postData", old.request, new.request),
        ("response", "content", old.response, new.response),
    ):
        message = har.part(entry, side)
        copy[side] = {name: walk.json(member) for name, member in message.items() if name not in _HANDLED}
        headers = [
            (name, value) for name, value in har.pairs(message.get("headers")) if not is_credential(name.lower())
        ]
        if after is not before:
            headers = _describing(headers, after)
        headers = [(name, walk.string(value, walk.sign(name, sign_of_answered))) for name, value in headers]
        copy[side] |= {"cookies": [], "headers": _listed([*headers, *(new.issued if side == "response" else ())])}
        if holder in message:
            copy[side][holder] = _content(har.part(message, holder), before, after, walk)
    copy["request"] |= {
        "url": _url(har.part(entry, "request"), old, new, walk),
        "queryString": _listed(list(new.query)),
    }
    if new.request is not old.request:
        copy["request"]["bodySize"] = new.request.size
    if not har.part(entry, "response"):
        del copy["response"]
    scrubbed: Object = clone(copy)
    return scrubbed


def _url(request: Object, old: Exchange, new: Exchange, walk: Walk) -> str:
    url = har.text(request, "url")
    if not old.origin:
        return walk.text(url)
    query = url.partition("#")[0].partition("?")[2]
    if new.query != old.query:
        query = urlencode(new.query, quote_via=quote, errors="replace")
    return new.origin + new.path + ("?" + query if query else "")


def _content(content: Object, before: Body, after: Body, walk: Walk) -> Object:
    described = {name: member for name, member in content.items() if name not in _CARRYING}
    if after.kind == "missing":
        return described  # What cannot be decoded cannot be scrubbed.
    if after is before:
        return content | ({"params": walk.json(content["params"])} if "params" in content else {})
    text = after.prefix + dumps(after.value).decode() if after.kind == "json" else after.text
    described |= {"mimeType": after.media_type, "text": text} | ({"size": after.size} if "size" in content else {})
    return described | ({"encoding": "base64"} if after.kind == "binary" else {})


def _describing(headers: list[tuple[str, str]], body: Body) -> list[tuple[str, str]]:
    """The headers of a body that is now stored decoded."""
    kept = [(name, value) for name, value in headers if name.lower() not in ("content-length", "content-encoding")]
    return [(name, body.media_type if name.lower() == "content-type" else value) for name, value in kept]


def _listed(pairs: list[tuple[str, str]]) -> list[Object]:
    return [{"name": name, "value": value} for name, value in pairs]


def _no_attachment(name: str) -> None:
    return None
