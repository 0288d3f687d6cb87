"""Rules about a page of entities, for the envelope and the headers around it."""

import base64
import json
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Literal
from urllib.parse import urlencode

from attrs import frozen

from rea_sim.model.order import comparable
from rea_sim.model.places import Place, dotted, reach
from rea_sim.model.queries.conditions import Undecided
from rea_sim.model.queries.query import Page
from rea_sim.model.queries.syntax import Name
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, Json, as_text, equal, show
from rea_sim.values.knowledge import need_known, plausible, unknown, unknowns
from rea_sim.values.pointers import Pointer, replace_at, walk
from rea_sim.values.unknown import Cause, Unknown


def _pages(page: Page) -> int:
    return -(-page.total // page.request.limit) if page.request.limit else min(page.total, 1)


def _number(page: Page) -> int:
    return page.start // page.request.limit + 1 if page.request.limit else 1


def _end(page: Page) -> int:
    return page.start + len(page.entities)


FACTS: dict[str, Callable[[Page], Json]] = {
    "total": lambda page: page.total,
    "count": lambda page: len(page.entities),
    "held": lambda page: page.source.count() if page.source else ABSENT,
    "limit": lambda page: page.request.limit,
    "offset": lambda page: page.start,
    "end": _end,
    "page": _number,
    "page from zero": lambda page: _number(page) - 1,
    "pages": _pages,
    "pages, at least one": lambda page: max(_pages(page), 1),
    "next": lambda page: _number(page) + 1,
    "previous from zero": lambda page: _number(page) - 2,
    "previous offset": lambda page: max(page.start - (page.request.limit or 0), 0),
    "last offset": lambda page: (max(_pages(page), 1) - 1) * (page.request.limit or 0),
    "first position": lambda page: page.start + 1,
    "last index": lambda page: _end(page) - 1,
    "remaining": lambda page: max(page.total - _end(page), 0),
    "more": lambda page: _end(page) < page.total,
    "last": lambda page: _end(page) >= page.total,
    "later": lambda page: page.start > 0,
    "first": lambda page: page.start == 0,
    "filled": lambda page: bool(page.entities),
    "empty": lambda page: not page.entities,
    "partial": lambda page: not page.complete,
    "past the second": lambda page: page.start > (page.request.limit or 0),
}


@frozen
class Fact(Rule):
    fact: str
    name = "page"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return FACTS[self.fact](scope.page)

    def describe(self) -> str:
        return f"the page's {self.fact}"


@frozen
class Asked(Rule):
    """One of the call's arguments, given back."""

    argument: Name
    otherwise: Json = ABSENT
    lower: bool = False
    name = "asked"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if (value := scope.page.request.given.get(self.argument, ABSENT)) is ABSENT:
            return self.otherwise
        if self.lower and type(value) is list and len(value) != 1:
            raise Undecided(f"the capture does not show how the answer gives back {show(value)}")
        return as_text(value[0] if type(value) is list else value).lower() if self.lower else value

    def describe(self) -> str:
        return f"the call's `{'.'.join(self.argument)}`"


def _among(page: Page, matching: bool) -> Iterable[Entity]:
    return page.matches() if matching or page.source is None else page.source.entities()


@frozen
class Tally(Rule):
    """The sum of a field, or with `equals` how many entities hold that there."""

    field: str
    equals: Json
    matching: bool
    """Among the call's matches, rather than the whole collection."""
    name = "count"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        held = [scope.read(entity.fields, (self.field,)) for entity in _among(scope.page, self.matching)]
        if self.equals is ABSENT:
            return sum(value for value in held if type(value) is int)
        return sum(equal(value, self.equals) for value in held)

    def describe(self) -> str:
        among = "matches" if self.matching else "entities"
        if self.equals is ABSENT:
            return f"the sum of the {among}' `{self.field}`"
        return f"how many {among} have `{self.field}` {show(self.equals)}"


@frozen
class Distinct(Rule):
    place: Place
    name = "distinct"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        held = [value for entity in _among(scope.page, False) for value in reach(entity.fields, self.place)]
        need_known(held, "this summary")
        return sorted({value for value in held if type(value) is str}, key=lambda text: (comparable(text, True), text))

    def describe(self) -> str:
        return f"every value of `{dotted(self.place)}`, sorted"


@frozen
class Column(Rule):
    """A field of the page's entities. With no field, an entity's position: its sort values and its id."""

    field: str
    of: Literal["each", "first", "last", "next"]
    name = "column"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        page = scope.page
        if self.of == "each":
            return [self._held(page, entity) for entity in page.entities]
        chosen = list(islice(page.matches(), _end(page), _end(page) + 1)) if self.of == "next" else page.entities
        return self._held(page, chosen[-(self.of == "last")]) if chosen else None

    def _held(self, page: Page, entity: Entity) -> Json:
        if self.field:
            return entity.fields.get(self.field)
        return [next(iter(reach(entity.fields, place)), None) for place in page.keys]

    def describe(self) -> str:
        return f"the {f'`{self.field}`' if self.field else 'position'} of the {self.of} entity".replace(
            "the each", "each"
        )


@frozen
class ForEachRow(Rule):
    """One value for each entity of the page, such as its cursor: what a page that ended there would have."""

    rule: Rule
    name = "for-each-row"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return [self.rule.value(Scope({}, page=row)) for row in scope.page.rows()]

    def describe(self) -> str:
        return f"for each row alone, {self.rule.describe()}"


@frozen
class When(Rule):
    """A value that stands only on some pages."""

    condition: Rule
    rule: Rule
    otherwise: Json
    name = "when"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.otherwise if self.condition.value(scope) in (False, ABSENT) else self.rule.value(scope)

    def describe(self) -> str:
        return f"given {self.condition.describe()}, {self.rule.describe()}"


@frozen
class Agreed(Rule):
    rules: tuple[Rule, ...]
    name = "agreed"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        first, *others = (rule.value(scope) for rule in self.rules)
        if not all(equal(first, other) for other in others):
            raise Undecided(f"the capture does not show whether the answer holds {self.describe()}")
        return first

    def describe(self) -> str:
        return " or ".join(rule.describe() for rule in self.rules)


@frozen(eq=False)
class Filled(Rule):
    """A recorded structure, with a rule for each place in it that follows the page."""

    template: Json
    places: tuple[tuple[Pointer, Rule], ...]
    name = "structure"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.template
        for pointer, rule in self.places:
            value = replace_at(value, pointer, rule.value(scope))
        return value

    def describe(self) -> str:
        return ", ".join(rule.describe() for _, rule in self.places) or show(self.template)


@frozen
class Written(Rule):
    """Another rule's value as text: the parts of an array side by side, or the whole in base64."""

    rule: Rule
    form: Literal["joined", "listed", "compact", "spaced"]
    padded: bool = True
    url_safe: bool = False
    name = "text"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.rule.value(scope)
        for _, found in unknowns(value):
            return unknown(found.cause, self._text(plausible(value)))
        return self._text(value)

    def _text(self, value: Json) -> Json:
        if self.form in ("joined", "listed"):
            parts = [as_text(part) for part in value if part is not None]
            return ("" if self.form == "joined" else ", ").join(parts) if parts else ABSENT
        if any(part is ABSENT for _, part in walk(value)):
            return Unknown(Cause.UNEXPLAINED, ABSENT)  # A caller who does not select the cursor is still answered.
        separators = (",", ":") if self.form == "compact" else None
        text = value if type(value) is str else json.dumps(value, separators=separators, ensure_ascii=False)
        token = base64.b64encode(text.encode(errors="replace"), b"-_" if self.url_safe else None).decode()
        return token if self.padded else token.rstrip("=")

    def describe(self) -> str:
        return f"a {'text' if self.form in ('joined', 'listed') else 'cursor'} that holds {self.rule.describe()}"


@frozen
class Address(Rule):
    """The call's own URL, with some parameters changed."""

    before: str
    after: str
    """What stands on either side of its path."""
    parameters: tuple[tuple[str, Rule], ...]
    tidy: bool = False
    """Its parameters are sorted."""
    name = "page-link"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        call, changed = scope.page.call, {name: rule.value(scope) for name, rule in self.parameters}
        pairs = [(name, changed.get(name, text)) for name, text in call.query]
        pairs += [pair for pair in changed.items() if pair[0] not in dict(call.query)]
        query = [(name, as_text(plausible(value))) for name, value in pairs if plausible(value) not in (ABSENT, None)]
        written = urlencode(sorted(query, key=lambda pair: pair[0]) if self.tidy else query)
        address = f"{self.before}{call.path}{self.after}?{written}".removesuffix("?")
        return next((unknown(found.cause, address) for _, found in unknowns(list(changed.values()))), address)

    def describe(self) -> str:
        changes = ", ".join(f"`{name}` as {rule.describe()}" for name, rule in self.parameters)
        return f"the call's address{f', with {changes}' if changes else ''}"
