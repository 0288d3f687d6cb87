"""Which of a list's calls the state can answer: those of which the capture showed every entity that they select."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rea_sim.learn.observe.affinity import affinity, is_blank
from rea_sim.learn.observe.extents import continues, counters
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.examples import Example
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.model.lists import Extent, Selection, extent_of
from rea_sim.model.places import dotted
from rea_sim.model.queries.conditions import listed
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import Filter, Search
from rea_sim.model.queries.syntax import Arguments, Name
from rea_sim.values.json import as_text

_MOST_SELECTIONS = 64


def coverage(
    survey: Survey, outlet: Outlet, query: Query, examples: Sequence[Example], passed: Sequence[tuple[Example, Page]]
) -> tuple[frozenset[Extent], tuple[Selection, ...]]:
    """The extents that are known whole, and the selections that are known of the others."""
    whole = set(survey.whole.extents[outlet.route.type])
    made = {found.key for found in survey.by_type[outlet.route.type] if found.before is None}
    selections: dict[object, Selection] = {}
    for example, page in passed:
        # An entity that is neither initial nor made by a known write is one that the initial state may lack.
        accounted = all(
            entity.rank <= len(survey.extraction.entities) or entity.key in made for entity in example.listed
        )
        if accounted and _shows_all(survey, outlet, example, page):
            extent, given = extent_of(example.source), _conditions(query, example)
            if not given and all(n in page.request.lifted for n, each in enumerate(query.defaults) if each.lifts):
                whole.add(extent)
            else:
                selections[extent, str(given), page.request.lifted] = Selection(extent, given, page.request.lifted)
    for example in examples:
        if example.binding and query.covers(example.arguments) and example.ordinal not in query.ordinals:
            # The query understands the recording and cannot give it, so the state must lack something.
            whole -= {extent_of(example.source), (example.source.collection, ())}
    partial = [each for each in selections.values() if each.extent not in whole]
    return frozenset(whole), (*_by_parent(survey, query, partial), *partial[:_MOST_SELECTIONS])


def _conditions(query: Query, example: Example) -> Arguments:
    """The arguments that select, or that may do so in a way that the capture cannot show."""

    def selects(name: Name) -> bool:
        role, text = query.role(name), as_text(value := example.arguments[name])
        idle = isinstance(role, Filter) and (text, ()) in role.cases and (query.lifts(name, text) or text.isdigit())
        return isinstance(role, Filter | Search) and not is_blank(value) and not idle

    return {name: value for name, value in example.arguments.items() if selects(name)}


def _shows_all(survey: Survey, outlet: Outlet, example: Example, page: Page) -> bool:
    """Whether a recording counts as many matches as the state has, or lists them all and says of no more."""
    record = survey.manifest.record(example.ordinal)
    counts = [count for _, count in counters(record, outlet.pointer)]
    if not page.complete:
        return bool(counts) and max(counts) == page.total and page.request.limit != 0
    bounded = page.request.limit is not None and len(page.entities) >= page.request.limit
    return not continues(record) and (page.total in counts if counts else not bounded and not page.start)


def _by_parent(survey: Survey, query: Query, selections: Sequence[Selection]) -> Iterator[Selection]:
    """Where an argument names another type's entities, one that the capture makes has only the children it is given."""
    groups: dict[tuple[Extent, Name, frozenset[int]], set[str]] = defaultdict(set)
    for each in (each for each in selections if len(each.given) == 1):
        for name, value in each.given.items():
            groups[each.extent, name, each.lifted].update(listed(value))
    for (extent, name, lifted), values in groups.items():
        role = query.role(name)
        if (
            isinstance(role, Filter)
            and role.tests
            and all(test.operator in ("eq", "in", "contains") for test in role.tests)
        ):
            said = f"{' '.join(name)} {dotted(role.tests[0].place)}"
            if (parents := _parents(survey, said, values)) is not None:
                yield Selection(extent, {name: None}, lifted, frozenset(parents - values))


def _parents(survey: Survey, said: str, values: set[str]) -> set[str] | None:
    """The initial ids of the type that holds all the values, and that the name suggests or that alone holds them."""
    fitting = {}
    for type in survey.extraction.schema.types:
        if survey.whole.extents[type] and values <= {key[2] for key in survey.history.keys(type)}:
            fitting[type] = affinity(said, (type.rpartition("/")[2],))
    best = [type for type in fitting if fitting[type] == max(fitting.values())]
    if len(best) != 1 or not (fitting[best[0]][0] or not any(map(str.isdigit, values))):
        return None
    return {entity.id for entity in survey.extraction.entities if entity.type == best[0]}
