"""Candidates: each address by which a tool's calls could be naming entities that differ across them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from attrs import evolve

from rea_sim.learn.observe.arrivals import Arrivals
from rea_sim.learn.observe.differences import MOST_LEAVES, Change, Differences, Holders
from rea_sim.learn.observe.routes import Routes, affinity
from rea_sim.model.addresses import ByKey
from rea_sim.model.operations import Operation
from rea_sim.model.slots import Elements, Slot, reached
from rea_sim.model.state import Key
from rea_sim.model.tools import Call, Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Json, as_text, is_key, kind
from rea_sim.values.pointers import EACH, Pointer, at, generalised, leaves, walk

Source: TypeAlias = int | Slot
"""Where a call holds a key: at an index among its path's values, or in a slot."""

_LISTED = re.compile(r"(.*[\[(]|)[^\[\](),]+((?:,[^\[\](),]+)*)([\])]*)")
_LONGEST_LIST = 4096


def sources(call: Call) -> Iterator[tuple[Source, str]]:
    """Each scalar of a call that could be a key, with its place."""
    yield from enumerate(map(paths.decoded, call.values))
    slots = [Slot(generalised(p)) for p, value in islice(leaves(call.body), MOST_LEAVES) if p and is_key(value)]
    for slot in dict.fromkeys([*_query_slots(call), *slots]):
        values = (value for _, value in islice(reached(slot.root(call), slot.pointer), MOST_LEAVES))
        yield from ((slot, as_text(value)) for value in values if is_key(value))


def _query_slots(call: Call) -> Iterator[Slot]:
    for name, value in call.query:
        is_repeated = name.endswith("[]") or sum(other == name for other, _ in call.query) > 1
        yield Slot((EACH if is_repeated else 0,), name)
        if len(value) < _LONGEST_LIST and (listed := _LISTED.fullmatch(value)) and (listed[1] or listed[2]):
            yield Slot((EACH,), name, (listed[1], listed[3]))


