"""Observations: what one call did to one entity, as its answer or a later read shows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from attrs import Factory, define

from rea_sim.events.recorded import Record
from rea_sim.learn.history import History
from rea_sim.learn.reads.extraction import Extraction
from rea_sim.learn.reads.outlets import entity_places
from rea_sim.learn.reads.sightings import Sighting
from rea_sim.learn.reads.windows import returned_ids
from rea_sim.learn.writes.linking import named_ids
from rea_sim.learn.writes.targets import Target
from rea_sim.model.addresses import AtCollection, AtItem, ByValue, Part, is_bulk
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.model.tools import Call
from rea_sim.values import paths, words
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import Pointer, leaves, walk


@define(eq=False)
class Observation:
    record: Record
    call: Call
    step: int
    target: Target
    key: Key
    part: Part
    after: Object | None = None
    """The fields that were shown after the call. None for a delete, and when nothing showed them."""
    shown_by: int | None = None
    """The later read that supplied `after`, when the answer did not."""
    answered: tuple[Pointer, Object] | None = None
    """The entity within the call's answer."""
    read_back: Object = Factory(dict)
    """What reads showed before the next write."""
    dropped: frozenset[str] = frozenset()
    """The fields that the entity held, and that those reads would have shown and did not."""
    familiar: frozenset[str] = frozenset()
    """The fields of the views that had shown the entity before."""
    unknown: bool = False
    """An unmodelled write may have changed the entity since it was last shown."""

    @property
    def before(self) -> Entity | None:
        return self.part.entity

    @property
    def members(self) -> Object:
        return self.part.members


