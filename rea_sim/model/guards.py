"""Guards: the application's own refusals, each a predicate that no recorded success meets."""

from enum import Enum, auto
from typing import ClassVar

from attrs import frozen

from rea_sim.model.addresses import ByKey, Part
from rea_sim.model.bodies import BodyForm, quoted
from rea_sim.model.domains import FORMS, PLAIN_KEY
from rea_sim.model.links import PARENT, Link
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.model.state import ASIDE, Entity, State
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, Json, Object, equal, is_key, kind, show
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import Pointer, each_at
from rea_sim.values.tokens import is_digits


class Mistake(Enum):
    """The classes of mistake. An application tends to answer all of one class alike."""

    INVALID = auto()
    DUPLICATE = auto()
    REFERENCE = auto()
    IN_USE = auto()
    STATE = auto()


class Predicate:
    """Subclasses are frozen attrs classes."""

    __slots__ = ()
    name: ClassVar[str]
    mistake: ClassVar[Mistake | None] = Mistake.INVALID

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


def form_of(members: Object, name: str) -> str:
    """How a body has a member, as words that may follow "is"."""
    if name not in members:
        return "left out"
    if type(value := members[name]) is not str:
        return f"of JSON type {kind(value)}"
    if " " in value and words.takes_a_word(name):
        return "a text with spaces"
    return "blank" if not value else show(value) if words.names_a_state(name) else "of JSON type string"


@frozen
class InForm(Predicate):
    member: str
    form: str
    name = "odd-form"
    mistake = None

    def holds(self, state: State, type: str, part: Part) -> bool:
        return form_of(part.members, self.member) == self.form

    def describe(self) -> str:
        return f"{quoted(self.member)} is {self.form}"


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


@frozen
class Malformed(Predicate):
    pointer: Pointer
    form: str
    """The name of one of FORMS, or of PLAIN_KEY."""
    name = "wrong-form"

    def holds(self, state: State, type: str, part: Part) -> bool:
        texts = (value for value in each_at(part.members, self.pointer) if isinstance(value, str) and value)
        if self.form == PLAIN_KEY.name:  # Applications differ over other signs, which are only declined.
            return any(" " in text for text in texts)
        # Applications read dates and numbers in more ways than a pattern can list, but none without a digit.
        is_loose = self.form in ("a date or time", "a number")
        return any(not (any(map(str.isdigit, text)) if is_loose else FORMS[self.form].holds(text)) for text in texts)

    def describe(self) -> str:
        return f"{named(self.pointer)} is not {self.form}"


@frozen
class Unfamiliar(Predicate):
    """A text that is none of some texts; or with `ending`, that ends in none of them."""

    pointer: Pointer
    known: tuple[str, ...]
    ending: bool = False
    name = "unknown-value"

    def holds(self, state: State, type: str, part: Part) -> bool:
        texts = (value for value in each_at(part.members, self.pointer) if isinstance(value, str))
        return not all(text.endswith(self.known) if self.ending else text in self.known for text in texts)

    def describe(self) -> str:
        known = " or ".join(map(show, self.known[:20]))
        return f"{named(self.pointer)} {'does not end in' if self.ending else 'is not'} {known}"


def measured(value: Json, of_length: bool) -> float | None:
    """The length of a text that is not blank, or a number itself."""
    if of_length:
        return len(value) if type(value) is str and value else None
    return value if type(value) in (int, float) else None


@frozen
class Beyond(Predicate):
    pointer: Pointer
    of_length: bool
    above: bool
    limit: float
    inclusive: bool = True
    name = "out-of-range"

    def holds(self, state: State, type: str, part: Part) -> bool:
        sizes = (measured(value, self.of_length) for value in each_at(part.members, self.pointer))
        known = (size for size in sizes if size is not None)
        return any(self.inclusive if size == self.limit else (size > self.limit) == self.above for size in known)

    def describe(self) -> str:
        side = ("at least", "at most") if self.inclusive else ("over", "under")
        return f"{'the length of ' * self.of_length}{named(self.pointer)} is {side[not self.above]} {self.limit}"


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
    among: str = ""
    """The type whose entities hold the field, if not the written one."""
    name = "duplicate"
    mistake = Mistake.DUPLICATE

    def holds(self, state: State, type: str, part: Part) -> bool:
        return bool(self.holders(state, type, part))

    def holders(self, state: State, type: str, part: Part) -> list[Entity]:
        value = self.rule.value(Scope({}, members=part.members, values=tuple(map(paths.decoded, part.values))))
        found = state.having(self.among or type, (self.field,), value) if is_key(value) else ()
        own = part.entity.key if part.entity else None
        place = part.collection, part.entity.fields.get(PARENT) if part.entity else part.parent
        others = (holder for holder in found if holder.key != own)
        return [other for other in others if self.anywhere or (other.collection, other.fields.get(PARENT)) == place]

    def describe(self) -> str:
        return f"another entity already has this {quoted(self.field)}"


