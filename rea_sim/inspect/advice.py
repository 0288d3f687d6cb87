"""The calls to record next, spelled with the capture's own paths and bodies."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile

from attrs import evolve

from rea_sim.events.findings import OutcomeTaken, ScopeTainted, WriteModelled
from rea_sim.events.subjects import EntityAt, Held
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.names import request_line, target_of
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.plans import EntityPlan
from rea_sim.model.tools import Tool
from rea_sim.model.views import ItemView
from rea_sim.projections.verdicts import Verdict
from rea_sim.values import paths
from rea_sim.values.json import Object, as_text, show

_NOT_BY_READING = ("unknown-clock", "body-unusable", "no-call")
"""More reads around the same call would not help with these."""


def calls_to_record(verdict: Verdict, model: Model, index: LogIndex) -> list[str]:
    """The reads that would show what a write changed, on both sides of it. Empty when none is known."""
    if verdict.reason in _NOT_BY_READING or (call := _call(verdict, model, index)) is None:
        return []
    creates, (subject, fields) = verdict.effect == "create", _written(call, verdict, index)
    if isinstance(subject, EntityAt):
        item, listing = _item(model, subject, fields, creates), _list(model, subject, fields)
        before, after = [None if creates else item, listing], [item, listing]
    else:
        before = after = [f"GET {subject.path}"] if subject else [*_above(model, call)]
    failed = index.failure(verdict.ordinal)
    if failed and failed.subject not in (subject, subject and subject[:2]):
        before, after = ([*reads, _line(model, model.records[failed.ordinal])] for reads in (before, after))
    if not any(after):
        return []
    write = _line(model, call)
    return [*dict.fromkeys(filter(None, before)), write, *dict.fromkeys(filter(None, after))]


def _call(verdict: Verdict, model: Model, index: LogIndex) -> Operation | None:
    """The recorded call that the verdict turns on."""
    tool, failed = model.tools[verdict.tool], index.failure(verdict.ordinal)
    blamed = [w.ordinal for w in (*failed.contradicts, *failed.side_effect_of) if w.tool == tool.name] if failed else []
    named = [verdict.ordinal] if verdict.ordinal in tool.ordinals and verdict.ordinal is not None else []
    found = (
        model.records[n] for n in (*blamed, *named, *([verdict.plan.exemplar] if verdict.plan else ()), *tool.ordinals)
    )
    return next((record for record in found if record.succeeded), None)


def _written(call: Operation, verdict: Verdict, index: LogIndex) -> tuple[Held | None, Object]:
    for event in index.entry(call.ordinal).events:
        if isinstance(event, WriteModelled) and (own := [touch for touch in event.touches if touch.primary]):
            return own[0].subject, own[0].entity
        if isinstance(event, OutcomeTaken) and event.keys:
            return event.keys[0], {}
        if isinstance(event, ScopeTainted) and isinstance(event.subject, EntityAt):
            return event.subject, {}
    if isinstance(verdict.plan, EntityPlan) and "{" not in verdict.plan.type:
        return EntityAt(verdict.plan.type, verdict.plan.type, "{id}"), {}
    return None, {}


def _filled(tool: Tool, view: ItemView | ListView, subject: EntityAt, fields: Object, name: str = "") -> str:
    route, values = view.route, [f"{{{parameter}}}" for parameter in tool.parameters]
    known = dict(zip(route.collection_from, paths.values_in(route.type, subject.collection), strict=False))
    known |= {place: as_text(fields[field]) for place, field in route.filters if field in fields}
    values = [known.get(place, value) for place, value in enumerate(values)]
    if route.key_from is not None and route.key_from < len(values):
        values[route.key_from] = name or values[route.key_from]
    slash = "/" if tool.template.endswith("/") else ""
    return f"{tool.method} {paths.fill(tool.template, values).rstrip('/')}{slash}{tool.suffix}"


def _item(model: Model, subject: EntityAt, fields: Object, new: bool) -> str | None:
    views = [
        v for v in model.views.values() if isinstance(v, ItemView) and v.route.type == subject.type and not v.field
    ]
    if not views:
        return None
    view = min(views, key=lambda view: (bool(view.route.key_field), bool(view.route.filters)))
    key = view.route.key_field
    name = (
        f"{{the new {key or model.types[subject.type].id_field}}}"
        if new
        else as_text(fields.get(key, ""))
        if key
        else subject.id
    )
    line = _filled(model.tools[view.tool], view, subject, fields, name)
    return f"{line}?{view.route.arguments[-1].label}={name}" if view.route.arguments else line


def _list(model: Model, subject: EntityAt, fields: Object) -> str | None:
    found = []
    for view in model.views.values():
        if isinstance(view, ListView) and view.route.type == subject.type and view.pointer is not None and view.lines:
            line = min(view.lines, key=lambda line: (not line.whole, len(line.arguments)))
            record, call = model.records[line.ordinal], _filled(model.tools[view.tool], view, subject, fields)
            text = call + target_of(record).removeprefix(record.path) + _body(record)
            found.append((call.count("{"), not line.whole, len(text), text))
    return min(found)[-1] if found else None


def _above(model: Model, call: Operation) -> Iterator[str]:
    """The recorded reads nearest to a write's path, when nothing says what it wrote."""
    own, base = paths.split(call.path), shared_depth(model)
    reads = [record for record in model.records.values() if record.method == "GET" and record.succeeded]
    above = {
        segments: record
        for record in sorted(reads, key=lambda record: -len(record.query))
        if len(segments := paths.split(record.path)) > base and own[: len(segments)] == segments
    }
    return (_line(model, above[segments]) for segments in sorted(above, key=len, reverse=True)[:2])


def ignore_pattern(tool: Tool, model: Model) -> str | None:
    """A pattern for `ignore` that matches the tool's recorded calls and no others, if the plain one does."""
    path = "/".join("*" if paths.is_parameter(segment) else segment for segment in tool.template.split("/"))
    pattern = f"{tool.method} {path}"
    matched = {n for n, record in model.records.items() if fnmatchcase(f"{record.method} {record.path}", pattern)}
    return pattern if matched == set(tool.ordinals) else None


def shared_depth(model: Model) -> int:
    """How many segments begin every tool's path. A read of just those, the API's root, says nothing of one write."""
    columns = zip(*(tool.segments for tool in model.tools.values()), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    types = (len(paths.split(template)) - 1 for template in model.types)
    return max(min((shared, *types)), 0)


def _line(model: Model, record: Operation) -> str:
    """The model's records have their paths without the suffix that a caller must send."""
    suffix = next((tool.suffix for tool in model.tools.values() if record.ordinal in tool.ordinals), "")
    return request_line(evolve(record, path=record.path + suffix)) + _body(record)


def _body(record: Operation) -> str:
    return f" {show(record.request.value, 160)}" if record.request.kind == "json" else ""
