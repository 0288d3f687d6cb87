"""Fields that are a function of their entity's other fields, on every entity that shows them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.links import SAMPLE
from rea_sim.learn.rules.samples import Sample, predicts
from rea_sim.learn.rules.templates import templates, with_short_forms
from rea_sim.model.invariants import Computed
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Case, Fallback, IsSet
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Constant, Field
from rea_sim.model.rules.transforms import TRANSFORMS, Transform
from rea_sim.model.state import ASIDE, Key
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_empty, is_key

_FEW = 5
"""A field with more values than this is no status that another field depends on."""
_FEWEST_ENTITIES = 3
_MOST_INPUTS = 80
"""The bound keeps learning linear in an entity's fields."""
_ALWAYS_FOLLOW = ("first", "length", "keys")
"""The transforms that nobody applies only once, at creation."""

Row = tuple[Key, Object]
Move = tuple[Object, Object]
"""An entity before and after one of its fields changed."""


class Derivation:
    def __init__(self, survey: Survey, type: str, kept: set[str], references: set[str]) -> None:
        """`kept` holds the fields that other invariants keep, and `references` those that name other entities."""
        self.references = references
        self.observations = survey.by_type[type][:SAMPLE]
        self.rows = _rows(survey, type)
        self.sent = {name for found in self.observations for name in found.members}
        self.sent |= set(map(words.referent, self.sent))
        self.moves = _moves(self.rows)
        names = dict.fromkeys(name for _, fields in self.rows for name in fields)
        self.names = [name for name in names if name[:1] != ASIDE]
        # What a field may be computed from: what calls send, and then what stands still or is kept by other means.
        self.inputs = [name for name in self.names if name in self.sent]
        self.inputs += [
            name for name in self.names if name not in self.sent and (name not in self.moves or name in kept)
        ]
        del self.inputs[_MOST_INPUTS:]
        self.excluded = self.sent | survey.extraction.volatile[type] | {survey.extraction.schema.id_field(type)}
        self.kept = kept

    def computed(self) -> Iterator[Computed]:
        created = [found.after for found in self.observations if found.target.effect == "create" and found.after]
        for name in self.names:
            differs = len({as_text(after.get(name)) for after in created}) > 1
            if name not in self.excluded and (name in self.moves or differs) and (found := self._fit(name)):
                yield found

    def _fit(self, name: str) -> Computed | None:
        rows = [row for row in self.rows if name in row[1]]
        if _entity_count(rows) < _FEWEST_ENTITIES:
            return None
        allowed = (rule for rule in self._direct(name, rows) if name not in self.kept or isinstance(rule, Transform))
        direct = next(allowed, None)
        if direct and (name in self.moves or _always_follows(direct)):
            return Computed(name, direct, _inputs(direct, name))
        if direct or name in self.kept or name in self.references:
            return None
        cases = [found for subject in self._subjects(name) if (found := self._case(name, subject, rows))]
        return min(cases, key=lambda case: case.only_if is not None, default=None)

    def _direct(self, name: str, rows: Sequence[Row]) -> Iterator[Rule]:
        samples = [Sample(Scope(fields), fields[name]) for _, fields in rows]
        telling = [sample for sample in samples if not is_empty(sample.target)]
        if len({as_text(sample.target) for sample in telling}) < 2 or timestamp(telling[0].target):
            return
        first = telling[0]
        for rule in self._candidates(name, first):
            if predicts(rule, first) and all(predicts(rule, sample) for sample in samples if _has_inputs(rule, sample)):
                yield rule

    def _candidates(self, name: str, sample: Sample) -> list[Rule]:
        """The copies, transforms and templates of other fields that give one sample's value."""
        atoms = [Field((other,)) for other in self.inputs if other != name and other in sample.scope.fields]
        held = [(atom, atom.value(sample.scope)) for atom in atoms]
        candidates: list[Rule] = [atom for atom, value in held if value == sample.target]
        for function, (takes, apply, _) in TRANSFORMS.items():
            fitting = (atom for atom, value in held if type(value) in takes and apply(value) == sample.target)
            candidates += [Transform(function, atom) for atom in fitting]
        tokens = [(as_text(value), atom) for atom, value in held if is_key(value)]
        return [*candidates, *templates(sample.target, with_short_forms(sample.target, tokens))]

    def _subjects(self, name: str) -> Iterator[Rule]:
        """The sent fields that have few values, the flags and keys of those that are objects, and those often empty."""
        for other in self.inputs:
            if other == name or other not in self.sent:
                continue
            values = [fields[other] for _, fields in self.rows if other in fields]
            is_state = words.STATE_WORDS.intersection(words.words(other))
            if _are_few(values, (bool, str, int) if is_state else (bool, str)):
                yield Field((other,))
            elif is_state and all(type(value) is dict for value in values):
                inner = sorted(values[0], key=lambda member: type(values[0][member]) is not bool)
                few = (each for each in inner if _are_few([value.get(each) for value in values], (bool, str)))
                yield from (Field((other, each)) for each in few)
            elif any(map(is_empty, values)):
                yield IsSet(Field((other,)))

    def _case(self, name: str, subject: Rule, rows: Sequence[Row]) -> Computed | None:
        """A rule for each value of the subject, or one that holds only while the subject is set."""
        groups = _grouped(rows, subject, _inputs(subject, name)[0])
        if not self._are_enough(name, groups):
            return None
        moves = self.moves.get(name, ())
        together = any(subject.value(Scope(old)) != subject.value(Scope(new)) for old, new in moves)
        if moves and not together:
            return None
        branches = {value: self._branch(name, group, together) for value, group in groups.items()}
        if all(branches.values()):
            rule: Rule = Case(subject, tuple((value, branch) for value, branch in branches.items() if branch))
            distinct = len(set(map(repr, branches.values()))) > 1
            return Computed(name, rule, _inputs(rule, name)) if distinct and self._explains_moves(name, rule) else None
        if isinstance(subject, IsSet) and together and _always_gives(subject.operand, name, groups.get(True, ())):
            return Computed(name, subject.operand, _inputs(subject, name), only_if=subject)
        return None

    def _are_enough(self, name: str, groups: dict[Json, list[Row]]) -> bool:
        """Two cases must each hold of several entities. One will do when updates were seen to move the field."""
        updates = sum(found.target.effect == "update" for found in self.observations)
        needed = 1 if name in self.moves and updates > 1 else 2
        return len(groups) > 1 and sum(_entity_count(group) > 1 for group in groups.values()) >= needed

    def _branch(self, name: str, rows: Sequence[Row], moved: bool) -> Rule | None:
        values = [fields[name] for _, fields in rows]
        if moved and all(moments := [timestamp(value) for value in values]):
            latest = max((moment for moment in moments if moment), key=lambda moment: moment.instant)
            return Fallback(Field((name,)), Clock(latest.format))
        if all(equal(value, values[0]) for value in values):
            return Constant(values[0])
        return next(self._direct(name, rows), None)

    def _explains_moves(self, name: str, rule: Rule) -> bool:
        inputs = _inputs(rule, name)
        moves = self.moves.get(name, ())
        return all(any(not equal(old.get(other), new.get(other)) for other in inputs) for old, new in moves)


