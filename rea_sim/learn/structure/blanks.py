"""Finding blanks: fields that answers leave out when they are empty, and lists that they then write as null."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import SAMPLE
from rea_sim.learn.structure.places import array_places, is_named_id
from rea_sim.model.blanks import Blanks
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key, kind
from rea_sim.values.pointers import EACH, Pointer, at, generalised, walk

_MOST_VALUES = 5000
"""How many values of one answer are searched for objects."""
_FEWEST_FIELDS = 3
_EMPTY: dict[str, Json] = {"null": None, "string": "", "number": 0, "boolean": False, "array": [], "object": {}}


class _Shown(NamedTuple):
    moment: tuple[str, int]
    """An id, and how many writes had been made."""
    query: tuple[tuple[str, str], ...]
    fields: Object


class _Place:
    """The objects with an id that one tool's answers hold at one place."""

    def __init__(self, tool: Tool, pointer: Pointer) -> None:
        self.tool, self.pointer, self.shown = tool, pointer, list[_Shown]()

    @cached_property
    def always(self) -> set[str]:
        return set(self.shown[0].fields).intersection(*(each.fields for each in self.shown))

    @cached_property
    def ever(self) -> set[str]:
        return {name for each in self.shown for name in each.fields}

    @cached_property
    def values(self) -> dict[str, list[Json]]:
        """Of each field that only some of the objects have."""
        names = sorted(self.ever - self.always)
        return {name: [each.fields[name] for each in self.shown if name in each.fields] for name in names}

    @property
    def has_schema(self) -> bool:
        return len(self.always) >= _FEWEST_FIELDS and not self.is_mixed

    @property
    def is_mixed(self) -> bool:
        """Objects with little in common are of several kinds, or hold whatever they were sent."""
        return 4 * len(self.always) <= len(self.ever)

    def hides(self, name: str, other: "_Place") -> bool:
        """Whether it lacked a field of an entity at a moment at which another place showed it."""
        having = {each.moment for each in other.shown if name in each.fields}
        return any(each.moment in having and name not in each.fields for each in self.shown)

    def is_like(self, other: "_Place") -> bool:
        """A list may show less than an item does, so it learns nothing from one."""
        is_brief = self.pointer[-1:] == (EACH,) != other.pointer[-1:] and not self.tool.writes
        shares = 2 * len(self.ever & other.ever) > len(self.ever | other.ever)
        return shares and other.always <= self.ever and not is_brief


def find_blanks(manifest: Manifest) -> dict[str, Blanks]:
    """By tool."""
    tools = [tool for tool in manifest.tools.values() if not tool.procedure]
    places = [place for tool in tools for place in _places(manifest, tool)]
    places = _with_schema(places)
    moved = {*_moved_unsent(places, sent := _sent(manifest)), *_sent_empty(manifest, places)}
    fields, unwritten = _omitted(places, moved) if moved or _fills_in(places, sent) else ({}, ())
    nulls = _null_lists(manifest, tools)
    return {
        tool.name: Blanks(fields.get(tool.name, {}), unwritten, nulls.get(tool.name, ()))
        for tool in tools
        if tool.name in fields or tool.name in nulls
    }


def _with_schema(places: Sequence[_Place]) -> list[_Place]:
    """A tool may happen to show only alike objects of a store without a schema, which another tool shows whole."""
    mixed = {each.moment: each.fields for place in places if place.is_mixed for each in place.shown}
    own = (place for place in places if place.has_schema)
    return [place for place in own if not any(mixed.get(each.moment) == each.fields for each in place.shown)]


def _answered(manifest: Manifest, tool: Tool) -> list[Operation]:
    return [record for record in manifest.successes(tool)[:SAMPLE] if record.response.usable]


def _places(manifest: Manifest, tool: Tool) -> list[_Place]:
    found: dict[Pointer, _Place] = {}
    for record in _answered(manifest, tool):
        epoch = manifest.writes_before(record) + tool.writes
        for pointer, value in islice(walk(record.response.value), _MOST_VALUES):
            if type(value) is dict and (id := _id_of(value)):
                place = found.setdefault(generalised(pointer), _Place(tool, generalised(pointer)))
                place.shown.append(_Shown((id, epoch), record.query, value))
    return list(found.values())


def _id_of(found: Object) -> str:
    return next((as_text(value) for name, value in found.items() if is_named_id(name) and is_key(value)), "")


def _sent(manifest: Manifest) -> set[str | int]:
    bodies = (write.request.value for write in manifest.writes[:SAMPLE])
    return {pointer[-1] for body in bodies for pointer, _ in islice(walk(body), _MOST_VALUES) if pointer}


def _moved_unsent(places: Sequence[_Place], sent: set[str | int]) -> Iterator[str]:
    """The fields that an entity gained or lost, though no call sent them. A store without a schema has none."""
    for place in places:
        for earlier, later in pairwise(sorted(place.shown, key=lambda each: each.moment)):
            if (earlier.moment[0], earlier.query) == (later.moment[0], later.query):
                moved = (earlier.fields.keys() ^ later.fields.keys()) - sent
                yield from (name for name in moved if not place.hides(name, place))