class Candidates:
    def __init__(self, differences: Differences, holders: Holders, arrivals: Arrivals, routes: Routes) -> None:
        self.differences, self.holders, self.arrivals, self.routes = differences, holders, arrivals, routes
        self.manifest, self._schema = differences.manifest, differences.extraction.schema

    def of(self, tool: Tool, records: Sequence[Operation]) -> list[ByKey]:
        found = [ByKey(passage.route) for passage in self.routes.items_along(tool)]
        held: dict[tuple[Source, str, str], list[tuple[Call, Key]]] = {}
        made: dict[str, list[tuple[Call, Key]]] = {}
        for record in records:
            call = self.manifest.calls[record.ordinal]
            for source, field, key in self._differing(record, call):
                held.setdefault((source, key[0], field), []).append((call, key))
            for type, arrivals in self.arrivals.after(record).items():
                receipted = [arrival for arrival in arrivals if arrival.receipted]
                made.setdefault(type, []).extend((call, arrival.key) for arrival in receipted or arrivals)
        for (source, type, field), named in held.items():
            found += self._naming(tool, source, type, field, named)
        for type, named in made.items():
            found += self._making(tool, type, named)
        widened = (wide for address in found if (wide := self._also_alone(address, records)))
        return list(dict.fromkeys([*found, *widened]))

    def _differing(self, record: Operation, call: Call) -> Iterator[tuple[Source, str, Key]]:
        """The entities whose keys a call holds, unless the sightings around it show them as they were."""
        for source, value in sources(call):
            for type, field in () if self._selects(source, call) else self.holders.fields(value):
                for key in self.holders.of(type, field, value):
                    difference = self.differences.of(key, self.differences.step(record))
                    is_named = field == self._schema.id_field(type) or difference.before.get(field) == value
                    if is_named and (difference.moved or difference.change in (Change.CHANGED, Change.VANISHED)):
                        yield source, field, key

    def _selects(self, source: Source, call: Call) -> bool:
        """An id within a filter is one condition among those that the filter could hold."""
        if not isinstance(source, Slot):
            return False
        if source.brackets:
            reads = (outlet.tool for outlet in self._schema.outlets() if outlet.kind == "list")
            return bool(words.words(source.brackets[0])) and any(source.name in read.query_names for read in reads)
        is_clause = len(source.pointer) > 2 and source.pointer[-1] != EACH and not _equates_id(source.pointer)
        return is_clause and words.squashed(str(source.pointer[0])) in words.SELECTOR_NAMES

    def _naming(
        self, tool: Tool, source: Source, type: str, field: str, named: list[tuple[Call, Key]]
    ) -> Iterator[ByKey]:
        route = self._collection(tool, type, named, source)
        if isinstance(source, int) and any(
            p.route.type == type and p.route.key_from == source for p in self.routes.items_along(tool)
        ):
            return
        each = None
        if isinstance(source, Slot) and EACH in source.pointer:
            last = len(source.pointer) - source.pointer[::-1].index(EACH)
            own_kind = _kind_of(source, named[0][0])
            each = Elements(
                evolve(source, pointer=source.pointer[:last]), "object" if source.pointer[last:] else own_kind
            )
            source = evolve(source, kind=own_kind)
        route, index = with_source(route, tool, source)
        key_field = "" if field == self._schema.id_field(type) else field
        yield ByKey(evolve(route, key_from=index, key_field=key_field), each)

    def _collection(self, tool: Tool, type: str, named: list[tuple[Call, Key]], taken: Source | None = None) -> Route:
        """A route to the collection of some entities: as the path has it, else from wherever the calls spell it."""
        along = (passage.route for passage in self.routes.collections_along(tool) if passage.route.type == type)
        if route := next(along, None):
            return route
        route, indexes = Route(type), []
        for position in range(len(paths.parameter_positions(type))):
            votes: dict[Source, set[int]] = {}
            for call, key in named[:MOST_LEAVES]:
                wanted = paths.decoded(paths.values_in(type, key[1])[position])
                for source in (source for source, value in sources(call) if value == wanted and source != taken):
                    votes.setdefault(source, set()).add(id(call))
            best = max(votes, key=lambda source: len(votes[source]), default=None)
            if best is None or 2 * len(votes[best]) <= len({id(call) for call, _ in named[:MOST_LEAVES]}):
                return Route(type)
            route, index = with_source(route, tool, best)
            indexes.append(index)
        return evolve(route, collection_from=tuple(indexes))

    def _making(self, tool: Tool, type: str, named: list[tuple[Call, Key]]) -> Iterator[ByKey]:
        route = self._collection(tool, type, named)
        is_along = any(passage.route == route for passage in self.routes.collections_along(tool))
        if not (is_along or route.collection_from or self._is_free(tool, type, named)):
            route = evolve(route, pinned=named[0][1][1])
        keyed = (source for call, key in named for source, value in sources(call) if value == key[2])
        for source in dict.fromkeys(keyed):
            if isinstance(source, int) or (source.name and EACH not in source.pointer):
                own, index = with_source(route, tool, source)
                yield ByKey(evolve(own, key_from=index), creates=True)
        yield ByKey(route, creates=True)
        for call in {id(call): call for call, _ in named}.values():
            for pointer, array in islice(walk(call.body), MOST_LEAVES):
                if kind(array) == "array" and array and (kind(array[0]) == "object" or is_key(array[0])):
                    yield ByKey(route, Elements(Slot((*generalised(pointer), EACH)), kind(array[0])), creates=True)

    def _is_free(self, tool: Tool, type: str, named: list[tuple[Call, Key]]) -> bool:
        """Whether a create whose path names no collection can be taken to work wherever its path leads."""
        if paths.parameter_positions(type):
            return False
        if not tool.parameters:
            return affinity(tool.template, type) > 0
        return bool(self.routes.items_along(tool)) and len({call.values for call, _ in named}) > 1

    def _also_alone(self, address: ByKey, records: Sequence[Operation]) -> ByKey | None:
        """Some calls send one element in place of the array, and are answered in the same form."""
        each = address.each
        if each is None or each.slot.name or EACH in each.slot.pointer[:-1]:
            return None
        kinds = {kind(at(self.manifest.calls[record.ordinal].body, each.slot.pointer[:-1])) for record in records}
        forms = {_form(record.response.value) for record in records}
        return evolve(address, each=evolve(each, alone=True)) if each.kind in kinds and len(forms) == 1 else None


def with_source(route: Route, tool: Tool, source: Source) -> tuple[Route, int]:
    """A route that reads a source too, and the index at which it does."""
    if isinstance(source, int):
        return route, source
    return evolve(route, arguments=(*route.arguments, source)), len(tool.parameters) + len(route.arguments)


def _equates_id(pointer: Pointer) -> bool:
    """`{"where": {"id": {"_eq": 7}}}` names one entity, as a key does."""
    return pointer[1:-1] == ("id",) and words.OPERATOR_WORDS.get(words.squashed(str(pointer[-1]))) == "eq"


def _kind_of(slot: Slot, call: Call) -> str:
    return next(kind(value) for _, value in reached(slot.root(call), slot.pointer) if is_key(value))


def _form(answer: Json) -> object:
    return frozenset((name, kind(value)) for name, value in answer.items()) if type(answer) is dict else kind(answer)
