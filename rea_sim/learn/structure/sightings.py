"""Sightings: each time that a read showed an entity, indexed by the entity."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet, plain_arguments
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, is_key
from rea_sim.values.pointers import at

Variant = tuple[str, ...]


class Sighting(NamedTuple):
    step: int
    key: Key
    shown: Object
    record: Operation
    outlet: Outlet
    variant: Variant
    epoch: int | None

    @property
    def look(self) -> tuple[str, Variant]:
        return self.outlet.tool.name, self.variant


def variant_of(outlet: Outlet, call: Call) -> Variant:
    """The arguments that may change which fields a call shows."""
    if outlet.kind == "list":
        return tuple(sorted(f"{name}={value}" for name, value in plain_arguments(call) if name in outlet.switches))
    return tuple(sorted({f"{name}={value}" for name, value in outlet.route.rest(call)}))


class Sightings:
    def __init__(self, manifest: Manifest, schema: Schema) -> None:
        self.by_record: dict[int, list[Sighting]] = {}
        self.by_entity: dict[Key, list[Sighting]] = defaultdict(list)
        self.by_type: dict[str, list[Sighting]] = {template: [] for template in schema.types}
        self.outlets = {outlet.tool.name: outlet for outlet in schema.outlets()}
        found = [(manifest.step[r.ordinal], r, outlet) for outlet in schema.outlets() for r in outlet.records]
        for step, record, outlet in sorted(found, key=lambda triple: triple[0]):
            call, epoch = manifest.calls[record.ordinal], manifest.epoch(record)
            variant = variant_of(outlet, call)
            shown = [Sighting(step, *pair, record, outlet, variant, epoch) for pair in _shown(outlet, record, call)]
            self.by_record[record.ordinal] = shown
            self.by_type[outlet.route.type] += shown
            for sighting in shown:
                self.by_entity[sighting.key].append(sighting)
        self.by_entity = dict(self.by_entity)

    def after(self, key: Key, step: int) -> Iterator[Sighting]:
        found = self.by_entity.get(key, [])
        first = bisect_right(found, step, key=lambda sighting: sighting.step)
        return (found[index] for index in range(first, len(found)))


def _shown(outlet: Outlet, record: Operation, call: Call) -> Iterator[tuple[Key, Object]]:
    route, values = outlet.route, outlet.values(call)
    if outlet.kind == "field":
        if (value := at(record.response.value, outlet.pointer)) is not ABSENT:
            yield route.key(values), {outlet.field: value}
        return
    for shown in outlet.objects(record):
        if outlet.is_keyless:
            yield route.key(values), shown
        elif is_key(identity := shown.get(outlet.id_field)):
            key = route.type, route.collection_of(shown, values), as_text(identity)
            asked = values[route.key_from] if route.key_from is not None and not route.key_field else key[2]
            if as_text(shown.get(route.also_by)) == paths.decoded(asked) or key[2] in (
                asked,
                paths.decoded(asked),
                paths.decoded(asked.replace("+", " ")),
            ):
                yield key, shown
