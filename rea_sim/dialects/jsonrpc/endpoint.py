"""A JSON-RPC endpoint: its records as exchanges, and the answer to a live request."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

from attrs import frozen

from rea_sim.dialects.jsonrpc.messages import Envelope, answered, envelope_of, messages
from rea_sim.dialects.jsonrpc.parameters import Parameters, parameters_of
from rea_sim.dialects.jsonrpc.selectors import Selectors, Shown, selectors_of
from rea_sim.dialects.procedures import Exchange, is_named_as_read, need_few
from rea_sim.errors import Refused
from rea_sim.events.recorded import Record
from rea_sim.model.operations import Intent, Request
from rea_sim.model.procedures import Endpoint, Invocation, Invoke, Outcome, Reply, Verb
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object

_SERVER_ERROR: Final = -32099
"""The last of the codes that JSON-RPC leaves to a server."""


@frozen(eq=False)
class Habits:
    envelope: Envelope
    parameters: Parameters
    selectors: dict[str, Selectors]
    unanswered_status: int
    """The status of a request that holds only notifications."""

    def invocation(self, message: Object) -> Invocation:
        name, arguments = self.parameters.call(message["method"], message.get(self.envelope.params))
        return Invocation(Verb.CALL, name, *self.selectors.get(name, Selectors()).split(arguments))


def read(records: Sequence[Record]) -> tuple[list[Exchange], Habits]:
    envelope = envelope_of(records)
    pairs = [(record, message, answer) for record in records for message, answer in answered(record, envelope)]
    calls = [(message["method"], message.get(envelope.params)) for _, message, _ in pairs]
    parameters = parameters_of(calls)
    shown: dict[str, list[Shown]] = defaultdict(list)
    for call, (_, _, answer) in zip(calls, pairs, strict=True):
        name, arguments = parameters.call(*call)
        if envelope.result in answer and envelope.failure(answer) is ABSENT and answer[envelope.result] is not False:
            shown[name].append(Shown(arguments, answer[envelope.result]))
    reads = {name: group for name, group in shown.items() if words.WRITE_WORDS.isdisjoint(words.words(name)[-2:])}
    silent = (record.status for record in records if record.succeeded and record.response.kind == "none")
    habits = Habits(envelope, parameters, selectors_of(reads), next(silent, 204))
    return [_exchange(record, habits.invocation(m), answer, habits, shown) for record, m, answer in pairs], habits


def _exchange(
    record: Record, invocation: Invocation, answer: Object, habits: Habits, shown: Mapping[str, Sequence[Shown]]
) -> Exchange:
    reads = invocation.name in habits.selectors or is_named_as_read(invocation.name)
    reads = reads or _only_lists(invocation.name, shown.get(invocation.name, ()))
    envelope, intent = habits.envelope, Intent.READ if reads else Intent.SUBMIT
    result, failure = answer.get(envelope.result, ABSENT), envelope.failure(answer)
    if result is False and invocation.name in shown:  # A method that has better to say says so of a failure.
        failure = {name: value for name, value in answer.items() if name != envelope.id}
    return Exchange(record, invocation, intent, result if failure is ABSENT else ABSENT, failure)


def _only_lists(method: str, calls: Sequence[Shown]) -> bool:
    """Whether a method has no word for writing, and answers with rows, of which there are sometimes none."""
    results = [call.result for call in calls]
    has_rows = all(type(rows) is list and all(type(row) is dict for row in rows) for rows in results)
    return has_rows and any(results) and not all(results) and words.WRITE_WORDS.isdisjoint(words.words(method))


@frozen(eq=False)
class JsonRpc(Endpoint):
    habits: Habits

    def reply(self, request: Request, invoke: Invoke) -> Reply:
        if not (found := messages(request.body)):
            raise Refused("the body is no JSON-RPC request; send an object with a `method`", "invalid_arguments")
        need_few(found)
        outcomes = [(message, invoke(self.habits.invocation(message))) for message in found]
        owed = [(message, outcome) for message, outcome in outcomes if not self._is_notification(message)]
        answers = [self._answer(*pair) for pair in owed]
        if not answers:
            return Reply(self.habits.unanswered_status, ABSENT)
        return Reply(200, answers) if type(request.body) is list else Reply(owed[0][1].http_status, answers[0])

    def refusal(self, request: Request, refused: Refused) -> Object:
        id = request.body.get(self.habits.envelope.id) if type(request.body) is dict else None
        error = {"code": _SERVER_ERROR, "message": f"rea-sim: {refused}", "data": refused.code}
        return {"jsonrpc": "2.0", "error": error, self.habits.envelope.id: id}

    def _is_notification(self, message: Object) -> bool:
        """Version 2.0 leaves the id out, and version 1.0 makes it null."""
        return "id" not in message if "jsonrpc" in message else message.get("id", ABSENT) is None

    def _answer(self, message: Object, outcome: Outcome) -> Json:
        envelope = self.habits.envelope
        answer = outcome.value if outcome.failed else {**dict(envelope.success), envelope.result: outcome.value}
        return (
            answer | {envelope.id: message[envelope.id]} if type(answer) is dict and envelope.id in message else answer
        )
