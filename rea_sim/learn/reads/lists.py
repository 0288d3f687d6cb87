"""List views: their lines, their order, their query and their envelope."""

from collections.abc import Callable, Sequence
from functools import cached_property

from rea_sim.learn.observe.affinity import is_neutral, is_paging, is_sorting
from rea_sim.learn.observe.extents import counters
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.coverage import coverage
from rea_sim.learn.reads.examples import Example, Frozen, page_of
from rea_sim.learn.reads.orders import Listings, Ordering, learn_ordering
from rea_sim.learn.reads.pages import default_limit, echoed_limit, learn_places, with_offered_roles
from rea_sim.learn.reads.pooling import searching_everywhere
from rea_sim.learn.reads.queries import learn_query
from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.envelopes import envelope_of, per_response_members
from rea_sim.learn.structure.outlets import Outlet, path_of
from rea_sim.learn.structure.sightings import Variant, variant_of
from rea_sim.model.lists import Line, ListView, Spot, extent_of
from rea_sim.model.operations import Operation
from rea_sim.model.places import Place
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.syntax import Arguments, arguments
from rea_sim.model.shapes import Shape
from rea_sim.model.state import Entity, State
from rea_sim.model.types import Route
from rea_sim.values.json import ABSENT, as_text
from rea_sim.values.pointers import Pointer, at

LATER_EXAMPLES = 24
"""How many recordings after the first write a query is fitted on. The gate checks the rest."""
_MOST_KIN = 8
Referred = Callable[[str], Sequence[Place]]
"""For a type, the places in other entities that its filters may read."""


def latest_lines(survey: Survey, records: Sequence[Operation]) -> list[Operation]:
    """The latest of these recordings on each request line."""
    return list({line_of(survey.manifest.calls[record.ordinal]): record for record in records}.values())


