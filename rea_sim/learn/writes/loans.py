"""Loans: what a write's own calls never showed of a member, and the type's other writes and entities do."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from attrs import evolve

from rea_sim.dialects import forms
from rea_sim.learn.observe.bodies import is_word
from rea_sim.learn.refusals.explaining import Message, recorded_refusals
from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.writes.evidence import Evidence, before_of
from rea_sim.learn.writes.forms import stands_alone
from rea_sim.model.addresses import ByKey, is_bulk
from rea_sim.model.bodies import Member
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.composite import Patched, Template
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.state import ASIDE
from rea_sim.values import tokens, words
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import ABSENT, Json, equal, is_empty, kind
from rea_sim.values.pointers import leaves

_READ_FROM_TEXT = {"boolean": "flag", "number": "integer"}


class Offer(NamedTuple):
    member: Member
    assignment: Assignment
    """The one that stores it."""


def with_loans(evidence: Evidence, plan: EntityPlan, kin: Sequence[EntityPlan], partial: bool) -> EntityPlan:
    """`kin` holds the plans of the type's other writes.

    `partial` says that some write like this one, anywhere in the application, is called with different members.
    """
    if plan.effect == "create":
        plan = _with_defaults(plan, kin)
    if not _takes_subsets(evidence, plan, partial):
        return plan
    members, by_field = dict(plan.form.members), {assignment.field: assignment for assignment in plan.assignments}
    sent = {name for observation in evidence.observations for name in observation.members}
    tried = _named_in_refusals(evidence) | sent
    alike = [lender for lender in kin if lender.tool == plan.tool or _shares_a_body(plan, lender)]
    for member, lent in chain(_on_offer(alike), _settings(evidence, plan, kin)):
        own = by_field.get(lent.field)
        if member.name not in tried | members.keys() and not (own and own.member) and _fits(evidence, plan, kin, lent):
            members[member.name] = evolve(member, required=False)
            by_field[lent.field] = evolve(lent, member=member.name, otherwise=own.rule if own else None)
    if plan.effect == "update" and (cleared := _cleared_value(plan)):
        for name, assignment in by_field.items():
            if assignment.member == name and name in sent and _clears_too(evidence, assignment, cleared):
                by_field[name] = evolve(assignment, otherwise=cleared)
    form = evolve(plan.form, members=members, reserved=plan.form.reserved - members.keys())
    return evolve(plan, form=form, assignments=tuple(by_field.values()))


def _named_in_refusals(evidence: Evidence) -> set[str]:
    """The members that the tool was sent and that its refusal named."""
    refusals = [(call, Message(call)) for call in recorded_refusals(evidence.survey, evidence.target.tool)]
    sent = ((message, pointer) for call, message in refusals for pointer, _ in leaves(call.request.value))
    return {name for message, pointer in sent for name in pointer if type(name) is str and message.names(name)}


def _takes_subsets(evidence: Evidence, plan: EntityPlan, partial: bool) -> bool:
    """Whether a call may send some of the type's fields, and leave out others."""
    target, varied = evidence.target, evidence.varied or (partial and evidence.repeated)
    if plan.effect == "create":
        return varied
    if target.takes_subsets:
        return varied or evidence.open or bool(target.successors and evidence.repeated)
    return evidence.varied and is_bulk(plan.address) and not target.is_action


def _with_defaults(plan: EntityPlan, kin: Sequence[EntityPlan]) -> EntityPlan:
    """A member that every call sent may be left out, if another create of the type showed its default."""
    members, by_field = dict(plan.form.members), {assignment.field: assignment for assignment in plan.assignments}
    for lent in (each for lender in kin if lender.effect == "create" for each in lender.assignments):
        own, name = by_field.get(lent.field), lent.member
        is_alike = own and (own.member, own.rule, own.otherwise) == (name, lent.rule, None)
        if own and name in members and is_alike and isinstance(lent.otherwise, Constant):
            members[name] = evolve(members[name], required=False)
            by_field[own.field] = evolve(own, otherwise=lent.otherwise)
    # Where the path says all that a create needs, so does a call with no body.
    says_all = plan.address.route.key_from is not None and not any(member.required for member in members.values())
    form = evolve(plan.form, members=members, optional=plan.form.optional or (says_all and not plan.form.open))
    return evolve(plan, form=form, assignments=tuple(by_field.values()))


