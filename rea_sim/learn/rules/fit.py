"""The fit: proposers offer rules, and the samples decide which survive."""

from collections.abc import Iterable, Iterator

from rea_sim.learn.rules.goals import Goal, Needs, Place, Proposer, Survivor
from rea_sim.learn.rules.samples import Sample
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Agreed
from rea_sim.values.json import is_empty

MOST_STEPS = 20_000
"""How many rules may be tried for one field."""
_MOST_RIVALS = 4


def fit(goal: Goal, proposers: Iterable[Proposer] | None = None) -> Iterator[Survivor]:
    """Every rule that survives a goal's samples, in the order of the proposers."""
    goal = goal.among(sorted(goal.samples, key=lambda sample: _says_little(goal, sample)))
    place, met = (goal.place & ~Place.ANSWER or goal.place).value, [needs for needs in Needs if _has(goal, needs)]
    for proposer in goal.proposers if proposers is None else proposers:
        if proposer.needs not in met or not proposer.applies_to.value & place:
            continue
        for rule in proposer.propose(goal):
            goal.effort.steps += 1
            if goal.effort.steps > MOST_STEPS:
                return
            if proposer.holds(goal, rule):
                yield Survivor(proposer.label, _with_rivals(goal, proposer, rule), proposer.role)


def best(goal: Goal, proposers: Iterable[Proposer] | None = None) -> Survivor | None:
    return next(fit(goal, proposers), None)


def _says_little(goal: Goal, sample: Sample) -> tuple[bool, bool]:
    """Rules are proposed from the first sample, and a value that is empty or did not move suggests none."""
    return not goal.moved(sample), is_empty(sample.target)


def _has(goal: Goal, needs: Needs) -> bool:
    if needs is Needs.TWO_SAMPLES:
        # One call is enough where it is known which member to read, and the value must be made from that.
        enough = len(goal.samples) > 1 or bool(goal.place & (Place.SENT | Place.FED))
        return goal.subject.repeated and enough
    return needs is Needs.ONE_CALL or goal.subject.repeated


def _with_rivals(goal: Goal, proposer: Proposer, rule: Rule) -> Rule:
    offered = proposer.rivals(goal, rule) if proposer.rivals else ()
    rivals = [rival for rival in offered if rival != rule and proposer.holds(goal, rival)]
    return Agreed(rule, tuple(rivals[:_MOST_RIVALS])) if rivals else rule
