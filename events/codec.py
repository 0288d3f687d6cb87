"""Effects, commits and loaded states as JSON values. What is encoded shares its values with the event.

The names and members here are a stored format: add to them, and never change one.
"""

from typing import Final

from attrs import Factory, asdict, field, frozen

from rea_sim.events.converter import Closed, decode_tagged
from rea_sim.events.effects import (
    Commit,
    DocumentWritten,
    Effect,
    EntityCreated,
    EntityDeleted,
    EntityResynchronised,
    EntityUpdated,
    Progress,
    StateLoaded,
)
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.values.json import Json, Object, as_text
from rea_sim.values.knowledge import stored


@frozen(kw_only=True)
class _Keyed:
    type: str
    collection: str
    id: str
    unknown: Json = None

    @property
    def key(self) -> Key:
        return self.type, self.collection, self.id

    def effect(self) -> Effect:
        return EntityDeleted(self.key)


@frozen(kw_only=True)
class _Created(_Keyed):
    fields: Object
    rank: int

    def effect(self) -> Effect:
        return EntityCreated(self.key, self.fields, self.rank)


@frozen(kw_only=True)
class _Resynchronised(_Created):
    def effect(self) -> Effect:
        return EntityResynchronised(self.key, self.fields, self.rank)


@frozen(kw_only=True)
class _Updated(_Keyed):
    changes: Object
    removed: list[str]

    def effect(self) -> Effect:
        return EntityUpdated(self.key, self.changes, tuple(self.removed))


@frozen
class _Document:
    path: str
    value: Json
    unknown: Json = None

    def effect(self) -> Effect:
        return DocumentWritten(self.path, self.value)


_EFFECTS: Final[dict[type[Effect], tuple[str, type[_Keyed | _Document]]]] = {
    EntityCreated: ("created", _Created),
    EntityUpdated: ("updated", _Updated),
    EntityDeleted: ("deleted", _Keyed),
    EntityResynchronised: ("resynchronised", _Resynchronised),
    DocumentWritten: ("document", _Document),
}
_FORMS: Final = dict(_EFFECTS.values())


def encode_effect(effect: Effect) -> Object:
    members = {
        name: list(held) if type(held) is tuple else held for name, held in asdict(effect, recurse=False).items()
    }
    key = dict(zip(("type", "collection", "id"), members.pop("key", ()), strict=False))
    return stored({"effect": _EFFECTS[type(effect)][0], **key, **members})


def encode_commit(commit: Commit) -> Object:
    return {**asdict(commit, recurse=False), "effects": [encode_effect(effect) for effect in commit.effects]}


@frozen
class StoredCommit:
    tool: str
    effects: list[Json]
    counter: int
    marks: dict[str, int]

    def commit(self) -> Commit:
        effects = tuple(decode_tagged(effect, "effect", _FORMS).effect() for effect in self.effects)
        return Commit(self.tool, effects, self.counter, self.marks)


@frozen
class _Entity:
    type: str
    collection: str
    id: Json
    fields: Object
    aside: Object = Factory(dict)
    record_ordinals: list[Json] = Factory(list)
    unknown: Json = None

    def entity(self, rank: int) -> Entity:
        fields = self.fields | {ASIDE + name: value for name, value in self.aside.items()}
        return Entity((self.type, self.collection, as_text(self.id)), fields, rank, tuple(self.record_ordinals))


@frozen
class _Ranked(_Entity):
    rank: int = field(kw_only=True)


@frozen
class StoredState:
    """The members of a state document, with each entity's rank, on which later commits depend."""

    state_evidence_id: str
    types: list[Json]
    entities: list[_Ranked]
    documents: list[_Document]
    progress: Progress | None = None

    def loaded(self) -> StateLoaded:
        entities = tuple(each.entity(each.rank) for each in self.entities)
        documents = {each.path: each.value for each in self.documents}
        return StateLoaded(self.state_evidence_id, self.types, entities, documents, self.progress)


def encode_state(loaded: StateLoaded) -> Object:
    return {
        "state_evidence_id": loaded.evidence_id,
        "types": loaded.types,
        "entities": [{**entity.document(), "rank": entity.rank} for entity in loaded.entities],
        "documents": [stored({"path": path, "value": value}) for path, value in loaded.documents.items()],
        **({"progress": asdict(loaded.progress)} if loaded.progress else {}),
    }


@frozen
class DocumentEntity(_Entity, Closed):
    pass


@frozen
class DocumentValue(_Document, Closed):
    pass


@frozen
class DocumentState(Closed):
    version: int
    entities: list[DocumentEntity]
    state_evidence_id: str = ""
    types: list[Json] = Factory(list)
    documents: list[DocumentValue] = Factory(list)
    progress: Progress | None = None


@frozen
class StateDocument(Closed):
    """As `data/add` takes it."""

    rea_state: DocumentState
