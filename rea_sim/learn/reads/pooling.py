"""What one list shows of a parameter holds for the application's other lists, where their own recordings agree."""

from collections.abc import Mapping
from functools import reduce

from attrs import evolve

from rea_sim.model.lists import ListView
from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import End, Filter, Inert, Limit, Offset, PageNumber, Role, Search, Sort
from rea_sim.model.queries.syntax import Name
from rea_sim.model.rules.pages import Cursor, Fact
from rea_sim.model.views import View
from rea_sim.values.pointers import Pointer, walk

_OUTLINE_DEPTH = 3
"""How deeply two envelopes are compared."""


def with_pooled_roles(views: Mapping[str, View]) -> dict[str, View]:
    lists = [view for view in views.values() if isinstance(view, ListView)]
    known = [pair for view in lists for pair in view.query.roles.items()]
    pooled: dict[str, View] = {}
    for view in lists:
        roles = {name: _pooled(view.query, name, known) for name in view.query.roles}
        own = evolve(view, query=evolve(view.query, roles=roles))
        pooled[view.tool] = reduce(_borrowing, (other for other in lists if _is_built_alike(view, other)), own)
    return pooled


def _is_built_alike(view: ListView, other: ListView) -> bool:
    """Lists of one application with the same envelope around them come from the same code."""
    return other is not view and _can_pool(view) and _can_pool(other) and _outline(view) == _outline(other)


def _can_pool(view: ListView) -> bool:
    return bool(view.pointer and view.lines and view.portable)


def _outline(view: ListView) -> set[Pointer]:
    places = (pointer for pointer, _ in walk(view.lines[0].envelope))
    return {pointer for pointer in places if pointer != view.pointer and len(pointer) <= _OUTLINE_DEPTH}


def _borrowing(view: ListView, lender: ListView) -> ListView:
    """With the lender's ways of paging, of sorting by any field, and of naming a filter."""
    query, roles = view.query, _borrowed_roles(view, lender)
    places = tuple({**dict(lender.places), **dict(view.places)}.items()) if roles else view.places
    # Any other rule of the lender's envelope may hold something of the lender's own.
    if not all(isinstance(rule, Fact | Cursor) or (place, rule) in view.places for place, rule in places):
        return view
    headed = (pattern for pattern in lender.query.patterns if pattern[0])
    patterns = tuple(dict.fromkeys([*query.patterns, *headed]))
    return evolve(view, query=evolve(query, roles={**roles, **query.roles}, patterns=patterns), places=places)


def _borrowed_roles(view: ListView, lender: ListView) -> dict[Name, Role]:
    if view.query.defaults:
        return {}
    asked = {name for line in view.lines for name in line.arguments}
    roles: dict[Name, Role] = {}
    for name, role in lender.query.roles.items():
        if name in asked:
            continue
        if isinstance(role, Limit | Offset | PageNumber):
            roles[name] = role
        elif isinstance(role, Sort) and len(role.fields) == len(lender.query.fields):
            roles[name] = Sort({field: field for field in sorted(view.query.fields)}, role.styles)
    return roles


def _pooled(query: Query, name: Name, known: list[tuple[Name, Role]]) -> Role:
    own = query.roles[name]
    for other in (role for same, role in known if same == name):
        if isinstance(own, Limit | Offset | End) and type(other) is type(own) and getattr(other, "proven", False):
            return evolve(own, proven=True)
        if isinstance(own, Inert) and isinstance(other, Filter) and _is_filter_lifted(query, own, other):
            return other
    return own


def _is_filter_lifted(query: Query, own: Inert, other: Filter) -> bool:
    """Whether an argument seemed inert only because it was given the values under which the filter admits all."""
    if not own.values or not own.values <= other.everything:
        return False
    return all(test.pointer[0] in query.fields for test in other.tests)


def searching_everywhere(query: Query) -> Query:
    """A store with no schema has no list of fields to search, so unless it passed one over it searches them all."""
    roles = {
        name: Search((frozenset(),), frozenset()) if isinstance(role, Search) and not role.passed_over else role
        for name, role in query.roles.items()
    }
    return evolve(query, roles=roles)
