"""Lists: which array of an answer holds its entities, and which field tells them apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rea_sim.learn.structure.keys import preference
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import SAMPLE, Flow
from rea_sim.learn.structure.outlets import Outlet, own_route, path_of, readable
from rea_sim.learn.structure.places import array_places, is_named_id, is_usual
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at

_FIRST_FEW = 8
"""How many of a tool's recordings are searched for arrays."""


def arrays_of(manifest: Manifest, tool: Tool) -> list[Outlet]:
    """A candidate for each place at which a tool's answers hold an array of objects. None has an identity yet."""
    records, template = readable(manifest, tool), path_of(tool)
    bodies = [record.response.value for record in records[:SAMPLE]]
    searched = [*bodies[:_FIRST_FEW], *bodies[_FIRST_FEW:][-_FIRST_FEW:]]
    return [
        Outlet(manifest, tool, "list", pointer, "", own_route(template, False), _with(pointer, records), path=template)
        for pointer in dict.fromkeys(place for body in searched for place in array_places(body))
        if all(type(row) is dict for body in bodies if type(rows := at(body, pointer)) is list for row in rows)
    ]


def _with(pointer: Pointer, records: list[Operation]) -> list[Operation]:
    """A list may be a bare array for some calls and a page for others. A view has one of the two forms."""
    return [record for record in records if (type(record.response.value) is list) == (not pointer or pointer[0] == 0)]


def _pages(outlet: Outlet) -> list[list[Object]]:
    return [rows for record in outlet.records[:SAMPLE] if (rows := outlet.objects(record))]


def distinct_fields(outlet: Outlet) -> Iterator[str]:
    """The fields that every row has, and in which no two rows of one answer agree."""
    pages = _pages(outlet)
    for name in pages[0][0] if pages else ():
        if all(len({as_text(row[name]) for row in rows if is_key(row.get(name))}) == len(rows) for rows in pages):
            yield name


class Support(NamedTuple):
    """What speaks for a field as the identity of a list's rows, the strongest first."""

    known: bool
    """A keyed read, or a correction, says so."""
    in_paths: int
    round_trip: bool
    """Creates were answered with its values, and other writes passed them."""
    named_as_id: bool
    in_writes: int
    """Writes were answered with its values, or passed them."""
    named_as_label: bool
    named_as_reference: bool

    @property
    def is_sure(self) -> bool:
        return any(self[:-1])


KNOWN = Support(True, 0, False, False, 0, False, False)


def _support(outlet: Outlet, name: str, known: str | None, flow: Flow) -> Support:
    column, several = outlet.column(name), any(len(rows) > 1 for rows in _pages(outlet))
    if name != known and not is_usual(name) and all(map(_is_clock, column)):
        column = {}
    # A lone row's fields are all distinct, so the one that a write passed may as well be a reference.
    passed = flow.of("argument", column) if several else 0
    answered = flow.of("result", column)
    return Support(
        known=name == known,
        in_paths=flow.of("path", column),
        round_trip=bool(passed and answered),
        named_as_id=is_named_id(name) or (bool(outlet.tool.procedure) and _is_id_of(name, outlet.path)),
        in_writes=passed + answered,
        named_as_label=is_usual(name),
        named_as_reference=several and words.is_reference(name),
    )


def _is_id_of(name: str, collection: str) -> bool:
    """As `book_id` and `audiobookid` are of `/books`."""
    noun = words.stems("".join(paths.split(collection)[-1:]))[-1:]
    return bool(noun) and words.squashed(name).endswith(f"{noun[0]}id")


def _is_clock(text: str) -> bool:
    return bool(timestamp(text)) or (text.isdigit() and len(text) in (10, 13) and text[0] in "12")


def _conflates(outlet: Outlet, name: str) -> bool:
    """Whether one value of a field stands, in two answers with no write between, for rows that are unlike."""
    first: dict[object, Object] = {}
    for row in outlet.rows:
        other = first.setdefault((row.values, row.epoch, as_text(row.fields.get(name))), row.fields)
        texts = [field for field, value in row.fields.items() if type(value) is str and field in other]
        if row.epoch is not None and 2 * sum(other[field] != row.fields[field] for field in texts) > len(texts):
            return True
    return False


def identity_of(
    outlet: Outlet, known: str | None, flow: Flow, peers: Sequence[Outlet] = ()
) -> tuple[str, Support] | None:
    """`peers` are the other lists of its collection, which must show the identity too."""
    if not _pages(outlet):
        return (known, KNOWN) if known else None
    names = sorted(distinct_fields(outlet), key=lambda name: preference(name)[0])
    common = [name for name in names if name == known or all(name in peer.rows[0].fields for peer in peers)]
    supported = [(name, support) for name in common or names if any(support := _support(outlet, name, known, flow))]

    def strength(pair: tuple[str, Support]) -> tuple[int, ...]:
        return pair[1][:4] if pair[1].named_as_id else pair[1]

    ranked = sorted(supported, key=strength, reverse=True)
    return next((pair for pair in ranked if any(pair[1][:4]) or not _conflates(outlet, pair[0])), None)


class Drawbacks(NamedTuple):
    """What speaks against an array as the list of an answer, the gravest first."""

    always_empty: bool
    doubtful_id: bool
    unexpected_name: bool
    shortness: int


def drawbacks(outlet: Outlet, support: Support) -> Drawbacks:
    longest = max(map(len, _pages(outlet)), default=0)
    return Drawbacks(not longest, not support.is_sure, not is_expected(outlet), -longest)


def is_expected(outlet: Outlet) -> bool:
    """Whether an array stands where lists do: at the root, under a usual name, or under its collection's."""
    name = str(outlet.pointer[-1]) if outlet.pointer else None
    return name is None or name in words.LIST_MEMBERS or name in paths.split(outlet.path)[-1:]
