"""Calls that arrive as requests at the application's own paths. Such a client reads no labels, so doubt is a 501."""

from collections.abc import Mapping
from typing import Final
from urllib.parse import parse_qsl, urlsplit

from attrs import evolve

from rea_sim.dialects import forms, rest
from rea_sim.dialects.procedures import JSON
from rea_sim.episodes.arguments import Signature
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.endpoints import answer_calls
from rea_sim.episodes.trace import RequestLine
from rea_sim.errors import Refused
from rea_sim.model.operations import Request
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.values.json import ABSENT, MAX_DEPTH, Json, dumps, inadmissible, parse, show

Query = tuple[tuple[str, str], ...]

PROBLEM: Final = "application/problem+json"
_DEEPEST: Final = 2 * MAX_DEPTH


def answer_request(
    branch: Branch, method: str, path: str, query: Query, body: Json, headers: Mapping[str, str], certain: bool = True
) -> Answer:
    offer, media_type = branch.offer, headers.get("content-type", "")
    path, query = offer.router.with_verb(path, query)
    request = Request(method, query, forms.fields(body, media_type) if type(body) is str else body)
    if offer.model.endpoints and (endpoint := "/" + path.strip("/")) in offer.model.endpoints:
        return _answer_calls(branch, endpoint, request)
    if method == "HEAD" and offer.router.match("GET", path):  # A recorded HEAD would not follow the state.
        return answer_request(branch, "GET", path, query, body, headers)
    if method == "POST" and offer.tunnels:
        request = rest.overridden(request, headers)
    found = offer.router.match(request.method, path)
    if found is None or found[0].name not in offer.deciders:
        return _unanswered(branch, found[0] if found else None, RequestLine(request.method, path, query))
    tool, values = found
    if tool.name in offer.model.query_bodies and request.query and body is ABSENT:
        telling = offer.model.noise.removed(Call(tool, values, request.query)).query
        request = Request(request.method, (), forms.of_query(telling))
    try:
        body = (
            _taken(offer.signature(tool.name), request.body, body, media_type)
            if tool.name in offer.offered
            else request.body
        )
        answer = offer.headers.issuing(branch.answer(Call(tool, values, request.query, body, headers), certain))
    except Refused as refusal:
        return problem(refusal)
    return answer if answer.record_ordinal is None else rest.encoded(answer, offer.model.records[answer.record_ordinal])


def _taken(signature: Signature, tree: Json, sent: Json, media_type: str) -> Json:
    """A form is its fields only to a tool that was recorded with forms."""
    if signature.text_type or tree is ABSENT:
        return signature.tree(tree)
    if forms.is_multipart(media_type) or forms.is_lines(media_type):
        return dumps(sent).decode()
    return sent if type(sent) is str else tree


def _answer_calls(branch: Branch, path: str, request: Request) -> Answer:
    try:
        return branch.offer.headers.issuing(answer_calls(branch, path, request))
    except Refused as refusal:
        answer, own = problem(refusal), branch.offer.model.endpoints[path].refusal(request, refusal)
        return evolve(answer, content_type=JSON, body=answer.body | own)


def _unanswered(branch: Branch, tool: Tool | None, request: RequestLine) -> Answer:
    name = tool.name if tool and branch.offer.keeps(tool) else None
    unknown = Refused(
        f"no tool answers {show(request.method + ' ' + request.path)}; record such a call first", "unknown_tool"
    )
    refusal = branch.offer.refusal_of(name) if name else unknown
    branch.note_refusal(name, request, refusal)
    return problem(refusal)


def problem(refusal: Refused) -> Answer:
    """A refusal as an RFC 9457 problem."""
    body = {
        "type": f"urn:rea-sim:refusal:{refusal.code}",
        "title": "The simulator does not know the answer",
        "status": 501,
        "detail": str(refusal),
        "code": refusal.code,
    }
    return Answer(501, PROBLEM, body, {"source": "refusal", "code": refusal.code}, None, False)


def split_target(target: str) -> tuple[str, Query]:
    if not target.startswith("/") and "://" in target:
        parts = urlsplit(target)
        return parts.path or "/", query_of(parts.query)
    path, _, query = target.partition("#")[0].partition("?")
    return path if path.startswith("/") else "/" + path, query_of(query)


def query_of(text: str) -> Query:
    if not text:
        return ()
    if "%" in text or "+" in text:
        return tuple(parse_qsl(text, keep_blank_values=True))
    return tuple([pair.partition("=")[::2] for pair in text.split("&") if pair])


def body_of(data: bytes, media_type: bytes = b"") -> Json:
    """The JSON value of a request body, or else its text, unless the media type says that it is JSON."""
    if not data:
        return ABSENT
    declared = media_type.decode("latin-1")
    if forms.is_multipart(declared) or forms.is_lines(declared):
        if (tree := forms.decoded(data, declared)) is ABSENT or inadmissible(tree):
            raise Refused(f"the body cannot be read as {show(declared.partition(';')[0])}", "invalid_arguments")
        return tree
    try:
        return parse_bounded(data)
    except ValueError as error:
        if b"json" in media_type:
            raise Refused(f"the body is not JSON that can be read: {error}", "invalid_arguments") from None
        return data.decode("utf-8", "replace")


def parse_bounded(data: bytes) -> Json:
    """JSON from a stranger. It nests little enough that no recursion over it can fail. Raises ValueError."""
    value = parse(data)
    if len(data) > 2 * _DEEPEST and type(value) in (dict, list) and data.count(b"[") + data.count(b"{") > _DEEPEST:
        level = [value]
        for _ in range(_DEEPEST):
            members = (parent.values() if type(parent) is dict else parent for parent in level)
            level = [member for group in members for member in group if type(member) in (dict, list)]
            if not level:
                return value
        raise ValueError(f"nested deeper than {_DEEPEST} levels")
    return value
