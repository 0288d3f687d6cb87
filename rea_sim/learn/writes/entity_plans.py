"""The plan of one create, update or delete, from its evidence."""

from collections.abc import Callable, Sequence

from attrs import evolve

from rea_sim.learn.writes import replacing
from rea_sim.learn.writes.creates import CreateFitter
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.forms import Defaults, create_form, delete_form, update_form
from rea_sim.learn.writes.guarding import action_guards
from rea_sim.learn.writes.pinning import tied_values
from rea_sim.learn.writes.responses import learn_response
from rea_sim.learn.writes.update_fit import before_of
from rea_sim.learn.writes.updates import UpdateFitter
from rea_sim.model.bodies import BodyForm
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.state import shown_name
from rea_sim.values import paths
from rea_sim.values.json import Object, equal, is_empty

Doubt = Callable[[str, str], None]
"""Takes the reason and the detail of a doubt about the plan that is being built."""


def create_plan(evidence: Evidence, defaults: Defaults, doubt: Doubt) -> EntityPlan:
    """Adds the defaults that this create shows to `defaults`, for later creates to borrow."""
    fitter, fitted = _fit_create(evidence)
    form, assignments = create_form(evidence, fitted, defaults)
    if names := ", ".join(dict.fromkeys(repr(shown_name(name)) for name in fitter.misfits)):
        doubt("unexplained-change", f"no rule gives {names} in every call")
    defaults.update(_empty_defaults(form, assignments))
    return evolve(_plan(evidence, form, assignments), tied=tied_values(evidence, assignments))


def update_plan(evidence: Evidence, kin: Sequence[EntityPlan], doubt: Doubt) -> EntityPlan:
    """`kin` holds the plans of the type's other writes."""
    creates = [plan for plan in kin if plan.effect == "create"]
    fitter = UpdateFitter(evidence, [assignment for plan in creates for assignment in plan.assignments])
    replaces = replacing.put_replaces(evidence)
    assignments = fitter.fit(replaces)
    if fitter.doubt:
        doubt("unconfirmed", fitter.doubt)
    plan = _plan(evidence, update_form(evidence, assignments, fitter.roles, replaces), assignments)
    if evidence.target.is_action:
        return _as_action(evidence, plan, doubt)
    if replaces:
        return evolve(plan, keeps=replacing.surviving_fields(evidence))
    if replacing.is_plain_put(evidence.target) and not replacing.any_put_merges(evidence.survey):
        return evolve(plan, assignments=tuple(map(replacing.undecided_if_left_out, plan.assignments)))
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


def _fit_create(evidence: Evidence) -> tuple[CreateFitter, Sequence[Assignment]]:
    """Where no rule spans the collections, the evidence narrows to the exemplar's, if the plan can be tied to it."""
    fitter = CreateFitter(evidence)
    fitted, everywhere = fitter.fit(), evidence.observations
    exemplar_values = everywhere[0].call.values
    beside_exemplar = [found for found in everywhere if paths.same_values(found.call.values, exemplar_values)]
    if not fitter.misfits or len(beside_exemplar) == len(everywhere):
        return fitter, fitted
    evidence.observations = beside_exemplar
    narrow_fitter = CreateFitter(evidence)
    refitted = narrow_fitter.fit()
    if tied_values(evidence, refitted) is not None:
        return narrow_fitter, refitted
    evidence.observations = everywhere
    return fitter, fitted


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
        if not (evidence.repeated and _does_more_than_stamp(plan)):
            doubt("unconfirmed", "it sets nothing that a read shows")
        return plan
    if _found_already_set(evidence, constants):
        return plan
    if len({observation.key for observation in evidence.observations}) < 2:
        doubt("unconfirmed", "one change cannot tell a set from a toggle")
        return plan
    flags_first = dict(sorted(constants.items(), key=lambda pair: type(pair[1]) is not bool))
    return evolve(plan, guards=action_guards(flags_first))


def _constants_set(plan: EntityPlan) -> Object:
    return {
        assignment.field: assignment.rule.constant
        for assignment in plan.assignments
        if assignment.label == "set" and isinstance(assignment.rule, Constant)
    }


def _does_more_than_stamp(plan: EntityPlan) -> bool:
    rules = (rule for assignment in plan.assignments for rule in assignment.rules())
    follows_call = any(isinstance(rule, Sent) for rule in rules)
    return follows_call or any(not isinstance(assignment.rule, Clock) for assignment in plan.assignments)


def _found_already_set(evidence: Evidence, constants: Object) -> bool:
    return any(
        all(equal(before_of(observation, name), value) for name, value in constants.items())
        for observation in evidence.observations
    )
