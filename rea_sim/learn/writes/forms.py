"""The members that a plan accepts, pooled over the calls of its tool, then its type, then the application."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, ordinals
from rea_sim.learn.writes.pinning import is_pinned, names_nested
from rea_sim.learn.writes.storing import read_members
from rea_sim.learn.writes.update_fit import before_of
from rea_sim.model.bodies import WHOLE, BodyForm, Member
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.rules.transforms import Transform, tags_of
from rea_sim.model.state import ASIDE
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_empty, kind

Defaults = dict[tuple[str, str], Json]
"""What the application's creates give a member, of some name and JSON type, when it is left out."""


# Creates


def create_form(
    evidence: Evidence, assignments: Sequence[Assignment], defaults: Defaults
) -> tuple[BodyForm, tuple[Assignment, ...]]:
    """The form, and the assignments with a default for each member that may be left out."""
    by_field = {assignment.field: assignment for assignment in assignments}
    read, members = _members_read(assignments), {}
    for name, senders in _senders(evidence).items():
        always_sent = len(senders) == len(evidence.observations)
        member = evolve(_member(evidence, name, senders, assignments), required=always_sent)
        own = by_field.get(name)
        if name not in read or (own and _ignores_its_member(own) and not evidence.repeated):
            if unstored := _unstored(evidence, member, senders):
                members[name] = evolve(unstored, required=always_sent and name.startswith(ASIDE))
        elif is_pinned(evidence, name, assignments):
            members[name] = _as_recorded(member, senders)
        elif always_sent and own and own.member and stands_alone(name, assignments):
            default = _default(evidence, member, defaults)
            members[name] = evolve(member, required=default is None)
            if default and default.constant is not ABSENT:
                by_field[name] = evolve(own, otherwise=default)
        else:
            members[name] = member
    return _form(evidence, members, assignments), tuple(by_field.values())


def _ignores_its_member(assignment: Assignment) -> bool:
    return assignment.member is None and assignment.field not in read_members(assignment.rule)


def stands_alone(name: str, assignments: Sequence[Assignment]) -> bool:
    """Whether no other field is made from a member."""
    others = (assignment for assignment in assignments if assignment.field != name)
    rules = (rule for assignment in others for rule in assignment.rule.walk())
    sources = (getattr(rule, "link", rule) for rule in rules)
    return not any(getattr(source, "pointer", ())[:1] == (name,) for source in sources)


def _default(evidence: Evidence, member: Member, defaults: Defaults) -> Constant | None:
    """What a member that every call sent becomes when it is left out, if other evidence says."""
    name = member.name
    if name == evidence.id_field:
        return None
    initial_count = len(evidence.survey.extraction.entities)
    held = [entity.fields.get(name, ABSENT) for entity in evidence.held if entity.rank <= initial_count]
    empties = {as_text(value): value for value in held if is_empty(value)}
    if evidence.open:
        return Constant(ABSENT) if ABSENT in held or not empties else None
    members_may_be_left_out = evidence.varied or (evidence.repeated and defaults)
    if not members_may_be_left_out or len(empties) > 1:
        return None
    if empties:
        return Constant(next(iter(empties.values())))
    borrowed = [defaults[name, sent_kind] for sent_kind in member.kinds if (name, sent_kind) in defaults]
    return Constant(borrowed[0]) if borrowed and type(borrowed[0]) in (list, dict) else None


# Updates and deletes


def update_form(
    evidence: Evidence, assignments: Sequence[Assignment], roles: Mapping[str, str], replaces: bool
) -> BodyForm:
    read, members = _members_read(assignments), {}
    for name, senders in _senders(evidence).items():
        role = roles[name]
        required = _is_required(evidence, role, senders) and not (evidence.open and name in read)
        member = evolve(_member(evidence, name, senders, assignments), required=required, role=role)
        if role == "derived":
            members[name] = _as_first_found(member, senders[0], assignments)
        elif role == "unshown" and name not in read:
            if unstored := _unstored(evidence, member, senders):
                members[name] = unstored
        elif role == "fixed" or _nests_as_recorded(evidence, name, senders, assignments):
            members[name] = _as_recorded(member, senders)
        else:
            members[name] = evolve(member, role="stored" if role == "unshown" else role)
    form = _form(evidence, members, assignments)
    may_be_empty = form.optional or (replaces and evidence.open)
    return evolve(form, needs_one=not may_be_empty, optional=form.optional or not members)


def delete_form(evidence: Evidence) -> BodyForm:
    """A delete takes a body only where the body may say what to delete."""
    exemplar = evidence.observations[0]
    if exemplar.call.body is ABSENT or evidence.target.named_by_path:
        return BodyForm(root="none", optional=True, query=evidence.query)
    roles = {name: "identity" if name == evidence.id_field else "fixed" for name in _senders(evidence)}
    members = update_form(evidence, (), roles, replaces=False).members if exemplar.members else {}
    return BodyForm(members, evidence.target.envelope, optional=True, query=evidence.query)


