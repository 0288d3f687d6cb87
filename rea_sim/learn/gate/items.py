"""The gate's check of an item read."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.engine.draft import changed_fields
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, EntityUpdated
from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped
from rea_sim.events.log import Event
from rea_sim.events.recorded import Record
from rea_sim.learn.comparing import Mismatch, mismatches
from rea_sim.learn.gate import attribution
from rea_sim.learn.gate.checks import Checker, checking, confirmed, differences, settled, writes_of
from rea_sim.learn.gate.writes import resynchronised
from rea_sim.model.state import Entity, Key
from rea_sim.model.views import ItemView, Look
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import ABSENT, Object


class ItemChecker(Checker):
    def check(self, record: Record, view: ItemView) -> list[Event]:
        call, taint = self.manifest.calls[record.ordinal], self.world.taint
        held, seen = view.find(self.world.store, call), self.survey.extraction.sightings.by_record.get(record.ordinal)
        key = held.key if held else seen[0].key if seen else view.key(call)
        look = view.look(call.query)
        if (
            look is None
            or not (self.manifest.is_absence(record) or (record.succeeded and record.response.usable))
            or record.cached
        ):
            return [CheckSkipped(record.ordinal, view.tool, "it shows nothing that the state would answer")]
        if self.overlaps(record, key):
            return [CheckSkipped(record.ordinal, view.tool, "a write to its entity was still running")]
        if taint.is_abandoned(key[1]):
            return [CheckSkipped(record.ordinal, view.tool, "an unmodelled write lies above its collection")]
        taken = self._taken(held, record) if not self.manifest.is_absence(record) else None
        if (
            held is None
            and taken
            and key not in self.world.ledger.written
            and key not in self.world.store.base.entities
            and taint.may_be_new(key)
            and not view.field
        ):
            return [
                *self._take(record, key, taken),
                CheckSkipped(record.ordinal, view.tool, "it shows an entity that an unmodelled write made", (key,)),
            ]
        found = self._mismatches(record, view, look, held)
        events = self._judge(record, view, key, held, [m for m in found if not self._excused(m, held, view)], look)
        if (
            (found or taint.is_unknown(key))
            and (taken or self.manifest.is_absence(record))
            and not (view.field and held is None)
        ):
            events += self._take(record, key, taken)
        return events

    def touch(self, record: Record, view: ItemView) -> list[Event]:
        """The effect of a read that writes."""
        held = view.find(self.world.store, self.manifest.calls[record.ordinal]) if record.succeeded else None
        changes = changed_fields(held.fields, self.model.touches[view.tool]) if held else {}
        return (
            [Commit(view.tool, (EntityUpdated(held.key, changes),), self.world.store.counter + 1)]
            if held and changes
            else []
        )

    def _taken(self, held: Entity | None, record: Record) -> Object | None:
        extraction = self.survey.extraction
        for sighting in extraction.sightings.by_record.get(record.ordinal, ()):
            gone = extraction.spellings[sighting.look].shown - sighting.shown.keys()
            kept = {name: value for name, value in held.fields.items() if name not in gone} if held else {}
            return {**kept, **extraction.stored(sighting)}
        return None

    def _take(self, record: Record, key: Key, fields: Object | None) -> list[Event]:
        return list(resynchronised(self.model, self.world.store, {key: fields}, record.start or 0))

    def _mismatches(self, record: Record, view: ItemView, look: Look, held: Entity | None) -> list[Mismatch]:
        if held is None or self.manifest.is_absence(record):
            agree = (held is None) == self.manifest.is_absence(record)
            return (
                []
                if agree
                else [Mismatch((), held.fields if held else ABSENT, ABSENT if held else record.response.value)]
            )
        try:
            body = view.body(held, look._replace(shape=evolve(look.shape, required=frozenset())))
        except (Refused, KeyError):
            return [Mismatch(view.pointer, ABSENT, record.response.value, view.field or "")]
        found = list(mismatches(view, body, record.response.value, self.model.types[view.route.type].volatile))
        lacking = {n for n in look.shape.required if look.shape.spelled_as(held.fields, n) is ABSENT}
        lacking -= {mismatch.field for mismatch in found}
        return found + [Mismatch((*view.pointer, name), ABSENT, ABSENT, name) for name in sorted(lacking)]

    def _excused(self, mismatch: Mismatch, held: Entity | None, view: ItemView) -> bool:
        """A field that this view had never shown of an initial entity is news, not a difference."""
        first = self.world.store.base.entities.get(held.key) if held else None
        if first and held and mismatch.expected is ABSENT and mismatch.field not in held.fields:
            tools = {self.manifest.calls[ordinal].tool.name for ordinal in first.cited}
            return view.tool not in tools
        return self.is_rough(mismatch)

    def _judge(
        self, record: Record, view: ItemView, key: Key, held: Entity | None, found: list[Mismatch], look: Look
    ) -> list[Event]:
        world, volatile = self.world, self.model.types[key[0]].volatile
        waiting = world.ledger.by_subject.get(key, [])
        exercised = checking(waiting, record)
        if view.field:
            exercised = [p for p in exercised if view.field in p.fields or p.touch.kind == "delete"]
        if world.taint.may_have_changed(key) and (found or world.taint.is_unknown(key)):
            if not world.taint.is_unknown(key):
                # A write after the unmodelled one is neither excused by it nor borne out by a read that differs.
                exercised = [p for p in exercised if world.taint.follows(key, p.write.ordinal)]
            return self._on_sent_members(record, view, key, exercised, found, look)
        if not found:
            shown = [
                p
                for p in exercised
                if p.touch.kind != "update" or any(look.shape.shows(n) for n in p.touch.changed & p.fields - volatile)
            ]
            return [
                CheckPassed(
                    record.ordinal, view.tool, key, confirmed(shown), settled(shown), () if view.field else (key,)
                )
            ]
        seen = self.survey.extraction.sightings.by_record.get(record.ordinal)
        fields, recorded = held.fields if held else {}, seen[0].shown if seen else {}
        verdict = attribution.blame(exercised, found, fields, recorded, volatile)
        verdict.contradicts.extend(attribution.embedded_creates(world.ledger, found, fields, recorded))
        if key in world.ledger.outcomes and key in world.ledger.creators and look.shape.required - fields.keys():
            verdict.contradicts.append(world.ledger.creators[key][0])
        suspects, spoilers = ((), ()) if waiting or key in world.ledger.outcomes else self.suspects(record, key)
        return [
            CheckFailed(
                record.ordinal,
                view.tool,
                key,
                differences(found),
                tuple(dict.fromkeys(verdict.contradicts)),
                suspects,
                tuple(verdict.confirms),
                spoilers,
            )
        ]

    def _on_sent_members(
        self, record: Record, view: ItemView, key: Key, exercised: Sequence[Pending], found: list[Mismatch], look: Look
    ) -> list[Event]:
        """An unmodelled write may explain the rest."""
        volatile, differing = self.model.types[key[0]].volatile, {mismatch.field for mismatch in found}
        sent = {
            p: {
                n
                for n in p.touch.sent & (p.fields if p.touch.kind == "update" else p.touch.sent) - volatile
                if look.shape.shows(n)
            }
            for p in exercised
        }
        wrong = [pending for pending in exercised if sent[pending] & differing]
        right = (
            []
            if None in differing
            else [p for p in exercised if (sent[p] or p.touch.kind == "delete") and p not in wrong]
        )
        if wrong:
            return [
                CheckFailed(record.ordinal, view.tool, key, differences(found), writes_of(wrong), (), confirmed(right))
            ]
        waiting = self.world.ledger.by_subject.get(key, []) if not view.field else exercised
        return [
            CheckPassed(
                record.ordinal, view.tool, key, confirmed(right), settled(waiting), () if view.field else (key,)
            )
        ]
