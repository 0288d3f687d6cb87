"""The gate's check of a list read."""

from collections.abc import Iterator, Sequence

from rea_sim.errors import Refused
from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped, Subject
from rea_sim.events.log import Event
from rea_sim.events.recorded import Record
from rea_sim.learn.comparing import Mismatch, mismatches
from rea_sim.learn.gate.checks import Checker, checking, confirmed, differences, settled, writes_of
from rea_sim.learn.gate.writes import resynchronised
from rea_sim.learn.reads.sightings import Sighting
from rea_sim.model.queries.conditions import Undecided
from rea_sim.model.shapes import Incomplete
from rea_sim.model.state import Entity, Key
from rea_sim.model.views import Listing, ListView
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import ABSENT, Object


class ListChecker(Checker):
    def check(self, record: Record, view: ListView) -> list[Event]:
        call, taint = self.manifest.calls[record.ordinal], self.world.taint
        try:
            usable = record.succeeded and record.response.usable and not record.cached
            listing = view.listing(self.world.store, call) if usable else None
        except Refused as error:
            return [CheckSkipped(record.ordinal, view.tool, f"serving declines it: {error}")]
        if listing is None or (source := listing.page.source) is None:
            return [CheckSkipped(record.ordinal, view.tool, "it shows nothing that the state would answer")]
        if not listing.evaluated and len(dict(call.query)) < len(set(call.query)):
            return [CheckSkipped(record.ordinal, view.tool, "its query repeats a name with different values")]
        subject = source.type, source.collection
        if self.overlaps(record, subject):
            return [CheckSkipped(record.ordinal, view.tool, "a write to its collection was still running")]
        if subject in taint.collections or taint.is_abandoned(source.collection):
            return [CheckSkipped(record.ordinal, view.tool, "an unmodelled write may have changed its collection")]
        if (view.tool, subject) in taint.failed_lists:
            return [CheckSkipped(record.ordinal, view.tool, "an earlier check of this list failed")]
        try:
            found = list(
                mismatches(view, view.render(listing)[0], record.response.value, self.model.types[source.type].volatile)
            )
        except Incomplete as error:
            if listing.page.request.variant:
                return [CheckSkipped(record.ordinal, view.tool, f"serving declines it: {error}")]
            found = [Mismatch(view.pointer or (), str(error), view.items_in(record.response.value))]
        except Undecided as error:
            return [CheckSkipped(record.ordinal, view.tool, f"serving declines it: {error}")]
        return self._judge(record, view, listing, subject, found)

    def _judge(
        self, record: Record, view: ListView, listing: Listing, subject: Subject, found: list[Mismatch]
    ) -> list[Event]:
        taint, seen = self.world.taint, self.survey.extraction.sightings.by_record.get(record.ordinal, [])
        listed = listing.page.entities
        waiting = self.world.ledger.by_collection.get(subject, {})
        differing = _differing(listed, seen, [m for m in found if not self.is_rough(m)])
        unknown = bool(differing) and all(key and taint.is_unknown(key) for key in differing)
        if (
            unknown
            and None not in differing
            and [e.key for e in listed] == [s.key for s in seen]
            and not any(key in waiting for key in differing if key)
        ):
            differing = set()
        if differing:
            exercised = [
                p
                for key, entries in waiting.items()
                for p in checking(entries, record)
                if not (unknown or taint.is_unknown(key)) and (p.touch.primary or key in differing)
            ]
            adopted = any(key and not self.world.store.entity(key) and taint.may_be_new(key) for key in differing)
            suspects, spoilers = ((), ()) if waiting or unknown or adopted else self.suspects(record, subject)
            blamed = writes_of(exercised) if view.pointer is not None else ()
            return [CheckFailed(record.ordinal, view.tool, subject, differences(found), blamed, suspects, (), spoilers)]
        shown = checking(self._shown(view, listing, waiting), record) if view.pointer is not None else []
        itemless = self.survey.extraction.graph.types[subject[0]][0].kind != "item"
        known = (subject, *(entity.key for entity in listed if itemless and taint.is_unknown(entity.key)))
        return [
            *self._take(record, seen, found),
            CheckPassed(record.ordinal, view.tool, subject, confirmed(shown), settled(shown), known),
        ]

    def _shown(self, view: ListView, listing: Listing, waiting: dict[Subject, list[Pending]]) -> Iterator[Pending]:
        """The writes of which a list shows something: a membership, or a changed field."""
        page, volatile = listing.page, self.model.types[view.route.type].volatile
        shape = view.shapes[page.request.variant]
        for entity in page.entities:
            for pending in waiting.get(entity.key, ()):
                fields = pending.touch.changed & pending.fields - volatile
                if pending.touch.kind == "create" or any(
                    shape.shows(n) and n in (page.request.selected or (n,)) for n in fields
                ):
                    yield pending
        covered = (waiting if page.complete else ()) if listing.evaluated else listing.line.members
        for key in covered:
            yield from (
                p for p in waiting.get(key, ()) if p.touch.kind == "delete" and _would_list(listing, p.touch.entity)
            )

    def _take(self, record: Record, seen: Sequence[Sighting], found: Sequence[Mismatch]) -> Iterator[Event]:
        """The copy takes the clocks that it had only estimated, and the values of entities that were unknown."""
        taken: dict[Key, Object | None] = {}
        for index in dict.fromkeys(mismatch.place for mismatch in found):
            if index is not None and index < len(seen) and (held := self.world.store.entity(seen[index].key)):
                taken[held.key] = {**held.fields, **self.survey.extraction.stored(seen[index])}
        return resynchronised(self.model, self.world.store, taken, record.start or 0)


def _would_list(listing: Listing, fields: Object) -> bool:
    source = listing.page.source
    try:
        under = source is not None and all(
            str(fields.get(name, ABSENT)) == text for name, text in source.conditions.items()
        )
        return not listing.evaluated or (under and all(holds(fields) for holds in listing.page.request.conditions))
    except Refused:
        return False


def _differing(listed: Sequence[Entity], seen: Sequence[Sighting], found: Sequence[Mismatch]) -> set[Key | None]:
    """The members in which two lists differ. None stands for a difference that lies in no member."""
    ours, theirs = [entity.key for entity in listed], [sighting.key for sighting in seen]
    if not found:
        return set()
    if ours == theirs:
        return {None if mismatch.place is None else ours[mismatch.place] for mismatch in found}
    return {*set(ours).symmetric_difference(theirs)} or {None}
