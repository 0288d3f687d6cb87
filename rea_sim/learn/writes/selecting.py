"""The query by which a bulk write selects its entities."""

from collections.abc import Mapping

from attrs import evolve

from rea_sim.learn.observe.selections import selecting
from rea_sim.learn.reads.examples import Example, Frozen
from rea_sim.learn.reads.lists import source_at
from rea_sim.learn.reads.queries import learn_query
from rea_sim.learn.writes.evidence import MOST_CALLS, Evidence, Unplannable
from rea_sim.model.addresses import ByQuery
from rea_sim.model.lists import ListView
from rea_sim.model.queries.query import Query
from rea_sim.model.queries.roles import Filter, Ignored, Role, Search
from rea_sim.model.queries.syntax import Name
from rea_sim.model.views import View


def with_query(evidence: Evidence, address: ByQuery, views: Mapping[str, View]) -> ByQuery:
    """It is fitted on what the type's bulk writes selected, starting from how the type's lists filter."""
    survey, examples = evidence.survey, []
    for record in dict.fromkeys(
        o.record for o in survey.by_type[evidence.type] if isinstance(o.target.address, ByQuery)
    ):
        parts = survey.by_record[record.ordinal]
        own = parts[0].target.address
        assert isinstance(own, ByQuery)
        source = Frozen(source_at(survey.before(record), own.route, parts[0].call.values), 0, False)
        listed = [part.before for part in parts if part.before]
        examples.append(
            Example(
                record.ordinal,
                selecting(own, parts[0].call)[0],
                source,
                source.held,
                listed,
                ordered=False,
                shows_new=True,
            )
        )
    lists = [view for view in views.values() if isinstance(view, ListView) and view.route.type == evidence.type]
    start = Query(
        roles=dict(pair for view in lists for pair in _conditions(view.query, address)),
        skeletons=tuple(dict.fromkeys(each for view in lists for each in view.query.skeletons)),
        orders=lists[0].query.orders[:1] if lists else Query().orders,
    )
    query = learn_query(examples[:MOST_CALLS], start)
    if wrong := next((o.record.ordinal for o in evidence.observations if o.record.ordinal not in query.ordinals), None):
        raise Unplannable("no-state-target", "no query selects the entities that this call wrote", wrong)
    whole = frozenset(extent for view in lists for extent in view.whole)
    nesting = evidence.relations.nesting.get(evidence.type)
    parents = [entity for entity in survey.extraction.entities if nesting and entity.type == nesting.parent]
    return evolve(
        address, query=query, whole=whole, unlisted=frozenset(nesting.collection_under(p) for p in parents if nesting)
    )


def _conditions(query: Query, address: ByQuery) -> list[tuple[Name, Role]]:
    """A list's filters, also under the name of each member by which a body selects."""
    roles = [(name, role) for name, role in query.roles.items() if isinstance(role, Filter | Search | Ignored)]
    return [
        *roles,
        *(((member, *name[1:]), role) for member in address.selectors for name, role in roles if len(name) > 1),
    ]