@frozen
class Together(Predicate):
    """Another entity has all of these values at once."""

    repeats: tuple[Duplicate, ...]
    name = "duplicate"
    mistake = Mistake.DUPLICATE

    def holds(self, state: State, type: str, part: Part) -> bool:
        return bool(
            set.intersection(*({each.key for each in repeat.holders(state, type, part)} for repeat in self.repeats))
        )

    def describe(self) -> str:
        return f"another entity already has this {' and '.join(quoted(repeat.field) for repeat in self.repeats)}"


@frozen
class Stale(Predicate):
    member: str
    name = "stale-version"
    mistake = Mistake.STATE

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
    mistake = Mistake.STATE

    def holds(self, state: State, type: str, part: Part) -> bool:
        return part.entity is not None and equal(part.entity.fields.get(self.field, ABSENT), self.value)

    def describe(self) -> str:
        return f"the entity's {quoted(self.field)} is {show(self.value)}"


@frozen
class Reference(Predicate):
    """The call names an entity that is not held; or, given `state`, one that is in that state."""

    pointer: Pointer
    link: Link
    field: str
    """The field by which it names it."""
    state: InState | None = None
    labels: tuple[str, ...] = ()
    """The other fields by which a call could be naming it."""
    name = "missing-reference"
    mistake = Mistake.REFERENCE

    def holds(self, state: State, type: str, part: Part) -> bool:
        # Zero and the empty text are common ways of naming none.
        keys = [key for key in each_at(part.members, self.pointer) if is_key(key) and key not in (0, "0", "")]
        if part.entity and self.field == self.link.field:
            keys = [key for key in keys if key not in each_at(part.entity.fields, self.link.pointer)]
        found = [self.link.named(state, key, part.collection, self.field) for key in keys]
        if self.state is None:
            missing = (key for key, parents in zip(keys, found, strict=True) if not parents)
            return any(not self._may_name_otherwise(state, key, part) for key in missing)
        return any(self.state.holds(state, type, Part("", parent, {})) for parents in found for parent in parents)

    def _may_name_otherwise(self, state: State, key: Json, part: Part) -> bool:
        """An application may take a name where it was only seen to take an id."""
        return any(self.link.named(state, key, part.collection, label) for label in self.labels)

    def describe(self) -> str:
        which = f"a {self.link.parent} entity, and {self.state.describe()}" if self.state else None
        return f"{named(self.pointer)} names {which or f'no {self.link.parent} entity that the state holds'}"


@frozen
class HasChildren(Predicate):
    link: Link
    name = "has-children"
    mistake = Mistake.IN_USE

    def holds(self, state: State, type: str, part: Part) -> bool:
        return part.entity is not None and bool(self.link.children(state, part.entity))

    def describe(self) -> str:
        return f"a {self.link.child} entity still belongs to it"


@frozen
class AsRefused(Predicate):
    """The very members of a refusal that nothing simpler explains."""

    members: Object
    name = "recorded-refusal"
    mistake = None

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
    mistake = None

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
    wording: tuple[tuple[str, str], ...] = ()
    """The member that the recorded refusal names, and the one that this guard is about, where they differ."""

    def fires(self, state: State, type: str, part: Part) -> bool:
        return self.collection in (None, part.collection) and self.predicate.holds(state, type, part)


@frozen
class Screen:
    """What is known of a withheld tool: how a call names its entities, and which calls the application refuses."""

    address: ByKey
    form: BodyForm
    guards: tuple[Guard, ...]
