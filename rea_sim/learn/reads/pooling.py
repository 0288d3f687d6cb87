"""What one list shows of a parameter holds for the application's other lists, where their own recordings agree."""

from collections.abc import Mapping

from attrs import evolve

from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import End, Filter, Inert, Limit, Offset, Role, Search
from rea_sim.model.queries.syntax import Name
from rea_sim.model.views import ListView, View


def with_pooled_roles(views: Mapping[str, View]) -> dict[str, View]:
    lists = [view for view in views.values() if isinstance(view, ListView)]
    known = [pair for view in lists for pair in view.query.roles.items()]
    return {
        view.tool: evolve(
            view, query=evolve(view.query, roles={n: _pooled(view.query, n, known) for n in view.query.roles})
        )
        for view in lists
    }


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
