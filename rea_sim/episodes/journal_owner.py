"""Whether a journal was made from an environment's capture."""

from typing import Final

from rea_sim.episodes.environment import Environment
from rea_sim.episodes.journal import READING, Journal
from rea_sim.events.effects import StateLoaded
from rea_sim.values import pointers
from rea_sim.values.json import Json

_LEAST_SHOWN: Final = 0.75
"""The rest may be stand-ins, which another reading draws differently."""


def belongs_to(journal: Journal, environment: Environment) -> bool:
    """An earlier reading of one HAR has another evidence id if it found other secrets, so there the data decides."""
    if journal.evidence_id == environment.evidence_id:
        return True
    if journal.reading >= READING:
        return False
    answers = {ordinal: record.response.value for ordinal, record in environment.model.records.items()}
    if shares := [share for state in journal.states.values() if (share := _shown(state, answers)) is not None]:
        return max(shares) >= _LEAST_SHOWN
    calls = [entry for segment in journal.episodes.values() for entry in segment.entries]
    return bool(journal.states) and all(environment.router.match(call.method, call.path) for call in calls)


def _shown(state: StateLoaded, answers: dict[int, Json]) -> float | None:
    """The share of a state's values that the very records which it cites show, if it cites any."""
    cited = {ordinal for entity in state.entities for ordinal in entity.cited}
    values = {ordinal: _values(answers.get(ordinal)) for ordinal in cited}
    shown = [
        any(value in values[ordinal] for ordinal in entity.cited)
        for entity in state.entities
        if entity.cited
        for value in _values(entity.fields)
    ]
    return sum(shown) / len(shown) if shown else None


def _values(value: Json) -> set[Json]:
    return {leaf for _, leaf in pointers.leaves(value) if type(leaf) in (str, int, float)}
