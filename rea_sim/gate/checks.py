"""One record's check: the differences that it shows, whose fault they are, and the writes that it confirms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from attrs import frozen

from rea_sim.engine.behaviour import Behaviour
from rea_sim.events.findings import CheckFailed, CheckPassed, Difference, Fault, Shown, Unconfirming, Write
from rea_sim.events.log import Event
from rea_sim.events.subjects import CollectionAt, EntityAt, Held, Subject
from rea_sim.gate.blame import Blame, names_at
from rea_sim.gate.resynchronisation import resynchronised
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.claims import Claim, FieldClaim, NeighbourClaim, ReadClaim
from rea_sim.model.handlers import Handlers
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.projections.ledger import Pending
from rea_sim.projections.world import World
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, differences
from rea_sim.values.pointers import Pointer, generalised
from rea_sim.values.unknown import Cause, Unknown

_CLOCK_TOLERANCE = 2.0
_MOST_DIFFERENCES = 20
_ENOUGH_CALLS = 3
"""Costly ways to confirm a call are tried only while its plan has fewer confirmed calls than this."""


@frozen
class Run:
    """What one run of the gate works with."""

    relations: Relations
    model: Model
    """With every plan, served or not."""
    world: World
    behaviour: Callable[[str], Behaviour]
    demoted: frozenset[tuple[tuple[str, str], Claim]]
    handlers: Handlers
    """The model has none: each is run by itself, so that its answer can be held against it."""

    @property
    def survey(self) -> Survey:
        return self.relations.survey

    def wants_confirming(self, pending: Pending) -> bool:
        return pending.touch.primary and self.world.verdicts.confirmations(*pending.write.plan) < _ENOUGH_CALLS

    def is_rough(self, expected: Json, recorded: Json, estimated: Sequence[Json] = ()) -> bool:
        """Whether a difference is only between a clock that the gate estimated and the one that was stored."""
        ours, theirs = timestamp(expected), timestamp(recorded)
        if not (ours and theirs and (expected in self.world.ledger.estimated or expected in estimated)):
            return False
        return abs(ours.instant - theirs.instant) <= _CLOCK_TOLERANCE


@lru_cache(maxsize=1024)
def shared_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(names)


class Check:
    def __init__(self, run: Run, record: Operation, subject: Subject, whole: bool = True) -> None:
        self.run, self.record, self.subject, self._whole = run, record, subject, whole
        self.tool = run.survey.manifest.calls[record.ordinal].tool.name
        self.blame = Blame(run.relations, run.world, record, self.tool)
        self.shows: list[Shown] = []
        self.taken: dict[Key, Object | None] = {}
        """The fields that the copy's entities take from the record. None drops the entity."""
        self._differences: list[Difference] = []
        self._faults: dict[Fault, None] = {}
        self._confirming: list[Pending] = []
        self._unconfirmed: dict[Write, Unconfirming] = {}

    def pending(self, subject: Held) -> Sequence[Pending]:
        """The touches of a subject that await this kind of read."""
        return self.run.world.ledger.waiting(subject, isinstance(self.subject, CollectionAt)).get(subject, ())

    def differs(self, difference: Difference, fault: Fault | None) -> None:
        """A claim that is demoted already was not all that is wrong, so the place in this answer is charged too."""
        if fault is None:
            return
        demoted, place = self.run.demoted, ReadClaim(self.tool, generalised(difference.pointer))
        fault = tuple(
            each._replace(claim=place)
            if isinstance(each.claim, FieldClaim | NeighbourClaim) and (each.write.plan, each.claim) in demoted
            else each
            for each in fault
        )
        if not any(isinstance(each.claim, ReadClaim) and (each.write.plan, each.claim) in demoted for each in fault):
            self._differences.append(difference)
            self._faults[fault] = None

    def compare(self, subject: Held, ours: Json, theirs: Json, place: Pointer, trusted: bool = True) -> set[str] | None:
        """Compare what is held with what the record shows at a place. Gives the fields that are not as shown.

        An untrusted record may show things in a way of its own, so it can only confirm.
        """
        volatile = self.run.model.types[subject.type].volatile if isinstance(subject, EntityAt) else frozenset()
        ours = self.run.relations.in_shown_order(subject.type, ours, theirs) if isinstance(subject, EntityAt) else ours
        differing = None
        for pointer, expected, recorded in differences(ours, theirs):
            differing = {*(differing or ()), *names_at(subject, pointer)}
            if trusted and volatile.isdisjoint(pointer[:1]):
                fault = self.fault(subject, Difference(pointer, expected, recorded))
                shown = ABSENT if type(expected) is Unknown else expected
                self.differs(Difference((*place, *pointer), shown, recorded), fault)
        return differing

    def fault(self, subject: Held, difference: Difference) -> Fault | None:
        pointer, expected, recorded = difference
        is_unseen = type(expected) is Unknown and expected.cause is Cause.UNSEEN
        if isinstance(subject, EntityAt) and len(pointer) == 1 and (is_unseen or expected is ABSENT):
            return self.blame.lack(subject, difference)
        if type(expected) is Unknown or self.run.is_rough(expected, recorded):
            return None
        return self.blame.field(subject, difference, self.pending(subject))

    def credit(self, subject: Held, shown: Callable[[str], bool], differing: Iterable[str] | None) -> None:
        """Confirm the writes of which the record shows something as the copy holds it: the entity, or a change."""
        for pending in self.pending(subject):
            touch, unlike = pending.touch, set(differing or ())
            telling = touch.telling & pending.fields
            if touch.learned_from == self.record.ordinal:
                self._unconfirmed[pending.write] = Unconfirming.LEARNED_FROM
            elif not unlike.isdisjoint(touch.sent & telling):
                self._unconfirmed[pending.write] = Unconfirming.DIFFERS
            elif (touch.kind == "create" and isinstance(subject, EntityAt)) or any(map(shown, telling - unlike)):
                self.confirm(pending)
            elif touch.primary:
                self._unconfirmed[pending.write] = Unconfirming.NOT_SHOWN if telling else Unconfirming.UNCHANGED

    def confirm(self, pending: Pending) -> None:
        self._confirming.append(pending)

    def events(self) -> Iterator[Event]:
        run, record = self.run, self.record
        blamed = {each.write for fault in self._faults for each in fault}
        confirms = dict.fromkeys(p.write for p in self._confirming if p.touch.primary and p.write not in blamed)
        spent = [
            p
            for subject, _ in self.shows
            if blamed and not isinstance(subject, CollectionAt)
            for p in self.pending(subject)
            if p.write in blamed
        ]
        found = (
            record.ordinal,
            self.tool,
            self.subject,
            tuple(confirms),
            tuple(self._unconfirmed.items()),
            tuple((each.touch.subject, each.write.ordinal) for each in (*self._confirming, *spent)),
            tuple(self.shows),
            self._whole,
        )
        if self._differences:
            yield CheckFailed(*found, tuple(self._differences[:_MOST_DIFFERENCES]), tuple(self._faults))
        elif self.shows:
            yield CheckPassed(*found)
        yield from resynchronised(run.model, run.world.store, self.taken, record.start or 0)
