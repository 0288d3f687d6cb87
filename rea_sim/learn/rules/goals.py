"""Goals, which are places to explain, and proposers, which offer rules for them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, Flag, auto
from functools import cached_property
from itertools import islice

from attrs import Factory, define, evolve, frozen

from rea_sim.learn.observe.history import History
from rea_sim.learn.rules.samples import Sample, declines, is_steady, predicts
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import Link
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.sources import Argument, Before, Element, Field, Linked, PathValue, Position, Sent
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.pointers import Pointer, at, walk

_ATOM_DEPTH = 4
_CALLS_PER_DECLINE = 4
_MOST_ATOMS = 200
"""How many values are read from one source. The bound keeps learning linear in an entity's fields."""

Atom = tuple[Rule, Json]
"""A rule that only reads one value, and the value that it reads."""
Source = Sent | Element
"""A place in the body, or in the element of it that is at hand."""
BODY = Sent(())


class Place(Flag):
    """What kind of value a goal is."""

    CREATED = auto()
    """Of a new entity."""
    CHANGED = auto()
    """Of a held entity, changed without being sent."""
    VERSION = auto()
    """Of a held entity, sent and then moved by the application."""
    SENT = auto()
    """Made from the member of its own name."""
    FED = auto()
    """Made from a member of another name, in the calls that send it."""
    ANSWER = auto()
    """In an answer."""


class Needs(Enum):
    """The evidence without which a proposer is not asked."""

    ONE_CALL = "one call"
    REPEATED = "a tool called twice"
    TWO_SAMPLES = "two calls that show it"


@frozen(eq=False)
class Subject:
    """What is known of a write beyond its calls. A document has none of what concerns entities."""

    repeated: bool
    id_field: str = ""
    varied: bool = False
    """The calls differ in the members that they send."""
    acts: bool = False
    """The path, rather than the body, says what changes."""
    bulk: bool = False
    key_in_path: bool = False
    """The path names the entity."""
    valued_field: str = ""
    """The array field whose element the path names."""
    volatile: frozenset[str] = frozenset()
    sendable: frozenset[str] = frozenset()
    """The members that any write of the type sent."""
    links: Sequence[Link] = ()
    embeddings: Mapping[str, Embedding] = Factory(dict)
    lenders: Sequence[Assignment] = ()
    """The assignments of the type's creates."""
    history: History = Factory(lambda: History(()))
    kin: Callable[[str], Sequence[Sample]] = lambda name: ()
    """What the type's other writes stored for a member."""
    known: Callable[[str, Object, str], Object] = lambda field, example, by: {}
    """The recorded objects like one that a field holds, by one of their members."""
    is_fresh: Callable[[Json, Scope], bool] = lambda value, scope: True
    """Whether no entity was known by a value."""
    shown: Mapping[Pointer, Rule] = Factory(dict)
    """The places of an answer that show what was written."""


@frozen
class Survivor:
    """A rule that gives a place in every recorded call."""

    label: str
    rule: Rule
    role: str = "stored"
    """What the application does with the member that it is about."""
    trigger: Source | None = None
    """When set, the rule is for the calls that send this."""
    otherwise: Rule | None = None
    """For the other calls. None leaves the place alone."""


@define
class Effort:
    """Counted in rules tried, so that a result never depends on the machine."""

    steps: int = 0


