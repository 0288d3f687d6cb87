"""Each recorded refusal is explained by the simplest predicate that no success meets."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from rea_sim.errors import Refused
from rea_sim.learn.observe.survey import Survey, loose_form
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence
from rea_sim.model.addresses import ByQuery, Part
from rea_sim.model.guards import (
    AsRefused,
    Blank,
    Duplicate,
    Guard,
    HasChildren,
    InState,
    Lacks,
    Predicate,
    Stale,
    Unsettled,
    WrongType,
)
from rea_sim.model.links import PARENT
from rea_sim.model.operations import Operation
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.state import State
from rea_sim.model.types import EntityType
from rea_sim.values import words
from rea_sim.values.json import as_text, is_key, show

_STATUSES = (400, 409, 412, 422, 423, 428, 500)
_REFUSALS = 16
"""How many of a tool's refusals are explained."""
_MESSAGE_LENGTH = 2000
_TERSE = 4
"""A message of fewer words than this says nothing of its cause."""
_OWN_WORDS = 8
"""A message that is longer than the request by more than this may quote the whole of it."""


class Refusal(NamedTuple):
    tool: str
    type: str
    guard: Guard


def recorded_refusals(survey: Survey, tool: str) -> list[Operation]:
    records = survey.manifest.records_of(survey.manifest.tools[tool])
    refused = [record for record in records if record.status in _STATUSES and record.request.kind in ("json", "none")]
    return refused[:_REFUSALS]


def explain_refusals(evidence: Evidence, plan: EntityPlan) -> Iterator[Refusal]:
    if isinstance(plan.address, ByQuery):
        return
    for record in recorded_refusals(evidence.survey, plan.tool):
        yield from (Refusal(plan.tool, plan.type, guard) for guard in _explanation(evidence, plan, record))


def spares_successes(evidence: Evidence, guard: Guard) -> bool:
    survey = evidence.survey
    successes = survey.by_target[evidence.target][:POOLED_WRITES]
    return not any(guard.fires(survey.history.before(call.step), evidence.type, call.part) for call in successes)


def is_distinct(evidence: Evidence, name: str) -> bool:
    """Whether no two siblings share a value of this field."""
    latest = {
        entity.key: (entity.collection, entity.fields.get(PARENT), as_text(value))
        for entity in evidence.held
        if is_key(value := entity.fields.get(name))
    }
    return bool(latest) and len(set(latest.values())) == len(latest)


def _explanation(evidence: Evidence, plan: EntityPlan, record: Operation) -> list[Guard]:
    """A guard for every collection, else for this one, else for this very body."""
    call, state = evidence.survey.manifest.calls[record.ordinal], evidence.survey.before(record)
    type = EntityType(evidence.type, evidence.id_field)
    try:
        part = plan.address.parts(state, type, loose_form(evidence.target, call), call)[0]
    except Refused:
        return []
    predicates = _by_message(_predicates(evidence, plan, part, record), record, evidence.open)
    for collection, predicate in product((None, part.collection), predicates):
        guard = Guard(predicate, record.ordinal, collection)
        if guard.fires(state, plan.type, part) and spares_successes(evidence, guard):
            return [guard]
    same_body = Guard(AsRefused(part.members), record.ordinal)
    found = [same_body] if part.members and not call.values and spares_successes(evidence, same_body) else []
    return found + (_unsettled_repeats(evidence, state, part) if record.status == 409 else [])


def _unsettled_repeats(evidence: Evidence, state: State, part: Part) -> list[Guard]:
    """A conflict over a name that was allowed to repeat elsewhere depends on something unseen, so repeats decline."""
    succeeded = tuple(call.part.members for call in evidence.survey.by_target[evidence.target][:POOLED_WRITES])
    repeats = (Duplicate(name, Sent((name,))) for name in part.members if name.lower() in words.UNIQUE_NAMES)
    return [Guard(Unsettled(repeat, succeeded), None) for repeat in repeats if repeat.holds(state, evidence.type, part)]


def _predicates(evidence: Evidence, plan: EntityPlan, part: Part, record: Operation) -> Iterator[tuple[str, Predicate]]:
    """Simplest first, each with the member that it is about."""
    members = plan.form.members
    yield from ((name, Stale(name)) for name, member in members.items() if member.role in ("held-clock", "replaced"))
    for name in sorted(part.members, key=lambda name: name != evidence.id_field):
        if is_distinct(evidence, name):
            yield name, Duplicate(name, Sent((name,)))
    yield from ((name, WrongType(name, member.kinds)) for name, member in members.items() if member.kinds)
    yield from ((name, Blank(name)) for name in members)
    if record.status != 500:
        yield from ((name, Lacks(name)) for name in members)
    for assignment in plan.assignments:
        if assignment.label == "set" and isinstance(assignment.rule, Constant):
            yield "", InState(assignment.field, assignment.rule.constant)
    if plan.effect == "delete":
        yield from (("", HasChildren(link)) for link in evidence.relations.links if link.parent == plan.type)


def _by_message(found: Iterator[tuple[str, Predicate]], record: Operation, schemaless: bool) -> list[Predicate]:
    """Those about a member that the application's message names come before the rest."""
    said = words.words(record.response.text or show(record.response.value, _MESSAGE_LENGTH))
    sent = words.words(show(record.request.value, _MESSAGE_LENGTH))
    quoted = sent if len(said) > len(sent) + _OWN_WORDS else []

    def is_named(name: str) -> bool:
        return bool(name) and all(said.count(word) > quoted.count(word) for word in words.words(name))

    # A refused call may happen to lack a member, so the message must name it, or say nothing else.
    vague = not schemaless and (len(said) < _TERSE or not words.LACK_WORDS.isdisjoint(said))
    ranked = sorted(found, key=lambda pair: not is_named(pair[0]))
    return [predicate for name, predicate in ranked if is_named(name) or vague or not isinstance(predicate, Lacks)]
