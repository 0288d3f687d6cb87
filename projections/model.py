"""The served model: what the log says of the reads, with the plans that its verdicts serve."""

from attrs import evolve

from rea_sim.events.findings import ClaimDemoted
from rea_sim.events.log import Log
from rea_sim.model.claims import ReadClaim
from rea_sim.model.handlers import VARIANT, Handler, Handlers
from rea_sim.model.model import Model
from rea_sim.model.plans import EntityPlan
from rea_sim.projections.handlers import Standing, standings
from rea_sim.projections.verdicts import Verdicts


def verdicts_of(log: Log) -> Verdicts:
    """The verdict on each variant of each tool, which needs no copy of the state."""
    verdicts = Verdicts(log.assumes)
    for event in log.events():
        verdicts.fold(event)
    return verdicts


def model_of(log: Log) -> Model:
    assert log.reads is not None
    plans = {tool: found.plan for tool, found in verdicts_of(log).all().items() if found.served and found.plan}
    spoilers, unsettled = dict(log.reads.spoilers), dict(log.reads.unsettled)
    for tool, plan in plans.items():
        for each in (plan, *plan.alternatives) if isinstance(plan, EntityPlan) else (plan,):
            for claim in (claim for claim in each.demoted if isinstance(claim, ReadClaim)):
                if claim.pointer or claim.filters:
                    unsettled[claim.tool] = (*unsettled.get(claim.tool, ()), (tool, claim))
                else:
                    spoilers[claim.tool] = spoilers.get(claim.tool, frozenset()) | {tool}
    for event in log.events() if log.reads.handlers.all else ():
        if isinstance(event, ClaimDemoted) and event.variant == VARIANT:  # It moves something far from its path.
            spoilers[event.check.tool] = spoilers.get(event.check.tool, frozenset()) | {event.tool}
    return evolve(log.reads, plans=plans, spoilers=spoilers, unsettled=unsettled, handlers=_served_handlers(log))


def standings_of(log: Log) -> dict[Handler, Standing]:
    return standings(log.reads.handlers.all if log.reads else (), log.events())


def _served_handlers(log: Log) -> Handlers:
    served = {handler: standing for handler, standing in standings_of(log).items() if not standing.contradiction}
    return Handlers(tuple(served), frozenset(each for each, standing in served.items() if not standing.confirmed_by))
