"""What one list shows of a parameter holds for the application's other lists, where their own recordings agree."""

from collections.abc import Mapping
from functools import reduce

from attrs import evolve

from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import End, Filter, Inert, Limit, Offset, PageNumber, Role, Search, Sort
from rea_sim.model.queries.syntax import Name
from rea_sim.model.rules.pages import Cursor, Fact
from rea_sim.model.views import ListView, View
from rea_sim.values.pointers import Pointer, walk


def with_pooled_roles(views: Mapping[str, View]) -> dict[str, View]:
    lists = [view for view in views.values() if isinstance(view, ListView)]
    known = [pair for view in lists for pair in view.query.roles.items()]
    pooled: dict[str, View] = {}
    for view in lists:
        own = evolve(view, query=evolve(view.query, roles={n: _pooled(view.query, n, known) for n in view.query.roles}))
        pooled[view.tool] = reduce(_borrowing, (other for other in lists if _is_built_alike(view, other)), own)
    return pooled


def _is_built_alike(view: ListView, other: ListView) -> bool:
    """Lists of one application with the same envelope around them come from the same code."""

    def outline(of: ListView) -> set[Pointer]:
        return {pointer for pointer, _ in walk(of.lines[0].envelope) if pointer != of.pointer and len(pointer) < 4}

    enveloped = bool(view.pointer and other.pointer and view.lines and other.lines)
    return other is not view and enveloped and view.portable and other.portable and outline(view) == outline(other)


def _borrowing(view: ListView, lender: ListView) -> ListView:
    """With the lender's ways of paging, of sorting by any field, and of naming a filter."""
    query = view.query
    asked = {name for line in view.lines for name in line.arguments}
    roles: dict[Name, Role] = {}
    for name, role in lender.query.roles.items() if not query.defaults else ():
        if isinstance(role, Limit | Offset | PageNumber) and name not in asked:
            roles[name] = role
        elif isinstance(role, Sort) and name not in asked and len(role.fields) == len(lender.query.fields):
            roles[name] = Sort({field: field for field in sorted(query.fields)}, role.styles)
    patterns = tuple(dict.fromkeys([*query.patterns, *(pattern for pattern in lender.query.patterns if pattern[0])]))
    places = tuple({**dict(lender.places), **dict(view.places)}.items()) if roles else view.places
    plain = all(isinstance(rule, Fact | Cursor) or (place, rule) in view.places for place, rule in places)
    return (
        evolve(view, query=evolve(query, roles={**roles, **query.roles}, patterns=patterns), places=places)
        if plain
        else view
    )


def _pooled(query: Query, name: Name, known: list[tuple[Name, Role]]) -> Role:
    own = query.roles[name]
    for other in (role for same, role in known if same == name):
        if isinstance(own, Limit | Offset | End) and type(other) is type(own) and getattr(other, "proven", False):
            return evolve(own, proven=True)
        lifted = isinstance(own, Inert) and isinstance(other, Filter) and own.values and own.values <= other.everything
        if lifted and isinstance(other, Filter) and all(test.pointer[0] in query.fields for test in other.tests):
            return other
    return own


def searching_everywhere(query: Query) -> Query:
    """A store with no schema has no list of fields to search, so unless it passed one over it searches them all."""
    roles = {
        name: Search((frozenset(),), frozenset()) if isinstance(role, Search) and not role.passed_over else role
        for name, role in query.roles.items()
    }
    return evolve(query, roles=roles)
