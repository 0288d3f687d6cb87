"""List views: their lines, their order, their query and their envelope."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.affinity import is_neutral, is_paging
from rea_sim.learn.reads.envelopes import envelope_of, per_response_members
from rea_sim.learn.reads.extents import counters, extent_of, is_complete
from rea_sim.learn.reads.ordering import Listings, Ordering, learn_ordering
from rea_sim.learn.reads.outlets import Outlet
from rea_sim.learn.reads.paging import default_limit, learn_places
from rea_sim.learn.reads.pooling import searching_everywhere
from rea_sim.learn.reads.querying import learn_query, page_of
from rea_sim.learn.reads.roles import Example
from rea_sim.learn.reads.sightings import variant_of
from rea_sim.learn.reads.windows import line_of
from rea_sim.learn.survey import Survey
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.queries.query import Query, Source
from rea_sim.model.queries.roles import Filter
from rea_sim.model.queries.syntax import Name, arguments
from rea_sim.model.state import Entity, State
from rea_sim.model.types import Route
from rea_sim.model.views import Line, ListView
from rea_sim.values import words
from rea_sim.values.json import as_text
from rea_sim.values.pointers import Pointer, at

LATER_EXAMPLES = 24
"""How many recordings after the first write a query is fitted on. The gate checks the rest."""


def latest_lines(survey: Survey, records: Sequence[Record]) -> list[Record]:
    """The latest of these recordings on each request line."""
    return list({line_of(survey.manifest.calls[record.ordinal]): record for record in records}.values())


def source_at(state: State, route: Route, values: tuple[str, ...]) -> Source:
    return Source(state, route.type, route.spelled(values), route.conditions(values))


class Frozen(Source):
    """A source at one moment of the survey, read once, with created entities ranked as the store would rank them."""

    def __init__(self, source: Source, initial: int, first: bool) -> None:
        super().__init__(source.state, source.type, source.collection, source.conditions)
        self.held = [e._replace(rank=-e.rank) if first and e.rank > initial else e for e in source.entities()]

    def entities(self, order: Order = STATE_ORDER) -> Iterator[Entity]:
        return iter(sorted(self.held, key=order.key))

    def count(self) -> int:
        return len(self.held)


class ListLearner:
    def __init__(self, survey: Survey, outlet: Outlet) -> None:
        self.survey, self.outlet, self.manifest = survey, outlet, survey.manifest
        self.extraction = extraction = survey.extraction
        self.initial = latest_lines(survey, [r for r in outlet.records if r.ordinal in extraction.initial])
        later = [
            r for r in outlet.records if r.ordinal not in extraction.initial and self.manifest.epoch(r) is not None
        ]
        # A list that is read again unchanged says nothing new, and would crowd out those that do.
        said = {(line_of(self.manifest.calls[r.ordinal]), as_text(r.response.value)): r for r in self.initial}
        later = [
            r
            for r in later
            if len(later) <= LATER_EXAMPLES
            or said.setdefault((line_of(self.manifest.calls[r.ordinal]), as_text(r.response.value)), r) is r
        ]
        fresh = {record.ordinal for record in latest_lines(survey, later[::-1])[:LATER_EXAMPLES]}
        self.later = [record for index, record in enumerate(later) if index < LATER_EXAMPLES or record.ordinal in fresh]
        self.whole = set(survey.whole.extents[outlet.route.type])

    def _listed(self, record: Record) -> list[Entity]:
        state = self.survey.after(record) if record in self.later else self.survey.history.before(0)
        return [e for s in self.extraction.sightings.by_record[record.ordinal] if (e := state.entity(s.key))]

    def ordering(self, first: bool | None) -> Ordering:
        def unsorted(record: Record) -> bool:
            call = self.manifest.calls[record.ordinal]
            asked = {words.squashed(name[-1]) for name in arguments(call.query, call.body)}
            return asked.isdisjoint(words.SORT_NAMES | words.DIRECTION_NAMES)

        lists = [self._listed(record) for record in (*self.initial, *self.later) if unsorted(record)]
        made = [o for o in self.survey.by_type[self.outlet.route.type] if o.target.effect == "create"]
        created = [entity for found in made[:1] if (entity := self.survey.after(found.record).entity(found.key))]
        return learn_ordering(Listings(lists, len(self.extraction.entities), self.outlet.id_field, first), created)

    def _example(self, record: Record, first: bool) -> Example:
        call, initial = self.manifest.calls[record.ordinal], record in self.initial
        state = self.survey.history.before(0) if initial else self.survey.after(record)
        source = Frozen(source_at(state, self.outlet.route, call.values), len(self.extraction.entities), first)
        listed, seen = self._listed(record), self.extraction.sightings.by_record[record.ordinal]
        return Example(
            record.ordinal,
            arguments(call.query, call.body),
            source,
            source.held,
            listed,
            shown=frozenset(name for sighting in seen for name in sighting.shown),
            initial=initial,
            shows_new=any(entity.rank > len(self.extraction.entities) for entity in listed),
        )

    def view(self, ordering: Ordering, origin: str, free: frozenset[str] | None) -> ListView:
        outlet = self.outlet
        examples = [self._example(record, ordering.inserts_first) for record in (*self.initial, *self.later)]
        plain = [r for r in self.initial if not any(map(is_paging, arguments(r.query, r.request.value)))]
        start = Query(orders=ordering.orders, limit=default_limit(plain, outlet.pointer))
        query = self._query(examples, start)
        query = query if free is None else searching_everywhere(query)
        paged = [(self.manifest.record(x.ordinal), page) for x in examples if (page := page_of(query, x))]
        for record, page in paged:
            page.call = self.manifest.calls[record.ordinal]
        minted = per_response_members(self.manifest, outlet.records, outlet.pointer)
        if any(other.tool.name in self.extraction.touches for other in self.extraction.graph.types[outlet.route.type]):
            minted = tuple(
                p for p in minted if type(at(outlet.records[0].response.value, p)) is not int
            )  # Reads move counts.
        places, portable = learn_places(paged, outlet.pointer, query, origin, minted) if paged else ((), False)
        shapes = {
            look[1]: s.shape(free) for look, s in self.extraction.spellings.items() if look[0] == outlet.tool.name
        }
        return ListView(
            tool=outlet.tool.name,
            route=outlet.route,
            pointer=outlet.pointer,
            shapes=shapes or {(): self.extraction.fallback_shape(outlet.route.type)},
            lines=tuple(self._line(example, outlet.pointer) for example in examples if example.initial),
            query=query,
            whole=frozenset(self.whole),
            scopes=tuple(pair for pair in self.scopes.items() if isinstance(query.roles.get(pair[0]), Filter)),
            places=places,
            portable=portable,
            per_response=minted,
        )

    def _query(self, examples: list[Example], start: Query) -> Query:
        def known(example: Example) -> bool:
            extent = extent_of(example.source)
            return (
                extent in self.whole or (extent[0], ()) in self.whole or (not example.initial and self._is_new(example))
            )

        scoped = [x for x in examples if self._is_scoped(x)]
        query = learn_query([x for x in examples if known(x) or not x.arguments or x in scoped], start)
        for example in examples:
            if (
                example.initial
                and not example.arguments
                and query.defaults
                and not query.defaults.keys() & {n for x in examples for n in x.arguments}
            ):
                self.whole.add(
                    extent_of(example.source)
                )  # No argument lifts the condition, so this is all that it shows.
            elif example.initial and known(example) and query.covers(example.arguments) and not page_of(query, example):
                self.whole -= {extent_of(example.source), (example.source.collection, ())}
        return query

    @cached_property
    def scopes(self) -> dict[Name, frozenset[str]]:
        """Where the type was never listed whole: each argument that names another type's entity, and listed all of
        that entity's children, with the initial entities of that type for which it did not."""
        listed: dict[Name, set[str]] = defaultdict(set)
        for record in self.initial if not self.whole and not self.outlet.route.collection_from else ():
            given = arguments(record.query, record.request.value)
            named = [name for name, value in given.items() if not is_neutral(name, value)]
            if len(named) == 1 and is_complete(record, given, len(self._listed(record))):
                listed[named[0]].add(as_text(given[named[0]]))
        found: dict[Name, frozenset[str]] = {}
        for name, values in listed.items():
            noun = words.stems(words.referent(name[-1]))
            ids = {e.id for e in self.extraction.entities if words.stems(e.collection.rpartition("/")[2]) == noun}
            found |= {name: frozenset(ids - values)} if values <= ids and len(values) > 1 else {}
        return found

    def _is_scoped(self, example: Example) -> bool:
        given = example.arguments
        return any(name in given and as_text(given[name]) not in unlisted for name, unlisted in self.scopes.items())

    def _is_new(self, example: Example) -> bool:
        return all(entity.rank > len(self.extraction.entities) or entity.rank < 0 for entity in example.held)

    def _line(self, example: Example, pointer: Pointer) -> Line:
        record, call = self.manifest.record(example.ordinal), self.manifest.calls[example.ordinal]
        return Line(
            ordinal=record.ordinal,
            values=call.values,
            arguments=example.arguments,
            members=tuple(entity.key for entity in example.listed),
            envelope=envelope_of(record.response.value, pointer),
            variant=variant_of(self.outlet, call),
            whole=record.ordinal in self.survey.whole.ordinals,
            only_pages=all(is_neutral(*pair) for pair in example.arguments.items()),
            held=len(example.held),
            counters=tuple(counters(record, pointer)),
        )
