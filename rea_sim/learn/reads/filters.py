"""The conditions that an argument may stand for: every place and operator is tried, and names say in which order."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from attrs import evolve, frozen

from rea_sim.learn.observe.affinity import UNRELATED, affinity, is_blank, is_named, named_operator
from rea_sim.learn.reads.examples import Example, Uses, admits, spans, telling
from rea_sim.model.places import Place, reach
from rea_sim.model.queries.conditions import Test, places_holding
from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import Filter, Role, Search
from rea_sim.model.queries.syntax import Name
from rea_sim.model.state import Entity
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import EACH

_MOST_TESTS, _MOST_USES, _SAMPLE = 12, 8, 200
_LONG_ODDS = 50
"""With no help from a name, a list must be one of at least so many that chance could have given."""

_EQUALITY = ("eq", "in", "all", "contains")
_CONTAINING = ("contains", "contains, with wildcards", "like")
_RANGES = [
    (f"{a}{rest}", f"{b}{rest}")
    for rest in ("", ", if held", ", or not held")
    for a, b in (("gte", "gt"), ("lte", "lt"))
]
_TIERS: list[tuple[str, ...]] = [
    _EQUALITY,
    _CONTAINING,
    ("set",),
    ("unset",),
    *_RANGES,
    ("ne", "not in"),
    ("begins",),
    ("ends",),
    ("eq, in any case",),
    ("contains, in this case",),
]
"""Operators, the likeliest first. Those of one tier are rivals: a call is answered where all that fit agree."""

Case = tuple[str, tuple[Test, ...] | None]


@frozen(eq=False, slots=False)
class Argument:
    """One argument of a list, and what its proposers may look at."""

    name: Name
    uses: Uses
    query: Query
    places: Sequence[Place]
    """Every place that a filter may read."""

    @cached_property
    def ranked(self) -> list[tuple[tuple[int, int], list[Place]]]:
        """The places, in groups that the name suggests equally, the likeliest first."""
        spelled = (place for *_, place in spans(self.name, self.query.fields))
        ranks = {place: affinity(" ".join(self.name), place) for place in (*self.places, *spelled)}
        ordered = sorted(ranks, key=ranks.__getitem__, reverse=True)
        return [(rank, list(group)) for rank, group in groupby(ordered, key=ranks.__getitem__)]

    @cached_property
    def samples(self) -> Uses:
        """One use of each of some values, those that listed something first."""
        found: dict[str, tuple[Example, Json]] = {}
        for example, value in sorted(telling(self.uses), key=lambda use: not use[0].listed):
            found.setdefault(as_text(value), (example, value))
        return list(found.values())[:_MOST_USES]

    @property
    def names_a_field(self) -> bool:
        return bool(self.ranked) and self.ranked[0][0][1] > 0

    def held_at(self, place: Place) -> list[Json]:
        example = self.uses[0][0]
        return [
            each for entity in example.held[:_SAMPLE] for each in reach(entity.fields, place, example.source.lookup)
        ]


def named_filters(argument: Argument) -> Iterator[Role]:
    for rank, places in argument.ranked:
        if rank != UNRELATED:
            yield from _filters(argument, places, _tiers(named_operator(argument.name, places[0])))


def unnamed_equalities(argument: Argument) -> Iterator[Role]:
    """A value that is a word of its own, or two lists that differ, will not be matched by chance."""
    texts = [as_text(value).strip('[]"') for example, value in argument.samples if example.listed]
    distinctive = any(len(text) > 2 and text not in ("true", "false") for text in texts)
    if (
        distinctive
        or len({tuple(x.keys) for x, _ in argument.samples if x.listed}) > 1
        or _is_telling(argument.samples)
    ):
        yield from _filters(argument, _unrelated(argument), [_EQUALITY])


def unnamed_filters(argument: Argument) -> Iterator[Role]:
    named = named_operator(argument.name, ())
    if named or _is_telling(argument.samples):
        yield from _filters(argument, _unrelated(argument), _tiers(named)[: None if not named else 1])


def _unrelated(argument: Argument) -> list[Place]:
    return next((places for rank, places in argument.ranked if rank == UNRELATED), [])


def _is_telling(uses: Uses) -> bool:
    return math.prod(math.comb(min(len(x.held), _SAMPLE), len(x.listed)) for x, _ in uses) >= _LONG_ODDS


def _tiers(named: str | None) -> list[tuple[str, ...]]:
    if named is None:
        return _TIERS
    lacking = [(f"{named}{rest}",) for rest in (", if held", ", or not held") if named[:2] in ("gt", "lt")]
    return [_CONTAINING if named == "contains" else (named,), *lacking, *_TIERS]


def _filters(argument: Argument, places: Sequence[Place], tiers: Iterable[tuple[str, ...]]) -> Iterator[Role]:
    """Tests that select alike are one candidate. Those that admit the fewest besides the listed come first."""
    for tier in tiers:
        alike: dict[tuple[tuple[bool | None, ...], ...], list[Test]] = defaultdict(list)
        for test in (Test(place, operator) for place in places for operator in tier):
            if (uses := _regular(argument, test)) and _is_apt(argument, test, tier):
                alike[tuple(_verdicts(test, *use) if use in uses else () for use in argument.samples)].append(test)
        for verdicts in sorted(alike, key=lambda found: (found.count(()), sum(each.count(True) for each in found))):
            tests = tuple(alike[verdicts][:_MOST_TESTS])
            regular = {as_text(value) for _, value in _regular(argument, tests[0])}
            special = {as_text(value) for _, value in argument.samples} - regular
            values = [text for text, _ in _by_value(argument.uses) if text in special or is_blank(text) or text == "[]"]
            keywords = _keywords(argument, tests[0].place, regular) if any(map(str.isalpha, values)) else frozenset()
            yield Filter(tests, tuple(_case(argument, text) for text in values), keywords)


def _keywords(argument: Argument, place: Place, sent: set[str]) -> frozenset[str]:
    """An application that reads `all` beside `open` and `closed` has a list of words, and may refuse any other."""
    held = list(map(as_text, argument.held_at(place)))
    recurs = 2 * len(set(held)) <= len(held) and all(text.isidentifier() for text in held)
    return frozenset({*held, *sent}) if recurs else frozenset()


def _verdicts(test: Test, example: Example, value: Json) -> tuple[bool | None, ...]:
    return (False, *(admits(test, value, example, entity) for entity in example.unlisted[:_SAMPLE]))


def _regular(argument: Argument, test: Test) -> Uses:
    """The uses in which every listed entity passes. Any other must give a word that the place never holds."""
    uses: Uses = []
    for example, value in argument.samples:
        if all(admits(test, value, example, entity) for entity in example.listed[:_SAMPLE]):
            uses.append((example, value))
        elif test.operator != "eq" or not _is_other_word(value, argument.held_at(test.place)):
            return []
    shown = any(example.listed for example, _ in uses)
    return uses if shown or (argument.names_a_field and test.operator == "eq" and uses == argument.samples) else []


def _is_other_word(value: Json, held: list[Json]) -> bool:
    return type(value) is str and value.isidentifier() and value not in map(as_text, held)


def _is_apt(argument: Argument, test: Test, tier: tuple[str, ...]) -> bool:
    """Only an array can hold all of several values, and a list of ids asks for any of them.

    Only free text may have been matched in part unnoticed.
    """
    if tier is not _EQUALITY or test.operator in ("eq", "in"):
        return True
    if test.operator == "all":
        return EACH in test.place and not words.squashed(argument.name[-1]).endswith("ids")
    held = list(map(as_text, argument.held_at(test.place)))
    whole = _regular(argument, evolve(test, operator="eq"))
    return bool(whole) and len(set(held)) == len(held) and not any(text.isdigit() for text in held)


def _by_value(uses: Uses) -> list[tuple[str, Uses]]:
    found: dict[str, Uses] = defaultdict(list)
    for example, value in uses:
        found[as_text(value)].append((example, value))
    return list(found.items())


def cases(argument: Argument) -> Iterator[Role]:
    """Each value is a word for a test of its own."""
    values = _by_value(argument.uses)
    if len(values) <= 2 * _MOST_USES:
        found = tuple(_case(argument, text) for text, _ in values)
        if any(tests for _, tests in found):
            yield Filter((), found)


def inert(argument: Argument) -> Filter:
    return Filter((), tuple((text, ()) for text, _ in _by_value(argument.uses)))


def _case(argument: Argument, text: str) -> Case:
    uses = [use for use in argument.uses if as_text(use[1]) == text][:_MOST_USES]
    left = [(example, example.left_out(argument.query, argument.name)) for example, _ in uses]
    if is_blank(uses[0][1]) or (any(found == [] for _, found in left) and not any(found for _, found in left)):
        return text, ()
    shown = [(example, entity) for example, _ in uses for entity in example.listed[:_SAMPLE]]
    hidden = [(example, entity) for example, found in left for entity in found or ()]
    tests = list(separating(argument.places, shown, hidden))
    said = f"{' '.join(argument.name)} {text} {text.lower().removeprefix('un')}"
    ranks = {
        test: affinity(said, (*test.place, as_text(test.constant) * (type(test.constant) is str))) for test in tests
    }
    best = max(ranks.values(), default=UNRELATED)
    if best == UNRELATED and not (hidden and _is_telling(uses) and not text.isdigit()):
        return text, None
    return text, tuple(test for test in tests if ranks[test] == best)[:_MOST_TESTS] or None


Rows = Sequence[tuple[Example, Entity]]


def separating(places: Sequence[Place], shown: Rows, hidden: Rows) -> Iterator[Test]:
    """For each place, the plainest test against a constant that every shown entity passes and no hidden one does."""
    for place in places if shown else ():
        own = [each for each in reach(shown[0][1].fields, place) if type(each) not in (dict, list)]
        others = [each for _, entity in hidden[:1] for each in reach(entity.fields, place) if type(each) is str]
        tests = [Test(place, "eq", value) for value in own[:_MOST_USES]]
        tests += [Test(place[:depth], "set", flag) for flag in (True, False) for depth in {1, len(place)}]
        # A value that only one entity has would tell any one from the rest.
        tests += [Test(place, "ne", value) for value in others[:1] if len({entity.key for _, entity in hidden}) > 1]
        fitting = (
            test
            for test in tests
            if all(admits(test, None, *row) for row in shown)
            and all(admits(test, None, *row) is False for row in hidden)
        )
        if test := next(fitting, None):
            yield test


def searches(argument: Argument) -> Iterator[Role]:
    texts = [(example, value) for example, value in argument.uses if type(value) is str and value]
    # A field that holds the text, in an entity that was not listed, is not searched.
    missed = (
        places_holding(entity.fields, text)
        for example, text in texts[:_MOST_USES]
        for entity in (example.left_out(argument.query, argument.name) or ())[:_SAMPLE]
    )
    passed_over = frozenset().union(*missed)
    searched = {
        places_holding(entity.fields, text) - passed_over
        for example, text in texts
        for entity in example.listed[:_SAMPLE]
    }
    worded = any(len(text) > 2 and not text.isdigit() and text not in ("true", "false") for _, text in texts)
    if searched and all(searched) and (worded or is_named(argument.name, words.SEARCH_NAMES)):
        yield Search(tuple(sorted(searched, key=lambda places: sorted(map(str, places)))), passed_over)
