"""Nests: the member in which an entity holds its fields while its id stands outside, as JSON:API's `attributes`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from attrs import Factory, define

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.places import answer_places, array_places
from rea_sim.model.layouts import Layout, Wrapping
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at, walk

_CALLS = 24
_OBJECTS = 200


@define
class Nest:
    name: str
    marks: set[str]
    """What writes send beside it unchanged, such as the name of a type."""
    varied: set[str]
    """What writes send beside it with several values."""
    keys: set[str] = Factory(set)
    """The members beside it whose values stand in paths."""
    outer: set[str] = Factory(set)
    surplus: int = 0
    """How many more members it was shown with than there were scalars beside it."""

    def is_in(self, found: Object) -> bool:
        return type(inner := found.get(self.name)) is dict and not self.keys.isdisjoint(found.keys() - inner.keys())

    def weigh(self, objects: list[Object], passed: set[str]) -> None:
        holders = [found for found in objects if type(found.get(self.name)) is dict]
        for found in holders:
            own = found.keys() - found[self.name].keys()
            self.keys.update(name for name in own if is_key(found[name]) and as_text(found[name]) in passed)
        for found in filter(self.is_in, holders):
            self.outer |= found.keys() - {self.name}
            self.surplus += len(found[self.name]) - sum(is_key(found[name]) for name in found.keys() - self.marks)

    @property
    def holds_fields(self) -> bool:
        """Whether it is most of an entity, and all of it that writes set."""
        return self.surplus > 0 and self.varied <= self.keys and len(self.marks - self.keys) <= 1


class Nests:
    def __init__(self, manifest: Manifest, records: Mapping[str, list[Operation]]) -> None:
        """`records` are each tool's usable answers."""
        self._records, sent = records, _sent(manifest)
        passed = {paths.decoded(value) for call in manifest.calls.values() for value in call.values}
        answers = (record for own in records.values() for record in own[:_CALLS] if sent)
        shown = [found for record in answers for *_, objects in _places(record) for found in objects[:_CALLS]]
        for nest in sent:
            nest.weigh(shown, passed)
        found = [nest for nest in sent if nest.holds_fields]
        self._nests = [
            nest for nest in found if not any(nest.name in o.outer and o.surplus > nest.surplus for o in found)
        ]
        self._by_collection = {
            _collection(tool): layout.wrapping for tool in manifest.tools.values() for layout in self._shown(tool)
        }

    def layouts(self, tool: Tool) -> Iterator[Layout]:
        """A list that was only seen empty has the rows of the other answers at its path."""
        yield from self._shown(tool)
        if wrapping := self._by_collection.get(_collection(tool)):
            for record in self._records[tool.name][:1]:
                empty = (p for p in array_places(record.response.value) if not at(record.response.value, p))
                yield from (Layout(pointer, "array", wrapping=wrapping) for pointer in empty if not tool.writes)

    def _shown(self, tool: Tool) -> Iterator[Layout]:
        for nest in self._nests:
            held: dict[tuple[Pointer, bool], list[Object]] = defaultdict(list)
            for record in self._records[tool.name][:_CALLS]:
                for pointer, is_array, objects in _places(record):
                    held[pointer, is_array] += filter(nest.is_in, objects)
            for (pointer, is_array), rows in sorted(held.items(), key=lambda pair: _rank(*pair[0])):
                if rows:
                    yield Layout(pointer, "array" if is_array else "one", wrapping=_wrapping(nest, rows))


def _collection(tool: Tool) -> str:
    return paths.pattern(tool.template).removesuffix("/{}")


def _rank(pointer: Pointer, is_array: bool) -> tuple[bool, bool]:
    return bool(pointer) and pointer[-1] not in (*words.LIST_MEMBERS, *words.WRAPPERS), is_array


def _places(record: Operation) -> Iterator[tuple[Pointer, bool, list[Object]]]:
    """Where entities may stand in an answer, whether in an array, and the objects that do."""
    body = record.response.value
    yield from ((pointer, False, [found]) for pointer, found in answer_places(body) if 0 not in pointer)
    for pointer in array_places(body):
        yield pointer, True, [row for row in at(body, pointer)[:_OBJECTS] if type(row) is dict]


def _wrapping(nest: Nest, rows: list[Object]) -> Wrapping:
    """A mark is no field, so that a field may have its name."""
    constants = {name: rows[0][name] for name in sorted(nest.marks - nest.keys) if name in rows[0]}
    return Wrapping(nest.name, frozenset(nest.outer - constants.keys()), constants=constants)


def _sent(manifest: Manifest) -> list[Nest]:
    """The members in which writes send objects, each with the scalars that they send beside it."""
    beside: dict[str, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
    for tool in manifest.tools.values():
        for record in manifest.successes(tool)[:_CALLS] if tool.writes else ():
            for found in (each for _, each in islice(walk(record.request.value), _OBJECTS) if type(each) is dict):
                for name in (name for name, member in found.items() if type(member) is dict):
                    sent = beside[name]
                    for other, value in found.items():
                        if type(value) not in (dict, list):
                            sent[tool.name, other].add(as_text(value))
    nests = []
    for name, sent in beside.items():
        varied = {other for (_, other), texts in sent.items() if len(texts) > 1}
        nests.append(Nest(name, {other for _, other in sent} - varied, varied))
    return nests