class Observer:
    def __init__(self, extraction: Extraction, history: History, fields: dict[str, set[str]]) -> None:
        self.extraction, self.manifest, self.history, self.fields = extraction, extraction.manifest, history, fields
        self._latest: dict[Key, Observation] = {}
        self._naming: dict[str, list[int]] = defaultdict(list)
        for write in self.manifest.writes:
            sent = [value for _, value in leaves(write.request.value) if is_key(value)]
            names = [*map(paths.decoded, self.manifest.calls[write.ordinal].values)]
            # A short number in a body is seldom an id, unless it stands in an array.
            names += [as_text(value) for value in sent if len(as_text(value)) >= 8]
            names += [as_text(v) for p, v in leaves(write.request.value) if p and isinstance(p[-1], int) and is_key(v)]
            for name in dict.fromkeys(names):
                self._naming[name].append(self.manifest.step[write.ordinal])

    def observe(self, target: Target, record: Record, part: Part, index: int) -> Observation | None:
        """None when nothing shows which entity a create made."""
        step, call = self.manifest.step[record.ordinal], self.manifest.calls[record.ordinal]
        key = part.entity.key if part.entity else self._created(target, record, part, index)
        if key is None:
            return None
        found = Observation(record, call, step, target, key, part, answered=self._in_answer(target, record, key, part))
        if target.effect == "delete":
            return found
        self._read_back(found)
        found.familiar = self._familiar(key, step)
        if found.answered:
            found.after = self._with_beside(found)
        elif not (target.is_action and self._awaits_check(found)) and (sighting := self._first_showing(found)):
            found.after, found.shown_by = self.extraction.stored(sighting), sighting.record.ordinal
        self._latest[key] = found
        return found

    def _awaits_check(self, found: Observation) -> bool:
        """Whether another tool wrote the entity, and no read has shown it since."""
        earlier = self._latest.get(found.key)
        if earlier is None or earlier.call.tool is found.call.tool or earlier.after is None:
            return False
        shown = next(iter(self.extraction.sightings.after(found.key, earlier.step)), None)
        return shown is None or shown.step > found.step

    def _with_beside(self, found: Observation) -> Object:
        assert found.answered
        pointer, shown = found.answered
        body = found.record.response.value
        names = self.extraction.beside[found.key[0]] if pointer and type(body) is dict else ()
        return {**shown, **{ASIDE + name: body[name] for name in names if name in body}}

    def _places(self, target: Target, record: Record) -> Iterator[tuple[Pointer, Object]]:
        if not record.response.usable:
            return iter(())
        if target.address and not is_bulk(target.address):
            return entity_places(record.response.value)
        return (
            (p, v)
            for p, v in walk(record.response.value)
            if type(v) is dict and 0 < len(p) < 3 and isinstance(p[-1], int)
        )

    def _in_answer(self, target: Target, record: Record, key: Key, part: Part) -> tuple[Pointer, Object] | None:
        identity, fields = self.extraction.graph.id_field(key[0]), self.fields[key[0]]
        for pointer, found in self._places(target, record) if not target.field else ():
            if is_key(found.get(identity)) and as_text(found[identity]) == key[2]:
                others = found.keys() - {identity}
                if (
                    target.effect != "create"
                    and target.address
                    and is_bulk(target.address)
                    and others.isdisjoint(fields)
                ):
                    continue  # A status for each id, not the entity.
                most = 2 * len(others & fields) >= len(fields) - 1
                if others and (
                    most
                    or not fields
                    or not others.isdisjoint(part.members)
                    or target.effect == "delete"
                    or isinstance(pointer[-1:] and pointer[-1], int)
                ):
                    return pointer, found
        return None

    def _created(self, target: Target, record: Record, part: Part, index: int) -> Key | None:
        route, call = target.route, self.manifest.calls[record.ordinal]
        identity = self.extraction.graph.id_field(route.type)
        if route.key_from is not None:
            return route.type, part.collection, route.key(call.values)[2]
        placed = [as_text(found[identity]) for _, found in self._places(target, record) if is_key(found.get(identity))]
        if isinstance(target.address, AtCollection) and target.address.elements is not None:
            return (route.type, part.collection, placed[index]) if index < len(placed) else None
        location = paths.split(record.headers.get("location", "").partition("?")[0])[-1:]
        body = record.response.value if type(record.response.value) is dict else {}
        keyed = [as_text(value) for name, value in body.items() if words.is_reference(name) and is_key(value)]
        location += tuple(keyed if len(keyed) == 1 and not placed and not route.pinned else ())
        returned = [*placed, *named_ids(record), *returned_ids(record, identity), *map(paths.decoded, location)]
        step = self.manifest.step[record.ordinal]
        for name in returned:
            key = route.type, part.collection, name
            if not self.history.latest(key) and (name in placed or any(self.extraction.sightings.after(key, step))):
                return key
        return None if placed or route.pinned else self._newly_listed(route.type, part, record)

    def _newly_listed(self, type: str, part: Part, record: Record) -> Key | None:
        """The one entity that the next read of the collection shows and that was not held before."""
        seen, step = self.extraction.sightings.by_type[type], self.manifest.step[record.ordinal]
        epoch = self.manifest.writes_before(record) + 1
        for index in range(bisect_right(seen, step, key=lambda sighting: sighting.step), len(seen)):
            sighting = seen[index]
            if self.manifest.writes_before(sighting.record) > epoch + 8:
                break
            if sighting.key[1] == part.collection and sighting.key not in self.history.versions:
                shown = self.extraction.sightings.by_record[sighting.record.ordinal]
                new = [other.key for other in shown if other.key not in self.history.versions]
                sent = as_text(part.members.get(sighting.outlet.id_field))
                if sighting.outlet.kind == "list" or sent == sighting.key[2]:
                    return new[0] if len(new) == 1 else None
        return None

    def _later(self, found: Observation) -> Iterator[Sighting]:
        """The sightings of the entity after the call has ended, up to the next write that names it."""
        steps, root = self._naming.get(found.key[2], []), self.manifest.root(found.call.tool.template)
        rest = (steps[index] for index in range(bisect_right(steps, found.step), len(steps)))
        own = (s for s in rest if len(found.key[2]) >= 8 or self._root_at(s) == root)
        stop = next(own, len(self.manifest.records))
        for sighting in self.extraction.sightings.after(found.key, found.step):
            if sighting.step > stop:
                return
            if self.manifest.precedes(found.record, sighting.record):
                yield sighting

    def _root_at(self, step: int) -> str:
        return self.manifest.root(self.manifest.calls[self.manifest.records[step].ordinal].tool.template)

    def _first_showing(self, found: Observation) -> Sighting | None:
        target, outlets = found.target, self.extraction.graph.types[found.key[0]]
        several = len(target.calls) > 1 or isinstance(target.address, ByValue)
        lists_count = target.effect == "create" or several or outlets[0].kind != "item"
        sent = (
            found.members.keys() & self.fields[found.key[0]]
            if target.variant or len(target.calls) > 1
            else set(found.members)
        )
        for sighting in self._later(found):
            if sighting.variant or (sighting.outlet.kind == "list" and not lists_count):
                continue
            if sighting.outlet.kind == "field" and sighting.outlet.field != target.field:
                continue
            if isinstance(target.address, AtItem | AtCollection) or sent <= sighting.shown.keys():
                return sighting
        return None

    def _read_back(self, found: Observation) -> None:
        epoch, covered = self.manifest.writes_before(found.record) + 1, set()
        touched: set[str] = set()
        for sighting in self.extraction.sightings.after(found.key, found.step):
            if self.manifest.writes_before(sighting.record) > epoch:
                break
            if sighting.epoch == epoch and not sighting.variant:
                shown = {n: v for n, v in self.extraction.stored(sighting).items() if n not in touched}
                found.read_back = {**shown, **found.read_back}
                touched.update(self.extraction.touches.get(sighting.outlet.tool.name, ()))
                covered |= self.extraction.spellings[sighting.look].shown - sighting.shown.keys()
        found.dropped = frozenset(
            covered & found.before.fields.keys() - found.read_back.keys() - touched if found.before else ()
        )

    def _familiar(self, key: Key, step: int) -> frozenset[str]:
        seen = self.extraction.sightings.by_entity.get(key, [])
        if (versions := self.history.versions.get(key)) and versions[0][0] >= 0:
            return frozenset(self.fields[key[0]])
        looks = {sighting.look for sighting in seen[:16] if sighting.step < step}
        return frozenset(name for look in looks for name in self.extraction.spellings[look].shown)
