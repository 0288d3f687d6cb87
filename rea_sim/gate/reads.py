"""The gate's part for a recorded read: compare it with the state's answer, and its entities with the copy's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from rea_sim.engine.behaviour import Outcome
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, DocumentWritten
from rea_sim.events.findings import CheckSkipped, Difference, Shown, Skip
from rea_sim.events.log import Event
from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Subject
from rea_sim.gate.checks import Check, Run, shared_names
from rea_sim.gate.lines import Lines
from rea_sim.gate.values import RecordedValues
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.lists import ListView
from rea_sim.model.operations import Operation
from rea_sim.model.shapes import Shape
from rea_sim.model.state import ASIDE, Key
from rea_sim.model.tools import Answer
from rea_sim.model.views import DocumentView, ItemView, RecordedView
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.pointers import Pointer, at, replace_at, walk

_NEARBY_WRITES = 64


class Reads:
    def __init__(self, run: Run) -> None:
        self._run, self._manifest, self._extraction = run, run.survey.manifest, run.survey.extraction
        self._store, self._lines = run.world.store, Lines(run)
        self._shape = cache(self._loose_shape)

    def decide(self, record: Operation) -> Iterator[Event]:
        """Each event is to be folded before the next is asked for."""
        call, model = self._manifest.calls[record.ordinal], self._run.model
        seen = self._extraction.sightings.by_record.get(record.ordinal, [])
        if record.ordinal in model.initial_reads:
            self._lines.note(call, [self._key(sighting.key) for sighting in seen])
        elif subject := self._subject(record, seen):
            yield from list(self._checked(record, subject, seen))
        if call.tool.name in model.touches and record.succeeded and (draft := self._outcome(record).draft):
            yield Commit(call.tool.name, draft.effects(), self._store.counter + 1)

    def _subject(self, record: Operation, seen: Sequence[Sighting]) -> Subject | None:
        call = self._manifest.calls[record.ordinal]
        view, outlet = self._run.model.views.get(call.tool.name), self._extraction.sightings.outlets.get(call.tool.name)
        if isinstance(view, DocumentView):
            return DocumentAt(view.path)
        if outlet is None:
            return None
        route, values = outlet.route, outlet.values(call)
        if outlet.kind == "list":
            return CollectionAt(route.type, route.collections(self._store, values)[0])
        held = route.find(self._store, values) if all(values) else None
        return self._key(held.key if held else seen[0].key if seen else route.key(values))

    def _key(self, key: Key) -> EntityAt:
        """The key under which the copy holds an entity, whichever way a path spelled its collection."""
        spellings = () if self._store.entity(key) else self._store.spellings(key[0], key[1])
        others = (EntityAt(key[0], collection, key[2]) for collection in spellings)
        return next((other for other in others if self._store.entity(other)), EntityAt(*key))

    def _outcome(self, record: Operation) -> Outcome:
        call = self._manifest.calls[record.ordinal]
        try:
            return self._run.behaviour(call.tool.name).decide(
                self._store, call, RecordedValues(self._run.survey, record)
            )
        except Refused:
            return Outcome(Answer(501, "", None, {"source": "refusal"}))

    def _checked(self, record: Operation, subject: Subject, seen: Sequence[Sighting]) -> Iterator[Event]:
        view, answer = (
            self._run.model.views[self._manifest.calls[record.ordinal].tool.name],
            self._outcome(record).answer,
        )
        served = answer if answer.state.get("view") == view.shape else None
        check = Check(self._run, record, subject, bool(served) or (not seen and answer.state["source"] == "state"))
        usable, absent = record.succeeded and record.response.usable, self._manifest.is_absence(record)
        if self._overlaps(record, subject):
            yield CheckSkipped(
                record.ordinal, check.tool, Skip.OVERLAPS_LIST if isinstance(subject, CollectionAt) else Skip.OVERLAPS
            )
            return
        if record.cached:
            pass
        elif isinstance(subject, EntityAt) and (absent or usable):
            self._item(check, subject, served, seen[0] if seen else None)
        elif isinstance(subject, CollectionAt) and usable:
            self._list(check, subject, served, seen)
        elif isinstance(view, DocumentView) and usable and served:
            yield from self._document(check, view, served.body)
        yield from list(check.events()) or [CheckSkipped(record.ordinal, check.tool, Skip.NOTHING_HELD)]

    # Items

    def _item(self, check: Check, key: EntityAt, served: Answer | None, sighting: Sighting | None) -> None:
        record, view = check.record, self._run.model.views[check.tool]
        held, absent = self._store.entity(key), self._manifest.is_absence(record)
        if sighting and served and isinstance(view, ItemView):
            self._entity(check, sighting, _row(view, served.body), _row(view, record.response.value), view.pointer)
            outside = (view.pointer, *view.per_response, *dict(view.repeats), *((name,) for name in view.beside))
            self._lines.compare_envelope(check, served.body, outside)
        elif sighting:
            self._entity(check, sighting, None, sighting.shown, ())
        elif held and served:
            check.differs(
                Difference((), held.fields, ABSENT if absent else record.response.value),
                check.blame.presence(key, check.pending(key)),
            )
            check.shows.append(Shown(key))
            check.taken |= {key: None} if absent else {}
        elif absent and not held:
            check.shows.append(Shown(key))
            for pending in check.pending(key):
                check.confirm(pending)

    def _entity(self, check: Check, sighting: Sighting, ours: Object | None, theirs: Object, place: Pointer) -> None:
        """`ours` is the entity as the state's answer shows it. Without one, it is shown as this view spells fields."""
        key, view = self._key(sighting.key), self._run.model.views[check.tool]
        trusted = ours is not None or not (isinstance(view, RecordedView) or sighting.variant)
        if (held := self._store.entity(key)) is None:
            if trusted and isinstance(check.subject, EntityAt):
                check.differs(Difference((), ABSENT, theirs), check.blame.presence(key, check.pending(key)))
            # One field is not enough to make an entity from, and a list may go on showing what was deleted.
            is_made = isinstance(check.subject, EntityAt) or key not in self._run.world.ledger.touched
            if is_made and sighting.outlet.kind != "field":
                check.taken[key] = self._extraction.stored(sighting)
            check.shows.append(Shown(key, shared_names(tuple(theirs))))
            return
        if ours is None:
            ours = {}
            with suppress(Refused):
                ours = self._shape(sighting.look).render(held.fields)
            ours = {name: ours.get(name, ABSENT) for name in theirs}
        differing = check.compare(key, ours, theirs, place, trusted)
        check.credit(key, theirs.__contains__, differing)
        names = theirs if trusted else theirs.keys() - (differing or set())
        check.shows.append(Shown(key, shared_names(tuple(names))))
        if trusted and differing is not None:
            gone = differing - theirs.keys()
            kept = {name: value for name, value in held.fields.items() if name not in gone}
            check.taken[key] = {**kept, **self._extraction.stored(sighting)}

    def _loose_shape(self, look: tuple[str, tuple[str, ...]]) -> Shape:
        shape = self._extraction.spellings[look].shape()
        return Shape(shape.shown, frozenset(), shape.spelled)

    # Lists

    def _list(self, check: Check, subject: CollectionAt, served: Answer | None, seen: Sequence[Sighting]) -> None:
        view, keys = self._run.model.views[check.tool], [self._key(sighting.key) for sighting in seen]
        pointer: Pointer = ()
        rows: dict[Key, Object] = {}
        if served and isinstance(view, ListView) and view.pointer is not None:
            pointer, rows = view.pointer, dict(zip(served.listed, view.items_in(served.body), strict=False))
        for index, (key, sighting) in enumerate(zip(keys, seen, strict=True)):
            self._entity(check, sighting, rows.get(key), sighting.shown, (*pointer, index))
        check.shows += [Shown(subject)] if served or seen else []
        self._lines.compare_list(check, served, keys)

    # Documents

    def _document(self, check: Check, view: DocumentView, held: Json) -> Iterator[Event]:
        subject, shown = DocumentAt(view.path), check.record.response.value
        for pointer in view.per_response:
            held = (
                held
                if ABSENT in (at(held, pointer), at(shown, pointer))
                else replace_at(held, pointer, at(shown, pointer))
            )
        differing = check.compare(subject, held, shown, ())
        minted = {"/".join(map(str, pointer)) for pointer in view.per_response}
        check.credit(subject, lambda name: name not in minted, differing)
        tops = ("/".join(map(str, pointer)) for pointer, _ in walk(shown) if len(pointer) < 2)
        check.shows.append(Shown(subject, shared_names(tuple(tops))))
        yield from () if differing is None else (DocumentWritten(view.path, shown),)

    def _overlaps(self, read: Operation, subject: Subject) -> bool:
        """Whether a write to the subject was running, so that the read may show the state before it or after."""
        manifest = self._manifest
        if manifest.epoch(read) is not None:
            return False
        count = manifest.writes_before(read)
        near = manifest.writes[max(count - _NEARBY_WRITES, 0) : count + _NEARBY_WRITES]
        running = (write for write in near if not manifest.precedes(write, read) and not manifest.precedes(read, write))
        return any(self._concerns(write, read, subject) for write in running)

    def _concerns(self, write: Operation, read: Operation, subject: Subject) -> bool:
        found = self._run.survey.by_record.get(write.ordinal)
        if not found or isinstance(subject, DocumentAt):
            return paths.relates(paths.split(write.path), paths.split(read.path))
        following = {invariant.keeps[0] for invariant in self._run.model.invariants.get(found[0].key[0], ())}
        return subject.type in following or any(subject in (each.key, each.key[:2]) for each in found)


def _row(view: ItemView, body: Json) -> Object:
    """The entity within an item's answer, with the members beside it that are its own."""
    shown = {view.field: at(body, view.pointer)} if view.field else at(body, view.pointer)
    beside = {ASIDE + name: at(body, (name,)) for name in view.beside}
    return {**shown, **beside} if type(shown) is dict else beside
