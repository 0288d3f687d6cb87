"""The commit of a served call, within the limits of the state."""

from typing import Final, TypeAlias

from rea_sim.engine.behaviour import Outcome
from rea_sim.engine.draft import Draft
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.model.generators import Draws
from rea_sim.model.tools import Answer
from rea_sim.projections.store import Store, entity_size
from rea_sim.values.json import dumps, inadmissible, is_flat
from rea_sim.values.pointers import Pointer, spell

STATE_LIMIT: Final = 32 << 20
"""The most bytes that a state document may have."""

Decision: TypeAlias = tuple[Answer, Commit | None, int | None]
"""The answer, the commit to fold, and the bytes that it adds to the state, where that was measured."""


def committed(store: Store, tool: str, outcome: Outcome, values: Draws) -> Decision:
    if (draft := outcome.draft) is None:
        return outcome.answer, None, None
    return outcome.answer, Commit(tool, draft.effects(), store.counter + 1, values.marks), _growth(store, draft)


def _growth(store: Store, draft: Draft) -> int:
    """The bytes that the state gains. Raises Refused unless what data/get would then write loads back."""
    growth = 0
    for key, entity in draft.changes.items():
        if (before := store.entity(key)) is not None:
            growth -= entity_size(before)
        if entity is not None:
            growth += entity_size(entity)
            if not is_flat(entity.fields) and (fault := inadmissible(entity.fields)):
                raise _cannot_hold(*fault)
    for path in draft.documents:
        growth += len(dumps(value := draft.documents[path])) - len(dumps(store.document(path)))
        if fault := inadmissible(value):
            raise _cannot_hold(*fault)
    if store.size + growth > STATE_LIMIT and growth > 0:
        raise Refused("this write would take the state past 32 MiB; delete something, or reset", "resource_constraint")
    return growth


def _cannot_hold(pointer: Pointer, why: str) -> Refused:
    return Refused(f"the resulting {spell(pointer)} {why}, so the state cannot hold it")