@frozen(eq=False, slots=False)
class Goal:
    """One place to explain. Rules are proposed from the first sample, and must predict the rest."""

    subject: Subject
    proposers: Sequence["Proposer"]
    place: Place
    pointer: Pointer
    """Where it lies in the entity or the answer."""
    samples: Sequence[Sample]
    source: Source = BODY
    """The member that it would be made from: the one of its name, or its trigger."""
    decided: Mapping[str, Survivor] = Factory(dict)
    """The entity's fields that a rule may read."""
    assumes: bool = False
    """A part that no rule gives may be left unknown."""
    effort: Effort = Factory(Effort)

    @property
    def scope(self) -> Scope:
        return self.samples[0].scope

    @property
    def target(self) -> Json:
        return self.samples[0].target

    @property
    def targets(self) -> list[Json]:
        return [sample.target for sample in self.samples]

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.pointer) if isinstance(step, str)), "")

    @property
    def is_field(self) -> bool:
        return len(self.pointer) == 1 and Place.ANSWER not in self.place and isinstance(self.source, Sent)

    @property
    def is_steady(self) -> bool:
        return is_steady(self.samples)

    @property
    def ordinals(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(sample.ordinal for sample in self.samples))

    def all_are(self, wanted: type) -> bool:
        return all(type(sample.target) is wanted for sample in self.samples)

    def held(self, sample: Sample | None = None) -> Json:
        """What was in this place before the call."""
        scope = (sample or self.samples[0]).scope
        return ABSENT if Place.ANSWER in self.place else at(scope.before, self.pointer)

    def moved(self, sample: Sample) -> bool:
        return not equal(self.held(sample), sample.target)

    def sent(self, sample: Sample | None = None) -> Json:
        return self.source.value((sample or self.samples[0]).scope)

    def is_named_like(self, rule: Rule) -> bool:
        """Whether a rule reads something whose name shares a word with this place's."""
        names = (step for step in getattr(rule, "pointer", ()) if isinstance(step, str))
        return not set(words.stems(self.name)).isdisjoint(stem for name in names for stem in words.stems(name))

    def among(self, samples: Iterable[Sample], place: Place | None = None) -> "Goal":
        return evolve(self, samples=list(samples), place=place or self.place)

    @cached_property
    def atoms(self) -> list[Atom]:
        """Everything that a rule could read in the first call, nearest to the call first."""
        return [*self.arguments, *self._stored()]

    @cached_property
    def arguments(self) -> list[Atom]:
        """What the first call itself says."""
        scope, found = self.scope, list[Atom]()
        if scope.element is not ABSENT:
            found += [(Element(pointer), value) for pointer, value in _shallow(scope.element)]
            found += [(Position(first), scope.position + first) for first in (0, 1)]
        found += [(Sent(pointer), value) for pointer, value in _shallow(scope.members) if pointer]
        found += [(PathValue(index), value) for index, value in enumerate(scope.values)]
        found += [(Argument((name,)), value) for name, value in scope.query]
        return [*found, (Sent(()), Sent(()).value(scope))] if scope.members else found

    def _stored(self) -> Iterator[Atom]:
        scope = self.scope
        for name in islice(self.decided, _MOST_ATOMS):
            if name in scope.fields and self.decided[name].label != "unknown":
                yield Field((name,)), scope.fields[name]
        yield from ((Before((name,)), value) for name, value in _own_fields(scope.before))
        for link, parent in self.parents():
            yield from ((Linked(link, (name,)), value) for name, value in _own_fields(parent.fields))

    def parents(self) -> Iterator[tuple[Link, Entity]]:
        """The entities that the written one is known by now to belong to."""
        scope = self.scope
        for link in self.subject.links:
            if not link.field or link.pointer[0] in self.decided:
                child = Entity((scope.type, scope.collection, ""), scope.fields)
                yield from ((link, parent) for parent in link.parents(scope.state, child)[:1])


def _shallow(value: Json) -> Iterator[tuple[Pointer, Json]]:
    return (found for found in islice(walk(value), _MOST_ATOMS) if len(found[0]) <= _ATOM_DEPTH)


def _own_fields(fields: Object) -> Iterator[tuple[str, Json]]:
    return islice(((name, value) for name, value in fields.items() if name[:1] != ASIDE), _MOST_ATOMS)


def predicts_all(goal: Goal, rule: Rule) -> bool:
    """A rule that declines a few of many calls is not wrong about them: such calls are not served."""
    spare = len(goal.samples) // _CALLS_PER_DECLINE
    for sample in goal.samples:
        if not predicts(rule, sample) and ((spare := spare - 1) < 0 or not declines(rule, sample)):
            return False
    return True


@frozen
class Proposer:
    """A row of the table."""

    label: str
    """The rule's name in reports."""
    propose: Callable[[Goal], Iterable[Rule]]
    applies_to: Place
    needs: Needs
    meaning: str
    follows: bool = False
    """It waits until the fields that need no other are decided. So do the rows after it."""
    role: str = "stored"
    """What the application does with the member that the rule is about."""
    holds: Callable[[Goal, Rule], bool] = predicts_all
    """Which departures refute a rule. As a rule, any one does."""
    rivals: Callable[[Goal, Rule], Iterable[Rule]] | None = None
    """The rules that are as likely as a survivor, if they survive too."""
