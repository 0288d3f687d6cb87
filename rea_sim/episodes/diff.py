"""What an episode has changed since its state was loaded."""

from attrs import asdict, field, frozen

from rea_sim.model.state import Entity, Key
from rea_sim.projections.store import Store
from rea_sim.values.json import ABSENT, Json, Object, clone, equal
from rea_sim.values.knowledge import plausible


@frozen
class Change:
    """One entity's fields at the start and now. None stands for not being there."""

    type: str
    collection: str
    id: str
    before: Object | None
    after: Object | None

    @property
    def changed(self) -> tuple[str, ...]:
        """The names of the fields that differ."""
        before, after = self.before or {}, self.after or {}
        return tuple(n for n in {**before, **after} if not equal(before.get(n, ABSENT), after.get(n, ABSENT)))


@frozen
class DocumentChange:
    path: str
    before: Json
    after: Json


@frozen
class Diff:
    """The net change: what was written and then written back is not in it. An empty one is false."""

    created: list[Change] = field(factory=list)
    updated: list[Change] = field(factory=list)
    deleted: list[Change] = field(factory=list)
    documents: list[DocumentChange] = field(factory=list)

    def __bool__(self) -> bool:
        return bool(self.created or self.updated or self.deleted or self.documents)

    def to_json(self) -> Object:
        return asdict(self)


def diff_of(store: Store) -> Diff:
    """It costs what the store changed, and shares nothing with it."""
    diff = Diff()
    for key, after in store.changes.items():
        before = store.base.entities.get(key)
        if not (before and after and equal(before.fields, after.fields)):
            listed = diff.created if before is None else diff.deleted if after is None else diff.updated
            listed.append(_change(key, before, after))
    for path, value in store.documents.items():
        if not equal(held := store.base.loaded.documents.get(path), value):
            diff.documents.append(DocumentChange(path, clone(plausible(held)), clone(plausible(value))))
    return diff


def _change(key: Key, before: Entity | None, after: Entity | None) -> Change:
    def fields(entity: Entity | None) -> Json:
        return clone(entity.document()["fields"]) if entity else None

    return Change(*key, fields(before), fields(after))
