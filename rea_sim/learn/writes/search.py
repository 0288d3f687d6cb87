"""The search for a rule that predicts several recorded values, smallest first.

A rule is proposed from one sample and must predict the others. The budget is counted in rules tried, so that the
result never depends on the machine.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from attrs import Factory, define, evolve

from rea_sim.errors import Refused
from rea_sim.model.links import Link
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Case, Combined, Each, IsSet, Patched, Rekeyed, Template, aligned
from rea_sim.model.rules.generated import CLOCK_WINDOW, Clock, NextWithin, Unique
from rea_sim.model.rules.lookups import Resolved
from rea_sim.model.rules.sources import Before, Constant, Element, Field, Linked, PathValue, Position, Sent, Shared
from rea_sim.model.rules.transforms import TRANSFORMS, SortedBy, Transform
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, is_key, parse
from rea_sim.values.pointers import Pointer, at, spell, walk

SEARCH_STEPS = 20_000
"""How many rules may be tried for one field."""
_DEPTH = 4


class Sample(NamedTuple):
    scope: Scope
    target: Json


Atom = tuple[Rule, Json]
Same = Callable[[Json, Json], bool]


def predicts(rule: Rule, sample: Sample, same: Same = equal) -> bool:
    try:
        return same(rule.value(sample.scope, sample.target), sample.target)
    except Refused:
        return False


def templates(text: Json, sources: Sequence[tuple[str, Rule]]) -> Iterator[Rule]:
    """The ways of rebuilding a text around the sources that it holds as delimited tokens."""
    if type(text) is not str:
        return
    # A number in the host of a URL is part of the address, not an id.
    start = text.find("/", text.index("://") + 3) if "://" in text[:12] else 0
    present: dict[str, list[Rule]] = {}
    for token, rule in sorted(sources, key=lambda source: -len(source[0])):
        if start >= 0 and tokens.holds_token(token, text[start:]):
            present.setdefault(token, []).append(rule)
    choices = product(*([*rules[:3], None] for rules in list(present.values())[:5]))
    for chosen in islice(choices, 64):
        used = [(token, rule) for token, rule in zip(present, chosen, strict=False) if rule]
        for only_last in (False, True) if used else ():
            parts = _split([text[:start], text[start:]] if start else [text], used, only_last, skip=bool(start))
            yield Template(parts, escaped=_is_json(text))


def _split(pieces: list[str], used: list[tuple[str, Rule]], only_last: bool, skip: bool) -> tuple[str | Rule, ...]:
    parts: list[str | Rule] = list(pieces[skip:])
    for token, rule in used:
        rebuilt: list[str | Rule] = []
        for part in parts:
            end = 0
            starts = list(tokens.delimited(token, part)) if isinstance(part, str) else []
            for begin in starts[-1:] if only_last else starts:
                rebuilt += [str(part)[end:begin], rule]
                end = begin + len(token)
            rebuilt.append(part[end:] if isinstance(part, str) else part)
        parts = rebuilt
    return tuple(part for part in (*pieces[:skip], *parts) if part != "")


def _is_json(text: str) -> bool:
    try:
        return type(parse(text)) in (dict, list) if text[:1] in "{[" else False
    except ValueError:
        return False


def clock_for(samples: Sequence[Sample]) -> Clock | None:
    """The clock that the first sample shows, with the longest fraction that any does."""
    moment = timestamp(samples[0].target)
    if moment is None or abs(moment.instant - samples[0].scope.draws.instant) > CLOCK_WINDOW:
        return None
    formats = [m.format for sample in samples if (m := timestamp(sample.target)) and m.format.resembles(moment.format)]
    one_old_instant = len(samples) > 1 and all(
        sample.target == samples[0].target and moment.instant < sample.scope.draws.instant - 2 for sample in samples
    )
    return None if one_old_instant else Clock(max(formats, key=lambda format: format.digits))


def unique_for(samples: Sequence[Sample]) -> Unique:
    example = samples[0].target
    timed = tokens.is_time_ordered(example) and len(example) > 13
    return Unique(example, timed and tokens.with_time(example, samples[0].scope.draws.instant)[:5] == example[:5])


@define
class Search:
    fields: Sequence[str] = ()
    """The entity's fields that are decided already."""
    links: Sequence[Link] = ()
    unordered: bool = False
    is_fresh: Callable[[Json, Scope], bool] = lambda value, scope: True
    """Whether the state had never held a value."""
    steps: list[int] = Factory(lambda: [0])

    def first(self, candidates: Iterable[Rule], samples: Sequence[Sample], same: Same = equal) -> Rule | None:
        for rule in candidates:
            self.steps[0] += 1
            if self.steps[0] > SEARCH_STEPS:
                return None
            if all(predicts(rule, sample, same) for sample in samples):
                return rule
        return None

    def find(self, samples: Sequence[Sample], depth: int = 0) -> Rule | None:
        if all(equal(sample.target, samples[0].target) for sample in samples):
            return self._steady(samples, depth)
        return self.vary(samples, depth)

    def vary(self, samples: Sequence[Sample], depth: int = 0) -> Rule | None:
        """A rule that is no constant."""
        lead = sorted(samples, key=lambda sample: is_empty(sample.target))
        atoms = list(self.atoms(lead[0].scope))
        return self.first((rule for propose in PROPOSERS for rule in propose(self, lead, atoms, depth)), lead)

    def _steady(self, samples: Sequence[Sample], depth: int) -> Rule:
        """Values that do not differ are a constant, unless they are clocks, or copies of what an element sent."""
        first = samples[0]
        if depth and (clock := clock_for(samples)) and first.scope.draws.instant - 2 <= _instant(first.target):
            return clock
        own = Element((first.scope.field,))
        return (
            own
            if first.scope.element is not ABSENT and all(predicts(own, s) for s in samples)
            else Constant(first.target)
        )

    def atoms(self, scope: Scope) -> Iterator[Atom]:
        if scope.element is not ABSENT:
            yield from ((Element(pointer), value) for pointer, value in _shallow(scope.element))
            yield from ((Position(first), scope.position + first) for first in (0, 1))
        yield from ((Sent(pointer), value) for pointer, value in _shallow(scope.members) if pointer)
        yield from ((PathValue(index), value) for index, value in enumerate(scope.values))
        yield from ((Field((name,)), scope.fields[name]) for name in self.fields if name in scope.fields)
        yield from ((Before((name,)), value) for name, value in scope.before.items() if name[:1] != ASIDE)
        for link in (link for link in self.links if not link.field or link.pointer[0] in self.fields):
            for parent in link.parents(scope.state, Entity((scope.type, scope.collection, ""), scope.fields))[:1]:
                yield from (
                    (Linked(link, (name,)), value) for name, value in parent.fields.items() if name[:1] != ASIDE
                )


