"""The domain of each member that a plan stores.

An application checks what it is sent, and a capture seldom shows how. So a value that is unlike all the recorded ones,
in a way that applications often mind, is declined and not stored.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import evolve

from rea_sim.learn.observe.bodies import is_word
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.rules.samples import predicts
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence
from rea_sim.model.bodies import Member
from rea_sim.model.domains import FILLED, FORMS, KEYS, UNSIGNED, Domain, one_of
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.composite import Agreed, Combined
from rea_sim.model.rules.sources import Before, Constant, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.values import words
from rea_sim.values.json import Json, equal

_FEWEST_VALUES = 4
"""Fewer values than this have much in common by chance."""
_MOST_OUTLINES = 3
"""Objects with more sets of member names than this have names that are data."""
_VALUES_PER_WORD = 2
"""A set of words is taken for closed when each was seen this often, on average."""
_CONVERTED = {"integer": FORMS["a number"], "flag": one_of(("true", "false", "1", "0"))}
"""By transform: the texts that it can read."""


def with_domains(evidence: Evidence, plan: EntityPlan) -> EntityPlan:
    if not evidence.repeated:
        return plan
    plan = evolve(plan, assignments=tuple(_unless_merged(evidence, plan, each) for each in plan.assignments))
    if not _checks_values(evidence):
        return plan
    members = {name: evolve(each, domain=_of_member(evidence, plan, each)) for name, each in plan.form.members.items()}
    keys = _of_keys(evidence) if plan.effect == "create" and evidence.target.route.key_from is not None else None
    form = evolve(plan.form, members=members)
    return evolve(plan, form=form, keys=keys)


def _unless_merged(evidence: Evidence, plan: EntityPlan, echo: Assignment) -> Assignment:
    """A sent object may replace the held one or the default, or be merged into it, until some call shows which."""
    name, member = echo.field, plan.form.members.get(echo.field)
    start = Before((name,)) if plan.effect == "update" else echo.otherwise
    if echo.rule != Sent((name,)) or not (start and member and "object" in member.kinds) or plan.keeps is not None:
        return echo
    merged = Combined(start, "merged with", echo.rule)
    alike = (found for found in _writes(evidence) if found.target.effect == plan.effect and found.after)
    senders = [found for found in alike if type(found.members.get(name)) is dict]
    if evidence.target.field or not all(predicts(merged, sample) for sample in evidence.samples(name, senders)):
        return echo
    outlines = {frozenset(held) for entity in evidence.held if type(held := entity.fields.get(name)) is dict}
    # Where every entity has just the default's members, the application fills in those that a create leaves out.
    if isinstance(start, Constant) and type(start.constant) is dict and outlines == {frozenset(start.constant)}:
        return evolve(echo, label="combined", rule=merged)
    # Where the names are data, a PUT is the way to take one out.
    if evidence.target.tool.intent is Intent.REPLACE and len(outlines) > _MOST_OUTLINES:
        return echo
    return evolve(echo, rule=Agreed(echo.rule, (merged,)))


def _writes(evidence: Evidence) -> Sequence[Observation]:
    return evidence.survey.by_type[evidence.type][:POOLED_WRITES]


def _checks_values(evidence: Evidence) -> bool:
    """A store without a schema checks nothing, unless the application was seen to find some write invalid."""
    manifest = evidence.survey.manifest
    return not evidence.open or any(
        record.status in (400, 422) and manifest.calls[record.ordinal].tool.writes for record in manifest.records
    )


def _of_member(evidence: Evidence, plan: EntityPlan, member: Member) -> Domain | None:
    if member.choices or member.role not in ("stored", "write-only") or not member.kinds:
        return None
    fed = [each for each in plan.assignments if read_members(each.rule) == {member.name}]
    if converted := next((_CONVERTED[r.function] for r in _transforms(fed) if r.function in _CONVERTED), None):
        sent = (found.members[member.name] for found in evidence.observations if member.name in found.members)
        return converted if all(map(converted.holds, sent)) else None
    field = next((each.field for each in fed if each.label in ("echo", "copy")), None)
    writes = _writes(evidence) if field else evidence.observations
    # A value that the application altered, or passed over, is none that it takes.
    writes = [found for found in writes if not field or _is_stored(found, member.name, field)]
    values = {found.key: found.members[member.name] for found in writes if member.name in found.members}
    every = [found.members[member.name] for found in writes if member.name in found.members]
    for entity in evidence.held if field else ():
        every.append(values.setdefault(entity.key, entity.fields.get(field or "")))
        every.append(entity.fields.get(field or ""))
    suggested = _suggested(field or member.name, field == evidence.id_field, list(values.values()), every)
    return next((domain for domain in suggested if all(map(domain.holds, every))), None)


def _is_stored(found: Observation, member: str, field: str) -> bool:
    sent = found.members.get(member)
    return equal((found.after or {}).get(field, sent), sent)


def _transforms(assignments: Sequence[Assignment]) -> Iterator[Transform]:
    rules = (each.rule for each in assignments)
    return (rule for rule in rules if isinstance(rule, Transform) and isinstance(rule.operand, Sent))


def _suggested(name: str, is_identity: bool, values: Sequence[Json], every: Sequence[Json]) -> Iterator[Domain]:
    """`values` holds one for each entity, and `every` all that were sent or held."""
    texts, noun = Counter(value for value in values if type(value) is str), words.words(name)[-1:]
    known = {value for value in every if type(value) is str}
    if len(known - {""}) > 1:
        yield from FORMS.values()
    if sum(type(value) in (int, float) for value in values) >= _FEWEST_VALUES:
        yield UNSIGNED
    if texts.total() < _FEWEST_VALUES:
        return
    if words.names_a_state(name) and all(map(is_word, known)):
        if texts.total() >= _VALUES_PER_WORD * len(known) > _VALUES_PER_WORD:
            yield one_of(known)
    elif is_identity or (words.is_key_name(name) and not words.TITLE_NAMES.intersection(noun)):
        yield from KEYS
    if is_identity or words.TITLE_NAMES.intersection(words.words(name)[:1]):
        yield FILLED


def _of_keys(evidence: Evidence) -> Domain | None:
    ids = {entity.id for entity in evidence.held}
    return (
        next((domain for domain in KEYS if all(map(domain.holds, ids))), None) if len(ids) >= _FEWEST_VALUES else None
    )
