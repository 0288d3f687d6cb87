"""The members that a plan accepts, pooled over the calls of its tool, then its type, then the application."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.rules.inputs import inputs, read_members
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, before_of, ordinals
from rea_sim.learn.writes.fields import Fields
from rea_sim.learn.writes.pins import is_pinned, names_nested
from rea_sim.model.bodies import WHOLE, BodyForm, Inside, Member, names_of
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.keyed import Keyed
from rea_sim.model.rules.sources import Constant, Sends, Sent
from rea_sim.model.rules.transforms import Transform, tags_of
from rea_sim.model.state import ASIDE
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_empty, kind
from rea_sim.values.pointers import Pointer, leaves

Defaults = dict[tuple[str, str], Json]
"""What the application's creates give a member, of some name and JSON type, when it is left out."""


# Creates


def create_form(evidence: Evidence, fields: Fields, defaults: Defaults) -> tuple[BodyForm, tuple[Assignment, ...]]:
    """The form, and the assignments with a default for each member that may be left out."""
    by_field, assignments = dict(fields.assignments), list(fields.assignments.values())
    read, members = Reads(assignments), {}
    for name, senders in _senders(evidence).items():
        always_sent = len(senders) == len(evidence.observations)
        member = evolve(_member(evidence, name, senders, read), required=always_sent and not read.holds_body)
        own = by_field.get(name)
        if not read.takes(name) or (
            own and not own.member and name not in Reads([own]).members and not evidence.repeated
        ):
            if unstored := _unstored(evidence, member, senders, own):
                members[name] = evolve(
                    unstored, required=always_sent and name.startswith(ASIDE) and bool(unstored.choices)
                )
        elif fields.roles.get(name) == "fixed" or is_pinned(evidence, name, assignments):
            members[name] = _as_recorded(member, senders)
        elif always_sent and own and own.member and stands_alone(name, assignments):
            default = _default(evidence, member, defaults)
            members[name] = evolve(member, required=default is None)
            if default and default.constant is not ABSENT:
                by_field[name] = evolve(own, otherwise=default)
        else:
            members[name] = member
    return _form(evidence, members, read), tuple(by_field.values())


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
    # A flag is seldom required. It is off unless it is turned on, but for one that says that its entity is in use.
    if member.kinds == {"boolean"} and 2 * held.count(False) >= len(held) > 1:
        return Constant(False)
    if member.kinds == {"boolean"} and held.count(True) >= max(3 * held.count(False), 3) and _says_in_use(name):
        return Constant(True)
    if empties:
        return Constant(next(iter(empties.values())))
    borrowed = [defaults[name, sent_kind] for sent_kind in member.kinds if (name, sent_kind) in defaults]
    return Constant(borrowed[0]) if borrowed and type(borrowed[0]) in (list, dict) else None


def _says_in_use(name: str) -> bool:
    return not words.IN_USE_WORDS.isdisjoint(words.words(name)[-1:])


# Updates and deletes


def update_form(evidence: Evidence, fields: Fields, replaces: bool) -> BodyForm:
    assignments = list(fields.assignments.values())
    read, members = Reads(assignments), {}
    for name, senders in _senders(evidence).items():
        role = fields.roles.get(name, "stored")
        required = _is_required(evidence, role, senders) and not (evidence.open and name in read.members)
        required &= not (evidence.varied and name in read.conditional and role == "stored")
        required |= len(senders) == len(evidence.observations) and (
            name in read.together - read.conditional or read.whole
        )
        member = evolve(_member(evidence, name, senders, read), required=required and not read.holds_body, role=role)
        if role == "derived":
            members[name] = _as_first_found(member, senders[0], assignments)
        elif role == "stored" and not read.takes(name):
            if unstored := _unstored(evidence, member, senders, fields.assignments.get(name)):
                members[name] = unstored
        elif role == "fixed" or _nests_as_recorded(evidence, name, senders, assignments):
            members[name] = _as_recorded(member, senders)
        else:
            members[name] = member
    form = _form(evidence, members, read)
    may_be_empty = form.optional or form.free or (replaces and evidence.open)
    return evolve(form, needs_one=not may_be_empty, optional=form.optional or not members)


def delete_form(evidence: Evidence) -> BodyForm:
    """A delete takes a body only where a recorded one had it."""
    if all(found.call.body is ABSENT for found in evidence.observations):
        return BodyForm(root="none", optional=True, query=evidence.query, arguments=evidence.arguments)
    roles = {name: _role_in_delete(evidence, name, senders) for name, senders in _senders(evidence).items()}
    members = update_form(evidence, Fields({}, roles), replaces=False).members
    return BodyForm(
        members, evidence.target.envelope, optional=True, query=evidence.query, arguments=evidence.arguments
    )


def _role_in_delete(evidence: Evidence, name: str, senders: Sequence[Observation]) -> str:
    if name == evidence.id_field:
        return "identity"
    if len({as_text(sender.members[name]) for sender in senders}) < 2:
        return "fixed"
    return "held-clock" if all(equal(each.members[name], before_of(each, name)) for each in senders) else "write-only"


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
    if not any(names_nested(name, sender.members[name], evidence.scope(sender).fields) for sender in senders):
        return False
    return name not in Reads([assignment for assignment in assignments if assignment.field != name]).members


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