def _instant(value: Json) -> float:
    return moment.instant if (moment := timestamp(value)) else 0


def _shallow(value: Json) -> Iterator[tuple[Pointer, Json]]:
    return islice((found for found in walk(value) if len(found[0]) <= 3), 200)


def _copies(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    target = samples[0].target
    # Flags and small numbers agree by chance too often to be looked for outside the call.
    weak = (
        type(target) is bool
        or target is None
        or (type(target) is int and len(samples) < 3 and not depth and target < 100)
    )
    stems = set(words.stems(samples[0].scope.field))
    for rule, value in sorted(
        atoms, key=lambda atom: stems.isdisjoint(words.stems(spell(getattr(atom[0], "pointer", ()))))
    ):
        named = getattr(rule, "pointer", ())[-1:] == (samples[0].scope.field,)
        if equal(value, target) and (not weak or named or isinstance(rule, Sent | Element | Position)):
            yield rule


def _generated(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    if depth and (clock := clock_for(samples)):
        yield clock
    made = [sample.target for sample in samples]
    formed = all(
        tokens.is_uuid(value) or (type(value) is str and len(value) >= 12 and value.isalnum()) for value in made
    )
    if formed and len(set(made)) == len(made) and all(search.is_fresh(s.target, s.scope) for s in samples):
        yield from [unique_for(samples)] if any(tokens.is_opaque(value) for value in made) else []


def _numbered(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    if not depth and all(type(sample.target) is int for sample in samples) and not samples[0].scope.before:
        groups = (str(link.pointer[0]) for link in search.links if len(link.pointer) == 1)
        yield from (
            NextWithin(group, first)
            for group in groups
            for first in dict.fromkeys((1, 0, min(s.target for s in samples)))
        )


def _rekeyed(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    """An object with a member that is named after the entity, as in a list of who may read it."""
    target = samples[0].target
    for rule, value in atoms if type(target) is dict else ():
        if isinstance(rule, Field) and is_key(value) and as_text(value) in target:
            yield Rekeyed(target, as_text(value), rule)


def _transformed(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    target = samples[0].target
    for name, function in TRANSFORMS.items():
        for rule, value in atoms:
            if type(value) in function.takes and equal(function.apply(value), target) and not isinstance(rule, Linked):
                yield Transform(name, rule)


def _templated(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    target = samples[0].target
    if type(target) is not str:
        return
    texts = [(Transform("text", rule), TRANSFORMS["text"].apply(v)) for rule, v in atoms if type(v) is str and "<" in v]
    sources = [
        (as_text(value), rule) for rule, value in (*atoms, *texts) if is_key(value) and not isinstance(rule, Position)
    ]
    # A short value that is the same in every call is as likely to be part of the text.
    sources = [(text, rule) for text, rule in sources if len(text) > 3 or _varies(rule, samples)]
    yield from templates(target, sources)
    # A generated part, such as a signature, beside the parts that are known.
    for match in tokens.UUID.findall(target) + [word for word in tokens.WORD.findall(target) if tokens.is_opaque(word)]:
        if all(match not in source for source, _ in sources) and all(
            match not in as_text(s.target) for s in samples[1:]
        ):
            yield from templates(target, [*sources, (match, Unique(match))])


def _varies(rule: Rule, samples: Sequence[Sample]) -> bool:
    return not all(predicts(rule, Sample(sample.scope, rule.value(samples[0].scope))) for sample in samples[1:])


def _combined(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    scope = samples[0].scope
    if scope.before and not depth:
        own = Before((scope.field,))
        sent = [rule for rule, _ in atoms if isinstance(rule, Sent | PathValue)]
        yield from (
            Combined(own, name, rule) for name in ("plus", "merged with", "joined with", "without") for rule in sent
        )
        yield Transform("not", own)
        if {"key", "value"} <= scope.members.keys():
            pair = Patched({}, ((("key",), Sent(("key",))), (("value",), Sent(("value",)))))
            yield from (
                Combined(own, "with the pair", pair),
                SortedBy(Combined(own, "with the pair", pair), SortKey("key")),
            )


def _resolved(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    """The key of the entity that the call names by other fields."""
    scope = samples[0].scope
    sent = [(rule, value) for rule, value in atoms if isinstance(rule, Field) and is_key(value)]
    for link in (link for link in search.links if link.pointer == (scope.field,) and not depth):
        for parent in link.named(scope.state, samples[0].target, scope.collection)[:1]:
            by = [
                (n, rule)
                for n, held in parent.fields.items()
                for rule, v in sent
                if equal(held, v) and words.is_key_name(n)
            ]
            if by and any(name == "name" for name, _ in by):
                yield Resolved(link, tuple(dict(by).items()))


def _structured(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    targets = [sample.target for sample in samples]
    if depth >= _DEPTH:
        return
    if all(type(target) is list for target in targets):
        for source, value in atoms:
            if (
                type(value) is list
                and isinstance(source, Sent | Element)
                and (rule := _each(search, source, samples, depth))
            ):
                yield rule
    steps = _common_steps(targets)
    places = []
    for step in steps:
        inner = [Sample(evolve(s.scope, field=str(step), before={}), at(s.target, (step,))) for s in samples]
        if (rule := search.find(inner, depth + 1)) is None:
            return
        places += [] if isinstance(rule, Constant) else [((step,), rule)]
    if steps:
        yield Patched(targets[0], tuple(places))


def _common_steps(targets: list[Json]) -> list[str | int]:
    if all(type(target) is dict for target in targets):
        return list(dict.fromkeys(name for target in targets for name in target))
    return list(range(len(targets[0]))) if all(type(t) is list and len(t) == len(targets[0]) for t in targets) else []


def _each(search: Search, source: Rule, samples: Sequence[Sample], depth: int) -> Rule | None:
    inner = []
    unordered = search.unordered
    for scope, target in samples:
        elements = source.value(scope)
        if type(elements) is not list or len(elements) != len(target):
            return None
        places = aligned(elements, target)
        unordered |= places != sorted(places)
        inner += [
            Sample(evolve(scope, element=x, position=n, before={}), target[places[n]]) for n, x in enumerate(elements)
        ]
    rule = search.find(inner[:24], depth + 1) if len(inner) > 1 else None
    return Each(source, rule, unordered) if rule and any(isinstance(r, Element) for r in rule.walk()) else None


def _extended(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    """An object from the call or from a parent, with members of the application's own added."""
    name = samples[0].scope.field
    for rule, value in atoms if depth < _DEPTH and all(type(sample.target) is dict for sample in samples) else ():
        if type(value) is dict and isinstance(rule, Sent | Linked) and rule.pointer == (name,):
            rests = [Sample(s.scope, {n: v for n, v in s.target.items() if n not in _object(rule, s)}) for s in samples]
            if added := search.find(rests, depth + 1):
                yield Combined(added, "merged with", rule)


def _object(rule: Rule, sample: Sample) -> Json:
    try:
        return value if type(value := rule.value(sample.scope)) is dict else {}
    except Refused:
        return {}


def _inherited(search: Search, samples: Sequence[Sample], atoms: list[Atom], depth: int) -> Iterator[Rule]:
    """A parent's field, where the parent has a field of this name; else whatever the collection's entities share."""
    scope = samples[0].scope
    if depth or scope.before:
        return
    for rule, value in atoms:
        if isinstance(rule, Linked) and equal(value, samples[0].target):
            subject = IsSet(Linked(rule.link, (scope.field,)))
            yield Case(subject, ((True, rule), (False, Constant(ABSENT))))
    siblings = (
        [e.fields.get(scope.field, ABSENT) for e in s.scope.state.entities(scope.type, s.scope.collection)]
        for s in samples
    )
    if all(len(values) > 1 and all(equal(value, values[0]) for value in values) for values in siblings):
        yield Shared(scope.field)


PROPOSERS = (
    _copies,
    _generated,
    _numbered,
    _rekeyed,
    _transformed,
    _templated,
    _combined,
    _resolved,
    _extended,
    _structured,
    _inherited,
)
