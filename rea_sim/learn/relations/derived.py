"""Fields that are a function of their entity's other fields, on every entity that shows them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rea_sim.learn.relations.links import SAMPLE
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.search import Sample, predicts, templates
from rea_sim.model.invariants import Computed
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Case, Fallback, IsSet
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Constant, Field
from rea_sim.model.rules.transforms import TRANSFORMS, Transform
from rea_sim.model.state import ASIDE, Key
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_empty, is_key

_FEW = 5
Row = tuple[Key, Object]


class Derivation:
    def __init__(self, survey: Survey, type: str, kept: set[str]) -> None:
        """`kept` holds the fields that other invariants keep."""
        self.observations = survey.by_type[type][:SAMPLE]
        self.rows = _rows(survey, type)
        self.sent = {name for found in self.observations for name in found.members}
        self.moves: dict[str, list[tuple[Object, Object]]] = defaultdict(list)
        for (key, old), (same, new) in pairwise(sorted(self.rows, key=lambda row: row[0])):
            for name in old.keys() & new.keys() if key == same else ():
                if not equal(old[name], new[name]):
                    self.moves[name].append((old, new))
        self.names = [n for n in dict.fromkeys(n for _, fields in self.rows for n in fields) if n[:1] != ASIDE]
        self.inputs = [n for n in self.names if n in self.sent] + [
            n for n in self.names if n not in self.sent and (n not in self.moves or n in kept)
        ]
        self.excluded = self.sent | survey.extraction.volatile[type] | {survey.extraction.graph.id_field(type)}
        self.kept = kept

    def computed(self) -> Iterator[Computed]:
        created = [found.after for found in self.observations if found.target.effect == "create" and found.after]
        for name in self.names:
            differs = len({as_text(after.get(name)) for after in created}) > 1
            if name not in self.excluded and (name in self.moves or differs) and (found := self._fit(name)):
                yield found

    def _fit(self, name: str) -> Computed | None:
        rows = [row for row in self.rows if name in row[1]]
        if len({key for key, _ in rows}) < 3:
            return None
        direct = next((r for r in self._direct(name, rows) if name not in self.kept or isinstance(r, Transform)), None)
        if (
            direct
            and (name in self.moves or isinstance(direct, Transform))
            and not _is_slug_of_creation(direct, name, self.moves)
        ):
            return Computed(name, direct, _inputs(direct, name))
        if direct or name in self.kept:
            return None
        cases = [found for subject in self._subjects(name) if (found := self._case(name, subject, rows))]
        return next((case for case in cases if case.only_if is None), cases[0] if cases else None)

    def _direct(self, name: str, rows: Sequence[Row]) -> Iterator[Rule]:
        samples = [Sample(Scope(fields), fields[name]) for _, fields in rows]
        telling = [sample for sample in samples if not is_empty(sample.target)]
        if len({as_text(sample.target) for sample in telling}) < 2 or timestamp(telling[0].target):
            return
        first = telling[0]
        atoms = [Field((other,)) for other in self.inputs if other != name and other in first.scope.fields]
        held = [(atom, atom.value(first.scope)) for atom in atoms]
        candidates: list[Rule] = [atom for atom, value in held if value == first.target]
        for function, (takes, apply, _) in TRANSFORMS.items():
            candidates += [
                Transform(function, a) for a, value in held if type(value) in takes and apply(value) == first.target
            ]
        tokens = [(as_text(value), atom) for atom, value in held if is_key(value)]
        for rule in (*candidates, *templates(first.target, tokens)):
            if predicts(rule, first) and all(predicts(rule, sample) for sample in samples if _has_inputs(rule, sample)):
                yield rule

    def _subjects(self, name: str) -> Iterator[Rule]:
        for other in self.inputs:
            if other == name or other not in self.sent:
                continue
            values = [fields[other] for _, fields in self.rows if other in fields]
            if all(type(value) in (bool, str) and value != "" for value in values) and len(set(values)) <= _FEW:
                yield Field((other,))
            elif any(map(is_empty, values)):
                yield IsSet(Field((other,)))

    def _case(self, name: str, subject: Rule, rows: Sequence[Row]) -> Computed | None:
        groups: dict[Json, list[Row]] = defaultdict(list)
        for row in rows:
            if _inputs(subject, name)[0] in row[1]:
                groups[subject.value(Scope(row[1]))].append(row)
        updates = sum(found.target.effect == "update" for found in self.observations)
        if len(groups) < 2 or sum(len({key for key, _ in group}) > 1 for group in groups.values()) < (
            1 if name in self.moves and updates > 1 else 2
        ):
            return None
        together = [
            move for move in self.moves.get(name, ()) if subject.value(Scope(move[0])) != subject.value(Scope(move[1]))
        ]
        if name in self.moves and not together:
            return None
        branches = {value: self._branch(name, group, bool(together)) for value, group in groups.items()}
        if all(branches.values()):
            rule: Rule = Case(subject, tuple((value, branch) for value, branch in branches.items() if branch))
            distinct = len(set(map(repr, branches.values()))) > 1
            return Computed(name, rule, _inputs(rule, name)) if distinct and self._explains_moves(name, rule) else None
        if (
            isinstance(subject, IsSet)
            and together
            and len(groups.get(True, ()))
            and all(equal(fields[name], subject.operand.value(Scope(fields))) for _, fields in groups[True])
        ):
            return Computed(name, subject.operand, _inputs(subject, name), only_if=subject)
        return None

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
        return all(any(not equal(old.get(n), new.get(n)) for n in inputs) for old, new in self.moves.get(name, ()))


def _is_slug_of_creation(rule: Rule, name: str, moves: dict[str, list[tuple[Object, Object]]]) -> bool:
    """Text made from a field when the entity was created is not known to follow that field until it has."""
    return name not in moves and not (isinstance(rule, Transform) and rule.function in ("first", "length", "keys"))


def _inputs(rule: Rule, name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(r.pointer[0]) for r in rule.walk() if isinstance(r, Field) and r.pointer[0] != name))


def _has_inputs(rule: Rule, sample: Sample) -> bool:
    return all(sample.scope.fields.get(name, ABSENT) is not ABSENT for name in _inputs(rule, ""))


def _rows(survey: Survey, type: str) -> list[Row]:
    """What reads and answers showed of each entity, in order, without repeats."""
    seen = survey.extraction.sightings.by_type[type]
    shown = [
        (s.step, s.key, survey.extraction.stored(s))
        for s in seen[: 4 * SAMPLE]
        if not s.variant and s.outlet.kind != "field"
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
