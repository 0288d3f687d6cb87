"""List views: their lines, their order, their query and their envelope."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from attrs import evolve

from rea_sim.learn.observe.affinity import is_neutral, is_paging
from rea_sim.learn.observe.extents import counters, extent_of, is_complete
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.orders import Listings, Ordering, learn_ordering
from rea_sim.learn.reads.pages import default_limit, learn_places
from rea_sim.learn.reads.pooling import searching_everywhere
from rea_sim.learn.reads.queries import learn_query, page_of
from rea_sim.learn.reads.roles import Example
from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.envelopes import envelope_of, per_response_members
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.sightings import Variant, variant_of
from rea_sim.model.lists import Line, ListView
from rea_sim.model.operations import Operation
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.roles import Filter
from rea_sim.model.queries.syntax import Name, arguments
from rea_sim.model.shapes import Shape
from rea_sim.model.state import Entity, State
from rea_sim.model.types import Route
from rea_sim.values import words
from rea_sim.values.json import as_text
from rea_sim.values.pointers import Pointer, at

LATER_EXAMPLES = 24
"""How many recordings after the first write a query is fitted on. The gate checks the rest."""


def latest_lines(survey: Survey, records: Sequence[Operation]) -> list[Operation]:
    """The latest of these recordings on each request line."""
    return list({line_of(survey.manifest.calls[record.ordinal]): record for record in records}.values())


def source_at(state: State, route: Route, values: tuple[str, ...]) -> Source:
    return Source(state, route.type, route.spelled(values), route.conditions(values))


class Frozen(Source):
    """A source at one moment of the survey, read once, with created entities ranked as the store would rank them."""

    def __init__(self, source: Source, initial: int, first: bool) -> None:
        super().__init__(source.state, source.type, source.collection, source.conditions)
        self.held = [
            evolve(entity, rank=-entity.rank) if first and entity.rank > initial else entity
            for entity in source.entities()
        ]
        self._sorted: dict[Order, list[Entity]] = {}

    def entities(self, order: Order = STATE_ORDER) -> Iterator[Entity]:
        if order not in self._sorted:
            self._sorted[order] = sorted(self.held, key=order.key)
        return iter(self._sorted[order])

    def count(self) -> int:
        return len(self.held)


class ListLearner:
    def __init__(self, survey: Survey, outlet: Outlet) -> None:
        self.survey, self.outlet, self.manifest = survey, outlet, survey.manifest
        self.extraction = survey.extraction
        initial = [record for record in outlet.records if record.ordinal in self.extraction.initial]
        self.initial = latest_lines(survey, initial)
        self.later = self._later_examples()
        self._sources: dict[object, Frozen] = {}
        self.whole = set(survey.whole.extents[outlet.route.type])

    def _later_examples(self) -> list[Operation]:
        """The earliest recordings after the first write, and the first on each of some request lines."""
        later = [
            record
            for record in self.outlet.records
            if record.ordinal not in self.extraction.initial and self.manifest.epoch(record) is not None
        ]
        if len(later) > LATER_EXAMPLES:
            later = self._without_repeats(later)
        fresh = {record.ordinal for record in latest_lines(self.survey, later[::-1])[:LATER_EXAMPLES]}
        return [record for index, record in enumerate(later) if index < LATER_EXAMPLES or record.ordinal in fresh]

    def _without_repeats(self, later: list[Operation]) -> list[Operation]:
        """A list that is read again unchanged says nothing new, and would crowd out those that do."""

        def content(record: Operation) -> object:
            return line_of(self.manifest.calls[record.ordinal]), as_text(record.response.value)

        said = {content(record): record for record in self.initial}
        return [record for record in later if said.setdefault(content(record), record) is record]

    def _listed(self, record: Operation) -> list[Entity]:
        state = self.survey.after(record) if record in self.later else self.survey.history.before(0)
        seen = self.extraction.sightings.by_record[record.ordinal]
        return [entity for sighting in seen if (entity := state.entity(sighting.key))]

    def ordering(self, first: bool | None) -> Ordering:
        def unsorted(record: Operation) -> bool:
            call = self.manifest.calls[record.ordinal]
            asked = {words.squashed(name[-1]) for name in arguments(call.query, call.body)}
            return asked.isdisjoint(words.SORT_NAMES | words.DIRECTION_NAMES)

        lists = [self._listed(record) for record in (*self.initial, *self.later) if unsorted(record)]
        made = [found for found in self.survey.by_type[self.outlet.route.type] if found.target.effect == "create"]
        created = [entity for found in made[:1] if (entity := self.survey.after(found.record).entity(found.key))]
        return learn_ordering(Listings(lists, len(self.extraction.entities), self.outlet.id_field, first), created)

    def _example(self, record: Operation, first: bool) -> Example:
        call, initial = self.manifest.calls[record.ordinal], record in self.initial
        state = self.survey.history.before(0) if initial else self.survey.after(record)
        # The initial pages of one list share a source, or each would sort the whole of it again.
        moment = (call.values if initial else record.ordinal), first
        if moment not in self._sources:
            live = source_at(state, self.outlet.route, call.values)
            self._sources[moment] = Frozen(live, len(self.extraction.entities), first)
        source = self._sources[moment]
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
        """`free` holds the members that calls sent, when the type stores any."""
        outlet = self.outlet
        examples = [self._example(record, ordering.inserts_first) for record in (*self.initial, *self.later)]
        query = self._query(examples, Query(orders=ordering.orders, limit=self._default_limit()))
        if free is not None:
            query = searching_everywhere(query)
        paged, minted = self._pages(query, examples), self._minted()
        places, portable = learn_places(paged, outlet.pointer, query, origin, minted) if paged else ((), False)
        return ListView(
            tool=outlet.tool.name,
            route=outlet.route,
            pointer=outlet.pointer,
            shapes=self._shapes(free),
            lines=tuple(self._line(example, outlet.pointer) for example in examples if example.initial),
            query=query,
            whole=frozenset(self.whole),
            scopes=tuple((name, ids) for name, ids in self.scopes.items() if isinstance(query.roles.get(name), Filter)),
            places=places,
            portable=portable,
            per_response=minted,
        )

    def _default_limit(self) -> int | None:
        unpaged = [
            record for record in self.initial if not any(map(is_paging, arguments(record.query, record.request.value)))
        ]
        return default_limit(unpaged, self.outlet.pointer)

    def _pages(self, query: Query, examples: list[Example]) -> list[tuple[Operation, Page]]:
        """The recordings that the query explains, each with its page."""
        pages = []
        for example in examples:
            if page := page_of(query, example):
                page.call = self.manifest.calls[example.ordinal]
                pages.append((self.manifest.record(example.ordinal), page))
        return pages

    def _minted(self) -> tuple[Pointer, ...]:
        outlet, extraction = self.outlet, self.extraction
        minted = per_response_members(self.manifest, outlet.records, outlet.pointer)
        if not any(other.tool.name in extraction.touches for other in extraction.schema.types[outlet.route.type]):
            return minted
        # Where reads write, a count moves between two responses without being minted.
        return tuple(place for place in minted if type(at(outlet.records[0].response.value, place)) is not int)

    def _shapes(self, free: frozenset[str] | None) -> dict[Variant, Shape]:
        shapes = {
            variant: spelling.shape(free)
            for (tool, variant), spelling in self.extraction.spellings.items()
            if tool == self.outlet.tool.name
        }
        return shapes or {(): self.extraction.fallback_shape(self.outlet.route.type)}

    def _query(self, examples: list[Example], start: Query) -> Query:
        usable = [
            each for each in examples if self._is_source_known(each) or not each.arguments or self._is_scoped(each)
        ]
        query = learn_query(usable, start)
        self._revise_whole(query, examples)
        return query

    def _revise_whole(self, query: Query, examples: list[Example]) -> None:
        asked = {name for example in examples for name in example.arguments}
        never_lifted = bool(query.defaults) and asked.isdisjoint(query.defaults)
        for example in examples:
            if not example.initial:
                continue
            if never_lifted and not example.arguments:
                # No argument lifts the condition, so this is all that the list shows.
                self.whole.add(extent_of(example.source))
            elif self._is_source_known(example) and query.covers(example.arguments) and not page_of(query, example):
                # The query understands the recording and cannot give it, so the state must lack something.
                self.whole -= {extent_of(example.source), (example.source.collection, ())}

    def _is_source_known(self, example: Example) -> bool:
        """Whether the state holds everything that the recording selected from."""
        extent = extent_of(example.source)
        return extent in self.whole or (extent[0], ()) in self.whole or (not example.initial and self._is_new(example))

    @cached_property
    def scopes(self) -> dict[Name, frozenset[str]]:
        """Where the type was never listed whole: each argument that names another type's entity, and listed all of
        that entity's children, with the initial entities of that type for which it did not."""
        if self.whole or self.outlet.route.collection_from:
            return {}
        found = {}
        for name, values in self._completely_listed().items():
            ids = self._ids_named_by(name)
            if values <= ids and len(values) > 1:
                found[name] = frozenset(ids - values)
        return found

    def _completely_listed(self) -> dict[Name, set[str]]:
        """The values of each argument that, given alone, listed all that it selects."""
        listed: dict[Name, set[str]] = defaultdict(set)
        for record in self.initial:
            given = arguments(record.query, record.request.value)
            named = [name for name, value in given.items() if not is_neutral(name, value)]
            if len(named) == 1 and is_complete(record, given, len(self._listed(record))):
                listed[named[0]].add(as_text(given[named[0]]))
        return listed

    def _ids_named_by(self, name: Name) -> set[str]:
        """The initial entities of the type that an argument's name suggests."""
        noun = words.stems(words.referent(name[-1]))
        entities = self.extraction.entities
        return {entity.id for entity in entities if words.stems(entity.collection.rpartition("/")[2]) == noun}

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
