"""One forward pass over the timeline. Deciders return events; the world only folds them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from rea_sim.events.learned import PlanBuilt
from rea_sim.events.log import Entry, Event
from rea_sim.events.recorded import Recorded
from rea_sim.gate.documents import DocumentChecker
from rea_sim.gate.items import ItemChecker
from rea_sim.gate.lists import ListChecker
from rea_sim.gate.writes import WriteGate
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.writes.planner import ModelEvent
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Plan
from rea_sim.model.views import DocumentView, ItemView
from rea_sim.projections.world import World


class Gate:
    def __init__(self, survey: Survey, model: Model, plans: Mapping[Target, Plan], world: World) -> None:
        self.survey, self.model, self.world = survey, model, world
        self.writes = WriteGate(survey, model, plans, world)
        self.items = ItemChecker(survey, model, world)
        self.lists = ListChecker(survey, model, world)
        self.documents = DocumentChecker(survey, model, world)

    def run(self, timeline: Iterable[Recorded], learned: Iterable[ModelEvent]) -> list[Entry]:
        """What was learned of a tool enters the log at its first call."""
        due: dict[int, list[Event]] = defaultdict(list)
        for event in sorted(learned, key=lambda event: not isinstance(event, PlanBuilt)):
            due[self.model.tools[event.tool].ordinals[0]].append(event)
        entries = []
        for record in timeline:
            events = self._fold(due.get(record.ordinal, ()))
            if record.ordinal in self.model.records:
                events += self._step(self.survey.manifest.record(record.ordinal))
            entries.append(Entry(record, events))
        return entries

    def _step(self, record: Operation) -> tuple[Event, ...]:
        events = self._fold(self._decide(record))
        view = self.model.views.get(self.survey.manifest.calls[record.ordinal].tool.name)
        if isinstance(view, ItemView) and view.tool in self.model.touches:
            events += self._fold(self.items.touch(record, view))
        return events

    def _fold(self, events: Iterable[Event]) -> tuple[Event, ...]:
        decided = tuple(events)
        for event in decided:
            self.world.fold(event)
        return decided

    def _decide(self, record: Operation) -> list[Event]:
        manifest = self.survey.manifest
        if manifest.changes_state(record):
            return self.writes.decide(record)
        view = self.model.views.get(manifest.calls[record.ordinal].tool.name)
        if record.ordinal in self.model.initial_reads:
            return []
        if isinstance(view, ItemView):
            return self.items.check(record, view)
        if isinstance(view, ListView):
            return self.lists.check(record, view)
        return self.documents.check(record, view) if isinstance(view, DocumentView) else []
