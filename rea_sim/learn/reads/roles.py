"""The roles that an argument may have. Its name proposes them, and what it listed weeds them out."""

from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from rea_sim.learn.reads.affinity import is_blank, is_neutral, is_paging, suggested
from rea_sim.model.queries.conditions import Test, Undecided, places_holding
from rea_sim.model.queries.query import Query, Source
from rea_sim.model.queries.roles import (
    Direction,
    End,
    Filter,
    Flags,
    Inert,
    Limit,
    Offset,
    PageNumber,
    Role,
    Search,
    Select,
    Sort,
    Variant,
)
from rea_sim.model.queries.syntax import Arguments, Name, Repeated, sort_terms
from rea_sim.model.state import Entity
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import Pointer


@frozen(eq=False)
class Example:
    """One recording of a selection, with the state that it selected from."""

    ordinal: int
    arguments: Arguments
    source: Source
    held: Sequence[Entity]
    listed: Sequence[Entity]
    shown: frozenset[str] = frozenset()
    initial: bool = False
    ordered: bool = True
    shows_new: bool = False
    """It lists an entity that the capture created."""

    @property
    def paged(self) -> bool:
        return any(map(is_paging, self.arguments))

    @property
    def is_plain(self) -> bool:
        """Whether it asks for nothing but a page that holds everything."""
        sizes = [
            as_text(value) for name, value in self.arguments.items() if words.squashed(name[-1]) in words.LIMIT_NAMES
        ]
        return len(sizes) == len(self.arguments) and all(
            size.isdigit() and int(size) > len(self.held) for size in sizes
        )

    def left_out(self, query: Query, name: Name) -> list[Entity]:
        """The entities that this argument alone kept off the list."""
        if any(other != name and (is_paging(other) or not is_neutral(other, v)) for other, v in self.arguments.items()):
            return []
        defaults = query.request({}).conditions if not self.arguments.keys() & query.defaults.keys() else []
        listed = {entity.key for entity in self.listed}
        return [e for e in self.held if e.key not in listed and all(holds(e.fields) for holds in defaults)]


@frozen
class Proposer:
    examples: Sequence[Example]
    places: Sequence[Pointer]


Uses = list[tuple[Example, Json]]


def proposals(proposer: Proposer, name: Name, query: Query) -> list[Role]:
    uses = [(example, example.arguments[name]) for example in proposer.examples if name in example.arguments]
    uses = [(example, value) for example, value in uses if type(value) is not Repeated]
    return [role for propose in PROPOSERS for role in propose(proposer, name, uses, query)] if uses else []


def _paging(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    plain = words.squashed(name[-1])
    if plain in words.LIMIT_NAMES:
        boundless = {
            as_text(value) for example, value in uses if as_text(value) in ("0", "-1", "all") and example.listed
        }
        yield Limit(True, tuple(sorted(boundless)))
    elif plain in words.OFFSET_NAMES:
        yield Offset(True)
    elif plain in words.PAGE_NAMES:
        yield from (PageNumber(1), PageNumber(0))
    elif plain in words.END_NAMES:
        yield End(True)


def _sorting(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    plain = words.squashed(name[-1])
    if plain in words.DIRECTION_NAMES and all(as_text(value).lower() in ("asc", "desc") for _, value in uses):
        yield Direction()
    elif plain in words.SORT_NAMES:
        terms = [term for _, value in uses for term in sort_terms(value) or ()]
        by_words = {words.squashed(field): field for field in sorted(query.fields)}
        fields = {word: by_words[words.squashed(word)] for word, _, _ in terms if words.squashed(word) in by_words}
        if fields and all(word == field for word, field in fields.items()):
            fields = {field: field for field in sorted(query.fields)}
        yield Sort(fields, frozenset(style for _, _, style in terms))


def _shaping(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    if len(name) > 1 or words.squashed(name[0]) not in words.VARIANT_NAMES:
        return
    extras = {example.shown - set(as_text(value).split(",")) for example, value in uses if example.shown}
    narrows = any(example.shown and not example.shown >= query.fields for example, _ in uses)
    if words.squashed(name[0]) in words.SELECT_NAMES and len(extras) == 1 and narrows:
        yield Select(extras.pop())
    else:
        yield Variant(name[0])


def _admits(test: Test, uses: Uses) -> bool:
    try:
        return all(test.passes(entity.fields, value) for example, value in uses for entity in example.listed)
    except Undecided:
        return False


def _filtering(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    blank = frozenset(as_text(value) for _, value in uses if is_blank(value))
    telling = [(example, value) for example, value in uses if not is_blank(value)]
    for tier in suggested(name, (telling or uses)[0][1], proposer.places):
        if (tests := tuple(test for test in tier if _admits(test, telling))) and (
            telling or not is_neutral(name, None)
        ):
            yield Filter(tests[:8], blank)


def _searching(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    if words.squashed(name[-1]) not in words.SEARCH_NAMES:
        return
    texts = [(example, as_text(value)) for example, value in uses if value != ""]
    passed_over = frozenset().union(*(places_holding(e.fields, t) for x, t in texts for e in x.left_out(query, name)))
    searched = {
        places_holding(entity.fields, text) - passed_over for example, text in texts for entity in example.listed
    }
    if searched and all(searched):
        yield Search(tuple(sorted(searched, key=lambda places: sorted(map(str, places)))), passed_over)


def _unnamed(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    """With no help from the name, a filter must explain two recordings that differ."""
    if len({tuple(entity.key for entity in example.listed) for example, _ in uses if example.listed}) < 2 or is_paging(
        name
    ):
        return
    if tests := tuple(test for place in proposer.places if _admits(test := Test(place, "eq"), uses)):
        yield Filter(tests[:8])


def _flagging(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    """Values that name a field, as `is:unread` and `has:attachment` do."""
    flags = []
    for word in dict.fromkeys(as_text(value) for _, value in uses):
        own = [(example, value) for example, value in uses if as_text(value) == word]
        named = {words.singular(word.lower()): "set", words.singular(word.lower().removeprefix("un")): "unset"}
        named[words.singular(word.lower())] = "set"
        fields = dict.fromkeys(str(place[0]) for place in proposer.places)
        tests = [Test((field,), named[stem]) for field in fields for stem in words.stems(field)[-1:] if stem in named]
        if tests := [test for test in tests if _admits(test, own)]:
            flags.append((word, tuple(tests)))
    if flags:
        yield Flags(tuple(flags))


def _inert(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    values = frozenset(as_text(value) for _, value in uses)
    if is_paging(name) or (suggested(name, None, proposer.places) and not all(is_blank(value) for _, value in uses)):
        return
    if len(values) > 2 and len(values) == len(uses):
        yield Inert(None)
    elif all(is_blank(value) for _, value in uses) or any(example.shows_new for example, _ in uses):
        yield Inert(values)


# Where two explain the recordings equally, the earlier stands.
PROPOSERS: tuple[Callable[[Proposer, Name, Uses, Query], Iterator[Role]], ...] = (
    _paging,
    _sorting,
    _shaping,
    _filtering,
    _searching,
    _flagging,
    _unnamed,
    _inert,
)
