"""Guards: each recorded refusal is explained by the simplest predicate that no success meets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.events.recorded import Record
from rea_sim.learn.survey import Survey, loose_form
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.openness import has_columns
from rea_sim.model.addresses import ByQuery, Part
from rea_sim.model.bodies import BodyForm
from rea_sim.model.guards import (
    AsRefused,
    Blank,
    Duplicate,
    Guard,
    HasChildren,
    InState,
    Lacks,
    OtherColumns,
    Predicate,
    Stale,
    WrongColumnType,
    WrongType,
)
from rea_sim.model.links import PARENT
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.types import EntityType
from rea_sim.values import words
from rea_sim.values.json import ABSENT, as_text, is_key, show

_REFUSALS = (400, 409, 412, 422, 423, 428, 500)
_INVALID = (Lacks, Blank, WrongType)
_SAMPLE = 16


class Refusal(NamedTuple):
    tool: str
    type: str
    guard: Guard


def recorded_refusals(survey: Survey, tool: str) -> list[Record]:
    records = survey.manifest.records_of(survey.manifest.tools[tool])
    return [r for r in records if r.status in _REFUSALS and r.request.kind in ("json", "none")][:_SAMPLE]


def explain_refusals(evidence: Evidence, plan: EntityPlan) -> Iterator[Refusal]:
    survey, type = evidence.survey, EntityType(evidence.type, evidence.id_field)
    for record in recorded_refusals(survey, plan.tool) if not isinstance(plan.address, ByQuery) else ():
        call, state = survey.manifest.calls[record.ordinal], survey.before(record)
        try:
            part = plan.address.parts(state, type, loose_form(evidence.target, call), call)[0]
        except Refused:
            continue
        for collection in None, part.collection:
            guards = (
                Guard(predicate, record.ordinal, collection) for predicate in _predicates(evidence, plan, part, record)
            )
            if guard := next((g for g in guards if g.fires(state, plan.type, part) and _spares(evidence, g)), None):
                yield Refusal(plan.tool, plan.type, guard)
                break
        else:
            same_body = Guard(AsRefused(part.members), record.ordinal)
            if part.members and not call.values and _spares(evidence, same_body):
                yield Refusal(plan.tool, plan.type, same_body)


def _spares(evidence: Evidence, guard: Guard) -> bool:
    successes = evidence.survey.by_target[evidence.target][:200]
    return not any(
        guard.fires(evidence.survey.history.before(found.step), evidence.type, found.part) for found in successes
    )


def _predicates(evidence: Evidence, plan: EntityPlan, part: Part, record: Record) -> list[Predicate]:
    """Simplest first; and those about a member that the application's message names before the rest."""
    members = plan.form.members
    found: list[tuple[str, Predicate]] = [
        (n, Stale(n)) for n, m in members.items() if m.role in ("held-clock", "replaced")
    ]
    unique = sorted((n for n in part.members if _all_distinct(evidence, n)), key=lambda n: n != evidence.id_field)
    found += [(name, Duplicate(name, Sent((name,)))) for name in unique]
    found += [(name, WrongType(name, member.kinds)) for name, member in members.items() if member.kinds]
    found += [(name, Blank(name)) for name in members]
    found += [(name, Lacks(name)) for name in members if record.status != 500]
    sets = [(a.field, a.rule.constant) for a in plan.assignments if a.label == "set" and isinstance(a.rule, Constant)]
    found += [("", InState(field, value)) for field, value in sets]
    if plan.effect == "delete":
        found += [("", HasChildren(link)) for link in evidence.relations.links if link.parent == plan.type]
    said = words.words(record.response.text or show(record.response.value, 2000))
    sent = words.words(show(record.request.value, 2000))

    def named(name: str) -> bool:
        return bool(name) and all(
            said.count(word) > (sent.count(word) if len(said) > len(sent) + 8 else 0) for word in words.words(name)
        )

    # A refused call may happen to lack a member, so the message must name it, or say nothing else.
    vague = not evidence.open and (len(said) < 4 or not words.LACK_WORDS.isdisjoint(said))
    found = [(name, p) for name, p in found if named(name) or vague or not isinstance(p, Lacks)]
    return [predicate for _, predicate in sorted(found, key=lambda pair: not named(pair[0]))]


def _all_distinct(evidence: Evidence, name: str) -> bool:
    latest = {
        entity.key: (entity.collection, entity.fields.get(PARENT), as_text(value))
        for entity in evidence.held
        if is_key(value := entity.fields.get(name))
    }
    return bool(latest) and len(set(latest.values())) == len(latest)


def _distinct_everywhere(evidence: Evidence, name: str) -> bool:
    latest = {entity.key: as_text(value) for entity in evidence.held if is_key(value := entity.fields.get(name))}
    return len(set(latest.values())) == len(latest)


