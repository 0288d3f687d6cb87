"""The recorded answers of one write."""

from typing import NamedTuple

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Page
from rea_sim.model.state import Entity


class Answered(NamedTuple):
    record: Operation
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
