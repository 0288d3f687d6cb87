"""Findings: what the gate made of each write and each read."""

from enum import Enum
from typing import NamedTuple, TypeAlias

from attrs import Factory, frozen

from rea_sim.events.subjects import EntityAt, Held, Scope, Subject
from rea_sim.model.claims import Claim
from rea_sim.model.state import Entity
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import Pointer


class Write(NamedTuple):
    """One recorded call of one plan."""

    tool: str
    variant: str
    ordinal: int

    @property
    def plan(self) -> tuple[str, str]:
        return self.tool, self.variant


@frozen
class Touch:
    """What a modelled write did to one entity or document. A document's fields are named by their paths in it."""

    subject: Held
    kind: str
    """`create`, `update` or `delete`. A document write that replaces its whole document is a `create`."""
    fields: frozenset[str] = frozenset()
    """Those that it sent or changed."""
    changed: frozenset[str] = frozenset()
    sent: frozenset[str] = frozenset()
    telling: frozenset[str] = frozenset()
    """The changed ones by which a read can confirm it."""
    added: frozenset[str] = frozenset()
    """Those that it added to, which keeps an earlier write's effect on them."""
    guessed: frozenset[str] = frozenset()
    """Those for which it drew a value, since no record gave one."""
    answered: frozenset[str] = frozenset()
    """Those that its own answer showed."""
    primary: bool = True
    """False for a consequence in another entity, which can contradict the write and cannot confirm it."""
    learned_from: int | None = None
    """The read that alone taught the plan this effect, and so cannot confirm it."""
    members: Object = Factory(dict)
    """What the call sent, laid out as the entity or the document is."""
    entity: Object = Factory(dict)
    """Its fields after the write, or before a delete."""
    before: Entity | None = None


@frozen
class WriteModelled:
    write: Write
    path: str
    touches: tuple[Touch, ...]
    estimated: tuple[Json, ...] = ()
    """Clock values that no record gave, which a read may show a little differently."""
    unknown: tuple[Pointer, ...] = ()
    """The places that it left unknown, in what it wrote or else in its answer."""
    answers_unknown: bool = False
    """Whether its answer shows any of them."""


class Unmodelled(Enum):
    """Why a recorded write is not credited to a plan."""

    REDIRECTED = "it was redirected"
    UNANSWERED = "it went unanswered"
    NO_PLAN = "no plan explains calls like it"
    DECLINED = "its plan declines it"
    NOT_HELD = "the state does not hold the entity that it names"
    UNOBSERVED = "no read shows the values that it generated"
    UNKNOWN_BEFORE = "an unmodelled write had left its entity unknown"


@frozen
class OutcomeTaken:
    """The plan does not explain a call, so the copy takes what the call recorded, and nothing is credited."""

    ordinal: int
    tool: str
    path: str
    shows: tuple["Shown", ...]
    cause: Unmodelled
    detail: str = ""

    @property
    def why(self) -> str:
        return self.detail or self.cause.value

    @property
    def keys(self) -> tuple[EntityAt, ...]:
        return tuple(subject for subject, _ in self.shows if isinstance(subject, EntityAt))


@frozen
class WriteUnmodelled:
    ordinal: int
    tool: str
    path: str
    types: tuple[str, ...]
    """Those that its tool is thought to write."""
    may_create: bool
    cause: Unmodelled
    detail: str = ""

    @property
    def why(self) -> str:
        return self.detail or self.cause.value


@frozen
class ScopeTainted:
    """An unmodelled write may have changed something. Each field there is in doubt until a record shows it again."""

    ordinal: int
    subject: Scope


class Shown(NamedTuple):
    """What a record showed of a subject. No names: only that it is there, or that it is not."""

    subject: Subject
    names: frozenset[str] = frozenset()


class Difference(NamedTuple):
    pointer: Pointer
    expected: Json
    recorded: Json
    """Either side may be ABSENT."""


STATUS: Pointer = ("(status)",)
"""Where a difference lies that is not in the body."""


class Charge(Enum):
    """What a difference is held to be. The values are the reasons of verdicts, in their order of precedence."""

    UNEXPLAINED = "unexplained-change"
    """The record that the plan was learned from departs from it."""
    CONTRADICTED = "contradicted"
    SIDE_EFFECT = "side-effect"
    REMOTE = None
    """A change far from the write's path. It makes a place unknown, and withholds nothing."""


class Suspect(NamedTuple):
    write: Write
    claim: Claim | None
    """None for the plan's core."""
    charge: Charge


Fault: TypeAlias = tuple[Suspect, ...]
"""The claims of which one difference shows at least one to be false. Empty when it is held against no write."""


class Unconfirming(Enum):
    """Why a read that shows a written entity does not confirm the write."""

    LEARNED_FROM = "is the read that the plan was learned from, so it cannot also confirm it"
    UNCHANGED = "shows it, but the call changed nothing that the state knows"
    NOT_SHOWN = "shows none of the fields that the call changed"
    DIFFERS = "shows other values than the call's"


@frozen
class Checked:
    """A record was compared with what the state would answer, or with the entities that the state holds."""

    ordinal: int
    tool: str
    subject: Subject
    confirms: tuple[Write, ...] = ()
    unconfirmed: tuple[tuple[Write, Unconfirming], ...] = ()
    settled: tuple[tuple[Held, int], ...] = ()
    """The touches, by subject and write ordinal, that await this kind of check no longer."""
    shows: tuple[Shown, ...] = ()
    whole: bool = True
    """False when the state would not answer the call, so that only its entities were compared."""


@frozen
class CheckPassed(Checked):
    pass


@frozen
class CheckFailed(Checked):
    differences: tuple[Difference, ...] = ()
    faults: tuple[Fault, ...] = ()

    def charged(self, *charges: Charge) -> tuple[Write, ...]:
        return tuple(dict.fromkeys(each.write for fault in self.faults for each in fault if each.charge in charges))

    @property
    def contradicts(self) -> tuple[Write, ...]:
        return self.charged(Charge.UNEXPLAINED, Charge.CONTRADICTED)

    @property
    def side_effect_of(self) -> tuple[Write, ...]:
        return self.charged(Charge.SIDE_EFFECT)


class Skip(Enum):
    NOTHING_HELD = "it shows nothing that the state would answer"
    OVERLAPS = "a write to its entity was still running"
    OVERLAPS_LIST = "a write to its collection was still running"


@frozen
class CheckSkipped:
    ordinal: int
    tool: str
    cause: Skip

    @property
    def why(self) -> str:
        return self.cause.value


@frozen
class WriteWitnessed:
    """Another call's answer, or a copy within something else, shows what some writes sent."""

    ordinal: int
    confirms: tuple[Write, ...]


@frozen
class ClaimDemoted:
    """An earlier run of the gate found a claim false. The plan goes on without it."""

    tool: str
    variant: str
    claim: Claim
    charge: Charge
    check: CheckFailed


Finding: TypeAlias = (
    WriteModelled
    | OutcomeTaken
    | WriteUnmodelled
    | ScopeTainted
    | CheckPassed
    | CheckFailed
    | CheckSkipped
    | WriteWitnessed
    | ClaimDemoted
)