class Guards:
    """The application's refusals. The status that one class of mistake got serves that class in every tool."""

    def __init__(self, refusals: Sequence[Refusal]) -> None:
        self.refusals = refusals

    def _ordinal(self, classes: tuple[type, ...], tool: str, type: str) -> int | None:
        known = [refusal for refusal in self.refusals if isinstance(refusal.guard.predicate, classes)]
        nearest = min(known, key=lambda refusal: (refusal.tool != tool, refusal.type != type), default=None)
        return nearest.guard.ordinal if nearest else None

    @property
    def validates(self) -> bool:
        return self._ordinal(_INVALID, "", "") is not None

    def wrong_types(self, tool: str, type: str, form: BodyForm) -> list[Guard]:
        ordinal = self._ordinal(_INVALID, tool, type)
        typed = [member for member in form.members.values() if member.kinds and ordinal is not None]
        return [Guard(WrongType(member.name, member.kinds), ordinal) for member in typed]

    def of(self, evidence: Evidence, plan: EntityPlan) -> tuple[Guard, ...]:
        own = [refusal.guard for refusal in self.refusals if refusal.tool == plan.tool]
        stored = {a.field for a in plan.assignments if a.member == a.field}
        kin = [r.guard for r in self.refusals if r.type == plan.type and r.tool != plan.tool]
        blank = [g for g in (*own, *kin) if isinstance(g.predicate, Blank) and g.predicate.member in plan.form.members]
        own += blank + [
            evolve(g, predicate=Lacks(g.predicate.member))
            for g in blank
            if isinstance(g.predicate, Blank) and plan.effect == "create"
        ]
        borrowed = [g for g in kin if isinstance(g.predicate, Duplicate) and g.predicate.field in stored]
        stale = [r.guard for r in self.refusals if isinstance(r.guard.predicate, Stale) and r.tool != plan.tool]
        borrowed += [
            g
            for g in stale
            if getattr(plan.form.members.get(getattr(g.predicate, "member", "")), "role", "") == "held-clock"
        ]
        duplicates = [*(g for g in (*own, *borrowed) if isinstance(g.predicate, Duplicate))]
        duplicates += self._repeats(evidence, plan, stored)
        # A repeat under one parent does not say whether a repeat under another is refused.
        duplicates += [
            Guard(evolve(g.predicate, anywhere=True), None)
            for g in duplicates
            if isinstance(g.predicate, Duplicate) and g.ordinal is not None and g.predicate.field != evidence.id_field
            if _distinct_everywhere(evidence, g.predicate.field)
        ]
        found = [
            *self.wrong_types(plan.tool, plan.type, plan.form),
            *self._columns(evidence, plan),
            *own,
            *self._required(plan, duplicates),
            *borrowed,
            *duplicates,
        ]
        first: dict[str, Guard] = {}
        for guard in found:
            first.setdefault(repr(guard.predicate), guard)
        return tuple(guard for guard in first.values() if _spares(evidence, guard))

    def _columns(self, evidence: Evidence, plan: EntityPlan) -> list[Guard]:
        if not evidence.open or not has_columns(evidence.held):
            return []
        invalid = self._ordinal(_INVALID, plan.tool, plan.type)
        decided = frozenset(plan.form.reserved)
        return [
            Guard(WrongColumnType(), invalid),
            Guard(OtherColumns(decided if plan.effect == "create" else None), None),
        ]

    def _repeats(self, evidence: Evidence, plan: EntityPlan, stored: set[str]) -> list[Guard]:
        """Where one type refuses a repeat, a repeated path key is refused too, and a repeated name is declined."""
        if (ordinal := self._ordinal((Duplicate,), plan.tool, plan.type)) is None:
            return []
        by_id = any(getattr(refusal.guard.predicate, "field", "") == evidence.id_field for refusal in self.refusals)
        if plan.effect == "create" and (evidence.id_field in stored or (by_id and evidence.open)):
            return [Guard(Duplicate(evidence.id_field, Sent((evidence.id_field,))), ordinal)]
        refused = {getattr(refusal.guard.predicate, "field", "") for refusal in self.refusals}
        naming = (
            name
            for name in stored
            if name in refused or (refused - {"", evidence.id_field} and name.lower() in words.UNIQUE_NAMES)
        )
        names = [name for name in naming if name != evidence.id_field and _all_distinct(evidence, name)]
        slugs = [
            a
            for a in plan.assignments
            if isinstance(a.rule, Transform) and a.label == "slug" and _all_distinct(evidence, a.field)
        ]
        return [Guard(Duplicate(name, Sent((name,))), None) for name in sorted(names)] + [
            Guard(Duplicate(a.field, a.rule), None) for a in slugs
        ]

    def _required(self, plan: EntityPlan, duplicates: list[Guard]) -> list[Guard]:
        """Not every member that all calls send is required: only one that names the entity, or its version."""
        if (ordinal := self._ordinal(_INVALID, plan.tool, plan.type)) is None:
            return []
        required = {name: member for name, member in plan.form.members.items() if member.required}
        certain = [name for name, member in required.items() if member.role == "held-clock"]
        if plan.effect == "create":
            unique = [getattr(guard.predicate, "field", "") for guard in duplicates if guard.ordinal is not None]
            naming = [name for name in required if name in unique] or [
                n for n in required if n.lower() in words.TITLE_NAMES
            ]
            certain += naming or (list(required) if len(plan.form.members) == 1 else [])
        return [Guard(Lacks(name), ordinal) for name in certain]


def action_guards(plan: EntityPlan, values: Mapping[str, object]) -> tuple[Guard, ...]:
    """A set and a toggle differ only on an entity that is already so. With no call that shows which, that is declined."""
    return tuple(Guard(InState(field, value), None) for field, value in list(values.items())[:1] if value is not ABSENT)
