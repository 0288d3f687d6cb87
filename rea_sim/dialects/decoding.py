"""A capture's records as operations, each by the dialect of its path."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from attrs import evolve, frozen

from rea_sim.dialects import rest
from rea_sim.dialects.embedded import with_children
from rea_sim.dialects.graphql.requests import messages as graphql_messages
from rea_sim.dialects.jsonrpc import endpoint as jsonrpc
from rea_sim.dialects.jsonrpc.messages import is_json_rpc
from rea_sim.dialects.jsonrpc.messages import messages as jsonrpc_messages
from rea_sim.dialects.procedures import Reading, Spelled, procedures_of
from rea_sim.dialects.rest import request_of
from rea_sim.events.recorded import ReadRecorded, Record, Recorded, RecordSkipped, WriteRecorded
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.procedures import Endpoint
from rea_sim.values import paths


@frozen(eq=False)
class Decoded:
    timeline: list[Recorded]
    """A record that carried several calls stands here once for each. All but the first are numbered on from the
    capture's last entry."""
    operations: list[Operation]
    endpoints: dict[str, Endpoint]
    """By path."""


def decoded(timeline: Iterable[Recorded]) -> Decoded:
    events = list(timeline)
    records = [event for event in events if isinstance(event, Record)]
    endpoints, spelled = _endpoints(records)
    plain = iter(rest.operations([record for record in records if record not in spelled]))
    spare = count(max((event.ordinal for event in events), default=0) + 1)
    found = Decoded([], [], endpoints)
    for event in events:
        if isinstance(event, RecordSkipped):
            found.timeline.append(event)
        elif event not in spelled:
            found.timeline.append(event)
            found.operations.append(next(plain))
        elif operations := list(_operations(event, spelled[event], spare)):
            found.timeline.extend(map(_record, operations))
            found.operations.extend(operations)
        else:
            found.timeline.append(
                RecordSkipped(event.ordinal, event.start, event.end, "no-call", event.method, event.path)
            )
    return found


def _endpoints(records: Sequence[Record]) -> tuple[dict[str, Endpoint], dict[Record, list[Spelled]]]:
    by_path: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_path[paths.join(paths.split(record.path))].append(record)
    read = {path: found for path, group in by_path.items() if (found := _reading(group))}
    roots = {paths.split(path)[:1] for path in by_path if path not in read}
    endpoints: dict[str, Endpoint] = {}
    spelled: dict[Record, list[Spelled]] = {record: [] for found in read.values() for record in found.records}
    for path, found in read.items():
        procedures, calls = procedures_of(found.exchanges, base := "")
        if len(read) > 1 or any(paths.split(call.path)[:1] in roots for call in calls):
            procedures, calls = procedures_of(found.exchanges, base := path.rstrip("/"))
        endpoints[path] = found.endpoint(procedures)
        for call in with_children(calls, base):
            spelled[call.exchange.record].append(call)
    return endpoints, spelled


def _reading(records: Sequence[Record]) -> Reading | None:
    return next(filter(None, (dialect(records) for dialect in DIALECTS)), None)


def _graphql(records: Sequence[Record]) -> Reading | None:
    answered = (record for record in records if _answers_graphql(record.response.value))
    if not any(message.has_document for record in answered for message in graphql_messages(request_of(record))):
        return None
    # Only a capture that speaks GraphQL pays for importing its parser.
    from rea_sim.dialects.graphql.endpoint import GraphQL
    from rea_sim.dialects.graphql.recordings import read

    exchanges, habits = read(records)
    if not exchanges and not habits.introspection:
        return None
    # A call whose document is lost may have written anything, so it stays a call of the path.
    known = [
        record
        for record in records
        if (found := graphql_messages(request_of(record))) and all(m.text or m.hash in habits.documents for m in found)
    ]
    kept = set(known)
    return Reading(known, [e for e in exchanges if e.record in kept], lambda procedures: GraphQL(procedures, habits))


def _answers_graphql(answer: object) -> bool:
    first = answer[0] if type(answer) is list and answer else answer
    return type(first) is dict and type(first.get("data")) is dict


def _json_rpc(records: Sequence[Record]) -> Reading | None:
    calls = [record for record in records if record.method == "POST" and jsonrpc_messages(record.request.value)]
    if not is_json_rpc(calls):
        return None
    exchanges, habits = jsonrpc.read(calls)
    return Reading(calls, exchanges, lambda procedures: jsonrpc.JsonRpc(procedures, habits))


DIALECTS: tuple[Callable[[Sequence[Record]], Reading | None], ...] = (_graphql, _json_rpc)
"""Each is given the records at one path, and the first that can read them does. What none reads is REST."""


def _operations(record: Record, calls: Sequence[Spelled], spare: Iterator[int]) -> Iterator[Operation]:
    """The record's time is shared out among its calls, since they run in order."""
    whole = rest.operation(record)
    share = ((whole.end or 0) - (whole.start or 0)) / max(len(calls), 1)
    for index, call in enumerate(calls):
        invocation = call.exchange.invocation
        yield evolve(
            whole,
            ordinal=next(spare) if index else record.ordinal,
            start=whole.start and whole.start + index * share,
            end=whole.start and whole.start + (index + 1) * share,
            intent=call.exchange.intent,
            method=invocation.verb.value,
            path=call.path,
            query=(),
            request=call.request,
            status=call.status,
            headers={},
            response=call.response,
            procedure=invocation.name,
            endpoint=paths.join(paths.split(record.path)),
            http_status=record.status,
        )


def _record(call: Operation) -> Recorded:
    sort = ReadRecorded if call.intent is Intent.READ else WriteRecorded
    return sort(
        call.ordinal, call.start, call.end, call.method, call.path, (), call.request, call.status, {}, call.response
    )
