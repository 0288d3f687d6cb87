"""Invariants: what holds between fields and between entities, and how a write keeps it true.

The state stores derived values, so a read only copies. Each invariant watches one type, and answers a change of one of
its entities with the changes that follow from it.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeAlias

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.links import Link
from rea_sim.model.order import Order, SortKey
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.model.rules.composite import Case, IsSet
from rea_sim.model.rules.sources import Constant, Field, Linked
from rea_sim.model.rules.transforms import narrowed
from rea_sim.model.selections import merged
from rea_sim.model.state import Entity, State
from rea_sim.values.json import ABSENT, Json, Object, equal, is_key, show
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import EACH, Pointer, at, each_at, replace_at
from rea_sim.values.unknown import Cause, Unknown

_DECIMALS = 9

Consequence: TypeAlias = tuple[Entity, Object]
"""An entity, and the fields that change in it."""


class Invariant(Protocol):
    @property
    def watches(self) -> str:
        """The type whose changes it follows."""

    @property
    def keeps(self) -> tuple[str, str]:
        """The type and the field that it keeps true."""

    def follow(self, state: State, before: Entity | None, after: Entity | None) -> Iterator[Consequence]: ...

    def value(self, state: State, entity: Entity) -> Json:
        """The field of an entity that was never shown with it, worked out from the others; or ABSENT."""

    def describe(self) -> str: ...


@frozen
class Computed:
    """A field that is a function of the entity's other fields. It is decided along with them."""

    field: str
    rule: Rule
    inputs: tuple[str, ...]
    only_if: Rule | None = None
    """Where this is false, the field is free and writes decide it."""
    ordinals: tuple[int, ...] = ()

    def holds_for(self, scope: Scope) -> bool:
        return self.only_if is None or self.only_if.value(scope) is True

    def describe(self) -> str:
        condition = f" (subject to {self.only_if.describe()})" if self.only_if else ""
        return f"`{self.field}` is {self.rule.describe()}{condition}"


@frozen
class Join:
    """A field that shows one field of the entity that its own refers to."""

    link: Link
    field: str
    source: str
    ordinals: tuple[int, ...] = ()

    @property
    def watches(self) -> str:
        return self.link.parent

    @property
    def keeps(self) -> tuple[str, str]:
        return self.link.child, self.field

    @property
    def computed(self) -> Computed:
        """How it follows its own entity's reference."""
        cases = (True, Linked(self.link, (self.source,))), (False, Constant(None))
        return Computed(self.field, Case(IsSet(Field(self.link.pointer)), cases), (str(self.link.pointer[0]),))

    def follow(self, state: State, before: Entity | None, after: Entity | None) -> Iterator[Consequence]:
        if before and after and not equal(before.fields.get(self.source), value := after.fields.get(self.source)):
            yield from ((child, {self.field: value}) for child in self.link.children(state, before))

    def value(self, state: State, entity: Entity) -> Json:
        return next((parent.fields.get(self.source, ABSENT) for parent in self.link.parents(state, entity)), ABSENT)

    def describe(self) -> str:
        return f"`{self.field}` shows `{self.source}` of its {self.link.parent} entity"


