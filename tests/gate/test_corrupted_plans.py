"""Each part of the examples' plans is corrupted in turn, and the gate must notice wherever the capture shows it."""

from collections import defaultdict
from contextlib import suppress
from unittest import mock

import pytest
from attrs import evolve

from rea_sim.engine.draft import Draft
from rea_sim.engine.reading import reader
from rea_sim.errors import Refused
from rea_sim.events.findings import CheckFailed, CheckPassed, ClaimDemoted, WriteModelled
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.subjects import CollectionAt
from rea_sim.gate import gate
from rea_sim.model.guards import Guard, Predicate
from rea_sim.model.rules.sources import Constant
from rea_sim.projections.model import verdicts_of
from rea_sim.projections.world import World
from support.examples import EXAMPLES, learned, relations

NONSENSE = Constant({"nonsense": 1})


class Always(Predicate):
    name = "always"

    def holds(self, state, type, part):
        return True

    def describe(self):
        return "it is refused"


class Example:
    """The last run of the gate on an example."""

    def __init__(self, name):
        self.name, self.model, self.log = name, learned(name).model, learned(name).study.log
        kinds = PlanBuilt | PlanDoubted | PlanRejected | ClaimDemoted
        self.learned = [event for event in self.log.events() if isinstance(event, kinds)]
        verdicts = verdicts_of(self.log)
        variants = (((tool, name), each) for tool in verdicts.all() for name, each in verdicts.variants(tool).items())
        self.served = {plan: verdict.plan for plan, verdict in variants if verdict.served}
        self.touches = defaultdict(list)
        for event in self.log.events():
            if isinstance(event, WriteModelled):
                self.touches[event.write.plan] += [touch for touch in event.touches if touch.primary]

    def unnoticed(self, plans, reads=None):
        """The tools that, with these plans in place of their own, take the same calls and meet no new fault."""
        learned = [
            evolve(each, plan=plans.get((each.tool, each.variant), each.plan)) if isinstance(each, PlanBuilt) else each
            for each in self.learned
        ]
        timeline = [entry.record for entry in self.log.entries]
        with mock.patch.object(gate, "MOST_RUNS", 1):
            log = gate.gated(relations(self.name), reads or self.log.reads, self.log.initial, timeline, learned)
        (taken, faults), (still_taken, more_faults) = findings(self.log), findings(log)
        return (
            {tool for tool, _ in plans}
            - {write.tool for write in taken - still_taken}
            - {suspect.write.tool for _, suspect in more_faults - faults}
        )


def findings(log):
    taken = {event.write for event in log.events() if isinstance(event, WriteModelled)}
    failed = (event for event in log.events() if isinstance(event, CheckFailed))
    return taken, {(check.ordinal, suspect) for check in failed for fault in check.faults for suspect in fault}


def a_field_rule(example, plan):
    """That of a field which a call changed, and a record shows."""
    volatile = example.model.types[plan.type].volatile if plan.effect != "document" else ()
    unknown = {claim.pointer[0] for claim in plan.demoted if getattr(claim, "pointer", ())}
    for touch in example.touches[plan.tool, plan.variant]:
        for index, assignment in enumerate(plan.assignments):
            if assignment.field in touch.changed.difference(touch.guessed, volatile, unknown):
                wrong = evolve(assignment, rule=NONSENSE, otherwise=assignment.otherwise and NONSENSE)
                return evolve(plan, assignments=(*plan.assignments[:index], wrong, *plan.assignments[index + 1 :]))
    return None


def the_answer(example, plan):
    has_body = example.model.records[plan.response.ordinal].response.kind == "json"
    return evolve(plan, response=evolve(plan.response, rule=NONSENSE, read="")) if has_body else None


def the_status(example, plan):
    own = example.model.records[plan.response.ordinal]
    other = next((record for record in example.model.records.values() if record.status != own.status), None)
    return other and evolve(plan, response=evolve(plan.response, ordinal=other.ordinal))


def a_guard(example, plan):
    refusal = next((record.ordinal for record in example.model.records.values() if record.status >= 400), None)
    return evolve(plan, guards=(Guard(Always(), refusal), *plan.guards))


@pytest.fixture(scope="module", params=EXAMPLES)
def example(request):
    return Example(request.param)


@pytest.mark.parametrize("corrupt", [a_field_rule, the_answer, the_status, a_guard])
def test_the_gate_notices_a_corrupted_plan(example, corrupt):
    plans = {key: wrong for key, plan in example.served.items() if (wrong := corrupt(example, plan))}
    if not plans:
        pytest.skip("no plan has such a part")

    # One corrupted plan may hide another, so those that pass together are tried alone.
    alone = ({key: plans[key] for key in plans if key[0] == tool} for tool in example.unnoticed(plans))

    assert [tool for own in alone for tool in example.unnoticed(own)] == []


def test_the_gate_notices_a_create_at_the_wrong_end_of_its_list(example):
    types = {name: evolve(type, inserts_first=not type.inserts_first) for name, type in example.model.types.items()}
    plans = {key: example.served[key] for key in listed_creates(example)}
    if not plans:
        pytest.skip("every list that shows a new entity is sorted, or shows it alone")

    assert example.unnoticed(plans, evolve(example.log.reads, types=types)) == set()


def listed_creates(example):
    """The served creates that a list confirms, and would show elsewhere if their entity stood at the other end."""
    world, made = World(learned(example.name).base), {}
    for event in example.log.events():
        if isinstance(event, WriteModelled) and event.write.plan in example.served:
            made[event.write] = [touch.subject for touch in event.touches if touch.primary and touch.kind == "create"]
        elif isinstance(event, CheckPassed) and event.whole and isinstance(event.subject, CollectionAt):
            moving = ((write, key) for write in event.confirms for key in made.get(write, ()))
            yield from (write.plan for write, key in moving if shows_its_place(example, world.store, event, key))
        world.fold(event)


def shows_its_place(example, store, check, key):
    if check.tool in example.model.spoilers:  # It is declined after a write anyway.
        return False
    entity, (lowest, highest), moved = store.entity(key), store.ranks, Draft(store)
    moved.changes[key] = evolve(entity, rank=highest + 1 if example.model.types[key.type].inserts_first else lowest - 1)
    read, call = reader(example.model, check.tool), relations(example.name).survey.manifest.calls[check.ordinal]
    with suppress(Refused):  # Where the orders that fit disagree, the list is declined.
        return read(store, call).listed != read(moved, call).listed
    return False
