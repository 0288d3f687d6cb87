"""Write plans: everything that is known about what one write tool does."""

from collections.abc import Iterator
from typing import TypeAlias

from attrs import Factory, frozen

from rea_sim.model.addresses import Address
from rea_sim.model.bodies import BodyForm
from rea_sim.model.claims import Claim
from rea_sim.model.domains import Domain
from rea_sim.model.guards import Guard
from rea_sim.model.links import Link
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.model.state import Entity
from rea_sim.values.json import Object
from rea_sim.values.pointers import Pointer


@frozen
class Assignment:
    """How a write decides one field."""

    field: str
    label: str
    """The rule's name in reports, such as `echo`, `clock` or `stamp`."""
    rule: Rule
    member: str | None = None
    """When set, the rule applies only to calls that send this member."""
    otherwise: Rule | None = None
    """For calls that do not. None leaves the field alone."""
    ordinals: tuple[int, ...] = ()
    """The calls that license it."""

    def rule_for(self, members: Object) -> Rule | None:
        return self.rule if self.member is None or self.member in members else self.otherwise

    def rules(self) -> Iterator[Rule]:
        yield from self.rule.walk()
        yield from self.otherwise.walk() if self.otherwise else ()

    def describe(self) -> str:
        unsent = f"; without {named((self.member or '',))}, {self.otherwise.describe()}" if self.otherwise else ""
        return self.rule.describe() + unsent


@frozen
class Response:
    kind: str
    """`entity`, `identity`, `empty`, `recorded`, or `read` when it is what a read tool then answers."""
    ordinal: int
    """The recording whose status and content type it has."""
    rule: Rule | None = None
    read: str = ""
    location: Rule | None = None


@frozen
class ParentEffect:
    """The written entity's parents change too."""

    link: Link
    assignment: Assignment

    def describe(self) -> str:
        return f"`{self.assignment.field}` of its {self.link.parent} entity becomes {self.assignment.describe()}"


@frozen
class ChildrenEffect:
    """What a delete, or a change of key, does to the entities that name the written one."""

    link: Link
    action: str
    """`delete`, `clear` or `follow`; `doubt` if what becomes of them is unknown; `decline` if the write may fail."""
    ordinals: tuple[int, ...] = ()

    def describe(self) -> str:
        phrases = {"delete": "go with it", "clear": "lose their reference", "follow": "follow its new key"}
        phrases["doubt"] = "are left with an unknown reference"
        return f"its {self.link.child} entities {phrases.get(self.action, 'make it decline')}"


@frozen
class FirstChild:
    """A create also makes a child."""

    link: Link
    assignments: tuple[Assignment, ...]

    def describe(self) -> str:
        return f"a {self.link.child} entity is created under it"


class SuppliedEffect:
    """A side effect that brings its own code, as a handler's does."""

    __slots__ = ()

    def follow(self, scope: Scope, before: Entity | None, after: Entity | None) -> None:
        """Write into the scope's state, which is the draft."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


SideEffect: TypeAlias = ParentEffect | ChildrenEffect | FirstChild | SuppliedEffect


@frozen(eq=False)
class EntityPlan:
    tool: str
    effect: str
    """`create`, `update` or `delete`."""
    address: Address
    form: BodyForm
    response: Response
    assignments: tuple[Assignment, ...] = ()
    """Each after those whose fields it reads."""
    tied: tuple[str, ...] | None = None
    """The only path values for which it holds."""
    keeps: frozenset[str] | None = None
    """For a write that replaces the entity: the fields that survive unsent."""
    keys: Domain | None = None
    """For a create whose path names the new entity."""
    guards: tuple[Guard, ...] = ()
    side_effects: tuple[SideEffect, ...] = ()
    variant: str = ""
    """Tells it from the tool's other plans."""
    alternatives: tuple["EntityPlan", ...] = ()
    """The tool's plans for calls that this one does not explain, such as an upsert's create."""
    exemplar: int = 0
    demoted: tuple[Claim, ...] = ()

    @property
    def type(self) -> str:
        return self.address.route.type


@frozen
class Mirror:
    """Another document that shows some of the written members, and the places where entities hold copies of it."""

    path: str
    pointer: Pointer
    members: frozenset[str]
    key: str = ""
    """The member by which a copy is known."""
    copies: tuple[tuple[str, Pointer], ...] = ()
    """Each a type, and where its entities hold the object."""
    ordinals: tuple[int, ...] = ()

    def describe(self) -> str:
        return f"{', '.join(sorted(self.members))} also show at {self.path}" + (
            ", and in its copies" if self.copies else ""
        )


@frozen(eq=False)
class DocumentPlan:
    tool: str
    path: str
    values: tuple[str, ...]
    pointer: Pointer
    """The object that it writes."""
    form: BodyForm
    response: Response
    replaces: bool = False
    defaults: Object = Factory(dict)
    """What a replacing write leaves in the members that it does not send."""
    assignments: tuple[Assignment, ...] = ()
    guards: tuple[Guard, ...] = ()
    side_effects: tuple[Mirror, ...] = ()
    exemplar: int = 0
    demoted: tuple[Claim, ...] = ()
    effect = "document"
    variant = ""


Plan: TypeAlias = EntityPlan | DocumentPlan
