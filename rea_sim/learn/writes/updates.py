"""The fields of an update: which of them its calls sent or changed, and those that go with them."""

import math
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.differences import marks, sent_marks
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.changes import creator_field
from rea_sim.learn.rules.generators import names_its_second
from rea_sim.learn.rules.goals import Place
from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.rules.samples import clock_for, predicts
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, Unplannable, after_of, before_of, ordinals
from rea_sim.learn.writes.fields import Fields, fitted
from rea_sim.learn.writes.subjects import subject_of, zeroed
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.sources import Constant
from rea_sim.model.state import shown_name
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, as_text, equal
from rea_sim.values.pointers import each_at

_LAG_SECONDS = 600
"""A clock that is further behind a call than this is data, such as a due date, and not a stamp."""


def updated_fields(evidence: Evidence, lenders: Sequence[Assignment], replaces: bool) -> Fields:
    """`lenders` are the assignments of the type's creates."""
    calls, identity = evidence.observations, evidence.id_field
    sent = dict.fromkeys(name for call in calls for name in call.members)
    changed = dict.fromkeys(name for call in calls for name in call.after or () if _changed(evidence, call, name))
    if not replaces:
        changed |= _lost(evidence)
    renames = bool(evidence.target.successors)
    names = [name for name in sent | changed if name != identity or renames]
    telling = {name: _telling(evidence, name, replaces) for name in names}
    samples = {name: evidence.samples(name, found) for name, found in telling.items() if found}
    fields = fitted(subject_of(evidence, lenders), Place.CHANGED, samples)
    _restart_volatile(evidence, fields.assignments)
    if identity in sent and not renames:
        fields.roles[identity] = _role_of_identity(identity, [call for call in calls if identity in call.members])
    _reset_the_rest(evidence, fields.assignments, lenders)
    _stamp_companions(evidence, fields.assignments)
    _borrow_derived(evidence, fields.assignments, lenders)
    _borrow_stamp(evidence, fields.assignments)
    return fields


def _lost(evidence: Evidence) -> dict[str, None]:
    """One call cannot tell a field that is left out when empty from one that is lost."""
    lost = {name: call for call in evidence.observations for name in sorted(call.dropped)}
    if lost and not evidence.repeated:
        name = min(lost)
        raise Unplannable("unexplained-change", f"the entity lost its {name!r}", lost[name].record.ordinal)
    return dict.fromkeys(lost)


def _telling(evidence: Evidence, name: str, replaces: bool) -> list[Observation]:
    """The calls that say what becomes of a field. Its other changes are not the call's own."""
    calls = []
    for call in evidence.observations:
        if name not in (call.after or ()):
            calls += [call] if name in (zeroed(call) if replaces else call.dropped) else []
        elif (
            name in call.members
            or _changed(evidence, call, name)
            or (equal(before_of(call, name), after_of(call, name)) and not _is_computed(evidence, call, name))
        ):
            calls.append(call)
    moved = [call for call in calls if name in call.members or not equal(before_of(call, name), after_of(call, name))]
    by_something_else = len(moved) < len(calls) and all(_moved_earlier(call, name) for call in moved)
    return [] if by_something_else or not moved else calls


def _is_computed(evidence: Evidence, call: Observation, name: str) -> bool:
    return evidence.is_computed(name, evidence.scope(call).fields)


def _changed(evidence: Evidence, call: Observation, name: str) -> bool:
    """Whether a call changed a field without sending it."""
    old, new = before_of(call, name), after_of(call, name)
    if name in call.members or name in evidence.volatile or equal(old, new) or _is_computed(evidence, call, name):
        return False
    if old is ABSENT:
        # A view that spells the field in its own way did not show what it held.
        held_aside = call.before and any(shown_name(stored) == name for stored in call.before.fields)
        return evidence.is_shown(name) and name in call.familiar and not held_aside
    return name not in evidence.relations.kept(evidence.type) or _holds_others(evidence, call, name)


def _holds_others(evidence: Evidence, call: Observation, name: str) -> bool:
    """The survey does not follow other entities, so only a change in which of them a field holds is the call's."""
    if (embedding := evidence.relations.embedding(evidence.type, name)) is None:
        old, new = before_of(call, name), after_of(call, name)
        return type(new) is list and marks(old) ^ marks(new) <= sent_marks(call.call)
    link, state, new = embedding.link, evidence.scope(call).state, after_of(call, name)
    held = [key for key in each_at({name: before_of(call, name)}, link.pointer) if link.named(state, key, call.key[1])]
    return sorted(map(as_text, held)) != sorted(map(as_text, each_at({name: new}, link.pointer))) and bool(held or new)


def _moved_earlier(call: Observation, name: str) -> bool:
    """Whether a clock had moved before the call began."""
    old, new, start = timestamp(before_of(call, name)), timestamp(after_of(call, name)), call.record.start or 0
    if not old or not new or name in call.members:
        return False
    return old.instant < new.instant < math.floor(start) and start - new.instant < _LAG_SECONDS


