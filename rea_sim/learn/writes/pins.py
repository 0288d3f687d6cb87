"""What a create's constants owe to its one recorded call: members held as recorded, and a tied collection."""

from collections.abc import Iterator, Sequence

from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Patched, Template
from rea_sim.model.rules.sources import Constant
from rea_sim.model.shapes import EachWritten
from rea_sim.model.state import Entity
from rea_sim.values import paths, tokens, words
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import leaves, replace_at

_TWO_DAYS = 2 * 86400


def kept_values(rule: Rule) -> Iterator[Json]:
    """The scalars that serving repeats from the recording."""
    if isinstance(rule, Template):
        yield from (part for part in rule.parts if isinstance(part, str))
    elif isinstance(rule, Constant):
        yield from (value for _, value in leaves(rule.constant))
    elif isinstance(rule, Patched):
        kept = rule.base
        for pointer, part in rule.places:
            kept = replace_at(kept, pointer, None)
            yield from kept_values(part)
        yield from (value for _, value in leaves(kept))
    elif isinstance(rule, EachWritten):
        yield from kept_values(rule.rule)


def _in_text(token: str, kept: Json) -> bool:
    if type(kept) is not str:
        return False
    return tokens.holds_token(token, kept.split("/", 3)[-1] if "://" in kept[:12] and token.isdigit() else kept)


def tied_values(evidence: Evidence, assignments: Sequence[Assignment]) -> tuple[str, ...] | None:
    exemplar = evidence.observations[0]
    if evidence.target.route.pinned:
        return exemplar.call.values
    kept = [value for assignment in assignments for value in kept_values(assignment.rule)]
    for index, value in enumerate(exemplar.call.values):
        varied = any(not paths.same_segment(found.call.values[index], value) for found in evidence.observations)
        if not varied and any(_in_text(spelling, text) for text in kept for spelling in (value, paths.decoded(value))):
            return exemplar.call.values
    return None


def is_pinned(evidence: Evidence, name: str, assignments: Sequence[Assignment]) -> bool:
    """Whether another value of a member would leave some constant wrong."""
    sent = [found.members[name] for found in evidence.observations if name in found.members]
    stored = {
        as_text((found.after or {}).get(name)) for found in evidence.observations if (found.after or {}).get(name)
    }
    if len({as_text(value) for value in sent}) > 1 or len(stored) > 1 or not is_key(value := sent[0]):
        return False
    constants = {a.field: a.rule.constant for a in assignments if isinstance(a.rule, Constant) and a.member is None}
    others = [a for a in assignments if name not in read_members(a.rule)]
    return (
        (type(value) is str and any(_in_text(value, kept) for other in others for kept in kept_values(other.rule)))
        or names_nested(name, value, constants)
        or _is_state_word(evidence, name, value)
        or any(_derives(evidence, name, value, field, constant) for field, constant in constants.items())
    )


def names_nested(name: str, value: Json, fields: Object) -> bool:
    """Whether a member names the object that is nested under the field that it refers to."""
    nested = fields.get(words.referent(name)) if words.is_reference(name) else None
    return type(nested) is dict and any(is_key(held) and as_text(held) == as_text(value) for held in nested.values())


def _is_state_word(evidence: Evidence, name: str, value: Json) -> bool:
    if type(value) is not str or not (value.isalpha() and value.islower()):
        return False
    exemplar = evidence.observations[0]
    held = list(evidence.survey.history.before(exemplar.step).entities(evidence.type))
    others = [entity for entity in held if entity.fields.get(name, value) != value]
    states = [entity.fields[name] for entity in held if name in entity.fields] + [value]
    if not others or len(set(map(as_text, states))) == len(states):
        return False
    computed = {found.field for found in evidence.relations.computed[evidence.type]}
    return any(
        all(field in entity.fields and (entity.fields[field] is None) != (own is None) for entity in others)
        for field, own in (exemplar.after or {}).items()
        if field not in computed
    )


def _derives(evidence: Evidence, name: str, value: Json, field: str, constant: Json) -> bool:
    ours, theirs = words.squashed(words.referent(name)), words.squashed(words.referent(field))
    if field == name or min(len(ours), len(theirs)) < 3 or not (ours.startswith(theirs) or theirs.startswith(ours)):
        return False
    sent, stored = instant_of(value), instant_of(constant)
    if sent is not None and stored is not None:
        return abs(sent - stored) <= _TWO_DAYS
    if type(constant) is not str or len(constant) < 8 or words.is_reference(field):
        return False
    return any(
        held == constant and own != field and not words.is_reference(own)
        for entity in _named_entities(evidence, name, value)
        for own, held in entity.fields.items()
    )


def _named_entities(evidence: Evidence, name: str, value: Json) -> Iterator[Entity]:
    if len(as_text(value)) < 8 and not words.is_reference(name):
        return
    graph, state = evidence.survey.extraction.schema, evidence.survey.history.before(evidence.observations[0].step)
    noun = words.squashed(words.referent(name))
    for type in [t for t in graph.types if noun in words.squashed(t)] or graph.types:
        yield from state.having(type, (graph.id_field(type),), value)
