"""Default filters: the conditions that explain what a list leaves out when it is asked for nothing."""

from collections.abc import Collection, Iterator, Sequence

from rea_sim.learn.observe.affinity import affinity, is_blank, is_paging
from rea_sim.learn.reads.examples import Example, admits
from rea_sim.learn.reads.filters import Rows, separating
from rea_sim.model.places import Place
from rea_sim.model.queries.conditions import Test
from rea_sim.model.queries.query import Default, Page
from rea_sim.model.queries.syntax import Name
from rea_sim.values.json import as_text

_SAMPLE, _MOST_RIVALS, _MOST_DEFAULTS = 32, 4, 3


def default_filters(
    examples: Sequence[Example], short: Sequence[tuple[Example, Page]], places: Sequence[Place]
) -> tuple[Default, ...]:
    """`short` holds the recordings that list less than their arguments select, each with what those select."""
    usual = {name for example, _ in short for name, value in example.arguments.items() if not is_blank(as_text(value))}
    plain = [example for example in examples if _is_plain(example, usual)]
    shown = [(example, entity) for example in plain[:_SAMPLE] for entity in example.listed[:_SAMPLE]]
    hidden = [(x, entity) for x, page in short for entity in page.entities[: 4 * _SAMPLE] if entity.key not in x.keys]
    given = {name: value for example in reversed(examples) for name, value in example.arguments.items()}
    said = " ".join(f"{' '.join(name)} {as_text(value)[:40]}" for name, value in given.items())
    places = [place for place in places if len(place) < 4]
    tests = _likeliest(separating(places, shown, hidden), said)
    # With no argument that names the field, only a list that changed can show that the condition is no accident.
    if tests and (affinity(said, tests[0].place)[1] or len({tuple(example.keys) for example in plain}) > 1):
        found = [tests]
    else:
        found = _one_by_one([place for place in places if affinity(said, place)[1]], shown, hidden, said)
    return tuple(Default(tests, _lifts(tests[0], examples, usual)) for tests in found)


def _is_plain(example: Example, usual: Collection[Name]) -> bool:
    given = example.arguments.items()
    return all(name in usual or (name not in example.selecting and not is_blank(value)) for name, value in given)


def _likeliest(tests: Iterator[Test], said: str) -> tuple[Test, ...]:
    ranks = {test: (affinity(said, test.place)[1], test.operator == "eq") for test in tests}
    best = max(ranks.values(), default=None)
    return tuple(test for test in ranks if ranks[test] == best)[:_MOST_RIVALS]


def _one_by_one(places: Sequence[Place], shown: Rows, hidden: Rows, said: str) -> list[tuple[Test, ...]]:
    """Several conditions that between them leave out all that is hidden. Each is on a field that an argument names."""
    found: list[tuple[Test, ...]] = []
    while hidden:
        if len(found) == _MOST_DEFAULTS or not (tests := _likeliest(separating(places, shown, hidden[:1]), said)):
            return []
        found.append(tests)
        hidden = [row for row in hidden if admits(tests[0], None, *row) is not False]
    return found


def _lifts(test: Test, examples: Sequence[Example], usual: Collection[Name]) -> frozenset[tuple[Name, str]]:
    lifts: set[tuple[Name, str]] = set()
    for example in sorted(examples, key=lambda each: len(each.arguments)):
        own = [(n, as_text(v)) for n, v in example.arguments.items() if n not in usual and not is_paging(n)]
        if own and lifts.isdisjoint(own) and not example.obeys(test):
            lifts.add(max(own, key=lambda pair: affinity(" ".join((*pair[0], pair[1])), test.place)))
    return frozenset(lifts)
