"""The members that a plan accepts, pooled over the calls of its tool, then its type, then the application."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.creates import read_members
from rea_sim.learn.writes.evidence import Evidence, ordinals
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.pinning import is_pinned, names_nested
from rea_sim.learn.writes.updates import before_of
from rea_sim.model.addresses import AtItem, ByElements, is_bulk
from rea_sim.model.bodies import WHOLE, BodyForm, Member
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.composite import Case, Declined, IsSet, Patched, Template
from rea_sim.model.rules.sources import Before, Constant, Sent
from rea_sim.model.rules.transforms import Transform, tags_of
from rea_sim.model.state import ASIDE
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, kind


def _senders(evidence: Evidence) -> dict[str, list[Observation]]:
    senders: dict[str, list[Observation]] = {}
    for found in evidence.observations:
        for name in found.members:
            senders.setdefault(name, []).append(found)
    return senders


def _member(evidence: Evidence, name: str, senders: Sequence[Observation], assignments: Sequence[Assignment]) -> Member:
    needs = {evidence.needed_query(found) or () for found in senders}
    rules = [rule for assignment in assignments for rule in assignment.rules()]
    marked_up = Transform("text", Sent((name,))) in rules
    return Member(
        name,
        evidence.kinds(name, senders),
        query=needs.pop() if len(needs) == 1 else (),
        markup=frozenset(
            tags_of(o.members[name])
            for o in evidence.survey.by_type[evidence.type][:200]
            if marked_up and type(o.members.get(name)) is str
        ),
        ordinals=ordinals(senders),
    )


def _as_recorded(member: Member, senders: Sequence[Observation], role: str = "fixed") -> Member:
    values = {as_text(found.members[member.name]): found.members[member.name] for found in senders}
    return evolve(member, choices=tuple(values.values()), role=role)


def _unstored(evidence: Evidence, member: Member, senders: Sequence[Observation]) -> Member | None:
    """A member that feeds no field is accepted only once several calls have shown that it changes nothing."""
    if len(ordinals(senders)) < 2 and not (evidence.target.variant and evidence.repeated):
        return None
    alike = len({as_text(found.members[member.name]) for found in senders}) == 1
    if alike and words.SECRET_WORDS.isdisjoint(
        words.words(member.name + " " + as_text(senders[0].members[member.name]))
    ):
        return _as_recorded(member, senders)
    return None if evidence.is_shown(member.name) else evolve(member, role="write-only")


def operation_words(survey: Survey) -> frozenset[str]:
    """The operation-like members of objects that were sent, and not stored."""
    sent = ((o, n, v) for found in survey.by_type.values() for o in found[:200] for n, v in o.members.items())
    unstored = (v for o, n, v in sent if type(v) is dict and o.before and not equal(v, (o.after or {}).get(n, v)))
    return frozenset(name for value in unstored for name in value if words.squashed(name) in words.OPERATION_MEMBERS)


def _form(evidence: Evidence, members: Mapping[str, Member], assignments: Sequence[Assignment]) -> BodyForm:
    body = evidence.observations[0].call.body
    reserved = {a.field for a in assignments if a.field not in members} | {
        c.field for c in evidence.relations.computed[evidence.type]
    }
    return BodyForm(
        members=dict(members),
        envelope=evidence.target.envelope,
        root="array" if WHOLE in members and kind(body) == "array" else "object",
        optional=any(not found.members for found in evidence.observations),
        open=evidence.open and not evidence.target.is_action,
        reserved=frozenset(reserved | {evidence.id_field}),
        refused=frozenset(_senders(evidence).keys() - members.keys()),
        operation_words=operation_words(evidence.survey) if evidence.target.effect == "update" else frozenset(),
        query=evidence.query,
    )


def create_form(
    evidence: Evidence, assignments: Sequence[Assignment], defaults: Mapping[tuple[str, str], Json]
) -> tuple[BodyForm, tuple[Assignment, ...]]:
    """`defaults` holds what the application's other creates give a member of some name and kind when it is left out."""
    by_field, members = {assignment.field: assignment for assignment in assignments}, {}
    read = {name for a in assignments for name in read_members(a.rule)}
    for name, senders in _senders(evidence).items():
        member = evolve(
            _member(evidence, name, senders, assignments), required=len(senders) == len(evidence.observations)
        )
        own = by_field.get(name)
        if name not in read or (
            own and own.member is None and name not in read_members(own.rule) and not evidence.repeated
        ):
            if found := _unstored(evidence, member, senders):
                members[name] = evolve(found, required=found.required and name[:1] == ASIDE)
        elif is_pinned(evidence, name, assignments):
            members[name] = _as_recorded(member, senders)
        elif member.required and own and own.member and _stands_alone(name, assignments):
            default = _default(evidence, member, defaults)
            members[name] = evolve(member, required=default is None)
            by_field[name] = evolve(own, otherwise=default) if default and default.constant is not ABSENT else own
        else:
            members[name] = member
    return _form(evidence, members, assignments), tuple(by_field.values())


def _stands_alone(name: str, assignments: Sequence[Assignment]) -> bool:
    """Whether no other field is made from a member."""
    fed = (a for a in assignments if a.field != name)
    rules = [rule for assignment in fed for rule in assignment.rule.walk()]
    pointers = (getattr(getattr(rule, "link", rule), "pointer", ()) for rule in rules)
    return not any(pointer[:1] == (name,) for pointer in pointers)