def _are_few(values: Sequence[Json], types: tuple[type, ...]) -> bool:
    return all(type(value) in types and value != "" for value in values) and len(set(values)) <= _FEW


def _moves(rows: Sequence[Row]) -> dict[str, list[Move]]:
    moves = defaultdict(list)
    for (key, old), (next_key, new) in pairwise(sorted(rows, key=lambda row: row[0])):
        if key != next_key:
            continue
        for name in old.keys() & new.keys():
            if not equal(old[name], new[name]):
                moves[name].append((old, new))
    return dict(moves)


def _entity_count(rows: Sequence[Row]) -> int:
    return len({key for key, _ in rows})


def _grouped(rows: Sequence[Row], subject: Rule, field: str) -> dict[Json, list[Row]]:
    """The rows that show the subject's field, by the subject's value."""
    groups = defaultdict(list)
    for key, fields in rows:
        if field in fields:
            groups[subject.value(Scope(fields))].append((key, fields))
    return groups


def _always_gives(rule: Rule, name: str, rows: Sequence[Row]) -> bool:
    return bool(rows) and all(equal(fields[name], rule.value(Scope(fields))) for _, fields in rows)


def _always_follows(rule: Rule) -> bool:
    """Text made from a field when the entity was created is not known to follow that field until it has."""
    return isinstance(rule, Transform) and rule.function in _ALWAYS_FOLLOW


def _inputs(rule: Rule, name: str) -> tuple[str, ...]:
    """The fields that a rule reads, other than its own."""
    read = (part.pointer[0] for part in rule.walk() if isinstance(part, Field))
    return tuple(dict.fromkeys(str(field) for field in read if field != name))


def _has_inputs(rule: Rule, sample: Sample) -> bool:
    return all(sample.scope.fields.get(name, ABSENT) is not ABSENT for name in _inputs(rule, ""))


def _rows(survey: Survey, type: str) -> list[Row]:
    """What reads and answers showed of each entity, in order, without repeats."""
    seen = survey.extraction.sightings.by_type[type]
    shown = [
        (sighting.step, sighting.key, survey.extraction.stored(sighting))
        for sighting in seen[: 4 * SAMPLE]
        if not sighting.variant and sighting.outlet.kind != "field"
    ]
    shown += [
        (found.step, found.key, found.after)
        for found in survey.by_type[type][:SAMPLE]
        if found.after and found.answered
    ]
    last: dict[Key, Object] = {}
    rows = []
    for _, key, fields in sorted(shown, key=lambda row: row[0]):
        if key not in last or not fields.items() <= last[key].items():
            last[key] = fields
            rows.append((key, fields))
    return rows[:SAMPLE]