def _sent_empty(manifest: Manifest, places: Sequence[_Place]) -> Iterator[str]:
    """The fields that some objects lack and none shows empty, though a write sent them so and was seen to store."""
    empty = {name for write in manifest.writes[:SAMPLE] if write.succeeded for name in _stored_empty(write, places)}
    shown = {name for place in places for each in place.shown for name, value in each.fields.items() if not value}
    return (name for place in places for name in place.values if name in empty and name not in shown)


def _stored_empty(write: Operation, places: Sequence[_Place]) -> Iterator[str]:
    """The empty members of an object in a body, if an entity shows all the texts that were sent beside them."""
    for sent in (value for _, value in islice(walk(write.request.value), _MOST_VALUES) if type(value) is dict):
        texts = {name: value for name, value in sent.items() if value and type(value) is str}
        shown = (each.fields for place in places for each in place.shown if texts.keys() & each.fields.keys())
        is_stored = (all(fields.get(name, text) == text for name, text in texts.items()) for fields in shown)
        if not all(sent.values()) and (not texts or any(is_stored)):
            yield from (name for name, value in sent.items() if not value)


def _written(places: Sequence[_Place]) -> set[str]:
    """The kinds of empty value that the application writes."""
    return {kind(value) for place in places for each in place.shown for value in each.fields.values() if not value}


def _fills_in(places: Sequence[_Place], sent: set[str | int]) -> bool:
    """Whether some write answers with an empty value that no call sent, as only an application with a schema does."""
    answered = (each.fields for place in places if place.tool.writes for each in place.shown)
    return any(not value and name not in sent for fields in answered for name, value in fields.items())


def _omitted(places: Sequence[_Place], moved: set[str]) -> tuple[dict[str, dict[Pointer, Object]], tuple[Json, ...]]:
    """By tool and place, what each missing field stands for; and the empty values that no field ever holds.

    An application that writes null somewhere is taken to leave out only the fields that `moved`.
    """
    written = _written(places)
    blanks = {
        place: {name: blank for name, blank in _blanks(place, written) if name in moved or "null" not in written}
        for place in places
    }
    lenders = [place for place in places if blanks[place]]
    found: dict[str, dict[Pointer, Object]] = defaultdict(dict)
    for place in places:
        alike = (other for other in lenders if other is place or place.is_like(other))
        lent = ((other, name, blank) for other in alike for name, blank in blanks[other].items())
        own = {name: blank for other, name, blank in lent if _lacks_only_blank(place, name, blank, other)}
        found[place.tool.name][place.pointer] = own
    kinds = {"null", *(kind(place.values[name][0]) for place in lenders for name in blanks[place])}
    return found, tuple(_EMPTY[each] for each in sorted(kinds - written))


def _blanks(place: _Place, written: set[str]) -> Iterator[tuple[str, Json]]:
    """A missing field stands for the empty value of its kind where the application never writes that, else for null."""
    for name, values in place.values.items():
        own = kind(values[0])
        is_own = own in ("boolean", "number", "array") and own not in written
        yield name, _EMPTY[own] if is_own or (own == "boolean" and all(values)) else None


def _lacks_only_blank(place: _Place, name: str, blank: Json, lender: _Place) -> bool:
    shown = (each.fields.get(name, ABSENT) for each in place.shown)
    return not (any(equal(value, blank) for value in shown) or place.hides(name, lender) or place.hides(name, place))


def _null_lists(manifest: Manifest, tools: Sequence[Tool]) -> dict[str, tuple[Pointer, ...]]:
    """Once one list is null for want of rows, so is every list, unless some list was seen empty."""
    lists: dict[tuple[str, Pointer], list[Json]] = {}
    for tool in tools:
        bodies = [record.response.value for record in _answered(manifest, tool)]
        pointers = dict.fromkeys(pointer for body in bodies[:8] + bodies[-8:] for pointer in _list_places(body))
        lists |= {(tool.name, pointer): [at(body, pointer) for body in bodies] for pointer in pointers}
    nulls = {place for place, values in lists.items() if None in values and [] not in values}
    everywhere = bool(nulls) and not any([] in values for values in lists.values())
    found: dict[str, tuple[Pointer, ...]] = defaultdict(tuple)
    for tool_name, pointer in (place for place in lists if everywhere or place in nulls):
        found[tool_name] += (pointer,)
    return found


def _list_places(body: Json) -> Iterator[Pointer]:
    """The arrays that are an answer, or stand in its envelope. Those in an entity are its fields."""
    if type(body) is not dict or not _id_of(body):
        yield from (pointer for pointer in array_places(body) if not pointer or not _id_of(at(body, pointer[:-1])))
