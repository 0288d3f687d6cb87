"""Requests to a path that speaks GraphQL or JSON-RPC. Each may carry several calls, and is answered whole or not."""

from attrs import evolve

from rea_sim.dialects.procedures import JSON
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.offer import Offer
from rea_sim.episodes.trace import RequestLine
from rea_sim.errors import Refused
from rea_sim.model.operations import Request
from rea_sim.model.procedures import Invocation, Outcome
from rea_sim.model.tools import Answer, Call
from rea_sim.values.json import ABSENT, Json, show
from rea_sim.values.pointers import spell, walk


def answer_calls(branch: Branch, path: str, request: Request) -> Answer:
    """Raises Refused, having changed nothing."""
    try:
        calls = _calls(branch.offer, path, request)
        if any(call.tool.writes for call in calls[:-1]):
            _answered(branch.fork(), path, request)
    except Refused as refusal:
        branch.note_refusal(None, RequestLine(request.method, path, ()), refusal)
        raise
    return _answered(branch, path, request)


def _calls(offer: Offer, path: str, request: Request) -> list[Call]:
    calls = []

    def note(invocation: Invocation) -> Outcome:
        calls.append(_call(offer, path, invocation))
        return Outcome(None)

    offer.model.endpoints[path].reply(request, note)
    return calls


def _call(offer: Offer, path: str, invocation: Invocation) -> Call:
    if (procedure := offer.model.endpoints[path].procedures.get((invocation.verb, invocation.name))) is None:
        raise Refused(f"the capture holds no call of {show(invocation.name)}; record one first", "unknown_tool")
    tool = offer.procedures[procedure]
    if tool.name not in offer.deciders:
        raise offer.refusal_of(tool.name)
    return Call(tool, body=invocation.arguments, selection=invocation.selection)


def _answered(branch: Branch, path: str, request: Request) -> Answer:
    model, answers = branch.offer.model, []

    def invoke(invocation: Invocation) -> Outcome:
        answers.append(answer := branch.answer(_call(branch.offer, path, invocation), True))
        status = 200 if answer.record_ordinal is None else model.records[answer.record_ordinal].http_status
        return Outcome(answer.body, answer.status >= 400, status or 200)

    status, body = model.endpoints[path].reply(request, invoke)
    first = answers[0] if answers else Answer(status, JSON, None, {"source": "recording", "reason": "protocol"})
    if body is ABSENT:
        return Answer(status, "", None, first.state | {"assumed": []}, kind="none")
    assumed = [pointer for answer in answers for pointer in _assumed(body, answer)]
    state = first.state | {"assumed": assumed} if assumed else first.state
    return evolve(first, status=status, content_type=JSON, body=body, state=state, kind="json")


def _assumed(body: Json, answer: Answer) -> list[str]:
    """What one call's answer assumes, by pointers into the whole body."""
    place = next((pointer for pointer, value in walk(body) if value is answer.body), None) if answer.assumed else None
    return [] if place is None else [spell(place) + pointer for pointer in answer.assumed]
