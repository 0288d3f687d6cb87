"""A plan for each way in which each write tool writes, or the reason for which there is none.

Each target is planned alone first. Then the plans complete each other: updates borrow members, documents and
entities mirror each other, members get their domains, and refusals become guards.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from attrs import evolve

from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.refusals.accepted import Accepted
from rea_sim.learn.refusals.guarding import Guarding
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.writes.admission import admit_body, admit_evidence
from rea_sim.learn.writes.documents import document_plan
from rea_sim.learn.writes.domains import with_domains
from rea_sim.learn.writes.entity_plans import create_plan, delete_plan, update_plan
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.forms import Defaults
from rea_sim.learn.writes.loans import with_loans
from rea_sim.learn.writes.mirrors import following, mirrors
from rea_sim.learn.writes.openness import has_columns
from rea_sim.learn.writes.renames import followers
from rea_sim.learn.writes.selecting import with_query
from rea_sim.learn.writes.shapes import fields_initial_entities_lack
from rea_sim.learn.writes.side_effects import SideEffects
from rea_sim.model.addresses import ByQuery
from rea_sim.model.guards import Screen
from rea_sim.model.operations import Intent
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan
from rea_sim.model.views import View
from rea_sim.values.pointers import at

ModelEvent = PlanBuilt | PlanDoubted | PlanRejected

_CALLS_COMPARED = 16
"""How many of a target's calls are compared to see whether they send different members."""


class Draft(NamedTuple):
    plan: Plan
    evidence: Evidence | None = None


