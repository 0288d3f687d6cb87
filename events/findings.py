"""Findings: what the gate made of each write and each read."""

from typing import NamedTuple, TypeAlias

from attrs import Factory, frozen

from rea_sim.model.state import Key
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import Pointer

Subject: TypeAlias = tuple[str, ...]
"""What a read checks: an entity's key, a (type, collection), or a document's (path,)."""


class Write(NamedTuple):
    """One recorded call of one plan."""

    tool: str
    variant: str
    ordinal: int


@frozen
class Touch:
    """What a modelled write did to one entity or document."""

    subject: Subject
    kind: str
    """`create`, `update` or `delete`. A document write that replaces its whole document is a `create`."""
    fields: frozenset[str] = frozenset()
    """Those that it sent or changed."""
    changed: frozenset[str] = frozenset()
    sent: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    """Those that it added to, which keeps an earlier write's effect on them."""
    primary: bool = True
    """False for a consequence in another entity, which can contradict the write and cannot confirm it."""
    learned_from: int | None = None
    """The read that the plan learned this effect from, which checks nothing of it."""
    answered: Object = Factory(dict)
    """The entity as the write's own answer showed it."""
    entity: Object = Factory(dict)
    """Its fields after the write, or before a delete."""


@frozen
class WriteModelled:
    write: Write
    path: str
    touches: tuple[Touch, ...]
    estimated: tuple[Json, ...] = ()
    """Clock values that no record gave, which a read may show a little differently."""


@frozen
class OutcomeTaken:
    """The plan does not explain a call, so the copy takes what the call recorded, and nothing is credited."""

    ordinal: int
    tool: str
    keys: tuple[Key, ...]
    why: str


@frozen
class WriteUnmodelled:
    ordinal: int
    tool: str
    why: str
    may_create: bool


@frozen
class ScopeTainted:
    """An unmodelled write may have changed something.

    `entity`: unknown until a read shows it. `entities`: so is each in a collection. `collection`: its lists are not
    checked again. `subtree`: nothing under a path is. `document`: unknown until read.
    """

    ordinal: int
    scope: str
    subject: Subject


class Difference(NamedTuple):
    pointer: Pointer
    expected: Json
    recorded: Json
    """Either side may be ABSENT."""


@frozen
class CheckPassed:
    ordinal: int
    tool: str
    subject: Subject
    confirms: tuple[Write, ...] = ()
    settled: tuple[tuple[Subject, int], ...] = ()
    """The touches, by subject and write ordinal, that await this kind of check no longer."""
    shows: tuple[Subject, ...] = ()
    """What it makes known again."""


@frozen
class CheckFailed:
    ordinal: int
    tool: str
    subject: Subject
    differences: tuple[Difference, ...]
    contradicts: tuple[Write, ...] = ()
    side_effect_of: tuple[Write, ...] = ()
    confirms: tuple[Write, ...] = ()
    spoiled_by: tuple[str, ...] = ()
    """Write tools after which this read is declined, since one of them changed it in a way that is not modelled."""


@frozen
class CheckSkipped:
    ordinal: int
    tool: str
    why: str
    shows: tuple[Subject, ...] = ()


Finding: TypeAlias = (
    WriteModelled | OutcomeTaken | WriteUnmodelled | ScopeTainted | CheckPassed | CheckFailed | CheckSkipped
)