def source_at(state: State, route: Route, values: tuple[str, ...]) -> Source:
    return Source(state, route.type, route.spelled(values), route.conditions(values))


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
        state = (
            self.survey.history.before(0) if record.ordinal in self.extraction.initial else self.survey.after(record)
        )
        seen = self.extraction.sightings.by_record[record.ordinal]
        return [entity for sighting in seen if (entity := state.entity(sighting.key))]

    def ordering(self, first: bool | None) -> Ordering:
        def unsorted(record: Operation) -> bool:
            rows = self.outlet.objects(record)
            return not any(is_sorting(*pair, rows) for pair in self._given(record).items())

        made = [found for found in self.survey.by_type[self.outlet.route.type] if found.target.effect == "create"]
        created = [entity for found in made[:1] if (entity := self.survey.after(found.record).entity(found.key))]
        records = list(filter(unsorted, (*self.initial, *self.later)))
        fewest = min((len(self._given(record)) for record in records), default=0)
        for chosen in records, [record for record in records if len(self._given(record)) == fewest]:
            lists = [self._listed(record) for record in chosen]
            listings = Listings(lists, len(self.extraction.entities), self.outlet.id_field, first)
            # An argument may sort without saying so, and then only the plainest calls show the default order.
            if listings.fitted(ordering := learn_ordering(listings, created)) == len(listings.pairs):
                break
        return ordering

    def _given(self, record: Operation) -> Arguments:
        call = self.manifest.calls[record.ordinal]
        return arguments(call.query, call.body)

    def _example(self, record: Operation, first: bool) -> Example:
        call, initial = self.manifest.calls[record.ordinal], record.ordinal in self.extraction.initial
        state = self.survey.history.before(0) if initial else self.survey.after(record)
        # The initial pages of one list share a source, or each would sort the whole of it again.
        moment = (call.values if initial else record.ordinal), first
        if moment not in self._sources:
            live = source_at(state, self.outlet.route, call.values)
            self._sources[moment] = Frozen(live, len(self.extraction.entities), first)
        source = self._sources[moment]
        listed, seen = self._listed(record), self.extraction.sightings.by_record[record.ordinal]
        known = not self.whole.isdisjoint([extent_of(source), (source.collection, ())])
        return Example(
            record.ordinal,
            self._given(record),
            source,
            source.held,
            listed,
            shown=frozenset(name for sighting in seen for name in sighting.shown),
            variant=variant_of(self.outlet, call),
            totals=tuple(count for spot, count in counters(record, self.outlet.pointer) if spot in self._total_spots),
            binding=initial and known,
            shows_new=any(entity.rank > len(self.extraction.entities) for entity in listed),
        )

    @cached_property
    def _total_spots(self) -> set[Spot]:
        """Where the longest answer counts just what it lists."""
        longest = max((*self.initial, *self.later), key=lambda record: len(self.outlet.objects(record)))
        size = len(self.outlet.objects(longest))
        return {spot for spot, count in counters(longest, self.outlet.pointer) if count == size > 2}

    def view(self, ordering: Ordering, referred: Referred, free: frozenset[str] | None) -> ListView:
        """`free` holds the members that calls sent, when the type stores any."""
        outlet = self.outlet
        examples = self._examples(ordering)
        start = Query(id_field=outlet.id_field, orders=ordering.orders, limit=self._default_limit())
        pooled = [*examples, *(each for other in self._kin() for each in other._examples(ordering))]
        selects = any(example.selecting for example in pooled)
        query = learn_query(pooled, start, referred(outlet.route.type) if selects else ())
        if free is not None:
            query = searching_everywhere(query)
        passed, minted = self._passed(query, examples), self._minted()
        paged = [(self.manifest.record(example.ordinal), page) for example, page in passed]
        places = learn_places(paged, outlet.pointer, minted)
        sent = {as_text(value): name for example in examples for name, value in example.arguments.items()}
        whole, selections = coverage(self.survey, outlet, query, examples, passed)
        return ListView(
            tool=outlet.tool.name,
            route=outlet.route,
            pointer=outlet.pointer,
            shapes=self._shapes(free),
            lines=tuple(map(self._line, examples[: len(self.initial) or 1])),
            query=with_offered_roles(query, places, paged, sent),
            whole=whole,
            selections=selections,
            places=tuple(places.items()),
            omitted=self._omitted(),
            per_response=tuple(spot for spot in minted if spot not in places),
        )

    def _examples(self, ordering: Ordering) -> list[Example]:
        return [self._example(record, ordering.inserts_first) for record in (*self.initial, *self.later)]

    def _kin(self) -> list["ListLearner"]:
        """A procedure selects the same rows whichever fields it is asked for, so its variants teach one query."""
        own = self.outlet.tool
        return [
            ListLearner(self.survey, other)
            for other in self.extraction.schema.types[self.outlet.route.type]
            if own.procedure and other.kind == "list" and other.tool is not own
            if path_of(other.tool) == path_of(own)
        ][:_MOST_KIN]

    def _default_limit(self) -> int | None:
        records = [*self.initial, *self.later]
        unpaged = [record for record in records if not any(map(is_paging, self._given(record)))]
        return default_limit(unpaged, self.outlet.pointer) or echoed_limit(records, self.outlet.pointer)

    def _passed(self, query: Query, examples: list[Example]) -> list[tuple[Example, Page]]:
        """The recordings that the query explains, each with its page."""
        passed = [(example, page) for example in examples if (page := page_of(query, example))]
        for example, page in passed:
            page.call = self.manifest.calls[example.ordinal]
        return passed

    def _omitted(self) -> Pointer:
        pointer, bodies = self.outlet.pointer, [record.response.value for record in (*self.initial, *self.later)]
        prefixes = (pointer[: depth + 1] for depth in range(len(pointer)))
        return next((prefix for prefix in prefixes if any(at(body, prefix) is ABSENT for body in bodies)), ())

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

    def _line(self, example: Example) -> Line:
        pointer = self.outlet.pointer
        record, call = self.manifest.record(example.ordinal), self.manifest.calls[example.ordinal]
        return Line(
            ordinal=record.ordinal,
            values=call.values,
            arguments=example.arguments,
            members=tuple(entity.key for entity in example.listed),
            envelope=envelope_of(record.response.value, pointer),
            variant=example.variant,
            whole=record.ordinal in self.survey.whole.ordinals,
            only_pages=all(is_neutral(*pair) for pair in example.arguments.items()),
            held=len(example.held),
            counters=tuple(counters(record, pointer)),
            initial=record.ordinal in self.extraction.initial,
        )
