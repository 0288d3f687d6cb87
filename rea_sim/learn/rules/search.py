"""The search for a rule that predicts several recorded values, smallest first.

A rule is proposed from one sample and must predict the others. The budget is counted in rules tried, so that the
result never depends on the machine.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from attrs import define

from rea_sim.learn.rules import proposers, structures
from rea_sim.learn.rules.questions import Atom, Question
from rea_sim.learn.rules.samples import CLOCK_LAG, Same, Sample, clock_for, is_recent, is_steady, predicts
from rea_sim.model.links import Link
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.sources import Before, Constant, Element, Field, Linked, PathValue, Position, Sent
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values.json import ABSENT, Json, Object, equal, is_empty
from rea_sim.values.pointers import Pointer, walk

SEARCH_STEPS = 20_000
"""How many rules may be tried for one field."""
_ATOM_DEPTH = 3
_ATOMS_PER_VALUE = 200

# The first rule that predicts every sample wins, so the plainer explanations come first.
PROPOSERS = (
    proposers.copies,
    proposers.generated,
    proposers.numbered,
    proposers.rekeyed,
    proposers.transformed,
    proposers.templated,
    proposers.combined,
    proposers.resolved,
    structures.extended,
    structures.completed,
    structures.merged_and_stamped,
    structures.element_by_element,
    structures.place_by_place,
    proposers.inherited,
)


@define
class Search:
    fields: Sequence[str] = ()
    """The entity's fields that are decided already."""
    links: Sequence[Link] = ()
    unordered: bool = False
    is_fresh: Callable[[Json, Scope], bool] = lambda value, scope: True
    """Whether the state had never held a value."""
    steps: int = 0

    def first(self, candidates: Iterable[Rule], samples: Sequence[Sample], same: Same = equal) -> Rule | None:
        """The first candidate that predicts every sample, while the budget lasts."""
        for rule in candidates:
            self.steps += 1
            if self.steps > SEARCH_STEPS:
                return None
            if all(predicts(rule, sample, same) for sample in samples):
                return rule
        return None

    def find(self, samples: Sequence[Sample], depth: int = 0) -> Rule | None:
        return _steady_rule(samples, depth) if is_steady(samples) else self.vary(samples, depth)

    def vary(self, samples: Sequence[Sample], depth: int = 0) -> Rule | None:
        """A rule that is no constant."""
        # Rules are proposed from the first sample, and an empty value suggests nothing.
        samples = sorted(samples, key=lambda sample: is_empty(sample.target))
        question = Question(self, samples, list(self.atoms(samples[0].scope)), depth)
        return self.first((rule for propose in PROPOSERS for rule in propose(question)), samples)

    def atoms(self, scope: Scope) -> Iterator[Atom]:
        """Everything that a rule could read, nearest to the call first."""
        if scope.element is not ABSENT:
            yield from ((Element(pointer), value) for pointer, value in _shallow(scope.element))
            yield from ((Position(first), scope.position + first) for first in (0, 1))
        yield from ((Sent(pointer), value) for pointer, value in _shallow(scope.members) if pointer)
        yield from ((PathValue(index), value) for index, value in enumerate(scope.values))
        yield from ((Field((name,)), scope.fields[name]) for name in self.fields if name in scope.fields)
        yield from ((Before((name,)), value) for name, value in _own_fields(scope.before))
        yield from self._parent_atoms(scope)

    def _parent_atoms(self, scope: Scope) -> Iterator[Atom]:
        for link in self.links:
            if link.field and link.pointer[0] not in self.fields:
                continue
            child = Entity((scope.type, scope.collection, ""), scope.fields)
            for parent in link.parents(scope.state, child)[:1]:
                yield from ((Linked(link, (name,)), value) for name, value in _own_fields(parent.fields))


def _steady_rule(samples: Sequence[Sample], depth: int) -> Rule:
    """Values that do not differ are a constant, unless they are clocks, or copies of what an element sent."""
    first = samples[0]
    if depth and (clock := clock_for(samples)) and is_recent(first, CLOCK_LAG):
        return clock
    copy = Element((first.scope.field,))
    if first.scope.element is not ABSENT and all(predicts(copy, sample) for sample in samples):
        return copy
    return Constant(first.target)


def _shallow(value: Json) -> Iterator[tuple[Pointer, Json]]:
    places = ((pointer, inner) for pointer, inner in walk(value) if len(pointer) <= _ATOM_DEPTH)
    return islice(places, _ATOMS_PER_VALUE)


def _own_fields(fields: Object) -> Iterator[tuple[str, Json]]:
    return ((name, value) for name, value in fields.items() if name[:1] != ASIDE)
