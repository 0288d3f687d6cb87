"""Where the capture shows every entity that there is."""

from attrs import Factory, define

from rea_sim.learn.observe.affinity import is_blank, is_named, is_neutral, starts_at_zero
from rea_sim.learn.observe.history import History
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.model.lists import Extent, extent_of
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Source
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.tools import Call
from rea_sim.values import words
from rea_sim.values.json import Object, as_text
from rea_sim.values.pointers import Pointer, leaves
from rea_sim.values.tokens import is_digits

_COUNTER_DEPTH = 3
"""How deep in an envelope a count is looked for."""


@define
class Whole:
    extents: dict[str, set[Extent]] = Factory(dict)
    """By type."""
    ordinals: set[int] = Factory(set)
    """The initial recordings that list a whole extent."""
    lines: dict[tuple[str, tuple[str, ...]], list[set[object]]] = Factory(dict)
    """By tool and path values: the switches, such as `state=all`, with which it was listed whole."""

    def lists_all(self, call: Call, record: Operation, count: int) -> bool:
        given = arguments(call.query, call.body)
        sizes = [as_text(value) for name, value in given.items() if is_named(name, words.LIMIT_NAMES | words.END_NAMES)]
        unbounded = all(is_digits(size) and int(size) > count for size in sizes)
        neutral = all(is_neutral(*pair) for pair in given.items()) and starts_at_zero(given)
        complete = all(total <= count for _, total in counters(record, None))
        return (
            neutral and unbounded and complete and _switches(call) in self.lines.get((call.tool.name, call.values), ())
        )


def _switches(call: Call) -> set[object]:
    return {name for name, value in arguments(call.query, call.body).items() if is_blank(value)}


def is_counter(name: str) -> bool:
    named = words.words(name)
    return not words.COUNTER_WORDS.isdisjoint(named) and not {"page", "pages"} & set(named)


def _envelope(record: Operation) -> Object:
    """The members of an answer that are not arrays."""
    body = record.response.value
    return {name: value for name, value in body.items() if type(value) is not list} if type(body) is dict else {}


def counters(record: Operation, listed: Pointer | None) -> list[tuple[Pointer | str, int]]:
    """The counts in a list's envelope, and in its headers."""
    found: list[tuple[Pointer | str, int]] = [
        (pointer, value)
        for pointer, value in leaves(_envelope(record))
        if type(value) is int and pointer != listed and len(pointer) <= _COUNTER_DEPTH and is_counter(str(pointer[-1]))
    ]
    return found + [
        (name, int(value)) for name, value in record.headers.items() if is_counter(name) and is_digits(value)
    ]


def whole_extents(extraction: Extraction, history: History) -> Whole:
    whole = Whole({template: set() for template in extraction.schema.types})
    for outlet in extraction.schema.outlets():
        for record in outlet.records if outlet.kind == "list" else ():
            if record.ordinal in extraction.initial:
                _consider(whole, extraction, history, outlet, record)
    return whole


def _consider(whole: Whole, extraction: Extraction, history: History, outlet: Outlet, record: Operation) -> None:
    call, route = extraction.manifest.calls[record.ordinal], outlet.route
    given = arguments(call.query, call.body)
    if not all(is_neutral(*pair, outlet.objects(record)) for pair in given.items()):
        return
    source = Source(history.before(0), route.type, route.spelled(call.values), route.conditions(call.values))
    listed, held = len(extraction.sightings.by_record[record.ordinal]), source.count()
    total = max((count for _, count in counters(record, outlet.pointer)), default=None)
    if listed == held and starts_at_zero(given) and (total is None or total <= listed) and not continues(record):
        whole.ordinals.add(record.ordinal)
        whole.lines.setdefault((outlet.tool.name, call.values), []).append(_switches(call))
        whole.extents[route.type].add(extent_of(source))
    elif total == held > listed:
        # Its pages, between them, showed as many as there are.
        whole.extents[route.type].add(extent_of(source))


def continues(record: Operation) -> bool:
    """Whether a recording says that more follows."""
    onward = (
        value
        for pointer, value in leaves(_envelope(record))
        if pointer and {"next", "more"} & set(words.words(str(pointer[-1])))
    )
    return any(onward) or 'rel="next"' in record.headers.get("link", "") or "next-page" in record.headers
