"""What a state document says of the writes that made it, and what is inferred when it says nothing."""

import hashlib
from collections.abc import Iterator
from typing import Final

from rea_sim.engine.staleness import departure
from rea_sim.events.effects import Progress, StateLoaded
from rea_sim.model.generators import mark_name
from rea_sim.model.model import Model
from rea_sim.model.plans import EntityPlan, FirstChild
from rea_sim.model.rules.generated import Sequence
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import dumps
from rea_sim.values.pointers import walk

_OWN_CLOCKS: Final = 24 * 3600
"""A time within so many seconds after the capture's end is taken for one that a simulated write stamped."""


def progress_of(model: Model, store: Store) -> Progress | None:
    """Until a loaded state is written, it says what its document said."""
    earlier = store.base.progress
    if store.counter == earlier.writes:
        return store.base.loaded.progress
    sequences = dict(earlier.sequences)
    for type, field, per_collection in set(_sequences(model)):
        for collection in {path if per_collection else None for held, path in store.touched() if held == type}:
            ever, now = (store.highest(type, collection, field, ever=ever) for ever in (True, False))
            sequences.pop(name := mark_name(type, collection, field), None)
            if ever is not None and ever != now:
                sequences[name] = ever
    written = {*earlier.paths, *store.documents, *(collection for _, collection in store.touched())}
    return Progress(store.counter, earlier.seed, dict(sorted(sequences.items())), sorted(store.tools), sorted(written))


def _sequences(model: Model) -> Iterator[tuple[str, str, bool]]:
    plans = [
        each for plan in model.plans.values() if isinstance(plan, EntityPlan) for each in (plan, *plan.alternatives)
    ]
    children = [effect for plan in plans for effect in plan.side_effects if isinstance(effect, FirstChild)]
    made = [(plan.type, plan.assignments) for plan in plans] + [(c.link.child, c.assignments) for c in children]
    for type, assignments in made:
        for assignment in assignments:
            for rule in assignment.rules():
                if isinstance(rule, Sequence):
                    yield type, assignment.field, rule.per_collection


def resumed(model: Model, initial: Base, loaded: StateLoaded) -> Base:
    """A state with no progress still must not meet its own clocks and generated values again."""
    base = Base(loaded)
    if loaded.progress:
        return base
    changed = departure(model, initial, base)
    values = [*(entity.fields for entity in changed.changes.values() if entity), *changed.documents.values()]
    if not values:
        return base
    moments = (timestamp(value) for _, value in walk(values))
    since = (round(moment.instant - model.write_clock) for moment in moments if moment and model.write_clock)
    writes = max((seconds for seconds in since if 0 < seconds <= _OWN_CLOCKS), default=0)
    return Base(loaded, Progress(writes, hashlib.sha256(dumps(values, sort=True)).hexdigest()[:16]))
