"""The fields of a create: which calls say what each is, and those that no call shows."""

from collections.abc import Iterator, Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.goals import Place
from rea_sim.learn.writes.evidence import Evidence, ordinals
from rea_sim.learn.writes.fields import Fields, fitted
from rea_sim.learn.writes.subjects import known_objects, subject_of
from rea_sim.model.invariants import Gathering, Tally
from rea_sim.model.links import PARENT
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Template
from rea_sim.model.rules.lookups import Known
from rea_sim.model.rules.sources import Constant, Field, Linked, PathValue
from rea_sim.model.state import ASIDE
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, equal
from rea_sim.values.pointers import replace_at


def created_fields(evidence: Evidence, calls: Sequence[Observation]) -> Fields:
    if looked_up := _looked_up(evidence, calls):
        return Fields(looked_up, {})
    identity, subject = evidence.id_field, subject_of(evidence)
    names = dict.fromkeys(name for found in calls for name in found.after or () if name != PARENT)
    showing = {name: _showing(evidence, name, calls) for name in sorted(names, key=lambda name: name != identity)}
    fields = fitted(subject, Place.CREATED, {n: evidence.samples(n, found) for n, found in showing.items() if found})
    assignments = fields.assignments
    # A field that changes by itself is not compared, so the first call's rule will do.
    if unsteady := {
        name: evidence.samples(name, showing[name][:1]) for name in fields.unknown if name in evidence.volatile
    }:
        assignments |= fitted(subject, Place.CREATED, unsteady).assignments
    if (own := assignments.get(identity)) and not any(isinstance(rule, Field | Linked) for rule in own.rules()):
        assignments = {identity: own, **assignments}
    every = (*_placed(evidence), *assignments.values(), *_counted(evidence, assignments))
    return Fields({assignment.field: assignment for assignment in every}, fields.roles)


def _showing(evidence: Evidence, name: str, calls: Sequence[Observation]) -> list[Observation]:
    """The calls that say what a field is: those that show it, and those in whose view it would have shown."""
    showing = [found for found in calls if name in (found.after or ())]
    extraction = evidence.survey.extraction
    reads = (outlet for outlet in extraction.schema.types[evidence.type] if name in extraction.names(outlet))
    at_once = (found for found in showing if not found.answered or name[:1] == ASIDE or name in found.answered[1])
    views = {*(_view(evidence, found) for found in at_once), *(outlet.tool.name for outlet in reads)}
    read_only = any(name in found.read_back for found in showing)
    others = (found for found in calls if name not in (found.after or ()) and _view(evidence, found) in views)
    would_have = [found for found in others if found.read_back or not read_only]
    return [found for found in (*showing, *would_have) if not evidence.is_computed(name, found.after or {})]


def _view(evidence: Evidence, found: Observation) -> str:
    """The tool whose answer showed what a call made."""
    return evidence.survey.manifest.calls[found.record.ordinal if found.shown_by is None else found.shown_by].tool.name


def _placed(evidence: Evidence) -> Iterator[Assignment]:
    parts: list[str | Rule] = []
    for segment in paths.split(template := evidence.target.route.parent_template):
        index = sum(isinstance(part, Rule) for part in parts)
        parts += ["/", PathValue(index) if paths.is_parameter(segment) else segment]
    if template:
        yield Assignment(PARENT, "path", Template(tuple(parts)))


def _counted(evidence: Evidence, decided: dict[str, Assignment]) -> list[Assignment]:
    """A count or a list of children that only some views show starts at nothing."""
    zeros: dict[str, Assignment] = {}
    for kept in evidence.relations.invariants:
        if kept.keeps[0] != evidence.type or (name := kept.keeps[1]) in decided:
            continue
        if isinstance(kept, Tally):
            held = zeros[name].rule.value(Scope({})) if name in zeros else ABSENT
            zero = Constant(replace_at(held, kept.pointer[1:], kept.zero))
            zeros[name] = Assignment(name, "count", zero, ordinals=kept.ordinals)
        elif isinstance(kept, Gathering):
            zeros[name] = Assignment(name, "count", Constant([]), ordinals=kept.ordinals)
    return list(zeros.values())


def _looked_up(evidence: Evidence, calls: Sequence[Observation]) -> dict[str, Assignment]:
    """A create that sends nothing but a key, and adds an object that the capture knows by that key."""
    first, index, identity = calls[0], evidence.target.route.key_from, evidence.id_field
    example = first.after or {}
    if index is None or not evidence.repeated or any(found.members for found in calls) or identity not in example:
        return {}
    known = known_objects(evidence, "", example, identity)
    elsewhere = known_objects(evidence, "", example, identity, {found.key for found in calls})
    if not any(found.key[2] in elsewhere for found in calls):
        return {}
    if len(example) < 3 or not all(equal(known.get(found.key[2]), found.after) for found in calls):
        return {}
    rules = {n: Known({key: found[n] for key, found in known.items()}, identity, PathValue(index)) for n in example}
    return {name: Assignment(name, "reference", rule, ordinals=ordinals(calls)) for name, rule in rules.items()}
