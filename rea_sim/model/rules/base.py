"""What every rule is, and what it can look at."""

from collections.abc import Iterator
from typing import Any, ClassVar

from attrs import Factory, define

from rea_sim.model.generators import Draws
from rea_sim.model.state import ASIDE, State
from rea_sim.model.tools import Call
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.knowledge import unknown
from rea_sim.values.pointers import Pointer, at, spell
from rea_sim.values.unknown import Cause, Unknown

_NOTHING: Any = {}


@define(eq=False)
class Scope:
    fields: Object
    """The entity as far as it is decided."""
    state: State = _NOTHING
    members: Object = _NOTHING
    """What the call sent for this entity."""
    before: Object = _NOTHING
    type: str = ""
    collection: str = ""
    values: tuple[str, ...] = ()
    """The call's path values, decoded."""
    draws: Draws = _NOTHING
    field: str = ""
    """The field being decided."""
    element: Json = ABSENT
    position: int = 0
    page: Any = None
    """The Page, when an answer is about several entities."""
    query: tuple[tuple[str, str], ...] = ()
    call: Call = _NOTHING
    doubts: list[Cause] = Factory(list)
    """The cause of each unknown value that the rule at hand has read."""

    def read(self, root: Json, pointer: Pointer) -> Json:
        """The stored value at a pointer. An unknown one gives its plausible value, and makes the result unknown."""
        for step in pointer:
            if type(root := at(root, (step,))) is Unknown:
                self.doubts.append(root.cause)
                root = root.plausible
        return root


class Rule:
    """Subclasses are frozen attrs classes."""

    __slots__ = ()
    name: ClassVar[str]
    generates: ClassVar[bool] = False

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        """The value, or ABSENT. Raises Refused for a case that the capture never showed.

        `seen` is the recorded value, when a recorded call is replayed. A rule that generates takes it, provided that
        it has the form that the rule would have given.
        """
        raise NotImplementedError

    def result(self, scope: Scope, seen: Json = ABSENT) -> Json:
        """The value to store or show: unknown, if it was made from an unknown one."""
        earlier, value = len(scope.doubts), self.value(scope, seen)
        if len(scope.doubts) > earlier:
            value = unknown(scope.doubts[earlier], value if seen is ABSENT else seen)
            del scope.doubts[earlier:]
        return value

    def describe(self) -> str:
        raise NotImplementedError

    def operands(self) -> Iterator["Rule"]:
        for attribute in getattr(self, "__attrs_attrs__", ()):
            yield from _rules_in(getattr(self, attribute.name))

    def walk(self) -> Iterator["Rule"]:
        yield self
        for operand in self.operands():
            yield from operand.walk()


def _rules_in(value: object) -> Iterator[Rule]:
    if isinstance(value, Rule):
        yield value
    elif isinstance(value, tuple):
        for element in value:
            yield from _rules_in(element)


def named(pointer: Pointer) -> str:
    """A field or member, for a description."""
    return "`" + (spell(pointer)[1:].replace(ASIDE, "") or "body") + "`"
