"""A plan for each way in which each write tool writes, or the reason for which there is none."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.learn.reads.documents import BODY_LIMIT
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes import forms
from rea_sim.learn.writes.creates import CreateFitter
from rea_sim.learn.writes.documents import document_plan
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.guarding import Guards, action_guards, explain_refusals
from rea_sim.learn.writes.mirrors import following, mirrors
from rea_sim.learn.writes.openness import has_columns
from rea_sim.learn.writes.pinning import tied_values
from rea_sim.learn.writes.responses import answers_for_initial_entities, learn_response
from rea_sim.learn.writes.selecting import with_query
from rea_sim.learn.writes.side_effects import SideEffects
from rea_sim.learn.writes.targets import Target
from rea_sim.learn.writes.updates import UpdateFitter, before_of, renames_itself
from rea_sim.model.addresses import AtCollection, ByArgument, ByQuery, is_bulk
from rea_sim.model.bodies import BodyForm
from rea_sim.model.plans import Assignment, DocumentPlan, EntityPlan, Plan
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.state import shown_name
from rea_sim.model.views import View
from rea_sim.values import paths, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, equal, is_empty, kind

ModelEvent = PlanBuilt | PlanDoubted | PlanRejected


class Draft(NamedTuple):
    plan: Plan
    evidence: Evidence | None = None


class Planner:
    def __init__(self, survey: Survey, relations: Relations, views: Mapping[str, View], open_types: set[str]) -> None:
        self.survey, self.relations, self.views, self.open_types = survey, relations, views, open_types
        self.drafts: dict[Target, Draft] = {}
        self.notes: list[ModelEvent] = []
        self._side_effects = SideEffects(survey, relations)
        self._defaults: dict[tuple[str, str], Json] = {}
        targets = [target for name in survey.targets for target in self._worth_planning(name)]
        # Creates go first, and those that show defaults before the rest: later plans borrow from earlier ones.
        for target in sorted(targets, key=lambda t: (t.effect != "create", not self._varies(t))):
            try:
                self.drafts[target] = self._plan(target)
            except Unplannable as error:
                ordinal = target.calls[0].ordinal if error.ordinal is None and target.calls else error.ordinal
                self.notes.append(
                    PlanRejected(target.tool.name, target.variant, target.effect, error.reason, error.detail, ordinal)
                )
        self._borrow()
        self._mirror()
        self._guard()

    def events(self) -> Iterator[ModelEvent]:
        yield from (PlanBuilt(target.tool.name, target.variant, draft.plan) for target, draft in self.drafts.items())
        yield from self.notes

    def _varies(self, target: Target) -> bool:
        return len({frozenset(found.members) for found in self.survey.by_target[target][:16]}) > 1

    def _worth_planning(self, name: str) -> list[Target]:
        targets, tool = self.survey.targets[name], self.survey.manifest.tools[name]
        first = next(iter(self.survey.manifest.successes(tool)), None)
        if not targets and first:
            detail = "neither its path nor its body says which entities, or which document, of the state it writes"
            self.notes.append(PlanRejected(name, "", "none", "no-state-target", detail, first.ordinal))
        elif not targets:
            self.notes.append(PlanRejected(name, "", "none", "no-call", "no call of it succeeded", None))
        used = [target for target in targets if self.survey.by_target[target]]
        return used or targets[:1]

    def _plan(self, target: Target) -> Draft:
        _admit(target)
        if target.document:
            return Draft(
                document_plan(
                    self.survey, target, any(not has_columns(self.relations.held[t]) for t in self.open_types)
                )
            )
        evidence = Evidence(self.survey, self.relations, target, target.route.type in self.open_types)
        if target.effect == "update" and (ordinal := renames_itself(evidence)) is not None:
            raise Unplannable(
                "unexplained-change", f"it changed {evidence.id_field!r}, which is the entity's identity", ordinal
            )
        if not evidence.observations:
            held = target.effect == "create" or self.survey.by_target[target]
            raise Unplannable(
                "no-observation",
                "its answer does not show the entity that it wrote, and no later read does before another write to it"
                if held
                else "its calls name no entity that an earlier read showed",
            )
        self._need_clock(evidence)
        plan = {"create": self._create, "update": self._update, "delete": self._delete}[target.effect](evidence)
        if isinstance(plan.address, ByQuery):
            plan = evolve(plan, address=with_query(evidence, plan.address, self.views))
        if target.effect != "create":
            written = {a.field for a in plan.assignments if a.label != "increment"}
            if lacking := answers_for_initial_entities(evidence, plan.response, written):
                self._doubt(
                    target,
                    "incomplete-entities",
                    f"its answer shows {', '.join(sorted(lacking))}, which no read showed of an initial entity",
                )
        return Draft(evolve(plan, side_effects=self._side_effects.of(evidence)), evidence)

    def _doubt(self, target: Target, reason: str, detail: str) -> None:
        self.notes.append(PlanDoubted(target.tool.name, target.variant, reason, detail, target.calls[0].ordinal))

    def _need_clock(self, evidence: Evidence) -> None:
        first = evidence.observations[0]
        for name, value in (first.after or {}).items() if not self.survey.manifest.timed else ():
            if (
                timestamp(value)
                and type(value) is str
                and name not in first.members
                and not equal(before_of(first, name), value)
            ):
                raise Unplannable(
                    "unknown-clock", f"{name!r} may be the time of the write, and the capture has no times"
                )

    def _entity_plan(self, evidence: Evidence, form: BodyForm, assignments: tuple[Assignment, ...] = ()) -> EntityPlan:
        target = evidence.target
        assert target.address is not None
        exemplar = evidence.observations[0].record.ordinal
        return EntityPlan(
            target.tool.name,
            target.effect,
            target.address,
            form,
            learn_response(evidence),
            assignments,
            variant=target.variant,
            exemplar=exemplar,
        )

    def _create(self, evidence: Evidence) -> EntityPlan:
        fitter = CreateFitter(evidence)
        fitted, every = fitter.fit(), evidence.observations
        own = [found for found in every if paths.same_values(found.call.values, every[0].call.values)]
        if fitter.misfits and len(own) < len(every):
            # No rule spans the collections, so the plan may still be tied to its exemplar's.
            evidence.observations = own
            narrow = CreateFitter(evidence)
            if tied_values(evidence, refitted := narrow.fit()) is None:
                evidence.observations = every
            else:
                fitter, fitted = narrow, refitted
        form, assignments = forms.create_form(evidence, fitted, self._defaults)
        if names := ", ".join(dict.fromkeys(repr(shown_name(name)) for name in fitter.misfits)):
            self._doubt(evidence.target, "unexplained-change", f"no rule gives {names} in every call")
        for found in assignments:
            if (
                isinstance(found.otherwise, Constant)
                and is_empty(found.otherwise.constant)
                and found.member in form.members
            ):
                self._defaults.update(
                    {(found.member, sort): found.otherwise.constant for sort in form.members[found.member].kinds}
                )
        return evolve(self._entity_plan(evidence, form, assignments), tied=tied_values(evidence, assignments))

    def _replaces(self, evidence: Evidence) -> bool:
        """A PUT replaces when it was seen to drop what it left out; in a schemaless store, when any PUT was."""
        if evidence.target.tool.method != "PUT" or evidence.target.is_action or not evidence.repeated:
            return False
        puts = [
            o for found in self.survey.by_type.values() for o in found[:200] if o.call.tool.method == "PUT" and o.before
        ]
        own = [found for found in puts if found.target is evidence.target]
        return any(found.dropped for found in (puts if evidence.open else own))

    def _merges(self, evidence: Evidence) -> bool:
        """Whether any PUT in the application kept a member that it left out."""
        for found in (
            o for writes in self.survey.by_type.values() for o in writes[:200] if o.call.tool.method == "PUT"
        ):
            sent = {name for other in self.survey.by_type[found.key[0]][:50] for name in other.members}
            kept = (name for name in sent - found.members.keys() if not is_empty(before_of(found, name)))
            if any(equal(before_of(found, name), (found.after or {}).get(name)) for name in kept):
                return True
        return False

    def _update(self, evidence: Evidence) -> EntityPlan:
        lenders = [a for plan in self._kin(evidence) if plan.effect == "create" for a in plan.assignments]
        fitter, replaces = UpdateFitter(evidence, lenders), self._replaces(evidence)
        assignments = fitter.fit(replaces)
        if fitter.doubt:
            self._doubt(evidence.target, "unconfirmed", fitter.doubt)
        plan = self._entity_plan(
            evidence, forms.update_form(evidence, assignments, fitter.roles, replaces), assignments
        )
        if (
            evidence.target.tool.method == "PUT"
            and not replaces
            and not evidence.target.is_action
            and not self._merges(evidence)
        ):
            plan = evolve(plan, assignments=tuple(map(forms.undecided_if_left_out, plan.assignments)))
        if replaces:
            kept = {n for o in evidence.observations for n in o.after or () if n not in o.members} | {evidence.id_field}
            plan = evolve(plan, keeps=frozenset(kept))
        return self._action(evidence, plan) if evidence.target.is_action else plan

    def _action(self, evidence: Evidence, plan: EntityPlan) -> EntityPlan:
        sets = {a.field: a.rule.constant for a in plan.assignments if a.label == "set" and isinstance(a.rule, Constant)}
        follows_call = evidence.repeated and any(isinstance(rule, Sent) for a in plan.assignments for rule in a.rules())
        does_more = evidence.repeated and any(not isinstance(a.rule, Clock) for a in plan.assignments)
        settled = any(
            all(equal(before_of(o, name), value) for name, value in sets.items()) for o in evidence.observations
        )
        if not sets and not follows_call and not does_more:
            self._doubt(evidence.target, "unconfirmed", "it sets nothing that a read shows")
        elif sets and not settled and len({found.key for found in evidence.observations}) < 2:
            self._doubt(evidence.target, "unconfirmed", "one change cannot tell a set from a toggle")
        elif sets and not settled:
            return evolve(
                plan, guards=action_guards(plan, dict(sorted(sets.items(), key=lambda pair: type(pair[1]) is not bool)))
            )
        return plan

    def _delete(self, evidence: Evidence) -> EntityPlan:
        address = evidence.target.address
        sends = evidence.observations[0].call.body is not ABSENT and (
            isinstance(address, ByArgument) or (address and is_bulk(address))
        )
        roles = {n: "identity" if n == evidence.id_field else "fixed" for o in evidence.observations for n in o.members}
        members = (
            forms.update_form(evidence, (), roles, False).members
            if sends and len(evidence.observations[0].members)
            else {}
        )
        return self._entity_plan(
            evidence, BodyForm(members, root="object" if sends else "none", optional=True, query=evidence.query)
        )

    def _kin(self, evidence: Evidence) -> list[EntityPlan]:
        plans = (draft.plan for target, draft in self.drafts.items() if target is not evidence.target)
        return [plan for plan in plans if isinstance(plan, EntityPlan) and plan.type == evidence.type]

    def _borrow(self) -> None:
        partial = {
            t.tool.method for t, d in self.drafts.items() if t.effect == "update" and d.evidence and d.evidence.varied
        }
        for target, (plan, evidence) in list(self.drafts.items()):
            if evidence and isinstance(plan, EntityPlan) and plan.effect == "update":
                self.drafts[target] = Draft(
                    forms.with_borrowed(evidence, plan, self._kin(evidence), target.tool.method in partial), evidence
                )

    def _mirror(self) -> None:
        documents, mirrored = self.survey.extraction.documents(self.views), []
        for target, (plan, _) in self.drafts.items():
            if isinstance(plan, DocumentPlan) and (found := tuple(mirrors(self.relations, plan, self.views))):
                self.drafts[target] = Draft(evolve(plan, side_effects=found))
                mirrored += [(mirror, documents[mirror.path]) for mirror in found]
        for target, (plan, evidence) in self.drafts.items():
            if isinstance(plan, EntityPlan):
                self.drafts[target] = Draft(following(plan, mirrored), evidence)

    def _guard(self) -> None:
        entity_plans = [
            (t, d.plan, d.evidence) for t, d in self.drafts.items() if d.evidence and isinstance(d.plan, EntityPlan)
        ]
        guards = Guards([refusal for _, plan, evidence in entity_plans for refusal in explain_refusals(evidence, plan)])
        for target, plan, evidence in entity_plans:
            if evidence.open and (not guards.validates or has_columns(evidence.held)):
                members = {name: evolve(member, kinds=frozenset()) for name, member in plan.form.members.items()}
                plan = evolve(plan, form=evolve(plan.form, members=members))
            self.drafts[target] = Draft(evolve(plan, guards=(*guards.of(evidence, plan), *plan.guards)), evidence)
        for target, (written, _) in self.drafts.items():
            if isinstance(written, DocumentPlan):
                self.drafts[target] = Draft(
                    evolve(written, guards=(*written.guards, *guards.wrong_types(written.tool, "", written.form)))
                )


def _admit(target: Target) -> None:
    """The exemplar's body must be one that could enter the state."""
    if not target.calls:
        raise Unplannable("no-call", "no call of it succeeded")
    sent, address = target.calls[0].request, target.address
    bulk = address is not None and is_bulk(address)
    if (target.effect == "delete" and not bulk) or (
        sent.kind == "none" and (target.is_action or bulk or _names_all(target))
    ):
        return
    if sent.kind == "missing":
        raise Unplannable("body-unusable", f"the capture dropped its request body ({sent.text})")
    json_like = (
        "json" in words.words(sent.media_type)
        or (sent.media_type.startswith("text/plain") and len(target.calls) > 1)
        or not sent.media_type
    )
    if not sent.usable or not json_like or sent.size > BODY_LIMIT:
        raise Unplannable("body-unusable", "its request body is not JSON of at most 256 KiB with exact numbers")
    if kind(sent.value) != "object" and not (kind(sent.value) == "array" and (bulk or target.field)):
        raise Unplannable("body-unusable", "its request body is not a JSON object")


def _names_all(target: Target) -> bool:
    """Whether a create's path alone says what to make."""
    address = target.address
    return isinstance(address, AtCollection) and (address.copies is not None or address.route.key_from is not None)