def _role_of_identity(name: str, senders: Sequence[Observation]) -> str:
    """Every call sends the entity's own id, or every call sends one other value, which the application ignores."""
    sent = [(as_text(call.members[name]), call.key[2]) for call in senders]
    if all(value == own for value, own in sent):
        return "identity"
    if len({value for value, _ in sent}) == 1 and all(value != own for value, own in sent):
        return "fixed"
    detail = f"the calls send {name!r} in ways that cannot all be served"
    raise Unplannable("unexplained-change", detail, senders[-1].record.ordinal)


def _restart_volatile(evidence: Evidence, decided: dict[str, Assignment]) -> None:
    """A field that changes by itself, such as an age, is the call's only where most calls left it the same."""
    for name in sorted(evidence.volatile - decided.keys()):
        calls = [call for call in evidence.observations if name in (call.after or ())]
        usual = Counter(as_text(after_of(call, name)) for call in calls).most_common(1)
        alike = [call for call in calls if as_text(after_of(call, name)) == usual[0][0]]
        is_moved = any(before_of(call, name) != after_of(call, name) for call in alike)
        if is_moved and len(alike) > 1 and 3 * len(alike) >= 2 * len(calls):
            decided[name] = Assignment(name, "set", Constant(after_of(alike[0], name)), ordinals=ordinals(alike))


def _reset_the_rest(evidence: Evidence, decided: dict[str, Assignment], lenders: Sequence[Assignment]) -> None:
    """Once one member is seen to be reset, so is each that was left out only while it held its default."""
    sent = {name: found for name, found in decided.items() if found.member == name}
    resets = any(isinstance(found.otherwise, Constant) for found in sent.values())
    for lender in lenders if resets and evidence.target.tool.intent is Intent.REPLACE else ():
        name, default = lender.field, lender.otherwise
        if name in sent and lender.member == name and isinstance(default, Constant) and not sent[name].otherwise:
            omitters = (call for call in evidence.observations if name not in call.members)
            if all(
                after_of(call, name) is ABSENT or equal(after_of(call, name), default.constant) for call in omitters
            ):
                decided[name] = evolve(sent[name], otherwise=default)


def _stamp_companions(evidence: Evidence, decided: dict[str, Assignment]) -> None:
    """Where one field takes the acting user, so does another that showed no change because it held that user."""
    for stamp in [found for found in decided.values() if found.label == "stamp"]:
        call = next(call for call in evidence.observations if call.record.ordinal == stamp.ordinals[0])
        fields = evidence.scope(call).fields
        for name, value in (call.after or {}).items():
            creator, own = creator_field(name, fields), decided.get(name)
            if (not own or own.label == "unknown") and creator and value is not None and equal(fields[creator], value):
                decided[name] = Assignment(name, "stamp", Constant(value), ordinals=stamp.ordinals)


def _borrow_derived(evidence: Evidence, decided: dict[str, Assignment], lenders: Sequence[Assignment]) -> None:
    """A member that is stored nowhere feeds the same fields as in a create, also where no update showed it."""
    for lender in lenders if evidence.repeated else ():
        name, read = lender.field, read_members(lender.rule)
        if name in decided or len(read) != 1 or (member := read.pop()) in decided or lender.label in ("echo", "slug"):
            continue
        senders = [call for call in evidence.observations if member in call.members]
        showing = [call for call in senders if name in (call.after or ()) and not _is_computed(evidence, call, name)]
        if (
            senders
            and member != evidence.id_field
            and all(predicts(lender.rule, s) for s in evidence.samples(name, showing))
        ):
            decided[name] = Assignment(
                name, lender.label, lender.rule, member, None, lender.ordinals + ordinals(senders)
            )


def _borrow_stamp(evidence: Evidence, decided: dict[str, Assignment]) -> None:
    """A clock on which no stamp would have shown is stamped, if other updates of the type were seen to move it."""
    if evidence.repeated and (name := unseen_stamp(evidence, decided)):
        writes = evidence.survey.by_type[evidence.type][:POOLED_WRITES]
        moved = [
            call for call in writes if call.before and _changed(evidence, call, name) and name in (call.after or ())
        ]
        if moved and (clock := clock_for(evidence.samples(name, moved))):
            decided[name] = Assignment(name, "clock", clock, ordinals=ordinals([*evidence.observations, *moved]))


def unseen_stamp(evidence: Evidence, decided: dict[str, Assignment]) -> str | None:
    """A clock that already named the second in which each call ran, so that a stamp would not show."""
    for name in (name for name in evidence.observations[0].after or () if name not in decided):
        calls = [call for call in evidence.observations if name in (call.after or ())]
        spans = ((after_of(call, name), call.record.start or 0, call.record.end or 0) for call in calls)
        exempt = words.names_creation(name) or evidence.is_computed(name, calls[0].after or {})
        if not exempt and all(names_its_second(*span) for span in spans):
            return name
    return None
