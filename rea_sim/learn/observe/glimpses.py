"""Glimpses: each time that any answer showed an entity, a write's own answer included."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from rea_sim.learn.observe.routes import affinity
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import Pointer

_MOST_OBJECTS = 64
_FEWEST_FIELDS = 3
"""An object with fewer of a type's fields than this may be anything's."""


class Glimpse(NamedTuple):
    step: int
    record: Operation
    shown: Object
    sighting: Sighting | None = None
    """None in a write's answer."""


class Glimpses:
    def __init__(self, extraction: Extraction, fields: dict[str, set[str]]) -> None:
        self._schema, self._fields, self._manifest = extraction.schema, fields, extraction.manifest
        self._likest = cache(self._types_like)
        self.by_entity: dict[Key, list[Glimpse]] = {
            key: [Glimpse(each.step, each.record, each.shown, each) for each in seen]
            for key, seen in extraction.sightings.by_entity.items()
            if key[0] in self._schema.types
        }
        self.answered: dict[int, dict[str, str]] = defaultdict(dict)
        """By a write's ordinal: the id of each entity in its answer, with its type."""
        self._located: dict[tuple[str, str], list[Key]] = defaultdict(list)
        for key in self.by_entity:
            self._located[key[0], key[2]].append(key)
        identities = {self._schema.id_field(type) for type in self._schema.types}
        for write in self._manifest.writes:
            answer = write.response.value if write.succeeded and write.response.usable else None
            for _, shown in islice(identified(answer, identities), _MOST_OBJECTS):
                self._add(write, shown)
        for seen in self.by_entity.values():
            seen.sort(key=lambda glimpse: glimpse.step)

    def _add(self, write: Operation, shown: Object) -> None:
        call = self._manifest.calls[write.ordinal]
        types = self._likest(frozenset(shown))
        if len(types) > 1:
            types = [type for type in types if affinity(call.tool.template, type)]
        if len(types) != 1 or not is_key(id := shown[self._schema.id_field(type := types[0])]):
            return
        self.answered[write.ordinal][id := as_text(id)] = type
        keys = self._located[type, id] if paths.parameter_positions(type) else [(type, type, id)]
        if len(keys) > 1:
            spelled = {*map(paths.decoded, call.values), *(as_text(value) for value in shown.values() if is_key(value))}
            keys = [key for key in keys if spelled.issuperset(map(paths.decoded, paths.values_in(type, key[1])))]
        if len(keys) == 1:
            self.by_entity.setdefault(keys[0], []).append(Glimpse(self._manifest.step[write.ordinal], write, shown))

    def _types_like(self, names: frozenset[str]) -> list[str]:
        """The types that have most of an object's members as fields, if they have most of them at all."""
        shared = {
            type: len(names & self._fields[type]) for type in self._schema.types if self._schema.id_field(type) in names
        }
        most = max(shared.values(), default=0)
        return (
            [type for type in shared if shared[type] == most]
            if most >= _FEWEST_FIELDS and 3 * most >= 2 * len(names)
            else []
        )


def identified(value: Json, identities: set[str], pointer: Pointer = ()) -> Iterator[tuple[Pointer, Object]]:
    """The outermost objects that hold an id, at any depth."""
    if type(value) is dict and any(is_key(value.get(name)) for name in identities):
        yield pointer, value
    elif type(value) in (dict, list):
        for step, inner in value.items() if type(value) is dict else enumerate(value):
            yield from identified(inner, identities, (*pointer, step))
