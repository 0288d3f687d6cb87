"""The recorded answers of one write."""

from typing import NamedTuple

from rea_sim.events.recorded import Record
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.samples import Sample
from rea_sim.model.queries.query import Page
from rea_sim.model.state import Entity


class Answered(NamedTuple):
    record: Record
    parts: list[Observation]
    """One for each entity that the call wrote."""
    sample: Sample
    """Its target is the answer's body."""


def answered_calls(evidence: Evidence) -> list[Answered]:
    calls = []
    for record in dict.fromkeys(observation.record for observation in evidence.observations):
        parts = evidence.survey.by_record[record.ordinal]
        scope = evidence.scope(next(part for part in parts if part in evidence.observations))
        scope.page = Page.of([Entity(part.key, evidence.scope(part).fields) for part in parts])
        calls.append(Answered(record, parts, Sample(scope, record.response.value)))
    return calls
