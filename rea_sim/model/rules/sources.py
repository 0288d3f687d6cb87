"""Rules that read a value from somewhere: the call, the entity, or an entity linked to it."""

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.links import Link
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values.json import ABSENT, Json, equal, show
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import Pointer, at


@frozen
class Constant(Rule):
    constant: Json
    name = "constant"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.constant

    def describe(self) -> str:
        return show(self.constant)


@frozen
class Sent(Rule):
    """A value in the body: an echo under the field's own name, a copy under another."""

    pointer: Pointer
    name = "copy"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if self.pointer:
            return at(scope.members, self.pointer)
        return {name: value for name, value in scope.members.items() if name[:1] != ASIDE}

    def describe(self) -> str:
        return f"the sent {named(self.pointer)}"


@frozen
class Sends(Rule):
    member: Rule
    name = "sends"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.member.value(scope) is not ABSENT

    def describe(self) -> str:
        return f"whether there is {self.member.describe().replace('the sent', 'a sent', 1)}"


@frozen
class Argument(Rule):
    """A query parameter."""

    pointer: tuple[str]
    name = "argument"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return dict(scope.query).get(self.pointer[0], ABSENT)

    def describe(self) -> str:
        return f"the query's {named(self.pointer)}"


@frozen
class PathValue(Rule):
    index: int
    name = "path"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return scope.values[self.index] if self.index < len(scope.values) else ABSENT

    def describe(self) -> str:
        return f"path value {self.index + 1}"


@frozen
class Field(Rule):
    pointer: Pointer
    name = "field"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return scope.read(scope.fields, self.pointer)

    def describe(self) -> str:
        return f"its {named(self.pointer)}"


@frozen
class Before(Rule):
    pointer: Pointer
    name = "before"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return scope.read(scope.before, self.pointer)

    def describe(self) -> str:
        return f"its former {named(self.pointer)}"


@frozen
class Element(Rule):
    """Within Each: part of the element at hand."""

    pointer: Pointer = ()
    name = "element"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return scope.read(scope.element, self.pointer)

    def describe(self) -> str:
        return f"the element's {named(self.pointer)}" if self.pointer else "the element"


@frozen
class Position(Rule):
    first: int = 0
    name = "position"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.first + scope.position

    def describe(self) -> str:
        return f"the element's position, from {self.first}"


@frozen
class Linked(Rule):
    """A field of the entity's parent."""

    link: Link
    pointer: Pointer
    name = "linked"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        parents = self.link.parents(scope.state, Entity((scope.type, scope.collection, ""), scope.fields))
        if not parents:
            raise Refused(
                f"the state holds no {self.link.parent} entity for this one to take {named(self.pointer)} from"
            )
        return scope.read(parents[0].fields, self.pointer)

    def describe(self) -> str:
        return f"{named(self.pointer)} of its {self.link.parent} entity"


@frozen
class Shared(Rule):
    """The value that the other entities of the collection hold."""

    field: str
    name = "shared"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        for sibling in scope.state.entities(scope.type, scope.collection):
            return sibling.fields.get(self.field, ABSENT)
        raise Refused(f"{self.field!r} comes from the other entities of {scope.collection}, and it holds none")

    def describe(self) -> str:
        return "what the rest of its collection holds"


def changed_members(scope: Scope) -> set[str]:
    """A member that is sent as the entity holds it is no write."""
    sent = scope.members.items()
    return {name for name, value in sent if not equal(value, plausible(scope.before.get(name, ABSENT)))}


@frozen
class ChangesOnly(Rule):
    members: frozenset[str]
    name = "changes-only"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return changed_members(scope) <= self.members

    def describe(self) -> str:
        return f"whether the call changes only {', '.join(sorted(self.members))}"


@frozen
class Changes(Rule):
    """Whether the call gives a member a new value. Of several, the capture does not show which one counts."""

    members: tuple[str, ...]
    name = "changes"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        changed = changed_members(scope)
        found = {name in changed for name in self.members}
        if len(found) > 1:
            raise Refused(f"the capture shows {', '.join(self.members)} changing only together")
        return found.pop()

    def describe(self) -> str:
        return f"whether the call changes {' and '.join(self.members)}"


@frozen
class Document(Rule):
    """A document, such as the signed-in user."""

    path: str
    pointer: Pointer = ()
    """Where it stands in its envelope."""
    name = "document"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return at(scope.state.document(self.path), self.pointer)

    def describe(self) -> str:
        return f"the document at {self.path}"


@frozen
class Operation(Rule):
    """The word by which a member asks for an operation, as in `{"op": "increment"}`. Null for a plain value."""

    member: str
    word: str
    name = "operation"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        found = at(scope.members, (self.member, self.word))
        return None if found is ABSENT else found

    def describe(self) -> str:
        return f"the sent `{self.member}/{self.word}`"
