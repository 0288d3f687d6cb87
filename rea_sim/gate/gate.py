"""The gate: it replays the timeline against the plans, demotes the claims that fail, and replays it again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from attrs import evolve

from rea_sim.engine.tools import behaviour_of
from rea_sim.events.effects import StateLoaded
from rea_sim.events.findings import CheckFailed, ClaimDemoted
from rea_sim.events.handlers import HandlerChecked, ToolSupplied
from rea_sim.events.learned import PlanBuilt
from rea_sim.events.log import Entry, Event, Log
from rea_sim.events.recorded import Recorded
from rea_sim.gate.binding import supplied
from rea_sim.gate.checks import Run
from rea_sim.gate.handlers import HandledRecord
from rea_sim.gate.reads import Reads
from rea_sim.gate.values import RecordedValues
from rea_sim.gate.witnesses import witnessed
from rea_sim.gate.writes import RecordedWrite
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.writes.planner import ModelEvent
from rea_sim.model.claims import Claim, MemberClaim
from rea_sim.model.handlers import Handler, Handlers
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Plan
from rea_sim.projections.base import Base
from rea_sim.projections.handlers import standings
from rea_sim.projections.verdicts import Verdicts, joined
from rea_sim.projections.world import World

MOST_RUNS = 5
"""A claim that still fails in the last run withholds its plan."""

_Learned = Sequence[ModelEvent | ToolSupplied | ClaimDemoted]
_Plans = frozenset[tuple[str, str]]


def gated(
    relations: Relations,
    reads: Model,
    initial: StateLoaded,
    timeline: Iterable[Recorded],
    planned: Iterable[ModelEvent],
) -> Log:
    """The log of the last run, whose plans and handlers are the ones that are served."""
    planned, contradictions = list(planned), dict[Handler, HandlerChecked]()
    while True:
        handlers = Handlers(tuple(each for each in reads.handlers.all if each not in contradictions))
        entries = _settled(relations, evolve(reads, handlers=handlers), Base(initial), timeline, planned)
        found = standings(handlers.all, (event for entry in entries for event in entry.events)).values()
        # One wrong handler may make those after it look wrong, so only the earliest is left out each time.
        if not (failed := [standing.contradiction for standing in found if standing.contradiction]):
            return Log(initial, [_with(entry, contradictions.values()) for entry in entries], reads)
        first = min(failed, key=lambda check: check.ordinal)
        contradictions[first.handler] = first


def _with(entry: Entry, contradictions: Iterable[HandlerChecked]) -> Entry:
    own = [check for check in contradictions if check.ordinal == entry.record.ordinal]
    return Entry(entry.record, (*entry.events, *own)) if own else entry


def _settled(
    relations: Relations, reads: Model, base: Base, timeline: Iterable[Recorded], planned: Iterable[ModelEvent]
) -> list[Entry]:
    """The first run that demotes nothing."""
    learned: _Learned = sorted(supplied(reads, planned), key=lambda event: not isinstance(event, PlanBuilt))
    withheld = _Plans()
    for _ in range(MOST_RUNS):
        world = World(base, reads.assumes)
        model = evolve(reads, plans=dict(_plans(learned, withheld)), handlers=Handlers())
        demoted = frozenset(((e.tool, e.variant), e.claim) for e in learned if isinstance(e, ClaimDemoted))
        behaviour = cache(lambda name, model=model: behaviour_of(model, model.tools[name]))
        entries = list(_entries(Run(relations, model, world, behaviour, demoted, reads.handlers), timeline, learned))
        learned, before = [*learned, *(demotions := _demotions(entries, demoted))], withheld
        withheld = _outranked(world.verdicts) if not demotions else withheld
        if not demotions and withheld == before:
            break
    return entries


def _plans(learned: _Learned, withheld: _Plans) -> Iterator[tuple[str, Plan]]:
    """Every plan, so that each is judged. A tool's served ones come first, to take the calls that they will serve."""
    verdicts = Verdicts()
    for event in learned:
        verdicts.fold(event)
    for tool in verdicts.all():
        variants = sorted(verdicts.variants(tool).items(), key=lambda pair: (tool, pair[0]) in withheld)
        if plan := joined([verdict for _, verdict in variants]):
            yield tool, plan


def _outranked(verdicts: Verdicts) -> _Plans:
    """The withheld plans that stand before a served one of their tool."""
    found = set()
    for tool in verdicts.all():
        variants = verdicts.variants(tool)
        last = max((name for name, verdict in variants.items() if verdict.served), default="")
        found |= {
            (tool, name) for name, verdict in variants.items() if name < last and verdict.plan and not verdict.served
        }
    return frozenset(found)


def _entries(run: Run, timeline: Iterable[Recorded], learned: _Learned) -> Iterator[Entry]:
    """What was learned of a tool enters the log at its first call."""
    due: dict[int, list[Event]] = defaultdict(list)
    for each in learned:
        due[run.model.tools[each.tool].ordinals[0]].append(each)
    reads, manifest = Reads(run), run.survey.manifest

    def decided(record: Operation) -> Iterator[Event]:
        tool = manifest.calls[record.ordinal].tool

        def as_learned(values: RecordedValues) -> Iterator[Event]:
            return RecordedWrite(run, record, values).decide() if tool.writes else reads.decide(record)

        yield from witnessed(run, record) if tool.writes else ()
        if run.handlers.of(tool.name):
            yield from HandledRecord(run, record, as_learned).decide()
        else:
            yield from as_learned(RecordedValues(run.survey, record))
        yield from () if tool.writes else witnessed(run, record)

    for record in timeline:
        events = [run.world.fold(event) for event in due.get(record.ordinal, ())]
        if record.ordinal in run.model.records:
            events += map(run.world.fold, decided(manifest.record(record.ordinal)))
        yield Entry(record, tuple(events))


def _demotions(entries: Sequence[Entry], earlier: Collection[tuple[tuple[str, str], Claim]]) -> list[ClaimDemoted]:
    """The fewest claims that account for a run's faults. Those with one suspect go first, and may explain the rest."""
    checks = (event for entry in entries for event in entry.events if isinstance(event, CheckFailed))
    faults = sorted(((fault, check) for check in checks for fault in check.faults), key=lambda pair: len(pair[0]))
    found: dict[tuple[tuple[str, str], Claim], ClaimDemoted] = {}
    for fault, check in faults:
        open_claims = {
            (write.plan, claim): ClaimDemoted(*write.plan, claim, charge, check)
            for write, claim, charge in fault
            if claim and (write.plan, claim) not in earlier
        }
        if found.keys().isdisjoint(open_claims):
            # Declining a member costs whole calls, so it is the last resort.
            found |= {
                key: each for key, each in open_claims.items() if not isinstance(each.claim, MemberClaim)
            } or open_claims
    return sorted(found.values(), key=lambda demoted: demoted.check.ordinal)
