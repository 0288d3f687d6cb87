"""Members that an update was never sent, but takes because its type's other writes store them."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.writes.evidence import Evidence, before_of
from rea_sim.learn.writes.forms import stands_alone
from rea_sim.model.addresses import ByKey, is_bulk
from rea_sim.model.bodies import Member
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.composite import Patched, Template
from rea_sim.model.rules.sources import Constant
from rea_sim.values.json import ABSENT, equal, is_empty, kind


def with_borrowed(evidence: Evidence, plan: EntityPlan, lenders: Sequence[EntityPlan], partial: bool) -> EntityPlan:
    """A write whose calls send different members also takes those that its type's other writes store.

    `partial` says that some update with this method, anywhere in the application, is called with different members.
    """
    takes_subsets = evidence.varied or evidence.open or (partial and evidence.repeated)
    if not (takes_subsets and evidence.target.takes_subsets):
        return plan
    members = dict(plan.form.members)
    by_field = {assignment.field: assignment for assignment in plan.assignments}
    sent = {name for observation in evidence.observations for name in observation.members}
    alike = [lender for lender in lenders if _shares_a_body(plan, lender)]
    for name, member, lent in _on_offer(alike):
        if lent.label == "reference" and not _takes_reference(plan, lent.field, lenders):
            continue
        own = by_field.get(lent.field)
        is_known = name in sent or name in members or name == evidence.id_field
        if is_known or (own and own.member):
            continue
        members[name] = evolve(member, required=False)
        by_field[lent.field] = evolve(lent, member=name, otherwise=own.rule_for({}) if own else None)
    if cleared := _cleared_value(plan):
        for name, assignment in by_field.items():
            if assignment.member == name and name in sent and _clears_too(evidence, assignment, cleared):
                by_field[name] = evolve(assignment, otherwise=cleared)
    form = evolve(plan.form, members=members, reserved=plan.form.reserved - members.keys())
    return evolve(plan, form=form, assignments=tuple(by_field.values()))


def with_borrowed_defaults(evidence: Evidence, plan: EntityPlan, lenders: Sequence[EntityPlan]) -> EntityPlan:
    """A create whose calls send different members also takes those for which it showed a default.

    Another write with the same body must store the member as sent, and nothing else with it.
    """
    members = dict(plan.form.members)
    by_field = {assignment.field: assignment for assignment in plan.assignments}
    alike = [lender for lender in lenders if evidence.varied and _shares_a_body(plan, lender)]
    for name, member, lent in _on_offer(alike):
        own = by_field.get(name)
        if name in members or lent.field != name or not own or own.member or not stands_alone(name, plan.assignments):
            continue
        if isinstance(own.rule, Constant) or (name == evidence.id_field and lent.label == "echo"):
            members[name] = evolve(member, required=False)
            by_field[name] = evolve(lent, member=name, otherwise=own.rule)
    form = evolve(plan.form, members=members, reserved=plan.form.reserved - members.keys())
    return evolve(plan, form=form, assignments=tuple(by_field.values()))


def _shares_a_body(plan: EntityPlan, lender: EntityPlan) -> bool:
    """Whether a write stores most of its members as they are, and the lender takes some of those."""
    own = {assignment.member for assignment in plan.assignments if assignment.member == assignment.field}
    return 2 * len(own) >= len(plan.form.members) and not own.isdisjoint(lender.form.members)


def _takes_reference(plan: EntityPlan, field: str, kin: Sequence[EntityPlan]) -> bool:
    """It must take some reference already, and this one must have no write of its own, which may be its only one."""
    sets = (
        {each.field for each in other.assignments if each.label == "reference"}
        for other in kin
        if other.effect == "update"
    )
    return {field} not in sets and any(assignment.label == "reference" for assignment in plan.assignments)


def _on_offer(lenders: Sequence[EntityPlan]) -> Iterator[tuple[str, Member, Assignment]]:
    """The members that plain writes of one entity store, each with the assignment that stores it."""
    for lender in lenders:
        below_item = isinstance(lender.address, ByKey) and lender.address.segment
        by_elements = isinstance(lender.address, ByKey) and lender.address.each and lender.address.each.of_objects
        if below_item or (is_bulk(lender.address) and not by_elements):
            continue
        for name, member in lender.form.members.items():
            fed = [assignment for assignment in lender.assignments if name in read_members(assignment.rule)]
            if len(fed) != 1:
                continue
            if _is_plainly_stored(name, member, fed[0]) and stands_alone(fed[0].field, lender.assignments):
                yield name, member, fed[0]


def _is_plainly_stored(name: str, member: Member, assignment: Assignment) -> bool:
    if member.role != "stored" or member.choices or isinstance(assignment.rule, Template | Patched):
        return False
    return assignment.field == name or assignment.label == "reference"


def _cleared_value(plan: EntityPlan) -> Constant | None:
    unsent_rules = (assignment.otherwise for assignment in plan.assignments)
    return next((rule for rule in unsent_rules if isinstance(rule, Constant)), None)


def _clears_too(evidence: Evidence, assignment: Assignment, cleared: Constant) -> bool:
    """A write that clears one member when it is left out clears the rest of its kind, unless seen to keep them."""
    name, empty = assignment.field, cleared.constant
    if assignment.otherwise is not None:
        return False
    senders = [found for found in evidence.observations if name in found.members]
    omitters = [found for found in evidence.observations if name not in found.members]
    seen_kept = any(not is_empty(before_of(found, name)) for found in omitters)
    same_kind = all(kind(found.members[name]) == kind(empty) for found in senders)
    can_hold_it = empty == "" or any(equal(entity.fields.get(name, ABSENT), empty) for entity in evidence.held)
    return same_kind and can_hold_it and not seen_kept
