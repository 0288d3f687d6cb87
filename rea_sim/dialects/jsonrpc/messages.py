"""Messages: which members of a request name the method, hold its parameters and pair it with its answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rea_sim.events.recorded import Record
from rea_sim.values.json import ABSENT, Json, Object, equal


class Envelope(NamedTuple):
    """JSON-RPC's own names, unless the application has others for the same parts."""

    params: str = "params"
    id: str = "id"
    result: str = "result"
    success: tuple[tuple[str, Json], ...] = ()
    """The other members of a successful answer."""

    def failure(self, answer: Object) -> Json:
        """An answer that refuses its call, without the caller's id; or ABSENT."""
        departs = any(name in answer and not equal(answer[name], value) for name, value in self.success)
        if answer.get("error") is None and not departs:
            return ABSENT
        return {name: value for name, value in answer.items() if name != self.id}


def messages(body: Json) -> list[Object]:
    """None at all when some part of the body is not a call."""
    parts = body if type(body) is list else [body]
    return parts if all(type(part) is dict and type(part.get("method")) is str for part in parts) else []


def is_json_rpc(records: Sequence[Record]) -> bool:
    """Whether calls to one path say that they are JSON-RPC, or name several methods and get a `result`."""
    found = [(message, record.response.value) for record in records for message in messages(record.request.value)]
    if any("jsonrpc" in message for message, _ in found):
        return True
    answered = [message for message, answer in found if type(answer) is dict and "result" in answer]
    standard = any(message.keys() >= {"params", "id"} for message in answered)
    return standard or (len({m["method"] for m in answered}) > 2 and all(len(m) <= 3 for m in answered))


def envelope_of(records: Sequence[Record]) -> Envelope:
    single = [(r.request.value, r.response.value) for r in records if messages([r.request.value])]
    pairs = [(message, answer) for message, answer in single if type(answer) is dict]
    held = Counter(name for message, _ in pairs for name, value in message.items() if type(value) in (dict, list))
    params = "params" if "params" in held or not held else held.most_common(1)[0][0]
    echoed = Counter(
        name
        for message, answer in pairs
        for name, value in message.items()
        if type(value) in (int, str) and name not in ("jsonrpc", "method") and answer.get(name) == value
    )
    id = "id" if "id" in echoed or not echoed else echoed.most_common(1)[0][0]
    result = params if params != "params" and any(params in answer for _, answer in pairs) else "result"
    answers = [answer for record in records for answer in _answers(record) if answer.get("error") is None]
    return Envelope(params, id, result, _usual(answers, {id, result}))


def _usual(answers: Sequence[Object], varying: set[str]) -> tuple[tuple[str, Json], ...]:
    """The members that most answers have alike."""
    members = Counter(
        (name, value)
        for answer in answers
        for name, value in answer.items()
        if name not in varying and type(value) not in (dict, list)
    )
    return tuple(member for member, count in members.items() if 2 * count > len(answers))


def _answers(record: Record) -> list[Object]:
    body = record.response.value
    return [answer for answer in (body if type(body) is list else [body]) if type(answer) is dict]


def answered(record: Record, envelope: Envelope) -> Iterator[tuple[Object, Object]]:
    """Each message with its answer, which is empty if it got none. A batch may be answered in any order."""
    found, answers = messages(record.request.value), _answers(record)
    if type(record.request.value) is not list:
        yield from ((message, answers[0] if answers else {}) for message in found)
        return
    for message in found:
        own = (answer for answer in answers if equal(answer.get(envelope.id), message.get(envelope.id, ABSENT)))
        if answer := next(own, {}):
            answers.remove(answer)
        yield message, answer