def _is_required(evidence: Evidence, role: str, senders: Sequence[Observation]) -> bool:
    if len(senders) != len(evidence.observations):
        return False
    target = evidence.target
    # Calls of a PUT that differ in members, and keep what they leave out, show that it merges.
    sends_whole = target.tool.intent is Intent.REPLACE and not evidence.varied and not evidence.open
    takes_subsets = target.takes_subsets and not sends_whole
    return role == "held-clock" or not takes_subsets


def _as_first_found(member: Member, first: Observation, assignments: Sequence[Assignment]) -> Member:
    """A member with unexplained effects is taken only as first sent, on an entity that stands as that one did."""
    derived = [assignment.field for assignment in assignments if assignment.label == "derived"]
    found = tuple((field, before_of(first, field)) for field in derived)
    return evolve(_as_recorded(member, [first], "derived"), found=found)


def _nests_as_recorded(
    evidence: Evidence, name: str, senders: Sequence[Observation], assignments: Sequence[Assignment]
) -> bool:
    if name in _members_read([assignment for assignment in assignments if assignment.field != name]):
        return False
    return any(names_nested(name, sender.members[name], evidence.scope(sender).fields) for sender in senders)


def operation_words(survey: Survey) -> frozenset[str]:
    """The operation-like members of objects that were sent, and not stored."""
    names = (name for sent in _unstored_objects(survey) for name in sent)
    return frozenset(name for name in names if words.squashed(name) in words.OPERATION_MEMBERS)


def _unstored_objects(survey: Survey) -> Iterator[Object]:
    writes = (write for of_type in survey.by_type.values() for write in of_type[:POOLED_WRITES])
    for write in writes:
        for name, sent in write.members.items():
            if type(sent) is dict and write.before and not equal(sent, (write.after or {}).get(name, sent)):
                yield sent


# Any write


def _form(evidence: Evidence, members: Mapping[str, Member], assignments: Sequence[Assignment]) -> BodyForm:
    body = evidence.observations[0].call.body
    decided = {assignment.field for assignment in assignments if assignment.field not in members}
    computed = {found.field for found in evidence.relations.computed[evidence.type]}
    return BodyForm(
        members=dict(members),
        envelope=evidence.target.envelope,
        root="array" if WHOLE in members and kind(body) == "array" else "object",
        optional=any(not observation.members for observation in evidence.observations),
        open=evidence.open and not evidence.target.is_action,
        reserved=frozenset(decided | computed | {evidence.id_field}),
        refused=frozenset(_senders(evidence).keys() - members.keys()),
        operation_words=operation_words(evidence.survey) if evidence.target.effect == "update" else frozenset(),
        query=evidence.query,
    )


def _senders(evidence: Evidence) -> dict[str, list[Observation]]:
    senders: dict[str, list[Observation]] = {}
    for observation in evidence.observations:
        for name in observation.members:
            senders.setdefault(name, []).append(observation)
    return senders


def _members_read(assignments: Sequence[Assignment]) -> set[str]:
    return {name for assignment in assignments for name in read_members(assignment.rule)}


def _member(evidence: Evidence, name: str, senders: Sequence[Observation], assignments: Sequence[Assignment]) -> Member:
    queries = {evidence.needed_query(sender) or () for sender in senders}
    return Member(
        name,
        evidence.kinds(name, senders),
        query=queries.pop() if len(queries) == 1 else (),
        markup=_recorded_markup(evidence, name, assignments),
        ordinals=ordinals(senders),
    )


def _recorded_markup(evidence: Evidence, name: str, assignments: Sequence[Assignment]) -> frozenset[str]:
    """The arrangements of tags that a member was sent with, when some field is its text without them."""
    rules = [rule for assignment in assignments for rule in assignment.rules()]
    if Transform("text", Sent((name,))) not in rules:
        return frozenset()
    sent = (write.members.get(name) for write in evidence.survey.by_type[evidence.type][:POOLED_WRITES])
    return frozenset(tags_of(text) for text in sent if type(text) is str)


def _as_recorded(member: Member, senders: Sequence[Observation], role: str = "fixed") -> Member:
    values = {as_text(sender.members[member.name]): sender.members[member.name] for sender in senders}
    return evolve(member, choices=tuple(values.values()), role=role)


def _unstored(evidence: Evidence, member: Member, senders: Sequence[Observation]) -> Member | None:
    """A member that feeds no field is accepted only once several calls have shown that it changes nothing."""
    confirmed = len(ordinals(senders)) > 1 or (evidence.target.variant and evidence.repeated)
    if not confirmed:
        return None
    texts = {as_text(sender.members[member.name]) for sender in senders}
    if len(texts) == 1 and words.SECRET_WORDS.isdisjoint(words.words(f"{member.name} {texts.pop()}")):
        return _as_recorded(member, senders)
    return None if evidence.is_shown(member.name) else evolve(member, role="write-only")
