"""Answers from recordings."""

from functools import lru_cache

from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.model.views import QueryKey, query_key
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, equal


def recorded_answer(record: Operation, state: Object, exact: bool = True) -> Answer:
    response = record.response
    return Answer(
        status=record.status,
        content_type=response.media_type,
        body=response.value
        if response.kind == "json"
        else response.text
        if response.kind in ("text", "binary")
        else None,
        state=state,
        record_ordinal=record.ordinal,
        exact_match=exact,
        kind=response.kind if record.status else "missing",
        prefix=response.prefix,
    )


def replay(model: Model, call: Call, reason: str) -> Answer:
    """The tool's recording that is nearest to the call."""
    asked = query_key(call.query)
    lines = _lines(model, call.tool)
    candidates = lines.get((call.values, asked)) or [record for records in lines.values() for record in records]

    def nearness(record: Operation) -> tuple[int, ...]:
        values, query = paths.values_in(call.tool.template, record.path), query_key(record.query)
        initial = record.ordinal in model.initial_reads
        return (
            sum(map(paths.same_segment, values, call.values)),
            len(set(query) & set(asked)),
            query == asked,
            paths.verbatim_count(values, call.values),
            _same_body(record, call.body),
            record.status != 0 and record.response.kind != "missing",
            record.status != 401,  # Every client counts as signed in.
            initial,
            # Failing an initial recording, the earliest is the nearest to the initial state.
            record.ordinal if initial else -record.ordinal,
        )

    record = max(candidates, key=nearness)
    exact = (
        paths.same_values(paths.values_in(call.tool.template, record.path), call.values)
        and query_key(record.query) == asked
        and _same_body(record, call.body)
    )
    return recorded_answer(record, {"source": "recording", "reason": reason}, exact)


@lru_cache(maxsize=256)
def _lines(model: Model, tool: Tool) -> dict[tuple[tuple[str, ...], QueryKey], list[Operation]]:
    lines: dict[tuple[tuple[str, ...], QueryKey], list[Operation]] = {}
    for ordinal in tool.ordinals:
        record = model.records[ordinal]
        lines.setdefault((paths.values_in(tool.template, record.path), query_key(record.query)), []).append(record)
    return lines


def _same_body(record: Operation, body: Json) -> bool:
    sent = record.request
    if sent.kind == "json":
        return equal(sent.value, None if body is ABSENT else body)
    if sent.kind == "none":
        return body is ABSENT or body is None
    return sent.kind != "missing" and body == sent.text
