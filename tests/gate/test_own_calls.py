"""The server answers each example's own calls as the gate found them answered."""

import json
from unittest import mock

import pytest

from rea_sim.compare.calls import call_of
from rea_sim.compare.mapping import Mapping
from rea_sim.engine import serving
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Episode
from rea_sim.events.effects import EntityResynchronised
from rea_sim.events.findings import CheckPassed, WriteModelled
from rea_sim.gate.values import RecordedValues
from rea_sim.projections.model import verdicts_of
from rea_sim.projections.world import World
from rea_sim.values.json import differences
from support.examples import EXAMPLES, learned, relations


def counted_calls(environment):
    """Each call that a served plan took or that confirmed one, with the state that it met.

    Left out are those from which the gate took values that it could not know, such as a clock's last digits.
    """
    log, world = environment.study.log, World(environment.base)
    verdicts, records = verdicts_of(log), {each.ordinal: each for each in environment.capture.timeline.records()}

    def is_served(write):
        return verdicts.variants(write.tool)[write.variant].served

    for record, events in log.entries:
        taken = [event.write for event in events if isinstance(event, WriteModelled)]
        confirmed = [w for event in events if isinstance(event, CheckPassed) and event.whole for w in event.confirms]
        counted = all(map(is_served, taken)) if taken else any(map(is_served, confirmed))
        if counted and record.ordinal in records and EntityResynchronised not in map(type, events):
            yield records[record.ordinal], world.store.fork()
        for event in events:
            world.fold(event)


def served(name, record, store):
    """The answer to a recorded request, from a server that draws the ids and clocks that the application drew."""
    environment, survey = learned(name), relations(name).survey
    same = Mapping(environment.model.origin, environment.model.origin)
    values = RecordedValues(survey, survey.manifest.record(record.ordinal))
    with mock.patch.object(serving, "Draws", return_value=values):
        episode = Episode(environment, Branch(environment, store))
        return episode.request(record.method, *same.request(record), same.headers(record))


def sorting(names, value, name=None):
    if type(value) is dict:
        return {name: sorting(names, member, name) for name, member in value.items()}
    if type(value) is list:
        elements = [sorting(names, element) for element in value]
        return sorted(elements, key=lambda each: json.dumps(each, sort_keys=True)) if name in names else elements
    return value


def faults(name):
    volatile = {field for type in learned(name).model.types.values() for field in type.volatile}
    # The application itself lists these copies now in one order and now in another.
    unordered = {embedding.keeps[1] for embedding in relations(name).unordered}
    for record, store in counted_calls(learned(name)):
        answer, recorded = served(name, record, store), record.response.value
        if answer.state["source"] == "refusal":
            # A read may confirm one write, and show a place that the same write or another leaves unknown.
            if "is unknown" not in (why := answer.body["detail"]) and "made stale" not in why:
                yield record.ordinal, why
        elif answer.status != record.status:
            yield record.ordinal, answer.status
        elif answer.kind == "json" and not call_of(record).failed(record.status, recorded):
            found = differences(*(sorting(unordered, body) for body in (answer.body, recorded)))
            yield from ((record.ordinal, each) for each in found if volatile.isdisjoint(each[0]))


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_call_that_the_gate_counted_is_refused_or_answered_otherwise(name):
    assert any(counted_calls(learned(name)))
    assert list(faults(name)) == []
