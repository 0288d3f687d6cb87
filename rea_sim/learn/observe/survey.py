"""The survey: one pass that follows the capture without modelling it, noting what each call did."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.observe.effects import Effects
from rea_sim.learn.observe.extents import whole_extents
from rea_sim.learn.observe.history import History, Moment
from rea_sim.learn.observe.observations import Observation, Observer
from rea_sim.learn.observe.receipts import Receipts
from rea_sim.learn.observe.reconciling import reconcile
from rea_sim.learn.observe.routes import Routes
from rea_sim.learn.observe.selections import selected, selecting
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.model.addresses import ByKey, ByQuery, Part, naming_only_held
from rea_sim.model.bodies import BodyForm
from rea_sim.model.links import PARENT
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Source
from rea_sim.model.shares import about, shares
from rea_sim.model.state import Entity, Key
from rea_sim.model.tools import Call
from rea_sim.model.types import EntityType, Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, kind


def loose_form(target: Target, call: Call) -> BodyForm:
    """A form that unwraps a body as the target does, and takes any member."""
    root = "array" if kind(call.body) == "array" else "object"
    return BodyForm(envelope=target.envelope, root=root, optional=True, open=True)


class Survey:
    def __init__(self, extraction: Extraction) -> None:
        self.extraction, self.manifest = extraction, extraction.manifest
        self.routes = Routes(extraction)
        self.fields: dict[str, set[str]] = defaultdict(set)
        """For each type, the fields that any read showed."""
        for outlet in extraction.schema.outlets():
            self.fields[outlet.route.type] |= extraction.names(outlet)
        effects = Effects(extraction, self.routes, self.fields)
        self.targets = {tool.name: effects.targets(tool) for tool in self.manifest.tools.values() if tool.writes}
        extraction.disown(effects.made)
        self.history = History(extraction.entities)
        self.whole = whole_extents(extraction, self.history)
        self.by_record: dict[int, list[Observation]] = {}
        self.by_target: dict[Target, list[Observation]] = defaultdict(list)
        self.by_type: dict[str, list[Observation]] = defaultdict(list)
        self._observer = Observer(extraction, Receipts(effects.arrivals, self.history, self.fields), self.targets)
        self._calls = {target: {call.ordinal for call in target.calls} for target in chain(*self.targets.values())}
        self._unknown: set[Key] = set()
        for step, record in enumerate(self.manifest.records):
            if self.manifest.changes_state(record):
                self._write(step, record)
            elif record.ordinal not in extraction.initial:
                self._read(step, record)
        reconcile(extraction, self.by_target.values())

    def before(self, record: Operation) -> Moment:
        return self.history.before(self.manifest.step[record.ordinal])

    def after(self, record: Operation) -> Moment:
        return self.history.before(self.manifest.step[record.ordinal] + 1)

    def settled(self, read: Operation) -> Moment:
        """The state at a read, with all that the reads up to the next write show of it."""
        count, writes = self.manifest.writes_before(read), self.manifest.writes
        return self.before(writes[count]) if count < len(writes) else self.history.before(len(self.manifest.records))

    def _merge(self, step: int, key: Key, fields: Object, dropped: set[str] | None = None) -> None:
        held = self.history.latest(key)
        merged = {name: value for name, value in held.fields.items() if name not in (dropped or ())} if held else {}
        merged.update(fields)
        if held is None or merged != held.fields:
            self.history.put(step, key, merged)

    def _read(self, step: int, record: Operation) -> None:
        call, extraction = self.manifest.calls[record.ordinal], self.extraction
        outlet = extraction.sightings.outlets.get(call.tool.name)
        if outlet is None or self.manifest.epoch(record) is None:
            return
        for sighting in (seen := extraction.sightings.by_record.get(record.ordinal, [])):
            fields = extraction.stored(sighting)
            dropped = set() if sighting.variant else extraction.spellings[sighting.look].shown - sighting.shown.keys()
            self._merge(step, sighting.key, fields, dropped)
            self._unknown.discard(sighting.key)
        if outlet.kind == "item" and self.manifest.is_absence(record):
            if gone := outlet.route.find(self.history.before(step), outlet.values(call)):
                self.history.put(step, gone.key, None)
        elif outlet.kind == "list" and record.succeeded and self.whole.lists_all(call, record, len(seen)):
            self._drop_unlisted(step, outlet.route, call, {sighting.key for sighting in seen})

    def _drop_unlisted(self, step: int, route: Route, call: Call, listed: set[Key]) -> None:
        """An entity is gone when a whole list lacks it and nothing shows it again."""
        for entity in list(self._vanished(route.type, route.spelled(call.values), step)):
            if route.admits(entity, call.values) and entity.key not in listed:
                self.history.put(step, entity.key, None)

    def _vanished(self, type: str, collection: str, step: int) -> Iterator[Entity]:
        """The held entities that no read shows from this step on."""
        for key in self.history.live[type, collection]:
            seen = self.extraction.sightings.by_entity.get(key)
            if (not seen or seen[-1].step < step) and (entity := self.history.latest(key)):
                yield entity

    def _write(self, step: int, record: Operation) -> None:
        call = self.manifest.calls[record.ordinal]
        targets = self.targets[call.tool.name] if record.succeeded else []
        if any(target.document for target in targets):
            return
        if (
            found := self._shared(targets, record) if targets and targets[0].is_shared else self._whole(targets, record)
        ) is None:
            self._mark_unknown(record)
            return
        self.by_record[record.ordinal] = found
        for observation in found:
            self._note(observation)

    def _whole(self, targets: list[Target], record: Operation) -> list[Observation] | None:
        """By the first target that has the call."""
        call = self.manifest.calls[record.ordinal]
        for target in targets:
            if record.ordinal in self._calls[target] and (parts := self.parts(target, record, call)) is not None:
                return self._observer.observe(target, record, parts)
        return None

    def _shared(self, targets: list[Target], record: Operation) -> list[Observation] | None:
        """Each target sees its own elements of the call, and what the answer says of them."""
        addresses = [target.address for target in targets if isinstance(target.address, ByKey)]
        try:
            found = shares(self.before(record), self._type(targets[0]), addresses, self.manifest.calls[record.ordinal])
        except Refused:
            return None
        parts = {targets[share.owner]: self.parts(targets[share.owner], record, share.call) or [] for share in found}
        ids = {
            target: {key[2] for key in self._observer.keys(target, record, own) if key} for target, own in parts.items()
        }
        observations, everyone = [], set().union(*ids.values())
        for target, own in parts.items():
            answer = evolve(record.response, value=about(record.response.value, ids[target], everyone - ids[target]))
            observations += self._observer.observe(target, evolve(record, response=answer), own)
        return observations

    def _type(self, target: Target) -> EntityType:
        return EntityType(target.route.type, self.extraction.schema.id_field(target.route.type))

    def _mark_unknown(self, record: Operation) -> None:
        """A write that cannot be followed may have changed any entity that its path names."""
        segments = paths.split(record.path)
        for template in self.extraction.schema.types:
            depth = len(paths.split(template))
            if len(segments) > depth and paths.fits(template, collection := paths.join(segments[:depth])):
                self._unknown.add((template, collection, paths.decoded(segments[depth])))

    def _note(self, found: Observation) -> None:
        found.unknown = found.key in self._unknown and found.before is not None
        self.by_target[found.target].append(found)
        self.by_type[found.key[0]].append(found)
        if found.before and found.before.key != found.key:
            self.history.put(found.step, found.before.key, None)
            self.history.put(found.step, found.key, found.before.fields)
        if found.target.effect == "delete":
            self.history.put(found.step, found.key, None)
        elif found.after is None:
            self._unknown.add(found.key)
            # Nothing shows the result, so the best guess is that it stored what it sent.
            held = found.before.fields if found.before else {}
            self._merge(found.step, found.key, {name: value for name, value in found.members.items() if name in held})
        else:
            self._merge(found.step, found.key, self._stored_by(found, found.after), set(found.dropped))

    def _stored_by(self, found: Observation, after: Object) -> Object:
        """A member that only an update's answer shows is no field of the entity."""
        parent = {} if found.part.parent is None else {PARENT: found.part.parent}
        readable = self.fields[found.key[0]]
        if found.before:
            after = {name: value for name, value in after.items() if name in readable or name in found.before.fields}
        return {**after, **parent}

    def parts(self, target: Target, record: Operation, call: Call) -> list[Part] | None:
        state, sort = self.before(record), self._type(target)
        assert target.address is not None
        if record.request.kind not in ("none", "json") and target.effect != "delete":
            return None
        if target.effect == "delete" and target.named_by_path and type(call.body) is not dict:
            call = evolve(call, body=ABSENT)
        try:
            if isinstance(target.address, ByQuery):
                return self._selected(target, target.address, record)
            call = naming_only_held(target.address, state, sort.id_field, call)
            return target.address.parts(state, sort, loose_form(target, call), call)
        except Refused:
            return None

    def _selected(self, target: Target, address: ByQuery, record: Operation) -> list[Part] | None:
        call, route = self.manifest.calls[record.ordinal], target.route
        given, rest = selecting(address, call)
        members = loose_form(target, call).members_of(rest or ABSENT)
        collection = route.spelled(call.values)
        held = list(Source(self.before(record), route.type, collection, route.conditions(call.values)).entities())
        identity = self.extraction.schema.id_field(route.type)
        chosen = selected(given, held, record.response.value, identity)
        return None if chosen is None else [Part(collection, entity, members) for entity in chosen]