class Reads:
    """What a plan's rules read of a body."""

    def __init__(self, assignments: Sequence[Assignment]) -> None:
        self.assignments = assignments
        self.rules = [rule for assignment in assignments for rule in assignment.rules()]
        self.members: dict[str, list[Pointer]] = {}
        """Each with the places in it that are read."""
        self.together: set[str] = set()
        """The members that one rule needs at once."""
        self.whole = False
        for assignment in assignments:
            pointers = [pointer for rule in (assignment.rule, assignment.otherwise) if rule for pointer in inputs(rule)]
            self.whole |= () in pointers
            for pointer in filter(None, pointers):
                self.members.setdefault(str(pointer[0]), []).append(pointer)
            if len(names := {str(pointer[0]) for pointer in inputs(assignment.rule) if pointer}) > 1:
                self.together |= names
        self.conditional = {each.member for each in assignments if each.member and each.member not in self.together}
        """The members whose rules are passed over in a call that leaves them out."""
        self.conditional |= {
            name for rule in self.rules if isinstance(rule, Sends) for name in read_members(rule.member)
        }
        self.holds_body = self.whole and not any(isinstance(rule, Keyed) for rule in self.rules)
        """One field holds the body, whatever its members."""

    def takes(self, name: str) -> bool:
        return name in self.members or (self.whole and name[:1] != ASIDE)


def _form(evidence: Evidence, members: Mapping[str, Member], read: Reads) -> BodyForm:
    calls = evidence.observations
    decided = {assignment.field for assignment in read.assignments if assignment.field not in members}
    computed = {found.field for found in evidence.relations.computed[evidence.type]}
    return BodyForm(
        members={} if read.holds_body and not any(name[:1] == ASIDE for name in members) else dict(members),
        envelope=evidence.target.envelope,
        root="array" if WHOLE in members and kind(calls[0].call.body) == "array" else "object",
        optional=any(not call.members for call in calls),
        open=evidence.open and not evidence.target.is_action and not read.holds_body,
        free=read.holds_body,
        reserved=frozenset(decided | computed | {evidence.id_field} | (_senders(evidence).keys() - members.keys())),
        recorded=tuple(call.members for call in calls if call.members.keys() - members.keys()),
        operation_words=operation_words(evidence.survey) if evidence.target.effect == "update" else frozenset(),
        query=evidence.query,
        arguments=evidence.arguments,
    )


def _senders(evidence: Evidence) -> dict[str, list[Observation]]:
    senders: dict[str, list[Observation]] = {}
    for observation in evidence.observations:
        for name in observation.members:
            senders.setdefault(name, []).append(observation)
    return senders


def _member(evidence: Evidence, name: str, senders: Sequence[Observation], read: Reads) -> Member:
    queries = {evidence.needed_query(sender) or () for sender in senders}
    return Member(
        name,
        evidence.kinds(name, senders),
        query=queries.pop() if len(queries) == 1 else (),
        markup=_recorded_markup(evidence, name) if Transform("text", Sent((name,))) in read.rules else frozenset(),
        inside=None
        if read.whole
        else inside(name, [sender.members[name] for sender in senders], read.members.get(name, ())),
        ordinals=ordinals(senders),
    )


def inside(name: str, sent: Sequence[Json], read: Sequence[Pointer]) -> Inside | None:
    """For a member of which rules read only parts. A part that none reads takes any value once it has taken two."""
    if not read or (name,) in read:
        return None
    unread: dict[Pointer, dict[str, Json]] = {}
    found = Inside(tuple(dict.fromkeys(read)), {})
    for pointer, value in (leaf for each in sent for leaf in leaves({name: each})):
        if not found.is_read(pointer):
            unread.setdefault(names_of(pointer), {})[as_text(value)] = value
    return evolve(found, unread={p: tuple(values.values()) if len(values) < 2 else () for p, values in unread.items()})


def _recorded_markup(evidence: Evidence, name: str) -> frozenset[str]:
    """The arrangements of tags that a member was sent with."""
    sent = (write.members.get(name) for write in evidence.survey.by_type[evidence.type][:POOLED_WRITES])
    return frozenset(tags_of(text) for text in sent if type(text) is str)


def _as_recorded(member: Member, senders: Sequence[Observation], role: str = "fixed") -> Member:
    values = {as_text(sender.members[member.name]): sender.members[member.name] for sender in senders}
    return evolve(member, choices=tuple(values.values()), role=role)


def _unstored(
    evidence: Evidence, member: Member, senders: Sequence[Observation], own: Assignment | None
) -> Member | None:
    """A member that feeds no field. One call shows that it may be sent only if it was sent empty."""
    texts = {as_text(sender.members[member.name]) for sender in senders}
    if not evidence.repeated and not all(is_empty(sender.members[member.name]) for sender in senders):
        return None
    if len(texts) > 1 and all(each.before and as_text(each.members[member.name]) == each.key[2] for each in senders):
        return evolve(member, role="identity")
    is_secret = not words.SECRET_WORDS.isdisjoint(words.words(f"{member.name} {min(texts)}"))
    # One value of a member may be a switch, but a secret or a sentence is not.
    is_free = is_secret or all(_is_prose(sender.members[member.name]) for sender in senders)
    if (len(texts) == 1 and not (is_free and evidence.repeated)) or (own and own.label == "unknown"):
        return _as_recorded(member, senders)
    return evolve(member, role="ignored" if evidence.is_shown(member.name) else "write-only")


def _is_prose(value: Json) -> bool:
    return type(value) is str and sum(word.strip(".,!?").isalpha() for word in value.split()) > 2