def _fits(evidence: Evidence, plan: EntityPlan, kin: Sequence[EntityPlan], lent: Assignment) -> bool:
    """A create must have shown what the field is without the member, and nothing else may follow from it."""
    is_identity = lent.field == evidence.id_field
    if plan.effect == "update":
        return not is_identity and (lent.label != "reference" or _takes_reference(plan, lent.field, kin))
    own = next((each for each in plan.assignments if each.field == lent.field), None)
    if not own or read_members(lent.rule) != {lent.field} or not stands_alone(lent.field, plan.assignments):
        return False
    return isinstance(own.rule, Constant) or (is_identity and lent.label == "echo")


def _settings(evidence: Evidence, plan: EntityPlan, kin: Sequence[EntityPlan]) -> Iterator[Offer]:
    """The fields that no call sent, that start at a constant, and that no write or relation moves.

    A write that stores its members as sent is taken to store these too.
    """
    writes = [write for write in (plan, *kin) if not (isinstance(write.address, ByKey) and write.address.copies)]
    relations = evidence.relations
    if not evidence.repeated or evidence.open or not _stores_its_members(plan):
        return
    assignments = [(write.effect, assignment) for write in writes for assignment in write.assignments]
    defaults = {each.field: each for effect, each in assignments if effect == "create" and each.label == "constant"}
    taken = {each.field for effect, each in assignments if effect != "create" or each.label != "constant"}
    taken |= {name for write in evidence.survey.by_type[evidence.type] for name in write.members}
    taken |= {str(link.pointer[0]) for link in relations.links_from(evidence.type) if link.pointer}
    taken |= {name for computed in relations.computed[evidence.type] for name in (computed.field, *computed.inputs)}
    for name in sorted(defaults.keys() - taken - relations.kept(evidence.type) - evidence.volatile):
        held = [value for entity in evidence.held if (value := entity.fields.get(name)) is not None]
        kinds, default = frozenset(map(kind, held)), defaults[name]
        if name[:1] != ASIDE and len(kinds) == 1 and _is_setting(name, default.rule.value(Scope({})), held):
            yield _stored_as_sent(evidence, name, kinds, default.ordinals)


def _stored_as_sent(evidence: Evidence, name: str, kinds: frozenset[str], ordinals: tuple[int, ...]) -> Offer:
    """A form sends a flag or a number as text."""
    is_form = all(forms.is_form(found.record.request.media_type) for found in evidence.observations)
    if is_form and (function := _READ_FROM_TEXT.get(min(kinds))):
        rule = Transform(function, Sent((name,)))
        return Offer(Member(name, frozenset({"string"})), Assignment(name, "transform", rule, ordinals=ordinals))
    return Offer(Member(name, kinds), Assignment(name, "echo", Sent((name,)), ordinals=ordinals))


def _is_setting(name: str, default: Json, held: Sequence[Json]) -> bool:
    """A flag; a number that is not always its default; or a free text that starts empty."""
    if type(held[0]) is bool:
        return True
    value = next((each for each in held if not equal(each, default)), None)
    if words.is_key_name(name) or instant_of(value) is not None:
        return False
    if type(value) is str:
        return is_empty(default) and not (is_word(value) or tokens.is_opaque(value))
    return type(value) in (int, float) and words.COUNTER_WORDS.isdisjoint(words.words(name))


def _stores_its_members(plan: EntityPlan) -> bool:
    """Whether most of a write's members are fields, or name the entities that fields hold."""
    own = {each.member for each in plan.assignments if each.member == each.field or each.label == "reference"}
    return 2 * len(own - {None}) >= len(plan.form.members) > 0


def _shares_a_body(plan: EntityPlan, lender: EntityPlan) -> bool:
    """Two writes take the same members if they take some in common, or are the create and the update of one path."""
    if not _stores_its_members(plan):
        return False
    is_pair = plan.effect != lender.effect and not any(each.address.route.arguments for each in (plan, lender))
    own = {assignment.member for assignment in plan.assignments if assignment.member == assignment.field}
    return is_pair or not own.isdisjoint(lender.form.members)


def _takes_reference(plan: EntityPlan, field: str, kin: Sequence[EntityPlan]) -> bool:
    """It must take some reference already, and this one must have no write of its own, which may be its only one."""
    sets = (
        {each.field for each in other.assignments if each.label == "reference"}
        for other in kin
        if other.effect == "update"
    )
    return {field} not in sets and any(assignment.label == "reference" for assignment in plan.assignments)


def _on_offer(lenders: Sequence[EntityPlan]) -> Iterator[Offer]:
    """The members that plain writes of one entity store."""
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
                yield Offer(member, fed[0])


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
