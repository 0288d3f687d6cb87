"""Each read tool's view, and the read gate: a view is kept only if the initial state reproduces its recordings."""

from collections.abc import Collection, Iterator

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.comparing import mismatches
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.lists import ListLearner, Referred, latest_lines
from rea_sim.learn.reads.orders import Ordering
from rea_sim.learn.reads.pooling import with_pooled_roles
from rea_sim.learn.reads.summaries import summary_views
from rea_sim.learn.structure.envelopes import envelope_of, per_response_members, repeated_fields
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.sightings import variant_of
from rea_sim.model.lists import ListView
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import State
from rea_sim.model.types import Route
from rea_sim.model.views import ItemView, Look, QueryKey, RecordedView, View, query_key
from rea_sim.values import paths
from rea_sim.values.unknown import Unknown

_SAMPLE = 200
"""How many of a list's recordings are searched for a new parent."""


class Views:
    def __init__(self, survey: Survey, referred: Referred, open_types: Collection[str]) -> None:
        self.survey, self.extraction, self.manifest = survey, survey.extraction, survey.manifest
        self.by_tool: dict[str, View] = {name: found.view for name, found in self.extraction.unlisted.items()}
        self.orderings: dict[str, Ordering] = {}
        """By type: that of its first list."""
        for template, outlets in self.extraction.schema.types.items():
            for outlet in outlets:
                free = self._free(template) if template in open_types else None
                view = self._list(outlet, referred, free) if outlet.kind == "list" else self._item(outlet, free)
                self.by_tool[outlet.tool.name] = self._gated(view, outlet)
        self.by_tool |= summary_views(survey, self.by_tool)
        self.by_tool |= with_pooled_roles(self.by_tool)
        self._cover_new_parents()
        self.by_tool = {name: self.by_tool[name] for name in self.manifest.tools if name in self.by_tool}

    def _free(self, type: str) -> frozenset[str]:
        sent = (name for found in self.survey.by_type[type] for name in found.members)
        return frozenset(sent) - {self.extraction.schema.id_field(type)}

    def _item(self, outlet: Outlet, free: frozenset[str] | None) -> View:
        if not (looks := self._looks(outlet, self._initial(outlet), free)):
            return RecordedView(outlet.tool.name, "no-identity")
        minted, repeats = per_response_members(self.manifest, outlet.records, outlet.pointer), repeated_fields(outlet)
        beside = self.extraction.beside_of(outlet)
        return ItemView(outlet.tool.name, outlet.route, outlet.pointer, looks, outlet.field, beside, minted, repeats)

    def _initial(self, outlet: Outlet) -> list[Operation]:
        return [record for record in outlet.records if record.ordinal in self.extraction.initial]

    def _looks(self, outlet: Outlet, initial: list[Operation], free: frozenset[str] | None) -> dict[QueryKey, Look]:
        """For each query that the tool was asked: from its latest initial recording, or else from its first."""
        looks: dict[QueryKey, Look] = {}
        for record in sorted([*reversed(initial), *outlet.records], key=lambda record: len(record.query)):
            call = self.manifest.calls[record.ordinal]
            spelling = self.extraction.spellings.get((outlet.tool.name, variant_of(outlet, call)))
            asked = query_key(outlet.route.rest(call))
            if spelling and asked not in looks and self.extraction.sightings.by_record[record.ordinal]:
                envelope = envelope_of(record.response.value, outlet.pointer)
                looks[asked] = Look(spelling.shape(None if asked or outlet.field else free), record.ordinal, envelope)
        return looks

    def _list(self, outlet: Outlet, referred: Referred, free: frozenset[str] | None) -> View:
        learner, type = ListLearner(self.survey, outlet), outlet.route.type
        if not learner.initial:
            return RecordedView(
                outlet.tool.name, "no-init-recording" if outlet.tool.intent is Intent.READ else "query-body"
            )
        first = self.orderings.get(type)
        ordering = learner.ordering(first.inserts_first if first else None)
        if first and not first.orders[0].keys and not ordering.orders[0].keys:
            ordering = first
        self.orderings.setdefault(type, ordering)
        return learner.view(ordering, referred, free)

    def _gated(self, view: View, outlet: Outlet) -> View:
        if isinstance(view, RecordedView):
            return view
        state = self.survey.history.before(0)
        for record in latest_lines(self.survey, self._initial(outlet)):
            if reason := next(self._faults(view, state, record), None):
                return RecordedView(view.tool, reason if outlet.tool.intent is Intent.READ else "query-body")
        return view

    def _faults(self, view: View, state: State, record: Operation) -> Iterator[str]:
        assert isinstance(view, ItemView | ListView)
        call, differs = self.manifest.calls[record.ordinal], "fields-differ" if view.shape == "item" else "list-differs"
        try:
            if isinstance(view, ListView):
                listing = view.listing(state, call)
                rendered = view.render(listing)[0] if listing else record.response.value
            elif (entity := view.find(state, call)) and (look := view.look(call)):
                rendered = view.body(entity, look)
            else:
                yield "no-identity"
                return
        except Refused:
            yield differs
            return
        for mismatch in mismatches(view, rendered, record.response.value, self.extraction.volatile[view.route.type]):
            if type(mismatch.expected) is not Unknown:  # What is not known says nothing against the rest.
                yield "envelope-varies" if mismatch.field is None and view.shape == "item" else differs

    def parent_route(self, template: str) -> Route | None:
        """The route of the entity under whose path a template lies."""
        segments = paths.split(template)
        prefixes = (paths.pattern(paths.join(segments[:depth])) for depth in range(len(segments) - 1, 0, -1))
        return next(filter(None, map(self.survey.routes.item, prefixes)), None)

    def _cover_new_parents(self) -> None:
        """A new parent starts with no children, once the capture has listed under one, or shown one that has none."""
        lists = [
            (view, self.parent_route(self.manifest.tools[view.tool].template))
            for view in self.by_tool.values()
            if isinstance(view, ListView)
        ]
        is_shown = any(parent and self._lists_under_new(view, parent) for view, parent in lists)
        for view, parent in lists:
            if parent and (is_shown or any(line.whole and not line.members for line in view.lines)):
                unlisted = frozenset(entity.key for entity in self.extraction.entities if entity.type == parent.type)
                self.by_tool[view.tool] = evolve(view, parent=parent, unlisted=unlisted)

    def _lists_under_new(self, view: ListView, route: Route) -> bool:
        for record in self.manifest.successes(self.manifest.tools[view.tool])[:_SAMPLE]:
            parent = route.find(self.survey.before(record), self.manifest.calls[record.ordinal].values)
            if parent and parent.rank > len(self.extraction.entities):
                return True
        return False
