"""The plan of one create, update or delete, from its evidence."""

from collections.abc import Callable, Sequence
from functools import partial

from attrs import evolve

from rea_sim.learn.writes import replacements
from rea_sim.learn.writes.answers import learn_response
from rea_sim.learn.writes.creates import created_fields
from rea_sim.learn.writes.evidence import Evidence, before_of
from rea_sim.learn.writes.fields import Fields
from rea_sim.learn.writes.forms import Defaults, create_form, delete_form, update_form
from rea_sim.learn.writes.oddities import declining, set_aside
from rea_sim.learn.writes.pins import tied_values
from rea_sim.learn.writes.updates import unseen_stamp, updated_fields
from rea_sim.model.bodies import BodyForm
from rea_sim.model.guards import Guard, InState
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.values import paths
from rea_sim.values.json import Object, equal, is_empty

Doubt = Callable[[str, str], None]
"""Takes the reason and the detail of a doubt about the plan that is being built."""


def create_plan(evidence: Evidence, defaults: Defaults) -> EntityPlan:
    """Adds the defaults that this create shows to `defaults`, for later creates to borrow."""
    oddities = set_aside(evidence, lambda: created_fields(evidence, evidence.observations))
    form, assignments = create_form(evidence, _fit_create(evidence), defaults)
    defaults.update(_empty_defaults(form, assignments))
    return declining(evolve(_plan(evidence, form, assignments), tied=tied_values(evidence, assignments)), oddities)


def update_plan(evidence: Evidence, kin: Sequence[EntityPlan], doubt: Doubt) -> EntityPlan:
    """`kin` holds the plans of the type's other writes."""
    creates = [plan for plan in kin if plan.effect == "create"]
    replaces = replacements.put_replaces(evidence)
    created = [assignment for plan in creates for assignment in plan.assignments]
    fit = partial(updated_fields, evidence, created, replaces)
    oddities, fields = set_aside(evidence, fit), fit()
    if name := unseen_stamp(evidence, fields.assignments):
        doubt("unconfirmed", f"{name!r} already named the second in which the call ran, so a stamp would not show")
    plan = _plan(evidence, update_form(evidence, fields, replaces), tuple(fields.assignments.values()))
    plan = declining(plan, oddities)
    if evidence.target.is_action:
        return _as_action(evidence, plan, doubt)
    if replaces:
        return evolve(plan, keeps=replacements.surviving_fields(evidence))
    if replacements.is_plain_put(evidence.target) and not replacements.any_put_merges(evidence.survey):
        return evolve(plan, assignments=tuple(map(replacements.undecided_if_left_out, plan.assignments)))
    return plan


def delete_plan(evidence: Evidence) -> EntityPlan:
    return _plan(evidence, delete_form(evidence))


def _plan(evidence: Evidence, form: BodyForm, assignments: tuple[Assignment, ...] = ()) -> EntityPlan:
    target = evidence.target
    return EntityPlan(
        target.tool.name,
        target.effect,
        evidence.address,
        form,
        learn_response(evidence),
        assignments,
        variant=target.variant,
        exemplar=evidence.observations[0].record.ordinal,
    )


def _fit_create(evidence: Evidence) -> Fields:
    """Where no rule spans the collections, the evidence narrows to the exemplar's, if the plan can be tied to it."""
    everywhere = evidence.observations
    fields = created_fields(evidence, everywhere)
    beside_exemplar = [found for found in everywhere if paths.same_values(found.call.values, everywhere[0].call.values)]
    if not fields.unknown or len(beside_exemplar) == len(everywhere):
        return fields
    evidence.observations = beside_exemplar
    narrow = created_fields(evidence, beside_exemplar)
    if tied_values(evidence, [narrow.assignments[name] for name in fields.unknown if name in narrow.assignments]):
        return narrow
    evidence.observations = everywhere
    return fields


def _empty_defaults(form: BodyForm, assignments: Sequence[Assignment]) -> Defaults:
    defaults: Defaults = {}
    for assignment in assignments:
        name, unsent = assignment.member, assignment.otherwise
        if isinstance(unsent, Constant) and is_empty(unsent.constant) and name in form.members:
            defaults.update({(name, kind): unsent.constant for kind in form.members[name].kinds})
    return defaults


def _as_action(evidence: Evidence, plan: EntityPlan, doubt: Doubt) -> EntityPlan:
    """An action that was never called on an entity that it had nothing to do to is guarded against that case."""
    constants = _constants_set(plan)
    if not constants:
        if not (evidence.repeated and (_does_more_than_stamp(plan) or _fills_in(evidence, plan))):
            doubt("unconfirmed", "it sets nothing that a read shows")
        return plan
    if _found_already_set(evidence, constants):
        return plan
    if len({observation.key for observation in evidence.observations}) < 2:
        doubt("unconfirmed", "one change cannot tell a set from a toggle")
        return plan
    flags_first = dict(sorted(constants.items(), key=lambda pair: type(pair[1]) is not bool))
    # A set and a toggle differ only on an entity that is already so.
    return evolve(plan, guards=(*plan.guards, Guard(InState(*next(iter(flags_first.items()))), None)))


def _constants_set(plan: EntityPlan) -> Object:
    return {
        assignment.field: assignment.rule.constant
        for assignment in plan.assignments
        if assignment.label == "set" and isinstance(assignment.rule, Constant)
    }


def _does_more_than_stamp(plan: EntityPlan) -> bool:
    rules = (rule for assignment in plan.assignments for rule in assignment.rules())
    follows_call = any(isinstance(rule, Sent) for rule in rules)
    return follows_call or any(assignment.label not in ("clock", "unknown") for assignment in plan.assignments)


def _fills_in(evidence: Evidence, plan: EntityPlan) -> bool:
    """A time in a field that was null, as that of a return, is a change of state and no mere stamp."""
    clocks = (assignment.field for assignment in plan.assignments if assignment.label == "clock")
    return any(all(before_of(call, name) is None for call in evidence.observations) for name in clocks)


def _found_already_set(evidence: Evidence, constants: Object) -> bool:
    return any(
        all(equal(before_of(observation, name), value) for name, value in constants.items())
        for observation in evidence.observations
    )