@frozen
class Embedding:
    """A field that holds copies of other entities. A copy follows its original, and goes when it does."""

    link: Link
    outline: Object
    """The members that a copy takes from its original."""
    complete: bool
    """False when a copy also has members that the original lacks."""
    renamed: tuple[tuple[str, Rule], ...] = ()
    """Members that a copy makes from its original's other fields."""
    order: SortKey | None = None
    null_if_empty: bool = False
    ordinals: tuple[int, ...] = ()
    twin: str = ""
    """Another field of the holder, which holds the original's key."""

    @property
    def watches(self) -> str:
        return self.link.parent

    @property
    def keeps(self) -> tuple[str, str]:
        return self.link.child, str(self.link.pointer[0])

    def copy_of(self, state: State, original: Entity) -> Object:
        taken = self._taken(original)
        if self.complete and len(taken) == len(self.outline) + len(self.renamed):
            return taken
        for holder in state.having(self.link.child, self.link.pointer, original.fields.get(self.link.field)):
            for copy in each_at(holder.fields, self.link.pointer[:-1]):
                if self._is_copy(copy, original):
                    return {**copy, **taken}
        raise Refused(f"the capture does not show how {original.path} looks inside a {self.link.child} entity")

    def value(self, state: State, entity: Entity) -> Json:
        key = entity.fields.get(self.twin)
        originals = self.link.named(state, key, entity.collection) if is_key(key) else []
        if not originals:
            return ABSENT
        return [self._taken(originals[0])] if self.link.is_many else self._taken(originals[0])

    def _taken(self, original: Entity) -> Object:
        scope = Scope(original.fields)
        made = {name: value for name, rule in self.renamed if (value := rule.result(scope)) is not ABSENT}
        return {**narrowed(original.fields, self.outline), **made}

    def arranged(self, copies: list[Json]) -> Json:
        if (order := self.order) is not None:
            copies = sorted(copies, key=lambda copy: order.of(copy.get(order.field) if type(copy) is dict else None))
        return None if self.null_if_empty and not copies else copies

    def follow(self, state: State, before: Entity | None, after: Entity | None) -> Iterator[Consequence]:
        if before is None or (after and equal(self._taken(before), self._taken(after))):
            return  # Holders may be many, so they are not visited for a change that no copy shows.
        field = self.keeps[1]
        for holder in self.link.children(state, before):
            yield holder, {field: self.refreshed(holder.fields[field], before, after)}

    def refreshed(self, held: Json, before: Entity, after: Entity | None) -> Json:
        taken = self._taken(after) if after else {}
        if EACH not in self.link.pointer:
            return {**held, **taken} if after else None
        kept = (copy for copy in held if after or not self._is_copy(copy, before))
        return self.arranged([{**copy, **taken} if self._is_copy(copy, before) else copy for copy in kept])

    def _is_copy(self, copy: Json, original: Entity) -> bool:
        return equal(at(copy, self.link.pointer[-1:]), original.fields.get(self.link.field))

    def describe(self) -> str:
        return f"`{self.keeps[1]}` embeds {self.link.parent} entities, and follows their changes"


def is_number(value: Json) -> bool:
    """Whether a value may be a count or a sum. Some applications spell every number as a string."""
    is_spelled = type(value) is str and value.isascii() and value.isdigit() and len(value) < 10
    return is_spelled or type(value) in (int, float)


@frozen
class Tally:
    """A count of children, or the sum of one of their fields.

    It moves by differences, so it stays true where the capture did not list them all.
    """

    link: Link
    pointer: Pointer
    where: tuple[str, Json] | None = None
    ordinals: tuple[int, ...] = ()
    zero: float | str = 0
    """No children, as the application spells it. A flag only says whether there are any."""
    whole: bool = False
    """Whether the state holds every child of every parent."""
    amount: str = ""
    """The field that is summed."""

    @property
    def watches(self) -> str:
        return self.link.child

    @property
    def keeps(self) -> tuple[str, str]:
        return self.link.parent, str(self.pointer[0])

    def value(self, state: State, entity: Entity) -> Json:
        if not self.whole or len(self.pointer) > 1:
            return ABSENT
        return self.of(self.link.children(state, entity))

    def of(self, children: Iterable[Entity]) -> Json:
        total = sum(map(self.share, children))
        return self.zero != bool(total) if type(self.zero) is bool else self._plus(self.zero, total)

    def share(self, child: Entity) -> float:
        """What a child adds."""
        if self.where and not equal(child.fields.get(self.where[0], ABSENT), self.where[1]):
            return 0
        amount = plausible(child.fields.get(self.amount)) if self.amount else 1
        return amount if type(amount) in (int, float) else 0

    def _plus(self, held: Json, step: float) -> Json:
        return str(int(held) + int(step)) if type(held) is str else round(held + step, _DECIMALS)

    def follow(self, state: State, before: Entity | None, after: Entity | None) -> Iterator[Consequence]:
        moves: dict[tuple[str, str, str], float] = {}
        for child, sign in (before, -1), (after, 1):
            for parent in self.link.parents(state, child) if child and (share := self.share(child)) else ():
                moves[parent.key] = moves.get(parent.key, 0) + sign * share
        doubt = after.fields.get(self.amount) if after else None
        for key, step in moves.items():
            if not step or (held := state.entity(key)) is None:
                continue
            if type(count := at(held.fields, self.pointer)) is bool:
                yield held, {self.keeps[1]: self.of(self.link.children(state, held))}
            elif is_number(count):
                moved = self._plus(count, step)
                moved = Unknown(doubt.cause, moved) if type(doubt) is Unknown else moved
                yield held, {self.keeps[1]: replace_at(held.fields[self.keeps[1]], self.pointer[1:], moved)}

    def describe(self) -> str:
        condition = f" whose `{self.where[0]}` is {show(self.where[1])}" if self.where else ""
        if type(self.zero) is bool:
            return f"{named(self.pointer)} is {show(not self.zero)} while it has {self.link.child} entities{condition}"
        verb = f"sums `{self.amount}` of" if self.amount else "counts"
        return f"{named(self.pointer)} {verb} its {self.link.child} entities{condition}"


