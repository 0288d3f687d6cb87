"""The gate's check of an item read."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.engine.draft import changed_fields
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, EntityUpdated
from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped, Write
from rea_sim.events.log import Event
from rea_sim.gate import attribution
from rea_sim.gate.checks import Checker, checking, confirmed, differences, settled, writes_of
from rea_sim.gate.resynchronising import resynchronised
from rea_sim.learn.comparing import Mismatch, mismatches
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.operations import Operation
from rea_sim.model.state import Entity, Key
from rea_sim.model.views import ItemView, Look
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import ABSENT, Object


class _Read(NamedTuple):
    """An item read, beside the entity as the gate's copy holds it."""

    record: Operation
    view: ItemView
    look: Look
    key: Key
    held: Entity | None

    def passed(self, confirming: Sequence[Pending], settling: Sequence[Pending]) -> CheckPassed:
        # A view of one field does not make the whole entity known.
        known = () if self.view.field else (self.key,)
        return CheckPassed(
            self.record.ordinal, self.view.tool, self.key, confirmed(confirming), settled(settling), known
        )


class ItemChecker(Checker):
    def check(self, record: Operation, view: ItemView) -> list[Event]:
        call = self.manifest.calls[record.ordinal]
        held = view.find(self.world.store, call)
        key = held.key if held else self._key_asked_for(record, view)
        look = view.look(call)
        if look is None or not self._is_comparable(record):
            return [CheckSkipped(record.ordinal, view.tool, "it shows nothing that the state would answer")]
        if self.overlaps(record, key):
            return [CheckSkipped(record.ordinal, view.tool, "a write to its entity was still running")]
        if self.world.taint.is_abandoned(key[1]):
            return [CheckSkipped(record.ordinal, view.tool, "an unmodelled write lies above its collection")]
        return self._compare(_Read(record, view, look, key, held))

    def touch(self, record: Operation, view: ItemView) -> list[Event]:
        """The effect of a read that writes."""
        held = view.find(self.world.store, self.manifest.calls[record.ordinal]) if record.succeeded else None
        if not held or not (changes := changed_fields(held.fields, self.model.touches[view.tool])):
            return []
        return [Commit(view.tool, (EntityUpdated(held.key, changes),), self.world.store.counter + 1)]

    def _sighting(self, record: Operation) -> Sighting | None:
        seen = self.survey.extraction.sightings.by_record.get(record.ordinal)
        return seen[0] if seen else None

    def _key_asked_for(self, record: Operation, view: ItemView) -> Key:
        sighting = self._sighting(record)
        return sighting.key if sighting else view.key(self.manifest.calls[record.ordinal])

    def _is_comparable(self, record: Operation) -> bool:
        answered = self.manifest.is_absence(record) or (record.succeeded and record.response.usable)
        return answered and not record.cached

    def _compare(self, read: _Read) -> list[Event]:
        record, view, _, key, held = read
        absent = self.manifest.is_absence(record)
        taken = None if absent else self._as_shown(held, record)
        if held is None and taken and not view.field and self._is_made_by_unmodelled_write(key):
            return [
                *self._take(record, key, taken),
                CheckSkipped(record.ordinal, view.tool, "it shows an entity that an unmodelled write made", (key,)),
            ]
        found = self._mismatches(read)
        events = [self._judge(read, [mismatch for mismatch in found if not self._is_excused(mismatch, read)])]
        stale = found or self.world.taint.is_unknown(key)
        # One field is not enough to make an entity from.
        usable = (taken or absent) and not (view.field and held is None)
        if stale and usable:
            events += self._take(record, key, taken)
        return events

    def _is_made_by_unmodelled_write(self, key: Key) -> bool:
        world = self.world
        return key not in world.ledger.written and key not in world.store.base.entities and world.taint.may_be_new(key)

    def _as_shown(self, held: Entity | None, record: Operation) -> Object | None:
        """The entity's fields once it has taken what the read shows, and lost what the read would have shown."""
        extraction, sighting = self.survey.extraction, self._sighting(record)
        if sighting is None:
            return None
        gone = extraction.spellings[sighting.look].shown - sighting.shown.keys()
        kept = {name: value for name, value in held.fields.items() if name not in gone} if held else {}
        return {**kept, **extraction.stored(sighting)}

    def _take(self, record: Operation, key: Key, fields: Object | None) -> list[Event]:
        return list(resynchronised(self.model, self.world.store, {key: fields}, record.start or 0))

    def _mismatches(self, read: _Read) -> list[Mismatch]:
        record, view, look, _, held = read
        if self.manifest.is_absence(record):
            return [] if held is None else [Mismatch((), held.fields, ABSENT)]
        if held is None:
            return [Mismatch((), ABSENT, record.response.value)]
        try:
            body = view.body(held, look._replace(shape=evolve(look.shape, required=frozenset())))
        except (Refused, KeyError):
            return [Mismatch(view.pointer, ABSENT, record.response.value, view.field or "")]
        found = list(mismatches(view, body, record.response.value, self.model.types[view.route.type].volatile))
        lacking = {name for name in look.shape.required if look.shape.spelled_as(held.fields, name) is ABSENT}
        lacking -= {mismatch.field for mismatch in found}
        return found + [Mismatch((*view.pointer, name), ABSENT, ABSENT, name) for name in sorted(lacking)]

    def _is_excused(self, mismatch: Mismatch, read: _Read) -> bool:
        """A field that this view had never shown of an initial entity is news, not a difference."""
        held = read.held
        first = self.world.store.base.entities.get(held.key) if held else None
        if first and held and mismatch.expected is ABSENT and mismatch.field not in held.fields:
            tools = {self.manifest.calls[ordinal].tool.name for ordinal in first.cited}
            return read.view.tool not in tools
        return self.is_rough(mismatch)

    def _judge(self, read: _Read, found: list[Mismatch]) -> Event:
        taint, key, field = self.world.taint, read.key, read.view.field
        exercised = checking(self._waiting(key), read.record)
        if field:
            exercised = [each for each in exercised if field in each.fields or each.touch.kind == "delete"]
        if taint.may_have_changed(key) and (found or taint.is_unknown(key)):
            if not taint.is_unknown(key):
                # A write after the unmodelled one is neither excused by it nor borne out by a read that differs.
                exercised = [each for each in exercised if taint.follows(key, each.write.ordinal)]
            return self._judge_sent_members(read, exercised, found)
        if found:
            return self._failed(read, exercised, found)
        shown = [each for each in exercised if self._shows_effect(read, each)]
        return read.passed(shown, shown)

    def _waiting(self, key: Key) -> list[Pending]:
        return self.world.ledger.by_subject.get(key, [])

    def _volatile(self, read: _Read) -> frozenset[str]:
        return self.model.types[read.key[0]].volatile

    def _shows_effect(self, read: _Read, pending: Pending) -> bool:
        if pending.touch.kind != "update":
            return True
        return any(map(read.look.shape.shows, pending.touch.changed & (pending.fields - self._volatile(read))))

    def _failed(self, read: _Read, exercised: Sequence[Pending], found: list[Mismatch]) -> CheckFailed:
        record, key = read.record, read.key
        contradicts, confirms = self._blame(read, exercised, found)
        explained = self._waiting(key) or key in self.world.ledger.outcomes
        suspects, spoilers = ((), ()) if explained else self.suspects(record, key)
        return CheckFailed(
            record.ordinal, read.view.tool, key, differences(found), contradicts, suspects, confirms, spoilers
        )

    def _blame(
        self, read: _Read, exercised: Sequence[Pending], found: list[Mismatch]
    ) -> tuple[tuple[Write, ...], tuple[Write, ...]]:
        """The writes that a failed read contradicts, and those that it still confirms."""
        ledger, sighting = self.world.ledger, self._sighting(read.record)
        fields = read.held.fields if read.held else {}
        recorded = sighting.shown if sighting else {}
        contradicts, confirms = attribution.blame(exercised, found, fields, recorded, self._volatile(read))
        contradicts.extend(attribution.embedded_creates(ledger, found, fields, recorded))
        if read.key in ledger.outcomes and read.key in ledger.creators and read.look.shape.required - fields.keys():
            contradicts.append(ledger.creators[read.key][0])
        return tuple(dict.fromkeys(contradicts)), tuple(confirms)

    def _judge_sent_members(self, read: _Read, exercised: Sequence[Pending], found: list[Mismatch]) -> Event:
        """Only the members that each write sent count, because an unmodelled write may explain the rest."""
        differing = {mismatch.field for mismatch in found}
        right, wrong = [], []
        for pending in exercised:
            sent = self._sent_and_shown(read, pending)
            if sent & differing:
                wrong.append(pending)
            elif None not in differing and (sent or pending.touch.kind == "delete"):
                right.append(pending)
        if wrong:
            ordinal, tool = read.record.ordinal, read.view.tool
            return CheckFailed(ordinal, tool, read.key, differences(found), writes_of(wrong), (), confirmed(right))
        return read.passed(right, exercised if read.view.field else self._waiting(read.key))

    def _sent_and_shown(self, read: _Read, pending: Pending) -> set[str]:
        sent = pending.touch.sent - self._volatile(read)
        if pending.touch.kind == "update":
            sent &= pending.fields
        return {name for name in sent if read.look.shape.shows(name)}
