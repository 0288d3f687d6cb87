"""Verdicts: a fold of the model events and the findings."""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import Factory, define, evolve, frozen

from rea_sim.events.findings import Charge, Checked, CheckFailed, ClaimDemoted, WriteModelled, WriteWitnessed
from rea_sim.events.handlers import ToolSupplied
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.model.handlers import VARIANT
from rea_sim.model.plans import EntityPlan, Plan
from rea_sim.model.rules.base import named

_DETAILS = {
    Charge.UNEXPLAINED: "one of its own calls departs from its rules",
    Charge.CONTRADICTED: "a later read differs from its effect",
    Charge.SIDE_EFFECT: "a later read changed where it wrote nothing",
}
_PRECEDENCE = ("unexplained-change", "contradicted", "side-effect", "unconfirmed", "incomplete-entities")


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
    assumable: bool = False
    """Whether it is withheld only for what `--assume` would assume."""

    @property
    def served(self) -> bool:
        return self.reason is None


class _Objection(NamedTuple):
    reason: str
    detail: str
    ordinal: int | None = None


def _objection(charge: Charge, check: CheckFailed) -> _Objection:
    return _Objection(charge.value, _DETAILS[charge], check.ordinal)


@define
class _Account:
    plan: Plan | None = None
    rejected: PlanRejected | None = None
    doubts: list[PlanDoubted] = Factory(list)
    demotions: list[ClaimDemoted] = Factory(list)
    failures: dict[Charge, CheckFailed] = Factory(dict)
    calls: int = 0
    first_unknown: WriteModelled | None = None
    can_answer: bool = False
    """Whether some call's answer showed nothing that it left unknown."""
    checks: dict[int, list[int]] = Factory(dict)
    """The calls that each confirming read shows."""
    witnesses: dict[int, list[int]] = Factory(dict)
    """The same for the records that the state would not answer."""
    confirmed: set[int] = Factory(set)
    beside_failure: dict[int, CheckFailed] = Factory(dict)
    """The confirming reads that contradict another write."""
    supplied: bool = False
    """Whether it is a handler's. One that is contradicted has been left out of the run."""

    def verdict(self, tool: str, assume: bool) -> Verdict:
        if self.supplied:
            return Verdict(tool, VARIANT, None, checked_record_ordinals=tuple(self.checks or self.witnesses))
        effect = self.plan.effect if self.plan else self.rejected.effect if self.rejected else "none"
        verdict = Verdict(tool, effect, None, checked_record_ordinals=tuple(self.checks or self.witnesses))
        verdict = evolve(verdict, plan=self.plan)
        if rejected := self.rejected:
            return evolve(verdict, reason=rejected.reason, detail=rejected.detail, ordinal=rejected.ordinal)
        core = list(self._against_the_core())
        if not (objections := [*core, *(self._against_the_rest() if core or not assume else ())]):
            return verdict
        reason, detail, ordinal = min(objections, key=lambda objection: _PRECEDENCE.index(objection.reason))
        by = ordinal if reason == "contradicted" else None
        return evolve(verdict, reason=reason, detail=detail, ordinal=ordinal, contradicted_by=by, assumable=not core)

    def _against_the_core(self) -> Iterator[_Objection]:
        yield from (_objection(charge, check) for charge, check in self.failures.items())
        yield from (_Objection(d.reason, d.detail, d.ordinal) for d in self.doubts if d.reason == "unconfirmed")
        if not self.confirmed:
            yield _Objection("unconfirmed", "no later read checks its effect")

    def _against_the_rest(self) -> Iterator[_Objection]:
        """With less than all its claims, a plan must predict a second call, and be able to answer without a guess."""
        passed = ("unconfirmed", "incomplete-entities") if len(self.confirmed) > 1 else ("unconfirmed",)
        yield from (_Objection(d.reason, d.detail, d.ordinal) for d in self.doubts if d.reason not in passed)
        for demoted in self.demotions:
            if demoted.charge is not Charge.REMOTE and not (self.can_answer and self._outweighs(demoted)):
                yield _objection(demoted.charge, demoted.check)
        learned = not any(each.charge in (Charge.UNEXPLAINED, Charge.CONTRADICTED) for each in self.demotions)
        if learned and (first := self.first_unknown) and not (self.can_answer and self.calls > 1):
            places = ", ".join(map(named, first.unknown[:6]))
            yield _Objection("unexplained-change", f"no rule gives {places}", first.write.ordinal)
        if len(self.confirmed) == 1 and self.checks and self.checks.keys() == self.beside_failure.keys():
            yield _objection(Charge.CONTRADICTED, next(iter(self.beside_failure.values())))

    def _outweighs(self, demoted: ClaimDemoted) -> bool:
        if demoted.charge is Charge.SIDE_EFFECT:
            return self.calls > 1
        others = (
            calls for ordinal, calls in (self.checks | self.witnesses).items() if ordinal != demoted.check.ordinal
        )
        return len({call for calls in others for call in calls}) > 1


