"""The gate's check of a list read."""

from collections.abc import Iterable, Iterator, Sequence

from rea_sim.errors import Refused
from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped, Subject
from rea_sim.events.log import Event
from rea_sim.gate.checks import Checker, checking, confirmed, differences, settled, writes_of
from rea_sim.gate.resynchronising import resynchronised
from rea_sim.learn.comparing import Mismatch, mismatches
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.lists import Listing, ListView
from rea_sim.model.operations import Operation
from rea_sim.model.shapes import Incomplete
from rea_sim.model.state import Entity, Key
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import ABSENT, Object


class ListChecker(Checker):
    def check(self, record: Operation, view: ListView) -> list[Event]:
        def skipped(why: str) -> list[Event]:
            return [CheckSkipped(record.ordinal, view.tool, why)]

        usable = record.succeeded and record.response.usable and not record.cached
        try:
            listing = view.listing(self.world.store, self.manifest.calls[record.ordinal]) if usable else None
        except Refused as error:
            return skipped(f"serving declines it: {error}")
        if listing is None or (source := listing.page.source) is None:
            return skipped("it shows nothing that the state would answer")
        subject = source.type, source.collection
        if why := self._why_unchecked(record, view, listing, subject):
            return skipped(why)
        volatile = self.model.types[source.type].volatile
        try:
            found = list(mismatches(view, view.render(listing)[0], record.response.value, volatile))
        except Incomplete as error:
            if listing.page.request.variant:
                return skipped(f"serving declines it: {error}")
            found = [Mismatch(view.pointer or (), str(error), view.items_in(record.response.value))]
        except Refused as error:
            return skipped(f"serving declines it: {error}")
        return self._judge(record, view, listing, subject, found)

    def _why_unchecked(
        self, record: Operation, view: ListView, listing: Listing, subject: tuple[str, str]
    ) -> str | None:
        query, taint = self.manifest.calls[record.ordinal].query, self.world.taint
        if not listing.evaluated and len(dict(query)) < len(set(query)):
            return "its query repeats a name with different values"
        if self.overlaps(record, subject):
            return "a write to its collection was still running"
        if subject in taint.collections or taint.is_abandoned(subject[1]):
            return "an unmodelled write may have changed its collection"
        if (view.tool, subject) in taint.failed_lists:
            return "an earlier check of this list failed"
        return None

    def _judge(
        self, record: Operation, view: ListView, listing: Listing, subject: Subject, found: list[Mismatch]
    ) -> list[Event]:
        seen = self.survey.extraction.sightings.by_record.get(record.ordinal, [])
        listed = listing.page.entities
        differing = _differing(listed, seen, [mismatch for mismatch in found if not self.is_rough(mismatch)])
        if differing and not self._is_excused(subject, listed, seen, differing):
            return [self._failed(record, view, subject, found, differing)]
        shown = checking(self._shown(view, listing, self._waiting(subject)), record) if view.pointer is not None else []
        known = (subject, *self._made_known(subject, listed))
        return [
            *self._take(record, seen, found),
            CheckPassed(record.ordinal, view.tool, subject, confirmed(shown), settled(shown), known),
        ]

    def _waiting(self, subject: Subject) -> dict[Subject, list[Pending]]:
        return self.world.ledger.by_collection.get(subject, {})

    def _are_unknown(self, differing: set[Key | None]) -> bool:
        return all(key and self.world.taint.is_unknown(key) for key in differing)

    def _is_excused(
        self, subject: Subject, listed: Sequence[Entity], seen: Sequence[Sighting], differing: set[Key | None]
    ) -> bool:
        """The members are right, and those that differ were unknown and have no write awaiting a check."""
        return (
            self._are_unknown(differing)
            and [entity.key for entity in listed] == [sighting.key for sighting in seen]
            and differing.isdisjoint(self._waiting(subject))
        )

    def _failed(
        self, record: Operation, view: ListView, subject: Subject, found: list[Mismatch], differing: set[Key | None]
    ) -> CheckFailed:
        unknown = self._are_unknown(differing)
        blameless = unknown or view.pointer is None
        blamed = () if blameless else writes_of(self._exercised(record, subject, differing))
        explained = self._waiting(subject) or unknown or any(map(self._may_be_new, differing))
        suspects, spoilers = ((), ()) if explained else self.suspects(record, subject)
        return CheckFailed(record.ordinal, view.tool, subject, differences(found), blamed, suspects, (), spoilers)

    def _exercised(self, record: Operation, subject: Subject, differing: set[Key | None]) -> Iterator[Pending]:
        """A side effect is blamed only where its own entity differs."""
        for key, waiting in self._waiting(subject).items():
            if not self.world.taint.is_unknown(key):
                yield from (each for each in checking(waiting, record) if each.touch.primary or key in differing)

    def _may_be_new(self, key: Key | None) -> bool:
        return key is not None and not self.world.store.entity(key) and self.world.taint.may_be_new(key)

    def _made_known(self, subject: Subject, listed: Sequence[Entity]) -> list[Key]:
        """Where a type has no item read, a list shows all that there is to know of an entity."""
        if self.survey.extraction.graph.types[subject[0]][0].kind == "item":
            return []
        return [entity.key for entity in listed if self.world.taint.is_unknown(entity.key)]

    def _shown(self, view: ListView, listing: Listing, waiting: dict[Subject, list[Pending]]) -> Iterator[Pending]:
        """The writes of which a list shows something: a membership, or a changed field."""
        page, volatile = listing.page, self.model.types[view.route.type].volatile
        shape, selected = view.shapes[page.request.variant], page.request.selected

        def shows(name: str) -> bool:
            return shape.shows(name) and (not selected or name in selected)

        for entity in page.entities:
            for pending in waiting.get(entity.key, ()):
                changed = pending.touch.changed & (pending.fields - volatile)
                if pending.touch.kind == "create" or any(map(shows, changed)):
                    yield pending
        for key in _covered(listing, waiting):
            for pending in waiting.get(key, ()):
                if pending.touch.kind == "delete" and _would_list(listing, pending.touch.entity):
                    yield pending

    def _take(self, record: Operation, seen: Sequence[Sighting], found: Sequence[Mismatch]) -> Iterator[Event]:
        """The copy takes the clocks that it had only estimated, and the values of entities that were unknown."""
        taken: dict[Key, Object | None] = {}
        for index in dict.fromkeys(mismatch.place for mismatch in found):
            if index is not None and index < len(seen) and (held := self.world.store.entity(seen[index].key)):
                taken[held.key] = {**held.fields, **self.survey.extraction.stored(seen[index])}
        return resynchronised(self.model, self.world.store, taken, record.start or 0)


def _covered(listing: Listing, waiting: Iterable[Subject]) -> Iterable[Subject]:
    """The entities whose absence from the list would show that they are gone."""
    if not listing.evaluated:
        return listing.line.members
    return waiting if listing.page.complete else ()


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
