"""A read moves the jobs that it could show on by one stage, after it has been answered."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.engine.assigning import run
from rea_sim.engine.behaviour import Outcome
from rea_sim.engine.draft import Draft
from rea_sim.engine.settling import compute, settle
from rea_sim.model.generators import Draws
from rea_sim.model.jobs import Job, Stage
from rea_sim.model.model import Model
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Entity
from rea_sim.projections.store import Store
from rea_sim.values.json import ABSENT, Object, equal


def advanced(model: Model, store: Store, outcome: Outcome, values: Draws) -> Outcome:
    """The gate does without this, since how many polls a job took is down to chance."""
    origin = outcome.answer.state
    if (job := model.jobs.get(origin.get("type", ""))) is None or not (due := list(_due(job, store, origin))):
        return outcome
    draft = outcome.draft or Draft(store, store.ranks)
    for entity, stage in due:
        if before := draft.entity(entity.key):
            scope = Scope(dict(before.fields), draft, {}, before.fields, before.type, before.collection, (), values)
            run(stage.assignments, scope, {})
            compute(model.types[before.type].computed, scope, {})
            settle(model, draft, values, before, draft.replace(before, scope.fields))
    return evolve(outcome, draft=draft)


def _due(job: Job, store: Store, origin: Object) -> Iterator[tuple[Entity, Stage]]:
    """A list moves those that it leaves out too, or one of finished jobs would stay empty."""
    for stage in job.stages:
        if origin.get("view") == "item":
            entities = [store.entity((origin["type"], origin["collection"], origin["id"]))]
        else:
            entities = [*store.having(origin["type"], (job.field,), stage.status)]
        for entity in entities:
            if entity and job.is_running(entity) and equal(entity.fields.get(job.field, ABSENT), stage.status):
                yield entity, stage
