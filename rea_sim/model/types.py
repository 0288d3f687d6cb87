"""Entity types, and the routes at which their entities are found."""

from collections.abc import Sequence

from attrs import frozen

from rea_sim.model.derived import derived
from rea_sim.model.invariants import Computed
from rea_sim.model.links import PARENT, Link
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.slots import Pairs, Slot, remainder
from rea_sim.model.state import Entity, Key, State
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at, leaves, spell


@frozen(eq=False)
class EntityType:
    template: str
    """Its collection template, which names it."""
    id_field: str
    volatile: frozenset[str] = frozenset()
    order: Order = STATE_ORDER
    inserts_first: bool = False
    computed: tuple[Computed, ...] = ()
    """Each after those that it reads."""
    stamps: tuple[Computed, ...] = ()
    """Clocks that move when a count of its children does."""
    spellings: tuple[str, ...] = ()
    """The collections of its checked list lines, which keep their spelling though they hold nothing."""
    parent: Link | None = None
    """The link to the entity under whose path its collections lie."""

    def document(self) -> Object:
        return {
            "collection_template": self.template,
            "id_field": self.id_field,
            "volatile_fields": sorted(self.volatile),
        }


def key_in(slot: Slot, call: Call) -> str:
    """The key in a slot, as a path would spell it. Empty when the call passes none."""
    return paths.as_segment(as_text(value)) if is_key(value := slot.value(call)) else ""


@frozen
class Route:
    """How the values in one tool's path name a collection of a type, and perhaps an entity in it."""

    type: str
    collection_from: tuple[int, ...] = ()
    """For each parameter of the type's template, the path value that fills it."""
    key_from: int | None = None
    key_field: str = ""
    """The field that the key is matched with, when it is not the identity."""
    also_by: str = ""
    """A second field by which the same path finds an entity."""
    filters: tuple[tuple[int, str], ...] = ()
    """Path values that a field of the entity must equal."""
    parent_template: str = ""
    """The part of the path that entities keep as their parent, when no field names it."""
    pinned: str = ""
    """The collection, when the path names none."""
    arguments: tuple[Slot, ...] = ()
    """Keys that the query or the body passes. They count as further path values."""
    located_by: tuple[Pointer, ...] = ()
    """For a list of all the type's collections: where a row holds each value of its own collection's path."""
    fixed: str = derived(lambda self: "" if self.collection_from else self.pinned or self.type)
    """The collection, if no path value has a say in it."""
    _direct: bool = derived(
        lambda self: (
            not (self.collection_from or self.key_field or self.also_by or self.filters or self.parent_template)
        )
    )
    """Whether the path spells nothing but an identity."""

    @property
    def is_located(self) -> bool:
        """Whether it says which collection, where the type has several."""
        return bool(self.collection_from or self.pinned) or not paths.parameter_positions(self.type)

    def values(self, call: Call) -> tuple[str, ...]:
        """The path values of a call, and then the keys among its other arguments."""
        if not self.arguments:
            return call.values
        return *call.values, *(key_in(slot, call) for slot in self.arguments)

    def rest(self, call: Call) -> Pairs:
        """A call's other arguments, as the pairs of a query. Those in its body are named by their pointers."""
        if not self.arguments and call.body is ABSENT:
            return call.query
        keys = {(slot.name, as_text(slot.value(call))) for slot in self.arguments if slot.name}
        body = remainder(call.body, self.arguments)
        in_body = [] if body is ABSENT else [(spell(pointer), as_text(value)) for pointer, value in leaves(body)]
        return *(pair for pair in call.query if pair not in keys), *in_body

    def spelled(self, values: Sequence[str]) -> str:
        """The collection as the path spells it."""
        if self.pinned or not self.collection_from:
            return self.pinned or self.type
        return paths.fill(self.type, [values[index] for index in self.collection_from])

    def collection_of(self, row: Object, values: Sequence[str]) -> str:
        """The collection of an entity that a read shows."""
        if not self.located_by:
            return self.spelled(values)
        return paths.fill(self.type, [paths.as_segment(as_text(at(row, place))) for place in self.located_by])

    def collections(self, state: State, values: Sequence[str], listed: Sequence[str] = ()) -> list[str]:
        """The known spellings that the path fits, best first; failing that, its own."""
        if self.fixed:
            return [self.fixed]
        own = self.spelled(values)
        known = state.spellings(self.type, own)
        if own in known and len(known) == 1:
            return [own]
        wanted = paths.split(own)
        others = [other for other in listed if other == own or "%" in other or "%" in own]
        fitting = [other for other in dict.fromkeys([*known, *others]) if paths.same_values(paths.split(other), wanted)]

        def preference(collection: str) -> tuple[int, bool, int]:
            first = next(state.entities(self.type, collection), None)
            return -paths.verbatim_count(paths.split(collection), wanted), first is None, first.rank if first else 0

        return sorted(fitting, key=preference) or [own]

    def conditions(self, values: Sequence[str]) -> dict[str, str]:
        """What the path says of an entity's fields, as text."""
        found = {field: paths.decoded(values[index]) for index, field in self.filters}
        if self.parent_template:
            found[PARENT] = paths.fill(self.parent_template, [paths.decoded(value) for value in values])
        return found

    def admits(self, entity: Entity, values: Sequence[str]) -> bool:
        return all(as_text(entity.fields.get(field)) == text for field, text in self.conditions(values).items())

    def key(self, values: Sequence[str]) -> Key:
        """The key that the path spells, whether or not it is held."""
        return self.type, self.spelled(values), paths.decoded(values[self.key_from or 0])

    def find(self, state: State, values: Sequence[str]) -> Entity | None:
        written = values[self.key_from or 0]
        if self._direct and "%" not in written:
            return state.entity((self.type, self.fixed, written))
        return self._searched(state, values, written)

    def _searched(self, state: State, values: Sequence[str], written: str) -> Entity | None:
        for collection in self.collections(state, values):
            for name in (paths.decoded(written), written) if "%" in written else (written,):
                if self.key_field:
                    holders = state.having(self.type, (self.key_field,), name)
                    found = next((entity for entity in holders if entity.collection == collection), None)
                else:
                    found = state.entity((self.type, collection, name))
                if found and (not (self.filters or self.parent_template) or self.admits(found, values)):
                    return found
        aliased = state.having(self.type, (self.also_by,), paths.decoded(written)) if self.also_by else ()
        return next((entity for entity in aliased if entity.collection == self.spelled(values)), None)
