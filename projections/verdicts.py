"""Verdicts: a fold of the model events and the findings."""

from attrs import Factory, define, evolve, frozen

from rea_sim.events.findings import CheckFailed, CheckPassed
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.model.plans import EntityPlan, Plan


@frozen
class Verdict:
    tool: str
    effect: str
    reason: str | None
    """None when the write is served."""
    detail: str = ""
    ordinal: int | None = None
    """The record that shows why it is withheld."""
    contradicted_by: int | None = None
    checked_record_ordinals: tuple[int, ...] = ()
    plan: Plan | None = None
    """When served, with just those alternatives that are served too."""
    hint: str = ""

    @property
    def served(self) -> bool:
        return self.reason is None


@define
class _Account:
    plan: Plan | None = None
    rejected: PlanRejected | None = None
    doubts: list[PlanDoubted] = Factory(list)
    confirmed: dict[int, None] = Factory(dict)
    contradicted: CheckFailed | None = None
    side_effect: CheckFailed | None = None

    def verdict(self, tool: str) -> Verdict:
        effect = self.plan.effect if self.plan else self.rejected.effect if self.rejected else "none"
        contradicted = self.contradicted.ordinal if self.contradicted else None
        verdict = Verdict(tool, effect, None, checked_record_ordinals=tuple(self.confirmed), plan=self.plan)
        doubts = {doubt.reason: doubt for doubt in reversed(self.doubts)}
        if self.rejected:
            return evolve(
                verdict, reason=self.rejected.reason, detail=self.rejected.detail, ordinal=self.rejected.ordinal
            )
        if self.contradicted:
            return evolve(
                verdict,
                reason="contradicted",
                detail="a later read differs from its effect",
                ordinal=contradicted,
                contradicted_by=contradicted,
            )
        if self.side_effect:
            return evolve(
                verdict,
                reason="side-effect",
                detail="a later read changed where it wrote nothing",
                ordinal=self.side_effect.ordinal,
            )
        if not self.confirmed and "unconfirmed" not in doubts:
            return evolve(verdict, reason="unconfirmed", detail="no later read checks its effect")
        for reason in "unconfirmed", "unexplained-change", "incomplete-entities":
            if doubt := doubts.get(reason):
                return evolve(verdict, reason=reason, detail=doubt.detail, ordinal=doubt.ordinal)
        return verdict


class Verdicts:
    def __init__(self) -> None:
        self._accounts: dict[str, dict[str, _Account]] = {}
        self.spoilers: dict[str, frozenset[str]] = {}
        """By read tool: the write tools after which it is declined."""

    def _account(self, tool: str, variant: str) -> _Account:
        return self._accounts.setdefault(tool, {}).setdefault(variant, _Account())

    def fold(self, event: Event) -> None:
        match event:
            case PlanBuilt():
                self._account(event.tool, event.variant).plan = event.plan
            case PlanRejected():
                account = self._account(event.tool, event.variant)
                account.rejected = account.rejected or event
            case PlanDoubted():
                self._account(event.tool, event.variant).doubts.append(event)
            case CheckPassed() | CheckFailed():
                for write in event.confirms:
                    self._account(*write[:2]).confirmed[event.ordinal] = None
        if isinstance(event, CheckFailed):
            for account in (self._account(*write[:2]) for write in event.contradicts):
                account.contradicted = account.contradicted or event
            for account in (self._account(*write[:2]) for write in event.side_effect_of):
                account.side_effect = account.side_effect or event
            if event.spoiled_by:
                self.spoilers[event.tool] = self.spoilers.get(event.tool, frozenset()).union(event.spoiled_by)

    def variants(self, tool: str) -> dict[str, Verdict]:
        """The verdict on each way in which a tool writes."""
        return {variant: account.verdict(tool) for variant, account in sorted(self._accounts[tool].items())}

    def verdict(self, tool: str) -> Verdict:
        """A tool is served in those of its ways that are."""
        found = list(self.variants(tool).values())
        served = [verdict for verdict in found if verdict.served]
        if len(served) < 2 or not isinstance(first := served[0].plan, EntityPlan):
            return (served or found)[0]
        checked = tuple(dict.fromkeys(n for verdict in served for n in verdict.checked_record_ordinals))
        others = tuple(verdict.plan for verdict in served[1:] if isinstance(verdict.plan, EntityPlan))
        return evolve(
            served[0], checked_record_ordinals=tuple(sorted(checked)), plan=evolve(first, alternatives=others)
        )

    def all(self) -> dict[str, Verdict]:
        return {tool: self.verdict(tool) for tool in self._accounts}
