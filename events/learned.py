"""Model events: what the learner made of a write tool. A tool with several ways of writing has a variant for each."""

from attrs import frozen

from rea_sim.model.plans import Plan


@frozen(eq=False)
class PlanBuilt:
    tool: str
    variant: str
    plan: Plan


@frozen
class PlanRejected:
    """No plan explains the tool's calls. This outranks anything that a read shows."""

    tool: str
    variant: str
    effect: str
    reason: str
    detail: str
    ordinal: int | None
    """The call that shows why."""


@frozen
class PlanDoubted:
    """A plan is withheld for this reason, unless reads give a stronger one."""

    tool: str
    variant: str
    reason: str
    detail: str
    ordinal: int