@frozen
class Gathering:
    """A field that lists the entity's children. Copies of children that the state never held stay as they are."""

    link: Link
    field: str
    id_field: str
    """The children's."""
    outline: Object | None
    """The members of a copy. None when its id stands for a child."""
    order: Order | None
    """None when no sort explains the recorded lists. A new child then comes last."""
    ordinals: tuple[int, ...] = ()
    whole: bool = False
    """Whether the state holds every child of every parent."""

    @property
    def watches(self) -> str:
        return self.link.child

    @property
    def keeps(self) -> tuple[str, str]:
        return self.link.parent, self.field

    def follow(self, state: State, before: Entity | None, after: Entity | None) -> Iterator[Consequence]:
        now = {parent.key: parent for parent in self.link.parents(state, after)} if after else {}
        was = {parent.key: parent for parent in self.link.parents(state, before)} if before else {}
        for key, parent in (was | now).items():
            if type(held := parent.fields.get(self.field) or []) is not list or self.field not in parent.fields:
                continue
            old = next((copy for copy in held if any(self.is_copy(copy, c) for c in (before, after) if c)), ABSENT)
            copies = [copy for copy in held if copy is not old]
            if old is ABSENT and key in was and key in now and self.link.is_many:
                continue  # The parent dropped it, and this side is yet to follow.
            if after and key in now:
                moved = old is ABSENT or (before and self.order and self.order.key(before) != self.order.key(after))
                copies.insert(self._place(state, copies, after) if moved else held.index(old), self._copy(after, old))
            yield parent, {self.field: copies}

    def value(self, state: State, entity: Entity) -> Json:
        if not self.whole or self.order is None:
            return ABSENT
        return [self._copy(child, ABSENT) for child in sorted(self.link.children(state, entity), key=self.order.key)]

    def is_copy(self, copy: Json, child: Entity) -> bool:
        if self.outline is not None and self.id_field not in self.outline:
            return equal(copy, narrowed(child.fields, self.outline))
        return equal(self._id(copy), child.fields.get(self.id_field))

    def _id(self, copy: Json) -> Json:
        return plausible(copy if self.outline is None else at(copy, (self.id_field,)))

    def _copy(self, child: Entity, old: Json) -> Json:
        if self.outline is None:
            return child.fields.get(self.id_field)
        unseen = dict.fromkeys(self.outline, Unknown(Cause.UNSEEN, ABSENT)) if old is ABSENT else old
        return merged(narrowed(child.fields, self.outline), unseen)

    def _place(self, state: State, copies: list[Json], child: Entity) -> int:
        """Before the first sibling that sorts after the child."""
        for index, copy in enumerate(copies if self.order else ()):
            held = state.having(self.link.child, (self.id_field,), id) if is_key(id := self._id(copy)) else ()
            sibling = next((each for each in held if each.collection == child.collection), None)
            if self.order and sibling and self.order.key(child) < self.order.key(sibling):
                return index
        return len(copies)

    def describe(self) -> str:
        return f"`{self.field}` lists its {self.link.child} entities{f', by {self.order}' if self.order else ''}"
