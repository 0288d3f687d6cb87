"""States and journals that another release stored, when it had found other types in the same capture.

Each stored entity is placed by its path or, failing that, by which of today's entities its kind resembles. The result
is today's initial state, with what the stored one had changed, made and deleted.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Final

from attrs import evolve

from rea_sim.engine.draft import Draft
from rea_sim.episodes.journal import Entry, Journal, Segment
from rea_sim.events.effects import DocumentWritten, StateLoaded
from rea_sim.model.model import Model
from rea_sim.model.state import Entity, Key
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import leaves, walk

_COMMON: Final = 20
"""A value that more entities hold does not say which of them is meant."""


def id_fields(types: Iterable[Json]) -> dict[str, str]:
    """By template, from the `types` of a stored state."""
    listed = ((each.get("collection_template"), each.get("id_field")) for each in types if type(each) is dict)
    return {template: field for template, field in listed if type(template) is str and type(field) is str}


def is_former(model: Model, initial: Base, stored: StateLoaded) -> bool:
    """A state of another capture is loaded as it stands, if it can be."""
    former, own = id_fields(stored.types), id_fields(initial.loaded.types)
    lost = stored.documents.keys() - initial.loaded.documents.keys()
    if former and lost and lost <= {record.path for record in model.records.values()}:
        return True
    if stored.evidence_id == model.evidence_id:
        return bool(former) and former != own
    return any(entity.type in former and entity.type not in own for entity in stored.entities)


class Migration:
    def __init__(self, model: Model, initial: Base, stored: StateLoaded) -> None:
        self._model, self._initial, self._stored = model, initial, stored
        self._former = id_fields(stored.types)
        self._at = {entity.path: entity for entity in initial.loaded.entities}
        self._tools = {ordinal: name for name, tool in model.tools.items() for ordinal in tool.ordinals}
        self._names: dict[str, set[str]] = defaultdict(set)
        self._holders: dict[tuple[str, str], list[Entity]] = defaultdict(list)
        for entity in initial.loaded.entities:
            self._names[entity.type].update(entity.fields)
            for fact in _facts(entity.fields):
                self._holders[fact].append(entity)
        self._homes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        """By stored type and by stored collection: the types and collections of their entities' likenesses."""
        self._known: dict[str, set[str]] = defaultdict(set)
        for entity in stored.entities:
            self._known[entity.type].update(entity.fields)
            if like := self._likeness(entity):
                self._homes[entity.type][like.key[:2]] += 1
                self._homes[f"{entity.type} {entity.collection}"][like.key[:2]] += 1
        self.lost: list[str] = []
        """The paths of what was written and has no place now."""

    def state(self) -> StateLoaded:
        store, stored = Store(self._initial), self._stored
        draft = Draft(store, store.ranks)
        for entity in self._deleted():
            draft.delete(entity)
        for entity in stored.entities:
            if not self._is_as_recorded(entity):
                self._write(draft, entity)
        for path, value in stored.documents.items():
            self._write_document(draft, path, value)
        for effect in draft.effects():
            store.apply(effect)
        own = self._initial.loaded
        documents = {**own.documents, **store.documents}
        return evolve(own, entities=tuple(store.everything()), documents=documents, progress=stored.progress)

    def entries(self, start: StateLoaded, entries: Iterable[Entry], done: dict[Entry, Entry]) -> list[Entry]:
        """The same writes, on the state that `state` gave. `done` keeps what forks share the same."""
        before, after, moved = Store(Base(self._stored)), Store(Base(start)), []
        for entry in entries:
            draft = Draft(after, after.ranks)
            for effect in entry.commit.effects:
                if isinstance(effect, DocumentWritten):
                    self._write_document(draft, effect.path, effect.value)
                    continue
                held = before.entity(effect.key)
                before.apply(effect)
                if now := before.entity(effect.key):
                    self._write(draft, now)
                elif held and (placed := self._placed(held)) and (gone := draft.entity(placed.key)):
                    draft.delete(gone)
            moved.append(done.setdefault(entry, evolve(entry, commit=evolve(entry.commit, effects=draft.effects()))))
            after.commit(moved[-1].commit)
        return moved

    def _write(self, draft: Draft, entity: Entity) -> None:
        if (placed := self._placed(entity)) is None:
            self._write_document(draft, entity.path, entity.fields)
        elif held := draft.entity(placed.key):
            known = self._known[entity.type] | placed.fields.keys()
            draft.replace(held, placed.fields | {name: own for name, own in held.fields.items() if name not in known})
        else:
            draft.insert(placed.key, placed.fields, self._model.types[placed.type].inserts_first)

    def _write_document(self, draft: Draft, path: str, value: Json) -> None:
        if path in self._initial.loaded.documents:
            draft.documents[path] = value
        elif not any(r.path == path and equal(r.response.value, value) for r in self._model.records.values()):
            if type(value) is dict and (like := self._at.get(path)) and (held := draft.entity(like.key)):
                draft.replace(held, held.fields | self._fields(like.type, value))
            elif path not in self.lost:
                self.lost.append(path)

    def _placed(self, entity: Entity) -> Entity | None:
        homes = self._homes.get(f"{entity.type} {entity.collection}") or self._homes.get(entity.type)
        type, usual = homes.most_common(1)[0][0] if homes else (self._fitting(entity), entity.collection)
        if type is None:
            return None
        fields = self._fields(type, entity.fields)
        id = fields.get(self._model.types[type].id_field, entity.id)
        collection = entity.collection if paths.fits(type, entity.collection) else self._collection(type, fields, usual)
        return Entity((type, collection, as_text(id)), fields) if is_key(id) else None

    def _fitting(self, entity: Entity) -> str | None:
        types = [entity.type] if entity.type in self._model.types else self._model.types
        return next((type for type in types if paths.fits(type, entity.collection)), None)

    def _collection(self, type: str, fields: Object, usual: str) -> str:
        """Where a type's collections are named for fields of their entities, the entity's own fields name it."""
        values, members = list(paths.values_in(type, usual)), self._initial.groups[type, None]
        for index in range(len(values)):
            spelled = [(each.fields, paths.values_in(type, each.collection)[index]) for each in members]
            named = (name for name in fields if all(as_text(own.get(name)) == value for own, value in spelled))
            if (name := next(named, None)) is not None:
                values[index] = as_text(fields[name])
        return paths.fill(type, values)

    def _fields(self, type: str, stored: Object) -> Object:
        """The object, of those within a stored entity, that has most of the type's fields."""
        objects = [value for _, value in walk(stored) if isinstance(value, dict)]
        return max(objects, key=lambda each: len(self._names[type] & each.keys()))

    def _likeness(self, entity: Entity) -> Entity | None:
        if same := self._initial.entities.get(entity.key) or self._at.get(entity.path):
            return same
        if entity.type in self._model.types:
            return None
        facts = _facts(entity.fields)
        telling = (holders for fact in facts if len(holders := self._holders.get(fact, ())) <= _COMMON)
        for key, _ in Counter(holder.key for holders in telling for holder in holders).most_common(1):
            own = _facts(self._initial.entities[key].fields)
            if 2 * len(own & facts) >= min(len(own), len(facts)):
                return self._initial.entities[key]
        return None

    def _is_as_recorded(self, entity: Entity) -> bool:
        records = [self._model.records[ordinal] for ordinal in entity.cited if ordinal in self._model.records]
        own = self._initial.entities.get(entity.key)
        if own and records:
            return all(equal(value, own.fields.get(name, value)) for name, value in entity.fields.items())
        shown = {as_text(leaf) for record in records for _, leaf in leaves(record.response.value)}
        return bool(records) and {text for name, text in _facts(entity.fields) if name.isprintable()} <= shown

    def _deleted(self) -> Iterable[Entity]:
        """Today's entities that a stored type would have held, and lacks."""
        for former, id_field in self._former.items():
            members = [entity for entity in self._stored.entities if entity.type == former]
            held: set[Key] = {placed.key for entity in members if (placed := self._placed(entity))}
            groups, ids = {key[:2] for key in held}, {entity.id for entity in members}
            sources = {self._tools.get(ordinal) for entity in members for ordinal in entity.cited}
            for entity in self._initial.loaded.entities:
                if entity.key in held or not (entity.key[:2] in groups or paths.fits(former, entity.collection)):
                    continue
                tools = {self._tools.get(ordinal) for ordinal in entity.cited if ordinal in self._model.initial_reads}
                rekeyed = self._model.types[entity.type].id_field != id_field
                if (tools & sources if sources else tools) and not (rekeyed and _is_among(entity, id_field, ids)):
                    yield entity


def _is_among(entity: Entity, id_field: str, ids: set[str]) -> bool:
    """Under its former identity it may have been taken for another, or have had none."""
    return id_field not in entity.fields or as_text(entity.fields[id_field]) in ids


def _facts(fields: Object) -> set[tuple[str, str]]:
    return {(str(pointer[-1]), as_text(value)) for pointer, value in leaves(fields) if is_key(value)}


def migrate_journal(journal: Journal, model: Model, initial: Base) -> bool:
    """Says whether it changed anything."""
    used = {segment.start for segment in journal.episodes.values()}
    former: Mapping[StateLoaded, Migration] = {
        state: Migration(model, initial, state) for state in used if is_former(model, initial, state)
    }
    states, done = {state: migration.state() for state, migration in former.items()}, dict[Entry, Entry]()
    journal.states = {name: states.get(state, state) for name, state in journal.states.items()}
    for id, segment in journal.episodes.items():
        if start := states.get(segment.start):
            journal.episodes[id] = Segment(start, former[segment.start].entries(start, segment.entries, done))
    for path in sorted({path for migration in former.values() for path in migration.lost}):
        journal.warnings.append(f"what was written to {path} is left out, since this release holds nothing there")
    return bool(former)
