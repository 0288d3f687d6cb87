"""Guards: the application's own refusals, each a predicate that no recorded success meets."""

from typing import ClassVar

from attrs import frozen

from rea_sim.model.addresses import Part
from rea_sim.model.bodies import quoted
from rea_sim.model.links import PARENT, Link
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.state import ASIDE, State
from rea_sim.values.json import ABSENT, Json, Object, equal, is_key, kind, show
from rea_sim.values.knowledge import plausible
from rea_sim.values.tokens import is_digits


class Predicate:
    """Subclasses are frozen attrs classes."""

    __slots__ = ()
    name: ClassVar[str]

    def holds(self, state: State, type: str, part: Part) -> bool:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


@frozen
class Lacks(Predicate):
    member: str
    name = "missing-member"

    def holds(self, state: State, type: str, part: Part) -> bool:
        return self.member not in part.members

    def describe(self) -> str:
        return f"required member {quoted(self.member)} is missing"


@frozen
class Blank(Predicate):
    member: str
    name = "missing-member"

    def holds(self, state: State, type: str, part: Part) -> bool:
        return part.members.get(self.member) == ""

    def describe(self) -> str:
        return f"required member {quoted(self.member)} is blank"


@frozen
class WrongType(Predicate):
    member: str
    kinds: frozenset[str]
    name = "wrong-type"

    def holds(self, state: State, type: str, part: Part) -> bool:
        value = part.members.get(self.member)
        # Applications differ over null and over text that reads as a number or a flag, so those are only declined.
        return value is not None and kind(value) not in self.kinds and not is_digits(value) and value not in _FLAGS

    def describe(self) -> str:
        return f"{quoted(self.member)} is not of JSON type {' or '.join(sorted(self.kinds))}"


_FLAGS = ("true", "false")


def _columns(state: State, type: str, part: Part) -> Object | None:
    sibling = next(state.entities(type, part.collection), None)
    return sibling.fields if sibling else None


@frozen
class WrongColumnType(Predicate):
    """For a type whose collections each have fields of their own."""

    name = "wrong-type"

    def holds(self, state: State, type: str, part: Part) -> bool:
        columns = _columns(state, type, part) or {}
        typed = (name for name in part.members if columns.get(name) is not None)
        return any(WrongType(name, frozenset({kind(columns[name])})).holds(state, type, part) for name in typed)

    def describe(self) -> str:
        return "a member is not of the JSON type that the rest of its collection has"


@frozen
class OtherColumns(Predicate):
    decided: frozenset[str] | None
    """For a create, which must send all the others: the fields that the application decides."""
    name = "other-fields"

    def holds(self, state: State, type: str, part: Part) -> bool:
        if (columns := _columns(state, type, part)) is None:
            return False
        sent = {name for name in part.members if name[:1] != ASIDE}
        return not sent <= columns.keys() or (self.decided is not None and not columns.keys() <= sent | self.decided)

    def describe(self) -> str:
        return "its members are not the fields that the rest of its collection has"


@frozen
class Duplicate(Predicate):
    field: str
    rule: Rule
    """The field's value, from what the call sends."""
    anywhere: bool = False
    """Also under another parent."""
    name = "duplicate"

    def holds(self, state: State, type: str, part: Part) -> bool:
        value = self.rule.value(Scope({}, members=part.members))
        holders = state.having(type, (self.field,), value) if is_key(value) else ()
        own = part.entity.key if part.entity else None
        place = part.collection, part.entity.fields.get(PARENT) if part.entity else part.parent
        others = (holder for holder in holders if holder.key != own)
        return any(self.anywhere or (other.collection, other.fields.get(PARENT)) == place for other in others)

    def describe(self) -> str:
        return f"another entity already has this {quoted(self.field)}"


@frozen
class Stale(Predicate):
    member: str
    name = "stale-version"

    def holds(self, state: State, type: str, part: Part) -> bool:
        if part.entity is None or self.member not in part.members:
            return False
        return not equal(part.members[self.member], plausible(part.entity.fields.get(self.member, ABSENT)))

    def describe(self) -> str:
        return f"{quoted(self.member)} is not as the entity holds it"


@frozen
class InState(Predicate):
    field: str
    value: Json
    name = "wrong-state"

    def holds(self, state: State, type: str, part: Part) -> bool:
        return part.entity is not None and equal(part.entity.fields.get(self.field, ABSENT), self.value)

    def describe(self) -> str:
        return f"the entity's {quoted(self.field)} is {show(self.value)}"


@frozen
class HasChildren(Predicate):
    link: Link
    name = "has-children"

    def holds(self, state: State, type: str, part: Part) -> bool:
        return part.entity is not None and bool(self.link.children(state, part.entity))

    def describe(self) -> str:
        return f"a {self.link.child} entity still belongs to it"


@frozen
class AsRefused(Predicate):
    """The very members of a refusal that nothing simpler explains."""

    members: Object
    name = "recorded-refusal"

    def holds(self, state: State, type: str, part: Part) -> bool:
        return equal(part.members, self.members)

    def describe(self) -> str:
        return "the application refused this same body"


@frozen
class Unsettled(Predicate):
    """A predicate that one refusal and some successes both met, so that it decides only the recorded calls."""

    predicate: Predicate
    succeeded: tuple[Object, ...]
    name = "unsettled"

    def holds(self, state: State, type: str, part: Part) -> bool:
        recorded = any(equal(part.members, members) for members in self.succeeded)
        return not recorded and self.predicate.holds(state, type, part)

    def describe(self) -> str:
        return self.predicate.describe()


@frozen
class Guard:
    predicate: Predicate
    ordinal: int | None
    """The recorded refusal that answers. None when the capture leaves the outcome open, and the call is declined."""
    collection: str | None = None
    """The one collection in which it holds, if it does not in all."""

    def fires(self, state: State, type: str, part: Part) -> bool:
        return self.collection in (None, part.collection) and self.predicate.holds(state, type, part)
