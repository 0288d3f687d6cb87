"""Claims: the parts of a plan that a record can contradict without touching its core.

The core is the plan's target, its effect, its status and the members that a call sets. A plan lists the other claims
that the gate has demoted, and serving then treats what each one names as unknown.
"""

from typing import TypeAlias

from attrs import field, frozen

from rea_sim.model.links import Link
from rea_sim.model.rules.base import named
from rea_sim.model.tools import Call
from rea_sim.values.json import ABSENT, Json, dumps
from rea_sim.values.pointers import Pointer, spell


@frozen
class FieldClaim:
    """What the write leaves at a place in its own entity or document."""

    pointer: Pointer
    example: Json = field(default=ABSENT, eq=False)

    def __str__(self) -> str:
        return f"{named(self.pointer)} is unknown after it"


@frozen
class AnswerClaim:
    pointer: Pointer
    example: Json = field(default=ABSENT, eq=False)

    def __str__(self) -> str:
        return f"{spell(self.pointer) or 'the body'} of its answer is unknown"


@frozen
class NeighbourClaim:
    """That the write leaves a place in other entities alone."""

    type: str
    pointer: Pointer
    link: Link | None = None
    """How the written entity leads to them. Without one, they are all of the type's."""
    upward: bool = False
    """Whether they are its parents, and not its children."""
    example: Json = field(default=ABSENT, eq=False)

    def __str__(self) -> str:
        return f"{named(self.pointer)} of {'its' if self.link else 'all'} {self.type} entities is unknown after it"


@frozen
class ReadClaim:
    """That a read tool stays true at a place outside its entities. The empty pointer is a list's members and order."""

    tool: str
    pointer: Pointer = ()
    filters: tuple[str, ...] = ()
    """It is only about the calls that give all of these arguments."""

    def __str__(self) -> str:
        given = f" with {' and '.join(self.filters)}" if self.filters else ""
        return f"{spell(self.pointer) or 'the answer'} of {self.tool}{given} is unknown after it"


@frozen
class MemberClaim:
    """That the plan explains the calls that send a member."""

    name: str

    def __str__(self) -> str:
        return f"a call that sends {named((self.name,))} is declined"


@frozen
class AcceptanceClaim:
    """That the application accepts one particular call."""

    call: bytes
    ordinal: int = field(eq=False)

    def __str__(self) -> str:
        return f"the call that the application refused in record {self.ordinal} is declined"


@frozen
class RefusalClaim:
    """That a recorded refusal is the answer wherever the plan foresees it."""

    ordinal: int

    def __str__(self) -> str:
        return f"a call that would be refused as in record {self.ordinal} is declined"


def call_key(call: Call) -> bytes:
    """What equal calls of one tool share."""
    return dumps([call.values, sorted(call.query), None if call.body is ABSENT else call.body], sort=True)


Claim: TypeAlias = FieldClaim | AnswerClaim | NeighbourClaim | ReadClaim | MemberClaim | AcceptanceClaim | RefusalClaim
