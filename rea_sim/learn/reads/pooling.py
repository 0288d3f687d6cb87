"""What one list shows of a parameter holds for the application's other lists, where their own recordings agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from attrs import evolve

from rea_sim.learn.reads.skeletons import skeletons_of
from rea_sim.model.lists import ListView, Spot
from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import Anchor, Direction, End, Filter, Limit, Offset, PageNumber, Role, Search, Sort
from rea_sim.model.queries.syntax import Name
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.pages import Agreed, Column, Distinct, Fact, Tally, When
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.views import View
from rea_sim.values.pointers import Pointer, at, walk

_OUTLINE_DEPTH = 3
"""How deeply two envelopes are compared."""
_MOST_LENDERS = 8
"""How many lists, those that show the most, speak for all that are built alike."""
_ARRANGING = Limit | Offset | PageNumber | End | Anchor | Sort | Direction


def with_pooled_roles(views: Mapping[str, View]) -> dict[str, View]:
    lists = [view for view in views.values() if isinstance(view, ListView)]
    known: dict[Name, list[Role]] = defaultdict(list)
    alike: dict[frozenset[Pointer], list[ListView]] = defaultdict(list)
    for view in sorted(lists, key=lambda view: -len(view.query.roles)):
        alike[_outline(view)].append(view)
        for name, role in view.query.roles.items():
            known[name] += [role] if len(known[name]) < _MOST_LENDERS else []
    collations = [each for each in Query().collations if all(each in view.query.collations for view in lists)]
    pooled: dict[str, View] = {}
    for view in lists:
        roles = {name: _pooled(view.query, role, known[name]) for name, role in view.query.roles.items()}
        query = evolve(view.query, roles=roles, collations=tuple(collations) or view.query.collations)
        lenders = [other for other in alike[_outline(view)][:_MOST_LENDERS] if other is not view]
        pooled[view.tool] = _borrowing(evolve(view, query=query), lenders)
    return pooled


def _outline(view: ListView) -> frozenset[Pointer]:
    """Lists of one application with the same envelope around them come from the same code."""
    moving = {spot for spot, rule in view.places if isinstance(rule, When) and rule.otherwise is not None}
    places = (pointer for pointer, _ in walk(view.lines[0].envelope) if pointer not in moving)
    return frozenset(pointer for pointer in places if pointer != view.pointer and len(pointer) <= _OUTLINE_DEPTH)


def _pooled(query: Query, own: Role, others: Sequence[Role]) -> Role:
    for other in others:
        if isinstance(own, Limit | Offset | End) and type(other) is type(own) and getattr(other, "proven", False):
            own = evolve(own, proven=True)
        elif isinstance(own, Sort) and isinstance(other, Sort):
            own = evolve(own, styles=own.styles | other.styles, manners=own.manners | other.manners)
        elif isinstance(own, Filter) and own.is_inert and _is_idle(query, own, other):
            own = other
    return own


def _is_idle(query: Query, own: Filter, other: Role) -> bool:
    """Whether an argument seemed inert only because it was given values under which the role changes nothing."""
    values = [text for text, _ in own.cases]
    if isinstance(other, Filter):
        held = all(test.place in query.fields.named.values() for test in other.tests)
        return bool(other.tests) and held and all((text, ()) in other.cases for text in values)
    if isinstance(other, PageNumber):
        return values == [str(other.first)]
    return isinstance(other, Limit | End) and other.proven and all(map(str.isdecimal, values))


def _borrowing(view: ListView, lenders: list[ListView]) -> ListView:
    """With the lenders' ways of paging, of sorting and of writing a filter, and their rules for the envelope."""
    query = view.query
    if not view.pointer:  # No envelope shows that they are built alike, so an argument that both take must.
        lenders = [other for other in lenders if _is_kin(query, other.query)]
    asked = {name for line in view.lines for name in line.arguments}
    lent = {
        name: evolve(role, aliases=()) if isinstance(role, Sort) else role
        for other in reversed(lenders)
        for name, role in other.query.roles.items()
        if isinstance(role, _ARRANGING) and not getattr(role, "place", ()) and name not in asked
        if getattr(role, "proven", True) and view.pointer is not None
    }
    headed = (each for each in skeletons_of(v.query for v in (view, *lenders)) if "." in each.before + each.after)
    skeletons = sorted(dict.fromkeys([*headed, *query.skeletons]), key=lambda each: -len(each.before + each.after))
    query = evolve(query, roles={**lent, **query.roles}, skeletons=tuple(skeletons))
    places = _places(view, lenders)
    # A borrowed rule may show which number of its own envelope is the size of a page.
    sizes = (at(view.lines[0].envelope, spot) for spot, rule in places if rule == Fact("limit") and type(spot) is tuple)
    size = next(sizes, None) if query.limit is None and not view.lines[0].arguments else None
    return evolve(view, query=evolve(query, limit=size) if type(size) is int else query, places=places)


def _is_kin(query: Query, other: Query) -> bool:
    heads = [{name[0] for name in each.roles if len(name) > 1} for each in (query, other)]
    shared = any(isinstance(role, _ARRANGING) and name in other.roles for name, role in query.roles.items())
    return shared or not heads[0].isdisjoint(heads[1])


def _places(view: ListView, lenders: list[ListView]) -> tuple[tuple[Spot, Rule], ...]:
    """A list that was never cut short has not shown what its envelope then says."""
    places = dict(view.places)
    for spot, rule in (pair for other in lenders for pair in other.places):
        own = any(
            isinstance(part, Tally | Distinct) or (isinstance(part, Column) and part.field) for part in rule.walk()
        )
        if not own and (spot not in places or _doubts(rule) < _doubts(places[spot])):
            places[spot] = places.get(spot, rule) if isinstance(places.get(spot), Assumed) else rule
    return tuple(places.items())


def _doubts(rule: Rule) -> int:
    return sum(isinstance(part, Assumed | Agreed) for part in rule.walk())


def searching_everywhere(query: Query) -> Query:
    """A store with no schema has no list of fields to search, so unless it passed one over it searches them all."""
    roles = {
        name: Search((frozenset(),), frozenset()) if isinstance(role, Search) and not role.passed_over else role
        for name, role in query.roles.items()
    }
    return evolve(query, roles=roles)
