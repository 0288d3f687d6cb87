"""The roles that an argument may have, the likeliest first. Its name ranks them, and excludes none."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from rea_sim.learn.observe.affinity import UNRELATED, affinity, is_named
from rea_sim.learn.reads import filters
from rea_sim.learn.reads.examples import spans, telling
from rea_sim.learn.reads.filters import Argument
from rea_sim.model.order import SortKey
from rea_sim.model.places import Place
from rea_sim.model.queries.conditions import Undecided, listed
from rea_sim.model.queries.fields import manner
from rea_sim.model.queries.roles import (
    Anchor,
    Direction,
    End,
    Limit,
    Offset,
    PageNumber,
    Role,
    Search,
    Select,
    Sort,
    Term,
    Variant,
    cursor_values,
)
from rea_sim.model.queries.syntax import DIRECTIONS, arguments, opened, sort_terms
from rea_sim.model.state import Entity
from rea_sim.values import words
from rea_sim.values.json import as_text
from rea_sim.values.pointers import EACH

_TELLING_ROWS = 5
"""Fewer rows than this stand in some field's order by chance."""


def proposals(argument: Argument) -> Iterator[Role]:
    names: dict[object, frozenset[str]] = {
        _variants: words.VARIANT_NAMES,
        _limits: words.LIMIT_NAMES,
        _offsets: words.OFFSET_NAMES,
        _page_numbers: words.PAGE_NAMES,
        _ends: words.END_NAMES,
        _anchors: words.CURSOR_NAMES,
        _directions: words.DIRECTION_NAMES,
        _sorts: words.SORT_NAMES,
        filters.searches: frozenset() if argument.names_a_field else words.SEARCH_NAMES,
    }
    for propose in sorted(PROPOSERS, key=lambda each: not is_named(argument.name, names.get(each, frozenset()))):
        yield from propose(argument)


def is_suggested(name: tuple[str, ...], role: Role) -> bool:
    """Whether an argument's name is one that the role usually has."""
    names = {Limit: words.LIMIT_NAMES, End: words.END_NAMES, Sort: words.SORT_NAMES, Search: words.SEARCH_NAMES}
    return is_named(name, names.get(type(role), words.PAGING_NAMES | words.DIRECTION_NAMES))


def _texts(argument: Argument) -> list[str]:
    return [as_text(value) for _, value in argument.uses]


def _is_counted(argument: Argument) -> bool:
    return all(text.isdecimal() and len(text) < 10 for text in _texts(argument))


def _limits(argument: Argument) -> Iterator[Role]:
    special = {as_text(value): example for example, value in argument.uses if as_text(value) in ("0", "-1", "all")}
    counted = [(example, as_text(value)) for example, value in argument.uses if as_text(value) not in special]
    if not counted and not is_named(argument.name, words.LIMIT_NAMES):
        return
    if all(text.isdecimal() and len(text) < 10 and len(example.listed) <= int(text) for example, text in counted):
        yield Limit(True, tuple((text, None if example.listed else 0) for text, example in special.items()))


def _offsets(argument: Argument) -> Iterator[Role]:
    if _is_counted(argument):
        yield from (Offset(True), Offset(True, -1))


def _page_numbers(argument: Argument) -> Iterator[Role]:
    if _is_counted(argument):
        yield from (PageNumber(1), PageNumber(0))


def _ends(argument: Argument) -> Iterator[Role]:
    if _is_counted(argument):
        yield End(True)


def _anchors(argument: Argument) -> Iterator[Role]:
    uses = telling(argument.uses)
    encoded = bool(uses) and all(opened(value) is not None for _, value in uses)
    if encoded and type(opened(uses[0][1])) is str:
        yield from (Offset(True, shift, encoded=True) for shift in (1, 0))
    for form in dict.fromkeys((encoded, False)):
        try:
            named = [(as_text(cursor_values(value, form)[-1]), example) for example, value in uses]
        except Undecided:
            continue
        if any(entity.id == id for id, example in named[:1] for entity in example.held):
            yield from (Anchor(form, inclusive) for inclusive in (False, True))