def _default(evidence: Evidence, member: Member, defaults: Mapping[tuple[str, str], Json]) -> Constant | None:
    """What a member that every call sent becomes when it is left out, if other evidence says."""
    name = member.name
    held = [
        entity.fields.get(name, ABSENT)
        for entity in evidence.held
        if entity.rank <= len(evidence.survey.extraction.entities)
    ]
    empty = {as_text(value): value for value in held if is_empty(value)}
    if name == evidence.id_field:
        return None
    if evidence.open:
        return Constant(ABSENT) if ABSENT in held or not empty else None
    if not (evidence.varied or (evidence.repeated and defaults)):
        return None
    if len(empty) == 1:
        return Constant(next(iter(empty.values())))
    known = [defaults[name, sort] for sort in member.kinds if (name, sort) in defaults]
    return Constant(known[0]) if known and not empty and type(known[0]) in (list, dict) else None


def update_form(
    evidence: Evidence, assignments: Sequence[Assignment], roles: Mapping[str, str], replaces: bool
) -> BodyForm:
    members, calls = {}, evidence.observations
    read = {name for a in assignments for name in read_members(a.rule)}
    # Calls of a PUT that differ in members, and keep what they leave out, show that it merges.
    whole = evidence.target.tool.method == "PUT" and not evidence.varied and not evidence.open
    for name, senders in _senders(evidence).items():
        role, everywhere = roles[name], len(senders) == len(calls)
        required = everywhere and (
            whole
            or role == "held-clock"
            or evidence.target.is_action
            or not isinstance(evidence.target.address, AtItem | ByElements)
        )
        member = evolve(
            _member(evidence, name, senders, assignments),
            required=required and not (evidence.open and name in read),
            role=role,
        )
        if role == "derived":
            found = tuple((a.field, before_of(senders[0], a.field)) for a in assignments if a.label == "derived")
            members[name] = evolve(_as_recorded(member, senders[:1], role), found=found)
        elif role == "unshown" and name not in read:
            members |= {name: unstored} if (unstored := _unstored(evidence, member, senders)) else {}
        elif role == "fixed" or _nests_as_recorded(evidence, name, senders, assignments):
            members[name] = _as_recorded(member, senders)
        else:
            members[name] = evolve(member, role="stored" if role == "unshown" else role)
    form = _form(evidence, members, assignments)
    return evolve(
        form, needs_one=not form.optional and not (replaces and evidence.open), optional=form.optional or not members
    )


def _nests_as_recorded(
    evidence: Evidence, name: str, senders: Sequence[Observation], assignments: Sequence[Assignment]
) -> bool:
    followed = any(a.field != name and name in read_members(a.rule) for a in assignments)
    return not followed and any(names_nested(name, o.members[name], evidence.scope(o).fields) for o in senders)


def with_borrowed(evidence: Evidence, plan: EntityPlan, lenders: Sequence[EntityPlan], partial: bool) -> EntityPlan:
    """A write whose calls send different members also takes those that its type's other writes store.

    `partial` says that some update with this method, anywhere in the application, is called with different members.
    """
    if (
        not (evidence.varied or evidence.open or (partial and evidence.repeated))
        or not isinstance(plan.address, AtItem)
        or plan.address.segment
    ):
        return plan
    members, assignments = dict(plan.form.members), {a.field: a for a in plan.assignments}
    cleared = next((a.otherwise for a in plan.assignments if isinstance(a.otherwise, Constant)), None)
    sent = {name for found in evidence.observations for name in found.members}
    for lender in (
        lender for lender in lenders if not is_bulk(lender.address) and not getattr(lender.address, "segment", "")
    ):
        for name, member in lender.form.members.items():
            fed = [a for a in lender.assignments if name in read_members(a.rule)]
            own = fed[0] if len(fed) == 1 and (fed[0].field == name or fed[0].label == "reference") else None
            if (
                own
                and not (own.field in assignments and assignments[own.field].member)
                and name not in (*sent, *members, evidence.id_field)
                and _is_lendable(member, own, lender)
            ):
                members[name] = evolve(member, required=False)
                unsent = assignments[own.field].rule_for({}) if own.field in assignments else None
                assignments[own.field] = evolve(own, member=name, otherwise=unsent)
    if cleared:
        assignments = {
            n: _clearing(evidence, a, cleared) if a.member == n and n in sent else a for n, a in assignments.items()
        }
    return evolve(
        plan,
        form=evolve(plan.form, members=members, reserved=plan.form.reserved - members.keys()),
        assignments=tuple(assignments.values()),
    )


def _is_lendable(member: Member, own: Assignment, lender: EntityPlan) -> bool:
    plain = member.role == "stored" and not member.choices and not isinstance(own.rule, Template | Patched)
    return plain and _stands_alone(own.field, lender.assignments)


def _clearing(evidence: Evidence, assignment: Assignment, cleared: Constant) -> Assignment:
    """A write that clears one member when it is left out clears the rest of its kind, unless seen to keep them."""
    name = assignment.field
    kept = any(name not in o.members and not is_empty(before_of(o, name)) for o in evidence.observations)
    fits = any(equal(entity.fields.get(name, ABSENT), cleared.constant) for entity in evidence.held)
    alike = all(kind(o.members[name]) == kind(cleared.constant) for o in evidence.observations if name in o.members)
    return (
        evolve(assignment, otherwise=cleared)
        if assignment.otherwise is None and not kept and alike and (fits or cleared.constant == "")
        else assignment
    )


def undecided_if_left_out(assignment: Assignment) -> Assignment:
    """For a PUT that was never seen to keep, or to drop, a member that it left out."""
    name = assignment.field
    if assignment.member != name or assignment.otherwise:
        return assignment
    declined = Declined(f"the capture does not show whether this call keeps or drops {name!r} when it is left out")
    return evolve(assignment, otherwise=Case(IsSet(Before((name,))), ((True, declined), (False, Before((name,))))))
