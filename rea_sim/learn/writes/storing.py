"""How a member is stored under its own name, by a create or an update."""

from collections.abc import Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import Sample, predicts
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.references import reference_rule
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Patched, Template
from rea_sim.model.rules.sources import Sent
from rea_sim.model.rules.transforms import Transform

_KIN_SEARCHED, _KIN_POOLED = 100, 12
"""How many of a type's other writes are looked through for a member, and how many are fitted with the tool's own."""


def read_members(rule: Rule) -> set[str]:
    return {str(part.pointer[0]) for part in rule.walk() if isinstance(part, Sent)}


def stored_rule(evidence: Evidence, name: str, senders: Sequence[Observation]) -> Rule | None:
    """As sent, or by a rule that the type's calls bear out, or failing that the tool's own."""
    samples, echo = evidence.samples(name, senders), Sent((name,))
    plain = Transform("absent-if-zero", echo) if _omits_zero(evidence, name) else echo
    for group in (_with_kin(evidence, name, senders, samples), samples) if evidence.repeated else (samples,):
        if all(predicts(plain, sample) for sample in group):
            return plain
        if evidence.repeated and (rule := _searched(evidence, name, group)):
            return rule
    return None


def zeroed(call: Observation) -> set[str]:
    """The fields that an entity lost when the call sent them empty, false or zero."""
    return {name for name in call.dropped if name in call.members and not call.members[name]}


def _omits_zero(evidence: Evidence, name: str) -> bool:
    """Whether the type was seen to drop a zero value, and this field is one that its entities lack rather than zero."""
    if not evidence.repeated or not any(map(zeroed, evidence.survey.by_type[evidence.type][:_KIN_SEARCHED])):
        return False
    values = [entity.fields[name] for entity in evidence.held if name in entity.fields]
    return len(values) < len(evidence.held) and all(values)


def _with_kin(evidence: Evidence, name: str, senders: Sequence[Observation], own: Sequence[Sample]) -> list[Sample]:
    writes = evidence.survey.by_type[evidence.type][:_KIN_SEARCHED]
    kin = [call for call in writes if name in call.members and name in (call.after or ()) and call not in senders]
    return [*own, *evidence.samples(name, kin[:_KIN_POOLED])]


def _searched(evidence: Evidence, name: str, samples: Sequence[Sample]) -> Rule | None:
    known = [evidence.id_field] if name != evidence.id_field else []
    rule = reference_rule(evidence.relations, evidence.type, name, samples)
    rule = rule or evidence.search(name, known).vary(samples)
    if rule is None or name not in read_members(rule):
        return None
    fixed_length = isinstance(rule, Patched) and type(rule.base) is list
    untested = len(samples) < 2 and isinstance(rule, Template | Patched)
    return None if fixed_length or untested else rule