def _directions(argument: Argument) -> Iterator[Role]:
    texts = {text.lower() for text in _texts(argument)}
    fields = (place for before, *_, place in spans(argument.name, argument.query.fields) if before)
    place = next(fields, ()) if len(argument.name) > 1 else ()
    sorts = any(is_named((step,), words.SORT_NAMES) for step in argument.name)
    if place and (texts <= DIRECTIONS.keys() or (texts <= {"1", "-1"} and (sorts or "-1" in texts))):
        yield Direction(place=place)
    if texts <= DIRECTIONS.keys():
        yield Direction(alone=True)


def _turns(argument: Argument) -> Iterator[Role]:
    if set(_texts(argument)) <= {"true", "false"}:
        yield from (Direction(flag, alone=True) for flag in (True, False))


def _sorts(argument: Argument) -> Iterator[Role]:
    """By the names of fields; where the argument is named like a sort, also by other words."""
    terms = [term for _, value in argument.uses for term in sort_terms(value) or ()]
    if any(argument.query.fields.find(word) for word, _, _ in terms) or is_named(argument.name, words.SORT_NAMES):
        yield from _worded_sorts(argument)


def _worded_sorts(argument: Argument) -> Iterator[Role]:
    manners, styles = set(), set()
    aliases: dict[str, Term | None] = {}
    for example, value in argument.uses:
        for index, (word, descending, style) in enumerate(sort_terms(value) or ()):
            styles.add(style)
            if (place := argument.query.fields.find(word)) and EACH not in place:
                manners.add(manner(word, place))
            elif not aliases.get(word):
                aliases[word] = None if index else _alias(word, descending, example.listed, argument.places)
    if manners or any(aliases.values()):
        yield Sort(frozenset(manners), frozenset(styles), tuple(aliases.items()))


def _alias(word: str, descending: bool, rows: Sequence[Entity], places: Sequence[Place]) -> Term | None:
    """The places in whose order the rows stand: those that the word suggests, or with enough rows any."""
    ranks = {place: affinity(word, place) for place in places if all(type(step) is str for step in place)}
    for down in descending, not descending:
        fitting = [place for place in ranks if _is_sorted(rows, SortKey.at(place, down, fold=True), ranks[place])]
        if fitting:
            best = max(ranks[place] for place in fitting)
            return Term(tuple(place for place in fitting if ranks[place] == best)[:3], down != descending)
    return None


def _is_sorted(rows: Sequence[Entity], key: SortKey, rank: tuple[int, int]) -> bool:
    values = [key.of(key.value_in(entity.fields)) for entity in rows[:50]]
    steps = sum(left != right for left, right in pairwise(values))
    return steps >= (_TELLING_ROWS - 1 if rank == UNRELATED else 1) and not any(b < a for a, b in pairwise(values))


def _variants(argument: Argument) -> Iterator[Role]:
    """An argument under which the rows show only the fields that it names, or that has a shape of its own."""
    extras = {example.shown - set(listed(value)) for example, value in argument.uses if example.shown}
    fields = {place[0] for place in argument.places}
    narrows = any(x.shown and not x.shown >= fields and x.shown >= set(listed(value)) for x, value in argument.uses)
    spelled = (each.partition("=")[0] for example, _ in argument.uses for each in example.variant)
    own = next((name for name in spelled if argument.name in arguments([(name, "")])), None)
    if narrows and len(extras) == 1 and 2 * len(always := extras.pop()) < len(fields):
        yield Select(always)
    elif own:
        yield Variant(own)


def _inert(argument: Argument) -> Iterator[Role]:
    yield filters.inert(argument)


# Where two explain the recordings equally, the earlier stands.
PROPOSERS: tuple[Callable[[Argument], Iterator[Role]], ...] = (
    _variants,
    _directions,
    filters.named_filters,
    _sorts,
    filters.unnamed_equalities,
    _limits,
    _offsets,
    _page_numbers,
    _ends,
    _anchors,
    filters.searches,
    filters.cases,
    _inert,
    _turns,
    filters.unnamed_filters,
    _worded_sorts,
)
