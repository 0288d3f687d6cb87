"""The roles that an argument may have. Its name proposes them, and what it listed weeds them out."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import frozen

from rea_sim.learn.observe.affinity import is_blank, is_neutral, is_paging, suggested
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

_MOST_TESTS = 8
"""How many rival readings a filter keeps."""
_NO_LIMIT = ("0", "-1", "all")
"""The sizes by which applications ask for everything."""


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
        others = ((other, value) for other, value in self.arguments.items() if other != name)
        if any(is_paging(other) or not is_neutral(other, value) for other, value in others):
            return []
        defaults = query.request({}).conditions if self.arguments.keys().isdisjoint(query.defaults) else []
        listed = {entity.key for entity in self.listed}
        unlisted = (entity for entity in self.held if entity.key not in listed)
        return [entity for entity in unlisted if all(holds(entity.fields) for holds in defaults)]


@frozen
class Proposer:
    examples: Sequence[Example]
    places: Sequence[Pointer]


Uses = list[tuple[Example, Json]]
"""The recordings that gave an argument, each with the value that it gave."""


def proposals(proposer: Proposer, name: Name, query: Query) -> list[Role]:
    uses = [(example, example.arguments[name]) for example in proposer.examples if name in example.arguments]
    uses = [(example, value) for example, value in uses if type(value) is not Repeated]
    return [role for propose in PROPOSERS for role in propose(proposer, name, uses, query)] if uses else []


def _paging(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    plain = words.squashed(name[-1])
    if plain in words.LIMIT_NAMES:
        boundless = {as_text(value) for example, value in uses if example.listed}.intersection(_NO_LIMIT)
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
        named = {word: _field_named(word, query.fields) for word, _, _ in terms}
        fields = {word: field for word, field in named.items() if field}
        unexplained = frozenset(named.keys() - fields.keys())
        if fields and all(word == field for word, field in named.items()):
            fields = {field: field for field in sorted(query.fields)}
        yield Sort(fields, frozenset(style for _, _, style in terms), unexplained)


def _field_named(word: str, fields: frozenset[str]) -> str | None:
    """The field spelled like a word; else the only one that begins with it, as `created_at` does with `created`."""
    alike = [field for field in sorted(fields) if words.squashed(field) == words.squashed(word)]
    longer = [field for field in fields if words.words(field)[:-1] == words.words(word)]
    return alike[-1] if alike else longer[0] if len(longer) == 1 else None


def _shaping(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    if len(name) > 1 or words.squashed(name[0]) not in words.VARIANT_NAMES:
        return
    extras = {example.shown - set(as_text(value).split(",")) for example, value in uses if example.shown}
    narrows = any(example.shown and not example.shown >= query.fields for example, _ in uses)
    if words.squashed(name[0]) in words.SELECT_NAMES and len(extras) == 1 and narrows:
        yield Select(extras.pop())
    else:
        yield Variant(name[0])


def _admitted(tests: Iterable[Test], uses: Uses) -> tuple[Test, ...]:
    """The tests that every listed entity passes."""
    return tuple(test for test in tests if _admits(test, uses))


def _admits(test: Test, uses: Uses) -> bool:
    try:
        return all(test.passes(entity.fields, value) for example, value in uses for entity in example.listed)
    except Undecided:
        return False


def _filtering(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    blank = frozenset(as_text(value) for _, value in uses if is_blank(value))
    telling = [(example, value) for example, value in uses if not is_blank(value)]
    if not telling and is_neutral(name, None):
        return
    _, sample = (telling or uses)[0]
    for tier in suggested(name, sample, proposer.places):
        if tests := _admitted(tier, telling):
            yield Filter(tests[:_MOST_TESTS], blank)


def _searching(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    if words.squashed(name[-1]) not in words.SEARCH_NAMES:
        return
    texts = [(example, as_text(value)) for example, value in uses if value != ""]
    # A field that holds the text, in an entity that was not listed, is not searched.
    missed = (
        places_holding(entity.fields, text) for example, text in texts for entity in example.left_out(query, name)
    )
    passed_over = frozenset().union(*missed)
    searched = {
        places_holding(entity.fields, text) - passed_over for example, text in texts for entity in example.listed
    }
    if searched and all(searched):
        yield Search(tuple(sorted(searched, key=lambda places: sorted(map(str, places)))), passed_over)


def _unnamed(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    """With no help from the name, a filter must explain two recordings that differ."""
    answers = {tuple(entity.key for entity in example.listed) for example, _ in uses if example.listed}
    if len(answers) < 2 or is_paging(name):
        return
    if tests := _admitted((Test(place, "eq") for place in proposer.places), uses):
        yield Filter(tests[:_MOST_TESTS])


def _flagging(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    """Values that name a field, as `is:unread` and `has:attachment` do."""
    fields = dict.fromkeys(str(place[0]) for place in proposer.places)
    flags = []
    for word in dict.fromkeys(as_text(value) for _, value in uses):
        own = [(example, value) for example, value in uses if as_text(value) == word]
        if tests := _admitted(_flag_tests(word.lower(), fields), own):
            flags.append((word, tests))
    if flags:
        yield Flags(tuple(flags))


def _flag_tests(word: str, fields: Iterable[str]) -> Iterator[Test]:
    """A word asks that a field of its name be set. With "un" before the name, it asks that the field be unset."""
    operators = {words.singular(word.removeprefix("un")): "unset"}
    operators[words.singular(word)] = "set"
    for field in fields:
        stems = words.stems(field)
        if stems and stems[-1] in operators:
            yield Test((field,), operators[stems[-1]])


def _inert(proposer: Proposer, name: Name, uses: Uses, query: Query) -> Iterator[Role]:
    always_blank = all(is_blank(value) for _, value in uses)
    if is_paging(name) or (suggested(name, None, proposer.places) and not always_blank):
        return
    values = frozenset(as_text(value) for _, value in uses)
    never_repeats = len(values) > 2 and len(values) == len(uses)  # As a cache buster does.
    if never_repeats:
        yield Inert(None)
    elif always_blank or any(example.shows_new for example, _ in uses):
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
