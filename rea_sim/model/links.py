"""Links between types: which entities are an entity's parents, and which its children."""

from typing import Final

from attrs import frozen

from rea_sim.model.state import ASIDE, Entity, State
from rea_sim.values import paths
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import EACH, Pointer, at, each_at, replace_at, spell

PARENT: Final = ASIDE + "parent"
"""Where an entity keeps the path that it is listed under, when none of its fields says."""


@frozen
class Link:
    child: str
    parent: str
    pointer: Pointer = ()
    """Where a child names its parent. Empty when the child's collection lies under the parent's path."""
    field: str = ""
    """The parent's field that the child holds. Empty when it is the parent's path."""

    @property
    def is_many(self) -> bool:
        """Whether a child names its parents in an array."""
        return EACH in self.pointer

    def cleared(self, fields: Object, parent: Entity) -> Object:
        """A child's fields once it no longer names a parent: with null there, or without that element."""
        if not self.is_many:
            return dict(replace_at(fields, self.pointer, None))
        split, key = self.pointer.index(EACH), as_text(parent.fields.get(self.field))
        array, within = self.pointer[:split], self.pointer[split + 1 :]
        kept = [each for each in at(fields, array) if as_text(at(each, within)) != key]
        return dict(replace_at(fields, array, kept))

    def parents(self, state: State, child: Entity) -> list[Entity]:
        if self.field:
            named = (value for value in each_at(self._naming(child), self.pointer) if is_key(value))
            return [parent for value in named for parent in self.named(state, value, child.collection)]
        path = child.fields.get(PARENT) if self.pointer else child.collection
        depth = len(paths.split(self.parent))
        segments = paths.split(path) if type(path) is str else ()
        if len(segments) <= depth:
            return []
        found = state.entity((self.parent, paths.join(segments[:depth]), paths.decoded(segments[depth])))
        return [found] if found else []

    def _naming(self, child: Entity) -> Object:
        """A reference that has become doubtful has not moved, so what counts or lists the child stays as it is."""
        return {str(self.pointer[0]): plausible(child.fields.get(str(self.pointer[0])))}

    def named(self, state: State, value: object, near: str, field: str = "") -> list[Entity]:
        """The parents that hold a value, among those that a child in the collection `near` may refer to."""
        found = state.having(self.parent, (field or self.field,), as_text(value))
        return [parent for parent in found if self._near(parent.collection, near)]

    def children(self, state: State, parent: Entity) -> list[Entity]:
        if self.field:
            value = parent.fields.get(self.field)
            found = state.having(self.child, self.pointer, value) if is_key(value) else []
            return [child for child in found if self._near(parent.collection, child.collection)]
        if self.pointer:
            return state.having(self.child, self.pointer, parent.path)
        return list(state.entities(self.child, self.collection_under(parent)))

    def collection_under(self, parent: Entity) -> str:
        return paths.join([*paths.split(parent.path), *paths.split(self.child)[len(paths.split(self.parent)) + 1 :]])

    def _near(self, parent_collection: str, child_collection: str) -> bool:
        """Two types nested under the same parameters refer to each other only under the same values."""
        if "{" not in self.parent:
            return True
        columns = (paths.split(path) for path in (self.parent, self.child, parent_collection, child_collection))
        for ours, theirs, left, right in zip(*columns, strict=False):
            if ours != theirs and not (paths.is_parameter(ours) and paths.is_parameter(theirs)):
                break
            if left != right:
                return False
        return True

    def __str__(self) -> str:
        through = f"at {spell(self.pointer)}" if self.field else "by path"
        return f"{self.child} names {self.parent} {through}"