class Verdicts:
    def __init__(self, assume: bool = False) -> None:
        self._assume = assume
        self._accounts: dict[str, dict[str, _Account]] = {}

    def _account(self, tool: str, variant: str) -> _Account:
        return self._accounts.setdefault(tool, {}).setdefault(variant, _Account())

    def fold(self, event: Event) -> None:
        match event:
            case PlanBuilt():
                self._account(event.tool, event.variant).plan = event.plan
            case ToolSupplied():
                self._account(event.tool, VARIANT).supplied = True
            case PlanRejected():
                account = self._account(event.tool, event.variant)
                account.rejected = account.rejected or event
            case PlanDoubted():
                self._account(event.tool, event.variant).doubts.append(event)
            case ClaimDemoted():
                account = self._account(event.tool, event.variant)
                account.demotions.append(event)
                account.plan = account.plan and evolve(account.plan, demoted=(*account.plan.demoted, event.claim))
            case WriteModelled():
                account = self._account(*event.write.plan)
                account.calls += 1
                account.can_answer |= not event.answers_unknown
                account.first_unknown = account.first_unknown or (event if event.unknown else None)
            case Checked() | WriteWitnessed():
                self._checked(event)

    def _checked(self, event: Checked | WriteWitnessed) -> None:
        failed = event if isinstance(event, CheckFailed) else None
        for write in event.confirms:
            account = self._account(*write.plan)
            account.confirmed.add(write.ordinal)
            reads = account.checks if isinstance(event, Checked) and event.whole else account.witnesses
            reads.setdefault(event.ordinal, []).append(write.ordinal)
            if failed and failed.contradicts:
                account.beside_failure[event.ordinal] = failed
        if failed:
            for charge in _DETAILS:
                for write in failed.charged(charge):
                    self._account(*write.plan).failures.setdefault(charge, failed)

    def confirmations(self, tool: str, variant: str) -> int:
        """How many of a plan's calls are confirmed."""
        return len(self._account(tool, variant).confirmed)

    def variants(self, tool: str) -> dict[str, Verdict]:
        """The verdict on each way in which a tool writes."""
        accounts = sorted(self._accounts[tool].items())
        return {variant: account.verdict(tool, self._assume) for variant, account in accounts}

    def verdict(self, tool: str) -> Verdict:
        """A tool is served in those of its ways that are."""
        found = list(self.variants(tool).values())
        if not (served := [verdict for verdict in found if verdict.served]):
            return evolve(found[0], assumable=any(verdict.assumable for verdict in found))
        checked = {ordinal for verdict in served for ordinal in verdict.checked_record_ordinals}
        if len(served) < 2:
            return served[0]
        return evolve(served[0], checked_record_ordinals=tuple(sorted(checked)), plan=joined(served))

    def all(self) -> dict[str, Verdict]:
        return {tool: self.verdict(tool) for tool in self._accounts}


def joined(verdicts: list[Verdict]) -> Plan | None:
    """The first plan, with the others as its alternatives."""
    plans = [verdict.plan for verdict in verdicts if verdict.plan]
    if len(plans) < 2 or not isinstance(plans[0], EntityPlan):
        return next(iter(plans), None)
    return evolve(plans[0], alternatives=tuple(other for other in plans[1:] if isinstance(other, EntityPlan)))
