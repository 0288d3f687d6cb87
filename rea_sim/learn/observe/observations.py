"""Observations: what one call did to one entity, as its answer or a later read shows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from attrs import Factory, define

from rea_sim.learn.observe.differences import LONG_ID
from rea_sim.learn.observe.explanations import units
from rea_sim.learn.observe.receipts import Place, Receipts
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.addresses import ByKey, ByValue, Part
from rea_sim.model.operations import Operation
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_key
from rea_sim.values.pointers import leaves

_SIGHTINGS_RECALLED = 16


@define(eq=False)
class Observation:
    record: Operation
    call: Call
    step: int
    target: Target
    key: Key
    """As the call left it."""
    part: Part
    after: Object | None = None
    """The fields that were shown after the call. None for a delete, and when nothing showed them."""
    shown_by: int | None = None
    """The later read that supplied `after`, when the answer did not."""
    answered: Place | None = None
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
    def __init__(self, extraction: Extraction, receipts: Receipts, targets: Mapping[str, list[Target]]) -> None:
        self.extraction, self.manifest, self._receipts = extraction, extraction.manifest, receipts
        self.history, self.fields = receipts.history, receipts.fields
        self._targets = targets
        self._latest: dict[Key, Observation] = {}
        self._naming: dict[str, list[int]] = defaultdict(list)
        """For each possible id, the steps of the writes that name it."""
        for write in self.manifest.writes:
            for name in dict.fromkeys(self._possible_ids(write)):
                self._naming[name].append(self.manifest.step[write.ordinal])

    def _possible_ids(self, write: Operation) -> Iterator[str]:
        call = self.manifest.calls[write.ordinal]
        yield from map(paths.decoded, call.values)
        for pointer, value in leaves(write.request.value):
            # A short number in a body is seldom an id, unless it stands in an array or where its tool takes keys.
            in_array = pointer and isinstance(pointer[-1], int)
            if is_key(value) and (in_array or len(as_text(value)) >= LONG_ID):
                yield as_text(value)
        for address in (target.address for target in self._targets[call.tool.name] if target.effect != "create"):
            if isinstance(address, ByKey) and address.route.arguments:
                yield from (address.route.key(values)[2] for _, values in units(address, call))

    def observe(self, target: Target, record: Operation, parts: list[Part]) -> list[Observation]:
        """One for each part, but for those of a create whose entities nothing shows."""
        keys = self.keys(target, record, parts)
        return [self._observe(target, record, part, key) for part, key in zip(parts, keys, strict=True) if key]

    def keys(self, target: Target, record: Operation, parts: list[Part]) -> list[Key | None]:
        """The key under which the call leaves each part's entity."""
        if target.effect == "create":
            return self._receipts.made(target, record, parts)
        return [
            target.successors.get((record.ordinal, p.entity.key), p.entity.key) if p.entity else None for p in parts
        ]

    def _observe(self, target: Target, record: Operation, part: Part, key: Key) -> Observation:
        step, call = self.manifest.step[record.ordinal], self.manifest.calls[record.ordinal]
        answered = self._receipts.in_answer(target, record, key, part)
        found = Observation(record, call, step, target, key, part, answered=answered)
        if target.effect == "delete":
            return found
        self._read_back(found)
        found.familiar = self._familiar(key, step)
        if found.answered:
            found.after = self._with_beside(found)
        elif not (target.is_action and self._awaits_check(found)) and (sighting := self._first_showing(found)):
            found.after, found.shown_by = self.extraction.stored(sighting), sighting.record.ordinal
        if found.after is not None and target.effect == "create":
            found.after = self._shown_later(found) | found.after
        self._latest[key] = found
        return found

    def _shown_later(self, found: Observation) -> Object:
        """The members that a read shows as they were sent, though the call's answer may have left them out."""
        unshown = {name: value for name, value in found.members.items() if name not in (found.after or ())}
        later = islice(self.extraction.sightings.after(found.key, found.step), _SIGHTINGS_RECALLED if unshown else 0)
        stored = list(map(self.extraction.stored, later))
        return {name: sent for name, sent in unshown.items() if any(equal(s.get(name, ABSENT), sent) for s in stored)}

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

    def _later(self, found: Observation) -> Iterator[Sighting]:
        """The sightings of the entity after the call has ended, up to the next write that names it."""
        stop = self._next_naming(found)
        for sighting in self.extraction.sightings.after(found.key, found.step):
            if sighting.step > stop:
                return
            if self.manifest.precedes(found.record, sighting.record):
                yield sighting

    def _next_naming(self, found: Observation) -> int:
        """The step of the next write that names the entity, or the end of the capture."""
        id = found.key[2]
        steps, root = self._naming.get(id, []), self.manifest.root(found.call.tool.template)
        for index in range(bisect_right(steps, found.step), len(steps)):
            if len(id) >= LONG_ID or self._may_write(steps[index], found.key[0], root):
                return steps[index]
        return len(self.manifest.records)

    def _may_write(self, step: int, type: str, root: str) -> bool:
        tool = self.manifest.calls[self.manifest.records[step].ordinal].tool
        is_target = any(target.address and target.route.type == type for target in self._targets[tool.name])
        return is_target or self.manifest.root(tool.template) == root

    def _first_showing(self, found: Observation) -> Sighting | None:
        """The first later read that shows enough of the entity to stand in for the call's answer."""
        target, outlets = found.target, self.extraction.schema.types[found.key[0]]
        several = len(target.calls) > 1 or isinstance(target.address, ByValue)
        lists_count = target.effect == "create" or several or outlets[0].kind != "item"
        needed = self._must_be_shown(found)
        for sighting in self._later(found):
            if sighting.variant or (sighting.outlet.kind == "list" and not lists_count):
                continue
            if sighting.outlet.kind == "field" and sighting.outlet.field != target.field:
                continue
            if needed <= sighting.shown.keys():
                return sighting
        return None

    def _must_be_shown(self, found: Observation) -> set[str]:
        """Where the path does not name the entity, only seeing the sent members shows that the call wrote it."""
        target = found.target
        if target.named_by_path or target.effect == "create":
            return set()
        if target.variant or len(target.calls) > 1 or isinstance(target.address, ByValue):
            return found.members.keys() & self.fields[found.key[0]]
        return set(found.members)

    def _read_back(self, found: Observation) -> None:
        """Fill in `read_back` and `dropped`, leaving out the fields that reading itself changes."""
        epoch = self.manifest.writes_before(found.record) + 1
        missing: set[str] = set()
        touched: set[str] = set()
        for sighting in self.extraction.sightings.after(found.key, found.step):
            if self.manifest.writes_before(sighting.record) > epoch:
                break
            if sighting.epoch == epoch and not sighting.variant:
                shown = {name: value for name, value in self.extraction.stored(sighting).items() if name not in touched}
                found.read_back = {**shown, **found.read_back}
                touched.update(self.extraction.touches.get(sighting.outlet.tool.name, ()))
                missing |= self.extraction.spellings[sighting.look].shown - sighting.shown.keys()
        if found.before:
            found.dropped = frozenset((missing & found.before.fields.keys()) - found.read_back.keys() - touched)

    def _familiar(self, key: Key, step: int) -> frozenset[str]:
        versions = self.history.versions.get(key)
        created_in_capture = versions and versions[0][0] >= 0
        if created_in_capture:
            return frozenset(self.fields[key[0]])
        seen = self.extraction.sightings.by_entity.get(key, [])
        looks = {sighting.look for sighting in seen[:_SIGHTINGS_RECALLED] if sighting.step < step}
        return frozenset(name for look in looks for name in self.extraction.spellings[look].shown)