class Planner:
    def __init__(self, survey: Survey, relations: Relations, views: Mapping[str, View], open_types: set[str]) -> None:
        self.survey, self.relations, self.views, self.open_types = survey, relations, views, open_types
        self.drafts: dict[Target, Draft] = {}
        self.notes: list[ModelEvent] = []
        self.screens: dict[str, Screen] = {}
        self._side_effects = SideEffects(survey, relations)
        self._defaults: Defaults = {}
        targets = [target for name in survey.targets for target in self._worth_planning(name)]
        for target in sorted(targets, key=self._lenders_first):
            try:
                self.drafts[target] = self._draft(target)
            except Unplannable as error:
                self._reject(target, error)
        self._borrow()
        self._mirror()
        self._bound()
        self._guard()

    def events(self) -> Iterator[ModelEvent]:
        yield from (PlanBuilt(target.tool.name, target.variant, draft.plan) for target, draft in self.drafts.items())
        yield from self.notes

    # Each target alone

    def _worth_planning(self, name: str) -> list[Target]:
        """The targets that some call was seen to write; failing that one, whose rejection will say why."""
        targets = self.survey.targets[name]
        if not targets:
            self._reject_tool(name)
        observed = [target for target in targets if self.survey.by_target[target]]
        return observed or targets[:1]

    def _lenders_first(self, target: Target) -> tuple[bool, bool]:
        """Creates go first, and those that show defaults before the rest: later plans borrow from earlier ones."""
        member_sets = {frozenset(found.members) for found in self.survey.by_target[target][:_CALLS_COMPARED]}
        shows_defaults = len(member_sets) > 1
        return target.effect != "create", not shows_defaults

    def _draft(self, target: Target) -> Draft:
        admit_body(target)
        if target.document:
            schemaless = any(not has_columns(self.relations.held[type]) for type in self.open_types)
            return Draft(document_plan(self.survey, target, schemaless))
        evidence = Evidence(self.survey, self.relations, target, target.route.type in self.open_types)
        admit_evidence(evidence)
        plan = self._entity_plan(evidence)
        if isinstance(plan.address, ByQuery):
            plan = evolve(plan, address=with_query(evidence, plan.address, self.views))
        if target.effect != "create":
            self._doubt_incomplete_entities(evidence, plan)
        effects = (*self._side_effects.of(evidence), *(followers(evidence) if target.successors else ()))
        return Draft(evolve(plan, side_effects=effects), evidence)

    def _entity_plan(self, evidence: Evidence) -> EntityPlan:
        doubt = partial(self._doubt, evidence.target)
        if evidence.target.effect == "create":
            return create_plan(evidence, self._defaults)
        if evidence.target.effect == "update":
            return update_plan(evidence, self._kin(evidence), doubt)
        return delete_plan(evidence)

    def _kin(self, evidence: Evidence) -> list[EntityPlan]:
        """The plans, so far, of the type's other writes."""
        plans = (draft.plan for target, draft in self.drafts.items() if target is not evidence.target)
        return [plan for plan in plans if isinstance(plan, EntityPlan) and plan.type == evidence.type]

    # Doubts and rejections

    def _doubt(self, target: Target, reason: str, detail: str) -> None:
        self.notes.append(PlanDoubted(target.tool.name, target.variant, reason, detail, target.calls[0].ordinal))

    def _doubt_incomplete_entities(self, evidence: Evidence, plan: EntityPlan) -> None:
        # An increment needs the old value, so it cannot supply a field that an entity lacks.
        written = {assignment.field for assignment in plan.assignments if assignment.label != "increment"}
        if lacking := fields_initial_entities_lack(evidence, plan.response, written):
            detail = f"its answer shows {', '.join(sorted(lacking))}, which no read showed of an initial entity"
            self._doubt(evidence.target, "incomplete-entities", detail)

    def _reject(self, target: Target, error: Unplannable) -> None:
        ordinal = error.ordinal
        if ordinal is None and target.calls:
            ordinal = target.calls[0].ordinal
        rejection = PlanRejected(target.tool.name, target.variant, target.effect, error.reason, error.detail, ordinal)
        self.notes.append(rejection)

    def _reject_tool(self, name: str) -> None:
        manifest = self.survey.manifest
        if calls := manifest.successes(manifest.tools[name]):
            detail = "neither its path nor its body says which entities, or which document, of the state it writes"
            self.notes.append(PlanRejected(name, "", "none", "no-state-target", detail, calls[0].ordinal))
        else:
            self.notes.append(PlanRejected(name, "", "none", "no-call", "no call of it succeeded", None))

    # The plans together

    def _entity_drafts(self) -> list[tuple[EntityPlan, Evidence]]:
        return [
            (plan, evidence) for plan, evidence in self.drafts.values() if evidence and isinstance(plan, EntityPlan)
        ]

    def _document_drafts(self) -> list[tuple[Target, DocumentPlan]]:
        return [(target, plan) for target, (plan, _) in self.drafts.items() if isinstance(plan, DocumentPlan)]

    def _revise(self, evidence: Evidence, plan: EntityPlan) -> None:
        self.drafts[evidence.target] = Draft(plan, evidence)

    def _borrow(self) -> None:
        drafts = [(plan, evidence) for plan, evidence in self._entity_drafts() if plan.effect != "delete"]
        varied = {_sort_of(evidence.target) for _, evidence in drafts if evidence.varied}
        for plan, evidence in sorted(drafts, key=lambda draft: draft[0].effect == "create"):
            self._revise(evidence, with_loans(evidence, plan, self._kin(evidence), _sort_of(evidence.target) in varied))

    def _bound(self) -> None:
        for plan, evidence in self._entity_drafts():
            self._revise(evidence, with_domains(evidence, plan))

    def _mirror(self) -> None:
        documents, mirrored = self.survey.extraction.documents(self.views), []
        for target, document in self._document_drafts():
            if found := tuple(mirrors(self.relations, document, self.views)):
                self.drafts[target] = Draft(evolve(document, side_effects=found))
                mirrored += [(mirror, at(documents[mirror.path], mirror.pointer)) for mirror in found]
        for plan, evidence in self._entity_drafts():
            self._revise(evidence, following(plan, mirrored))

    def _guard(self) -> None:
        """A target with no plan has refusals too. They answer for its tool, and teach the others."""
        observed = [target for targets in self.survey.targets.values() for target in targets if target.address]
        writes = [self._accepted(target) for target in dict.fromkeys([*self.drafts, *observed])]
        guarding = Guarding([each for each in writes if each.calls])
        self.screens = guarding.screens(self.survey)
        for accepted in writes:
            if (plan := accepted.plan) is None:
                continue
            columns = accepted.open and has_columns(accepted.held)
            if isinstance(plan, EntityPlan) and accepted.open and (columns or not guarding.validates):
                plan = _taking_any_kind(plan)
            plan = evolve(plan, guards=(*guarding.of(evolve(accepted, plan=plan), columns), *plan.guards))
            self.drafts[accepted.target] = self.drafts[accepted.target]._replace(plan=plan)

    def _accepted(self, target: Target) -> Accepted:
        plan = self.drafts[target].plan if target in self.drafts else None
        is_open = bool(target.address) and target.route.type in self.open_types
        return Accepted(self.survey, self.relations, target, plan, is_open)


def _sort_of(target: Target) -> object:
    """Writes of one sort treat their members alike. POSTs that update have too little in common to be one."""
    if target.effect == "create":
        return target.effect
    return target if target.tool.intent is Intent.SUBMIT else target.tool.intent


def _taking_any_kind(plan: EntityPlan) -> EntityPlan:
    members = {name: evolve(member, kinds=frozenset()) for name, member in plan.form.members.items()}
    return evolve(plan, form=evolve(plan.form, members=members))
