"""Calls that arrive as requests at the application's own paths. Such a client reads no labels, so doubt is a 501."""

from collections.abc import Mapping
from typing import Final
from urllib.parse import parse_qsl, urlsplit

from attrs import evolve

from rea_sim.dialects.procedures import JSON
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.endpoints import answer_calls
from rea_sim.episodes.trace import RequestLine
from rea_sim.errors import Refused
from rea_sim.model.procedures import Request
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.values.json import ABSENT, MAX_DEPTH, Json, parse, show

Query = tuple[tuple[str, str], ...]

PROBLEM: Final = "application/problem+json"
_DEEPEST: Final = 2 * MAX_DEPTH


def answer_request(
    branch: Branch, method: str, path: str, query: Query, body: Json, headers: Mapping[str, str]
) -> Answer:
    if (endpoints := branch.offer.model.endpoints) and (own := "/" + path.strip("/")) in endpoints:
        request = Request(method, query, body)
        try:
            return answer_calls(branch, own, request)
        except Refused as refusal:
            answer = problem(refusal)
            return evolve(answer, content_type=JSON, body=answer.body | endpoints[own].refusal(request, refusal))
    if method == "HEAD" and branch.offer.router.match("GET", path):  # A recorded HEAD would not follow the state.
        return answer_request(branch, "GET", path, query, body, headers)
    found = branch.offer.router.match(method, path)
    if found is None or found[0].name not in branch.offer.offered:
        return _unanswered(branch, found[0] if found else None, RequestLine(method, path, query))
    try:
        return branch.answer(Call(found[0], found[1], query, body, headers), True)
    except Refused as refusal:
        return problem(refusal)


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
