"""The guards of a plan: its own refusals, and those that the rest of the application lends it."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.openness import has_columns
from rea_sim.learn.writes.refusals import Refusal, is_distinct, spares_successes
from rea_sim.model.bodies import BodyForm
from rea_sim.model.guards import (
    Blank,
    Duplicate,
    Guard,
    InState,
    Lacks,
    OtherColumns,
    Stale,
    WrongColumnType,
    WrongType,
)
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.sources import Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.values import words
from rea_sim.values.json import ABSENT, as_text, is_key

_INVALID = (Lacks, Blank, WrongType)


class Guards:
    """The application's refusals. The status that one class of mistake got serves that class in every tool."""

    def __init__(self, refusals: Sequence[Refusal]) -> None:
        self.refusals = refusals

    @property
    def validates(self) -> bool:
        return self._nearest(_INVALID, "", "") is not None

    def wrong_types(self, tool: str, type: str, form: BodyForm) -> list[Guard]:
        if (ordinal := self._nearest(_INVALID, tool, type)) is None:
            return []
        return [
            Guard(WrongType(member.name, member.kinds), ordinal) for member in form.members.values() if member.kinds
        ]

    def of(self, evidence: Evidence, plan: EntityPlan) -> tuple[Guard, ...]:
        """In the order in which they are tried."""
        stored = {assignment.field for assignment in plan.assignments if assignment.member == assignment.field}
        own = [refusal.guard for refusal in self.refusals if refusal.tool == plan.tool]
        kin = [refusal.guard for refusal in self.refusals if refusal.type == plan.type and refusal.tool != plan.tool]
        own += _blanks(plan, own + kin)
        borrowed = [guard for guard in kin if _unique_field(guard) in stored] + self._stale_versions(plan)
        duplicates = [guard for guard in own + borrowed if _unique_field(guard)] + self._repeats(evidence, plan, stored)
        found = (
            *self.wrong_types(plan.tool, plan.type, plan.form),
            *self._columns(evidence, plan),
            *own,
            *self._required(plan, duplicates),
            *borrowed,
            *duplicates,
            *_under_other_parents(evidence, duplicates),
        )
        first: dict[str, Guard] = {}
        for guard in found:
            first.setdefault(repr(guard.predicate), guard)
        return tuple(guard for guard in first.values() if spares_successes(evidence, guard))

    def _nearest(self, classes: tuple[type, ...], tool: str, type: str) -> int | None:
        """The recording of this class of refusal: by the tool, else by its type, else anywhere."""
        known = [refusal for refusal in self.refusals if isinstance(refusal.guard.predicate, classes)]
        nearest = min(known, key=lambda refusal: (refusal.tool != tool, refusal.type != type), default=None)
        return nearest.guard.ordinal if nearest else None

    def _stale_versions(self, plan: EntityPlan) -> list[Guard]:
        versions = {Stale(name) for name, member in plan.form.members.items() if member.role == "held-clock"}
        others = (refusal.guard for refusal in self.refusals if refusal.tool != plan.tool)
        return [guard for guard in others if isinstance(guard.predicate, Stale) and guard.predicate in versions]

    def _columns(self, evidence: Evidence, plan: EntityPlan) -> list[Guard]:
        if not evidence.open or not has_columns(evidence.held):
            return []
        decided = frozenset(plan.form.reserved) if plan.effect == "create" else None
        invalid = self._nearest(_INVALID, plan.tool, plan.type)
        return [Guard(WrongColumnType(), invalid), Guard(OtherColumns(decided), None)]

    def _repeats(self, evidence: Evidence, plan: EntityPlan, stored: set[str]) -> list[Guard]:
        """Where one type refuses a repeat, a repeated path key is refused too, and a repeated name is declined."""
        if (ordinal := self._nearest((Duplicate,), plan.tool, plan.type)) is None:
            return []
        identity = evidence.id_field
        refused = {field for refusal in self.refusals if (field := _unique_field(refusal.guard))}
        if plan.effect == "create" and (identity in stored or (identity in refused and evidence.open)):
            return [Guard(Duplicate(identity, Sent((identity,))), ordinal)]
        if refused - {identity}:
            refused |= {name for name in stored if name.lower() in words.UNIQUE_NAMES}
        repeats = [Duplicate(name, Sent((name,))) for name in sorted((stored & refused) - {identity})]
        repeats += [
            Duplicate(assignment.field, assignment.rule)
            for assignment in plan.assignments
            if isinstance(assignment.rule, Transform) and assignment.label == "slug"
        ]
        return [Guard(repeat, None) for repeat in repeats if is_distinct(evidence, repeat.field)]

    def _required(self, plan: EntityPlan, duplicates: list[Guard]) -> list[Guard]:
        """Not every member that all calls send is required: only one that names the entity, or its version."""
        if (ordinal := self._nearest(_INVALID, plan.tool, plan.type)) is None:
            return []
        always = {name: member for name, member in plan.form.members.items() if member.required}
        required = [name for name, member in always.items() if member.role == "held-clock"]
        if plan.effect == "create":
            refused = {_unique_field(guard) for guard in duplicates if guard.ordinal is not None}
            unique = [name for name in always if name in refused]
            titles = [name for name in always if name.lower() in words.TITLE_NAMES]
            only = list(always) if len(plan.form.members) == 1 else []
            required += unique or titles or only
        return [Guard(Lacks(name), ordinal) for name in required]


def _unique_field(guard: Guard) -> str | None:
    return guard.predicate.field if isinstance(guard.predicate, Duplicate) else None


def _blanks(plan: EntityPlan, guards: list[Guard]) -> list[Guard]:
    """A member that may not be blank may not be left out of a create either."""
    blank, missing = [], []
    for guard in guards:
        if isinstance(guard.predicate, Blank) and guard.predicate.member in plan.form.members:
            blank.append(guard)
            missing.append(evolve(guard, predicate=Lacks(guard.predicate.member)))
    return blank + missing if plan.effect == "create" else blank


def _under_other_parents(evidence: Evidence, duplicates: list[Guard]) -> Iterator[Guard]:
    """A repeat under one parent does not say whether a repeat under another is refused, so that is declined."""
    for guard in duplicates:
        repeat = guard.predicate
        if not isinstance(repeat, Duplicate) or guard.ordinal is None or repeat.field == evidence.id_field:
            continue
        values = ((entity.key, entity.fields.get(repeat.field)) for entity in evidence.held)
        latest = {key: as_text(value) for key, value in values if is_key(value)}
        if len(set(latest.values())) == len(latest):
            yield Guard(evolve(repeat, anywhere=True), None)


def action_guards(values: Mapping[str, object]) -> tuple[Guard, ...]:
    """A set and a toggle differ only on an entity that is already so. If no call shows which, that is declined."""
    return tuple(Guard(InState(field, value), None) for field, value in list(values.items())[:1] if value is not ABSENT)
