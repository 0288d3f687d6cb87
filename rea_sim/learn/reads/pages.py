"""The members of a list's envelope, and the headers, that follow its page. Their values decide; names only rank."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from urllib.parse import parse_qsl

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.learn.observe.affinity import affinity, places_of
from rea_sim.learn.observe.extents import is_counter
from rea_sim.learn.structure.envelopes import envelope_of, varying
from rea_sim.model.lists import Spot
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import Anchor, Ignored, Limit, Offset, PageNumber, Role
from rea_sim.model.queries.syntax import Name, opened
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.pages import (
    FACTS,
    Address,
    Agreed,
    Asked,
    Column,
    Distinct,
    Fact,
    Filled,
    ForEachRow,
    Tally,
    When,
    Written,
)
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, as_text, equal
from rea_sim.values.pointers import EACH, Pointer, at, leaves, walk
from rea_sim.values.unknown import Cause, Unknown

Paged = Sequence[tuple[Operation, Page]]
Recorded = list[tuple[Page, Json]]
"""Each page, with the value that its recording has at one spot."""

_SAMPLE, _FIRST_FEW = 64, 8
_TRANSPORT = (
    "content-length",
    "date",
    "age",
    "expires",
    "keep-alive",
    "etag",
    "last-modified",
    "set-cookie",
    "location",
)
_LINK = re.compile(r'<([^<>]*)>(\s*;\s*rel="?(\w+)"?)')
_OWN_CURSOR = Written(Written(Filled(["offset:", 0], (((1,), Fact("end")),)), "joined"), "compact")
_NAMED_FACTS = (
    ({"pages", "lastpage", "pagecount", "last"}, ("pages, at least one", "pages", "last offset", "last")),
    ({"next"}, ("next", "more", "end", "page")),
    ({"prev", "previous"}, ("page from zero", "later", "previous offset", "previous from zero")),
    ({"more"}, ("more",)),
    ({"from"}, ("first position", "offset")),
    ({"to"}, ("end", "last index")),
    (words.LIMIT_NAMES, ("limit",)),
    (words.OFFSET_NAMES, ("offset", "end")),
    (words.COUNTER_WORDS, ("total", "count", "held")),
    (words.PAGE_NAMES, ("page", "page from zero")),
)
_PRESENT_WHEN = {"next": "more", "prev": "later", "previous": "later", "from": "filled", "to": "filled"}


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


def echoed_limit(records: Sequence[Operation], pointer: Pointer) -> int | None:
    """The same, by values alone: what other calls get where an envelope repeats the size that was asked for."""
    for record in records[:_SAMPLE]:
        listed = at(record.response.value, pointer)
        size = len(listed) if type(listed) is list else 0
        for name in (name for name, value in record.query if size > 1 and value == str(size)):
            others = [other.response.value for other in records[:_SAMPLE] if name not in dict(other.query)]
            for place, value in leaves(envelope_of(record.response.value, pointer)):
                given = {as_text(at(body, place)) for body in others} if value == size else set()
                if len(given) == 1 and type(limit := at(others[0], place)) is int and _caps(limit, others, pointer):
                    return limit
    return None


def _caps(limit: int, bodies: Sequence[Json], pointer: Pointer) -> bool:
    """A number that equals the length of every page may only count its rows."""
    lengths = {len(rows) for body in bodies if type(rows := at(body, pointer)) is list}
    return max(lengths, default=0) <= limit and lengths != {limit}


def learn_places(paged: Paged, pointer: Pointer | None, minted: Sequence[Pointer] = ()) -> dict[Spot, Rule]:
    """A rule for each spot that has one. One that moves and has none is unknown, unless it is minted."""
    paged = paged if len(paged) <= _SAMPLE else [*paged[: _SAMPLE // 2], *paged[-_SAMPLE // 2 :]]
    bodies = [record.response.value for record, _ in paged]
    envelopes = [envelope_of(body, pointer) for body in bodies if pointer is None or at(body, pointer) is not ABSENT]
    moving = dict.fromkeys(map(_above_arrays, varying(envelopes)))
    steady = (
        _above_arrays(spot) for envelope in envelopes[:1] for spot, value in walk(envelope) if type(value) is not dict
    )
    found: dict[Spot, Rule] = {}
    for spot in dict.fromkeys([*moving, *steady]):
        if spot == pointer or any(spot[:depth] in moving for depth in range(len(spot))):
            continue
        recorded = [(page, at(body, spot)) for (_, page), body in zip(paged, bodies, strict=True)]
        if rule := _Spot(str(spot[-1]) if spot else "count").rule(recorded):
            found[spot] = rule
        elif spot in moving and spot not in minted:
            found[spot] = Assumed()
        elif spot and is_counter(str(spot[-1])) and _is_a_count_but_once(recorded):
            found[spot] = Fact("total")
    for header in dict.fromkeys(name for record, _ in paged for name in record.headers if name not in _TRANSPORT):
        recorded = [(page, record.headers.get(header, ABSENT)) for record, page in paged]
        given, own = [pair for pair in recorded if pair[1] is not ABSENT], _Spot(header, textual=True, header=True)
        if rule := own.rule(recorded) or own.rule(given):
            found[header] = rule
    return found


def _is_a_count_but_once(recorded: Recorded) -> bool:
    """One recording that departs from a count is a contradiction for the gate, not proof of a constant."""
    return recorded[0][1] == recorded[0][0].total > 0 and sum(page.total != value for page, value in recorded) == 1


def _above_arrays(pointer: Pointer) -> Pointer:
    return next((pointer[:depth] for depth, step in enumerate(pointer) if type(step) is int), pointer)


def _is_blank(value: Json) -> bool:
    return value is None or value is ABSENT or value == ""


def _moves(recorded: Recorded) -> bool:
    return len({as_text(value) for _, value in recorded}) > 1


@frozen
class _Spot:
    """Finds the rule for one member or header, or for a part of one."""

    name: str
    textual: bool = False
    """Its values are the texts of what a rule gives."""
    header: bool = False
    inner: bool = False
    """It is part of a cursor or an address, and so may follow the page though no recording shows it move."""

    @property
    def said(self) -> set[str]:
        return {*words.words(self.name), words.squashed(self.name)}

    def rule(self, recorded: Recorded) -> Rule | None:
        if self.name == "link" and self.header and (links := self._links(recorded)):
            return links
        given = [(page, value) for page, value in recorded if not _is_blank(value)]
        blanks = [value for _, value in recorded if _is_blank(value)]
        usual = next((Fact(fact) for word, fact in _PRESENT_WHEN.items() if word in self.said), None)
        if blanks and (rule := self._plain(recorded)):
            return rule
        if blanks and not all(equal(blank, blanks[0]) for blank in blanks):
            return None
        if blanks and (given or usual):
            condition = next((each for each in self._conditions(recorded, usual) if _marks(each, recorded)), None)
            rule = (self._given(given, True) if given else None) or self._unexplained(condition)
            return When(condition, rule, blanks[0]) if condition and rule else None
        rule = self._given(given, False) if given else None
        if rule and usual and not self.inner and type(given[0][1]) is not bool and _marks(usual, recorded):
            return When(usual, rule, ABSENT if self.header else Unknown(Cause.UNEXPLAINED, None))
        return rule

    def _unexplained(self, condition: Rule | None) -> Rule | None:
        """A cursor that cannot be read is, where a value may be assumed, one of our own making."""
        return None if self.header else Assumed(_OWN_CURSOR if condition == Fact("more") else None)

    def _conditions(self, recorded: Recorded, usual: Rule | None) -> list[Rule]:
        asked = [Asked(name) for name in dict.fromkeys(name for page, _ in recorded for name in page.request.given)]
        named = [rule for rule in asked if affinity(self.name, rule.argument)[0]]
        return [*filter(None, [usual]), *named, *map(Fact, ("more", "later", "partial", "filled")), *asked]

    def _given(self, recorded: Recorded, expected: bool) -> Rule | None:
        own = evolve(self, inner=True) if expected else self
        if rule := own._plain(recorded):
            return rule
        if all(type(value) is str for _, value in recorded):
            return own._address(recorded) or own._cursor(recorded) or own._text(recorded)
        return own._structure(recorded) if own.inner else own._for_each_row(recorded)

    def _for_each_row(self, recorded: Recorded) -> Rule | None:
        if any(type(value) is not list or len(value) != len(page.entities) for page, value in recorded):
            return None
        rows = [pair for page, value in recorded for pair in islice(zip(page.rows(), value, strict=True), _FIRST_FEW)]
        rule = evolve(self, name="end")._given(rows, False) if rows else None
        return ForEachRow(rule) if rule else None

    def _fitting(self, rules: Iterator[Rule] | Sequence[Rule], recorded: Recorded) -> Iterator[Rule]:
        return (rule for rule in rules if all(self._gives(rule, *pair) for pair in recorded))

    def _gives(self, rule: Rule, page: Page, recorded: Json) -> bool:
        try:
            value = rule.value(Scope({}, page=page))
        except Refused:
            return False
        return as_text(value) == as_text(recorded) if self.textual else equal(value, recorded)

    def _plain(self, recorded: Recorded) -> Rule | None:
        named = [Fact(fact) for names, facts in _NAMED_FACTS if not self.said.isdisjoint(names) for fact in facts]
        if not any(_is_blank(value) for _, value in recorded) and (rule := next(self._fitting(named, recorded), None)):
            return rule
        page, sample = next(((page, value) for page, value in recorded if value), recorded[0])
        moves = _moves(recorded)
        if not (moves or (self.inner and sample) or (type(sample) is list and sample) or _is_total(page, sample)):
            return None
        facts = list(self._fitting([Fact(fact) for fact in FACTS], recorded))
        if Fact("total") in facts:
            facts = [rule for rule in facts if rule in (Fact("total"), Fact("count"), Fact("held"))]
        if facts and not moves and self.inner:
            facts.append(Filled(sample, ()))
        if facts:
            return facts[0] if len(facts) == 1 or type(sample) is bool else Agreed(tuple(facts))
        return next(self._fitting(self._projections(recorded, page, sample), recorded), None)

    def _projections(self, recorded: Recorded, page: Page, sample: Json) -> Iterator[Rule]:
        for name in dict.fromkeys(name for each, _ in recorded for name in each.request.given):
            otherwise = next((value for each, value in recorded if name not in each.request.given), ABSENT)
            yield from (Asked(name, otherwise, lower) for lower in (False, True))
        held = list(page.entities[:_FIRST_FEW] or (page.source.entities() if page.source else ()))
        fields = dict.fromkeys(
            [str(page.keys[-1][0]), *(str(place[0]) for place in places_of(held) if len(place) == 1)]
        )
        if self.inner:
            yield from (Column("", of) for of in ("last", "first"))
        if type(sample) is list:
            yield from (Column(field, "each") for field in fields)
            yield from (Distinct(place) for place in places_of(held) if len(place) == 1 or place[1:] == (EACH,))
            return
        ends = ("first", "last", "next") if {"first", "start", "prev"} & self.said else ("last", "next", "first")
        yield from (Column(field, of) for field, of in product(fields, ends) if type(sample) is not bool)  # type: ignore[arg-type]
        if type(sample) is int and _moves(recorded):
            for matching, field in product((True, False), sorted(fields, key=lambda f: -affinity(self.name, (f,))[0])):
                flags = type(held[0].fields.get(field)) is bool if held else False
                yield from (Tally(field, equals, matching) for equals in ((False, True) if flags else (ABSENT,)))

    def _part(self, name: str, recorded: Recorded, textual: bool) -> Rule | None:
        """A part that no rule gives is a constant, if it is one."""
        rule = _Spot(name, textual, self.header, True).rule(recorded)
        return rule or (None if _moves(recorded) else Filled(recorded[0][1], ()))

    def _structure(self, recorded: Recorded) -> Rule | None:
        first = recorded[0][1]
        steps = list(first) if type(first) is dict else list(range(len(first))) if type(first) is list else []
        if not steps or any(type(value) is not type(first) or len(value) != len(first) for _, value in recorded):
            return None
        parts = [self._part(str(step), [(p, at(v, (step,))) for p, v in recorded], False) for step in steps]
        return Filled(first, tuple(zip([(step,) for step in steps], parts, strict=True))) if all(parts) else None  # type: ignore[arg-type]

    def _cursor(self, recorded: Recorded) -> Rule | None:
        inner = [(page, opened(value)) for page, value in recorded]
        if any(value is None for _, value in inner) or not (rule := _Spot(self.name, inner=True)._given(inner, True)):
            return None
        if not any(isinstance(part, Fact | Column) for part in rule.walk()):
            return None
        forms = product(("compact", "spaced"), (True, False), (False, True))
        return next(self._fitting([Written(rule, *form) for form in forms], recorded), None)  # type: ignore[arg-type]

    def _text(self, recorded: Recorded) -> Rule | None:
        """Numbers in a fixed text, as in `items 0-9/42`."""
        split = [(page, re.split(r"(\d{1,9})", value[:200])) for page, value in recorded]
        first = split[0][1]
        expected = self.inner or _moves(recorded) or "range" in self.said or first[::2] == ["", ""]
        if not expected or not 1 < len(first) < 10 or any(parts[::2] != first[::2] for _, parts in split):
            return None
        places = []
        for n in range(1, len(first), 2):
            name = {"-": "to", "/": "total"}.get(first[n - 1]) or ("from" if first[n + 1] == "-" else self.name)
            numbers = [(page, parts[n]) for page, parts in split]
            if not (rule := _Spot(name, True, self.header, self.inner or len(first) > 3)._plain(numbers)):
                return None
            places.append(((n,), rule))
        return Written(Filled(first, tuple(places)), "joined")

    def _address(self, recorded: Recorded) -> Rule | None:
        if not all(page.call and page.call.path.rstrip("/") in value.partition("?")[0] for page, value in recorded):
            return None
        calls = [page.call for page, _ in recorded if page.call]
        before, _, after = recorded[0][1].partition("?")[0].rpartition(calls[0].path)
        asked = [dict(call.query) for call in calls]
        linked = [dict(parse_qsl(value.partition("?")[2], keep_blank_values=True)) for _, value in recorded]
        parameters = []
        for name in dict.fromkeys(name for query in (*linked, *asked) for name in query):
            if any(own.get(name) != link.get(name) for own, link in zip(asked, linked, strict=True)):
                values = [(page, link.get(name, ABSENT)) for (page, _), link in zip(recorded, linked, strict=True)]
                parameters.append((name, self._parameter(name, values)))
        addresses = [Address(before, after, tuple(parameters), tidy) for tidy in (False, True)]
        if self.header or any(isinstance(rule, Assumed) for _, rule in parameters):
            return addresses[0]
        # One application builds all of its links in one way, and one that drops a parameter has rebuilt the query.
        in_order = all(list(link) == sorted(link) for link in linked) and any(len(link) > 1 for link in linked)
        return next(self._fitting(addresses[:: -1 if in_order and recorded[0][1][:1] != "/" else 1], recorded), None)

    def _parameter(self, name: str, recorded: Recorded) -> Rule:
        given = [(page, value) for page, value in recorded if value is not ABSENT]
        relation = " ".join(sorted(self.said & {"next", "prev", "previous", "last"}))
        sizes = words.squashed(name) in words.LIMIT_NAMES
        if len(given) < len(recorded) and "prev" in relation:  # The first page's address names no page.
            own = Fact("previous offset" if words.squashed(name) in words.OFFSET_NAMES else "page from zero")
            rule = self._part(relation, given, True) if given else own
            return When(Fact("past the second"), rule or Assumed(), ABSENT)
        if "first" in self.said and not _moves(recorded) and not sizes:
            return Filled(recorded[0][1], ())
        rule = (
            _Spot(name if sizes else relation or name, True, self.header, True)._given(recorded, True)
            if given
            else None
        )
        if rule or (not _moves(recorded) and len(recorded) > 1) or not given:
            return rule or Filled(recorded[0][1], ())
        own_cursor = _OWN_CURSOR if all(FACTS["more"](page) for page, _ in recorded) else None
        return own_cursor if self.header and own_cursor else Assumed(own_cursor)

    def _links(self, recorded: Recorded) -> Rule | None:
        found = [(page, {m[3]: m for m in _LINK.finditer(as_text(value))}) for page, value in recorded]
        parts = []
        for relation, match in {relation: m for _, links in found for relation, m in links.items()}.items():
            given = [(page, links[relation][1]) for page, links in found if relation in links]
            if address := _Spot(relation, True, True, True)._address(given):
                marked = [(page, links.get(relation)) for page, links in found]
                conditions = map(Fact, (_PRESENT_WHEN.get(relation, "partial"), "more", "later"))
                shown = next(
                    (each for each in conditions if _marks(each, marked)), Fact(_PRESENT_WHEN.get(relation, "partial"))
                )
                parts.append(
                    When(shown, Written(Filled(["<", "", f">{match[2]}"], (((1,), address),)), "joined"), None)
                )
        places = tuple(((index,), part) for index, part in enumerate(parts))
        return Written(Filled([None] * len(parts), places), "listed") if parts else None


def _is_total(page: Page, value: Json) -> bool:
    return page.total > 2 and value in (page.total, str(page.total))


def _marks(condition: Rule, recorded: Recorded) -> bool:
    """Whether a condition holds on just those pages that have a value."""
    holds = (condition.value(Scope({}, page=page)) not in (False, ABSENT) for page, _ in recorded)
    return all(held != _is_blank(value) for held, (_, value) in zip(holds, recorded, strict=True))


def with_offered_roles(query: Query, places: dict[Spot, Rule], paged: Paged, sent: dict[str, Name]) -> Query:
    """A list takes the parameters of its own link to the next page, and its own cursors in place of opaque ones."""
    offered: dict[Name, Role] = {}
    for spot, rule in places.items():
        onward = [part for part in rule.walk() if isinstance(part, When) and part.condition == Fact("more")]
        for address in (part for when in onward for part in when.walk() if isinstance(part, Address)):
            offered |= {name: role for own, part in address.parameters for name, role in _taken((own,), part)}
        if onward and _OWN_CURSOR in onward[0].rule.walk() and not isinstance(spot, str):
            cursors = (as_text(at(record.response.value, spot)) for record, _ in paged)
            offered |= {sent[cursor]: Offset(True, encoded=True) for cursor in cursors if cursor in sent}
    return evolve(query, roles={**offered, **query.roles})


def _taken(name: Name, rule: Rule) -> Iterator[tuple[Name, Role]]:
    roles: dict[Rule, Role] = {
        Fact("next"): PageNumber(1),
        Fact("page"): PageNumber(0),
        Fact("end"): Offset(True),
        Fact("limit"): Limit(True),
        _OWN_CURSOR: Offset(True, encoded=True),
    }
    if own := roles.get(rule.plausible if isinstance(rule, Assumed) and rule.plausible else rule):
        yield name, own
    elif isinstance(rule, Column) and rule.of != "first":
        yield name, Anchor(False, rule.of == "next")
    elif isinstance(rule, Written) and isinstance(rule.rule, Filled) and type(rule.rule.template) is dict:
        for (member,), part in rule.rule.places:
            yield from list(_taken((*name, str(member)), part)) or [((*name, str(member)), Ignored())]
