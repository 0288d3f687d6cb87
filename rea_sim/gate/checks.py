"""What the checks of items, lists and documents have in common."""

from collections.abc import Iterable, Iterator

from rea_sim.events.findings import Difference, Subject, Write
from rea_sim.learn.comparing import Mismatch
from rea_sim.learn.observe.survey import Survey
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.projections.ledger import Pending
from rea_sim.projections.world import World
from rea_sim.values import paths
from rea_sim.values.clocks import timestamp

_CLOCK_TOLERANCE = 2.0
_MOST_DIFFERENCES = 20


class Checker:
    def __init__(self, survey: Survey, model: Model, world: World) -> None:
        self.survey, self.manifest, self.model, self.world = survey, survey.manifest, model, world

    def overlaps(self, read: Operation, subject: Subject) -> bool:
        """Whether a write to the subject was running, so that the read may show the state before it or after."""
        manifest = self.manifest
        if manifest.epoch(read) is not None:
            return False
        count = manifest.writes_before(read)
        near = manifest.writes[max(count - 64, 0) : count + 64]
        running = (write for write in near if not manifest.precedes(write, read) and not manifest.precedes(read, write))
        return any(self._concerns(write, read, subject) for write in running)

    def _concerns(self, write: Operation, read: Operation, subject: Subject) -> bool:
        if found := self.survey.by_record.get(write.ordinal):
            return any(o.key[: len(subject)] == subject for o in found) or subject[0] in self._following(
                found[0].key[0]
            )
        return paths.relates(paths.split(write.path), paths.split(read.path))

    def _following(self, type: str) -> set[str]:
        return {invariant.keeps[0] for invariant in self.model.invariants.get(type, ())}

    def is_rough(self, mismatch: Mismatch) -> bool:
        """Whether a difference is only between a clock that the gate estimated and the one that was stored."""
        expected, recorded = timestamp(mismatch.expected), timestamp(mismatch.recorded)
        if not (expected and recorded and mismatch.expected in self.world.ledger.estimated):
            return False
        return abs(expected.instant - recorded.instant) <= _CLOCK_TOLERANCE

    def suspects(self, read: Operation, subject: Subject) -> tuple[tuple[Write, ...], tuple[str, ...]]:
        """For a change that no write made, the writes whose paths relate to the read's: those that it withholds, and
        the tools of the rest. A write that the capture shows more than once is served, and this read declined after it.
        """
        related = self.world.ledger.related_since_check(subject, read.path)
        once = tuple(write for write in related if not self.manifest.is_repeated(write.tool))
        explained = once or self.world.taint.may_be_new(subject)
        return once, () if explained else tuple(write.tool for write in related)


def checking(waiting: Iterable[Pending], read: Operation) -> list[Pending]:
    """The writes that a read exercises: not those whose effect was learned from it."""
    return [pending for pending in waiting if pending.touch.learned_from != read.ordinal]


def writes_of(exercised: Iterable[Pending]) -> tuple[Write, ...]:
    return tuple(dict.fromkeys(pending.write for pending in exercised))


def confirmed(exercised: Iterable[Pending]) -> tuple[Write, ...]:
    return writes_of(pending for pending in exercised if pending.touch.primary)


def settled(exercised: Iterable[Pending]) -> tuple[tuple[Subject, int], ...]:
    return tuple((pending.touch.subject, pending.write.ordinal) for pending in exercised)


def differences(found: Iterable[Mismatch]) -> tuple[Difference, ...]:
    first: Iterator[tuple[Mismatch, int]] = zip(found, range(_MOST_DIFFERENCES), strict=False)
    return tuple(Difference(*mismatch[:3]) for mismatch, _ in first)
