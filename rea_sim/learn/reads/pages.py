"""The members of a list's envelope, and the headers, that follow its page."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, urlsplit

from attrs import evolve

from rea_sim.learn.observe.affinity import places_of
from rea_sim.learn.observe.extents import is_counter
from rea_sim.learn.structure.envelopes import envelope_of, varying
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import Offset, PageNumber
from rea_sim.model.queries.syntax import decode_cursor
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.pages import FACTS, CountWhere, Cursor, Distinct, Fact, LinkHeader, PageLink
from rea_sim.values import words
from rea_sim.values.json import Json, as_text, equal
from rea_sim.values.pointers import EACH, Pointer, at, leaves

Paged = Sequence[tuple[Operation, Page]]
Place = Pointer | str
"""A member of the envelope, or the name of a header."""
Recorded = list[tuple[Page, Json]]
"""Each page, with the value that its recording has at one place."""

_FIRST_FEW = 8
"""How many entities are searched for flags."""

_NAMED_FACTS = (
    ({"pages", "lastpage", "pagecount"}, ("pages, at least one", "pages")),
    ({"next"}, ("next", "more")),
    ({"prev", "previous"}, ("previous",)),
    ({"more"}, ("more",)),
    ({"from"}, ("first position",)),
    ({"to"}, ("last position",)),
    (words.LIMIT_NAMES, ("limit",)),
    (words.OFFSET_NAMES, ("offset",)),
    (words.COUNTER_WORDS, ("total", "count", "held")),
    (words.PAGE_NAMES, ("page", "page from zero")),
)


def default_limit(records: Sequence[Operation], pointer: Pointer) -> int | None:
    """The page size that an envelope reports when the call asked for none."""
    for record in records:
        listed = at(record.response.value, pointer)
        for place, value in leaves(envelope_of(record.response.value, pointer)):
            name = words.squashed(str(place[-1])) if place else ""
            # A `size` that equals the number listed may be just that.
            counts = name == "size" and type(listed) is list and value == len(listed)
            if type(value) is int and value > 0 and name in words.LIMIT_NAMES and not counts:
                return value
    return None


def learn_places(
    paged: Paged, pointer: Pointer | None, query: Query, origin: str, minted: Sequence[Pointer]
) -> tuple[tuple[tuple[Place, Rule], ...], bool]:
    """A rule for each place that has one, and whether every other place is the same in all recordings."""
    envelopes = [envelope_of(record.response.value, pointer) for record, _ in paged]
    moving = [place for place in varying(envelopes) if place not in minted]
    steady = [place for place, _ in leaves(envelopes[0]) if place != pointer and not _lies_in(place, moving)]
    headers = dict.fromkeys(
        name for record, _ in paged for name in record.headers if is_counter(name) or name == "link"
    )
    places: list[tuple[Place, Rule]] = []
    everywhere: list[Place] = [*moving, *steady, *headers]
    for place in everywhere:
        recorded = _recorded(paged, place)
        candidates = _candidates(place, recorded, query, origin, place in moving or isinstance(place, str))
        if rule := next((rule for rule in candidates if all(_gives(rule, *pair, place) for pair in recorded)), None):
            places.append((place, rule))
        elif place in steady and _is_a_count_but_once(place, recorded):
            places.append((place, Fact("total")))
    return _tidied_alike(places), set(moving) <= {place for place, _ in places}


def _lies_in(place: Pointer, others: Sequence[Pointer]) -> bool:
    return any(place[: len(other)] == other for other in others)


def _recorded(paged: Paged, place: Place) -> Recorded:
    """A missing header says nothing, but a missing member is a value that a rule must give."""
    if isinstance(place, str):
        return [(page, record.headers[place]) for record, page in paged if place in record.headers]
    return [(page, at(record.response.value, place)) for record, page in paged]


def _tidied_alike(places: list[tuple[Place, Rule]]) -> tuple[tuple[Place, Rule], ...]:
    """One application builds all of its links in one way."""
    if not any(isinstance(rule, PageLink) and rule.tidy for _, rule in places):
        return tuple(places)
    return tuple((place, evolve(rule, tidy=True) if isinstance(rule, PageLink) else rule) for place, rule in places)


def _is_a_count_but_once(place: Place, recorded: Recorded) -> bool:
    """One recording that departs from a count is a contradiction for the gate, not proof of a constant."""
    counts = is_counter(str(place[-1])) and recorded[0][1] == len(recorded[0][0].entities) > 0
    return counts and sum(not _gives(Fact("total"), *pair, place) for pair in recorded) == 1


def _gives(rule: Rule, page: Page, recorded: Json, place: Place) -> bool:
    value = rule.value(Scope({}, page=page))
    if isinstance(rule, LinkHeader):
        return _addresses(value) == _addresses(recorded)
    return as_text(value) == recorded if isinstance(place, str) else equal(value, recorded)


def _addresses(text: Json) -> list[tuple[str, list[tuple[str, str]]]]:
    urls = (urlsplit(url) for url in re.findall(r"https?://[^<>\s]+", text)) if type(text) is str else ()
    return sorted((url.path.rstrip("/"), sorted(parse_qsl(url.query))) for url in urls)


def _candidates(place: Place, recorded: Recorded, query: Query, origin: str, moves: bool) -> Iterator[Rule]:
    name = _name_of(place)
    named = {*words.words(name), words.squashed(name)}
    yield from _links(name, named, [value for _, value in recorded], query, origin)
    for cursor in filter(None, (decode_cursor(value) for _, value in recorded if type(value) is str)):
        yield Cursor(tuple((member, words.squashed(member) in words.LIMIT_NAMES) for member in cursor))
    # A null `next` that never moved could be a number, a cursor or an address.
    numbered = any(isinstance(role, PageNumber) for role in query.roles.values())
    if moves or recorded[0][1] is not None or numbered:
        for vocabulary, facts in _NAMED_FACTS:
            if not named.isdisjoint(vocabulary):
                yield from map(Fact, facts)
    if moves and len({as_text(value) for _, value in recorded}) > 1:
        yield from map(Fact, FACTS)
        yield from _summaries(recorded[0][0])


def _name_of(place: Place) -> str:
    if isinstance(place, str):
        return place
    return str(place[-1]) if place else "count"  # An answer that is one bare value.


def _links(name: str, named: set[str], values: list[Json], query: Query, origin: str) -> Iterator[Rule]:
    texts = [value for value in values if type(value) is str and "://" in value]
    for parameter, role in query.roles.items() if texts else ():
        if isinstance(role, PageNumber | Offset) and len(parameter) == 1:
            first = role.first if isinstance(role, PageNumber) else None
            base = "{0.scheme}://{0.netloc}".format(urlsplit(texts[0].lstrip("<"))) or origin
            links = {
                relation: PageLink(base, relation, parameter[0], first)
                for relation in ("first", "prev", "next", "last")
            }
            if name == "link":
                yield LinkHeader(tuple(link for relation, link in links.items() if f'"{relation}"' in " ".join(texts)))
            for tidy in False, True:
                related = (link for relation, link in links.items() if any(word.startswith(relation) for word in named))
                yield from (evolve(link, tidy=tidy) for link in related)


def _summaries(page: Page) -> Iterator[Rule]:
    held = list(page.source.entities()) if page.source else []
    flags = dict.fromkeys(
        name for entity in held[:_FIRST_FEW] for name, value in entity.fields.items() if type(value) is bool
    )
    yield from (
        CountWhere(name, flag, matching) for matching in (True, False) for name in flags for flag in (False, True)
    )
    yield from (Distinct(place) for place in places_of(held) if len(place) == 1 or place[1:] == (EACH,))
