"""A read tool's view in plain words."""

from collections import Counter
from collections.abc import Iterator

from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped
from rea_sim.inspect.blocks import Block, Table, Text, section
from rea_sim.inspect.differences import gist
from rea_sim.inspect.events import phrase
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.names import counted, field_name, listed, plain, records, request_line, sentence
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.shapes import Shape
from rea_sim.model.tools import Tool
from rea_sim.model.views import DocumentView, ItemView, RecordedView, View
from rea_sim.values.pointers import Pointer, spell

_FIRST = "Record {call} before any write"
_REASONS = {
    "query-body": ("it only reads, and no view reproduces its answers from the state", ""),
    "method-replay": ("only GET, and a POST that only reads, can be answered from the state", ""),
    "no-init-recording": ("no call of it succeeded before a write that may have changed its answer", _FIRST + "."),
    "body-unusable": ("its answer is not complete, exact JSON", "If it is JSON, record with a tool that keeps bodies."),
    "no-identity": (
        "its answers hold no field that identifies an entity",
        _FIRST + ", for two entities, with the list that holds them; or name the identity field in rea-sim.toml.",
    ),
    "path-varies": ("it was read at several paths, and its answers show no entities", ""),
    "query-varies": ("it was read with several queries, and its answers show no entities", ""),
    "rendered-oversize": ("its answer is larger than a document may be, 256 KiB", ""),
    "envelope-varies": (
        "what surrounds the entity differs from one answer to the next",
        _FIRST + ", twice for one entity, so that the members minted for each answer show.",
    ),
    "fields-differ": (
        "the state does not reproduce its recorded answers",
        _FIRST + ", twice in a row, so that values that change on their own show.",
    ),
    "list-differs": (
        "the state does not reproduce the lists that it recorded",
        _FIRST + ", twice in a row and with no filter, so that the whole collection shows.",
    ),
}
_MOST = 12


def read_sections(tool: Tool, view: View, model: Model, index: LogIndex) -> list[Block]:
    if isinstance(view, RecordedView):
        why, advice = _REASONS.get(view.reason, (view.reason, ""))
        lines = Counter(request_line(model.records[n]) for n in tool.ordinals)
        return [
            Text(f"Answered from recordings: {view.reason}", "warn"),
            *section("Why", [Text(sentence(why), "", 1), *_spoilt(tool, model)]),
            *section(
                "Record next", [Text(advice.format(call=f"{tool.method} {tool.path_template}"), "", 1)] * bool(advice)
            ),
            *section("Recordings", [Table(_bounded([(counted(n, "call"), line) for line, n in lines.items()]))]),
        ]
    outline = [(Text(label, "faint"), text) for label, text in _outline(view, model)]
    return [
        Text(f"Answered from the state: {view.shape} view", "good"),
        *section("View", [Table(outline), *_spoilt(tool, model)]),
        *section("Arguments", [Table(list(_arguments(view)))] if isinstance(view, ListView) else []),
        *section("Recorded lines", [Table(_bounded(list(_lines(view, index))))] if isinstance(view, ListView) else []),
        *section("Checks", _checks(tool, model, index)),
    ]


def _bounded(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return rows if len(rows) <= _MOST + 1 else [*rows[:_MOST], ("", f"and {len(rows) - _MOST:,} more")]


def _at(pointer: Pointer) -> str:
    return f", at {spell(pointer)} of the recorded envelope" if pointer else ""


def _outline(view: DocumentView | ItemView | ListView, model: Model) -> Iterator[tuple[str, str]]:
    if isinstance(view, DocumentView):
        yield "answers", f"the one value held for {view.path}, first as in record {view.ordinal}"
    elif isinstance(view, ItemView):
        key = view.route.key_field or model.types[view.route.type].id_field
        part = f"`{field_name(view.field)}` of " if view.field else ""
        yield "answers", f"{part}the {view.route.type} entity whose `{key}` the call names{_at(view.pointer)}"
        yield from _shape(next(iter(view.looks.values())).shape)
    elif view.pointer is None:
        yield "answers", f"a summary of the {view.route.type} entities that its arguments select"
    else:
        yield "answers", f"{view.route.type} entities{_at(view.pointer)}"
        yield "order", plain(str(view.query.orders[0]))
        yield from _shape(next(iter(view.shapes.values()))) if view.shapes else ()
    for place, rule in view.places if isinstance(view, ListView) else ():
        yield (
            "kept true",
            f"{f'header {place}' if isinstance(place, str) else spell(place) or 'the body'}: {plain(rule.describe())}",
        )
    if not isinstance(view, DocumentView) and (volatile := model.types[view.route.type].volatile):
        yield "volatile", listed(sorted(map(field_name, volatile)), 30)
    if view.per_response:
        yield "not compared", listed(map(spell, view.per_response))
    if (missing := model.absences.get(view.tool)) is not None:
        yield "if missing", f"{model.records[missing].status}, as in record {missing}"


def _shape(shape: Shape) -> Iterator[tuple[str, str]]:
    others = ", and any other member that a write stores" if shape.hidden is not None else ""
    yield "fields", listed(sorted(map(field_name, shape.shown)), 60) + others
    for name, rule in shape.spelled:
        yield "shown as", f"`{name}` is {plain(rule.describe())}"


def _arguments(view: ListView) -> Iterator[tuple[str, str]]:
    query = view.query
    yield from ((".".join(name), plain(role.describe())) for name, role in query.roles.items())
    for each in query.skeletons:
        does = f"filters on any field ({' or '.join(each.operators)})" if each.operators else "sorts by any field"
        yield f"{each.before}FIELD{each.after}", does
    for name in dict.fromkeys(name for line in view.lines for name in line.arguments if not query.role(name)):
        yield ".".join(name), "not learned: it is answered only on a recorded line, with that line's members"


def _lines(view: ListView, index: LogIndex) -> Iterator[tuple[str, str]]:
    for line in view.lines:
        yield "whole" if line.whole else f"{len(line.members)} of {line.held}", index.cite(line.ordinal)


def _spoilt(tool: Tool, model: Model) -> Iterator[Text]:
    if writers := model.spoilers.get(tool.name):
        yield Text(f"It cannot be vouched for after {listed(sorted(writers))}, which may change it.", "warn", 1)


def _checks(tool: Tool, model: Model, index: LogIndex) -> Iterator[Block]:
    checks = [index.checks[n] for n in tool.ordinals if n in index.checks]
    if initial := [n for n in tool.ordinals if n in model.initial_reads]:
        yield Text(f"Part of the initial state: {records(initial)}.", "", 1)
    if passed := [check.ordinal for check in checks if isinstance(check, CheckPassed)]:
        yield Text(f"Passed: {records(passed)}.", "good", 1)
    skipped = [check for check in checks if isinstance(check, CheckSkipped)]
    for why in dict.fromkeys(check.why for check in skipped):
        yield Text(f"Skipped, since {plain(why)}: {records(c.ordinal for c in skipped if c.why == why)}.", "", 1)
    failed = [check for check in checks if isinstance(check, CheckFailed)]
    for check in failed[:_MOST]:
        yield Text(sentence(f"{index.cite(check.ordinal)} {gist(check, model)}: {phrase(check).text}"), "bad", 1)
    if failed[_MOST:]:
        yield Text(f"Also failed: {records(check.ordinal for check in failed[_MOST:])}.", "bad", 1)
