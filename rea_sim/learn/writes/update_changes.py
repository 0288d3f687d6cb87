"""A rule for each change that an update made without sending it."""

import math
from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import clock_for, predicts
from rea_sim.learn.rules.search import Search
from rea_sim.learn.writes import create_rules, update_rules
from rea_sim.learn.writes.create_rules import Goal
from rea_sim.learn.writes.evidence import POOLED_WRITES, Unplannable, ordinals
from rea_sim.learn.writes.references import reference_rule
from rea_sim.learn.writes.storing import read_members
from rea_sim.learn.writes.update_fit import Fit, after_of, before_of
from rea_sim.model.addresses import ByValue
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Combined, Patched
from rea_sim.model.rules.sources import Before, Changes, Constant, PathValue, SendsOnly, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.state import shown_name
from rea_sim.values.clocks import instant_of, timestamp
from rea_sim.values.json import ABSENT, Json, equal, is_empty, show

_LAG_SECONDS = 600
"""A clock that is further behind a call than this is data, such as a due date, and not a stamp."""


class UnsentChanges:
    def __init__(self, fit: Fit, lenders: Sequence[Assignment]) -> None:
        self.fit, self.evidence, self.lenders = fit, fit.evidence, lenders

    def explain(self, name: str) -> None:
        sent = self.fit.decided.get(name)
        if sent and sent.member is None:
            return
        calls = [call for call in self._free(name) if name not in call.members]
        calls.sort(key=lambda call: not self.fit.changed(call, name))
        if found := self._first(name, calls):
            if sent:
                found = Assignment(name, sent.label, sent.rule, name, found.rule, sent.ordinals + found.ordinals)
            self.fit.decided[name] = found
        elif not _only_ever_earlier(name, self._changing(name, calls)):
            old, new = show(before_of(calls[0], name)), show(after_of(calls[0], name))
            detail = f"{shown_name(name)!r} went from {old} to {new}, and no rule gives that in every call"
            raise Unplannable("unexplained-change", detail, calls[0].record.ordinal)

    def reset_the_rest(self) -> None:
        """Once one member is seen to be reset, so is each that was left out only while it held its default."""
        sent = {name: found for name, found in self.fit.decided.items() if found.member == name}
        if not any(isinstance(found.otherwise, Constant) for found in sent.values()):
            return
        for name, found in sent.items():
            calls = [call for call in self.fit.showing(name) if name not in call.members]
            if found.otherwise is None and (reset := self._reset(name, calls)):
                self.fit.decided[name] = evolve(found, otherwise=reset.rule)

    def borrow_derived(self) -> None:
        """A member that is stored nowhere feeds the same fields as in a create, also where no update showed it."""
        for lender in self.lenders:
            name = lender.field
            unshown = any(self.fit.roles.get(member) == "unshown" for member in read_members(lender.rule))
            if name not in self.fit.decided and unshown and (found := self._borrowed(name, self._free(name))):
                self.fit.decided[name] = found

    def _free(self, name: str) -> list[Observation]:
        """The calls that show a field where no other field determines it."""
        return [call for call in self.fit.showing(name) if not self.fit.is_computed(call, name)]

    def _changing(self, name: str, calls: Sequence[Observation]) -> list[Observation]:
        return [call for call in calls if self.fit.changed(call, name)]

    def _first(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        ways = (
            self._reset,
            self._by_value,
            self._borrowed,
            self._own_clock,
            self._by_precedence,
            self._set,
            self._searched,
            self._referred,
            self._when_changed,
        )
        return next((found for way in ways if (found := way(name, calls))), None)

    def _reset(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A member that a PUT leaves out takes the default that a create gives it."""
        default = next((lender.otherwise for lender in self.lenders if lender.field == lender.member == name), None)
        if (
            self.evidence.target.tool.intent is not Intent.REPLACE
            or not self.evidence.repeated
            or not isinstance(default, Constant)
        ):
            return None
        fits = all(equal(after_of(call, name), default.constant) for call in calls)
        return Assignment(name, "cleared", default, ordinals=ordinals(calls)) if fits else None

    def _by_value(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """The path alone proposes these: the value in it is taken out, or replaced by one that is sent."""
        address = self.evidence.target.address
        if not isinstance(address, ByValue) or name != address.field:
            return None
        rest = Combined(Before((name,)), "without", PathValue(0))
        renamed = [Combined(rest, "joined with", Sent((member,))) for member in calls[0].members]
        candidates = [rest, *(Transform("sorted", rule) for rule in renamed), *renamed]
        rule = Search().first(candidates, self.evidence.samples(name, calls))
        return Assignment(name, rule.name, rule, ordinals=ordinals(calls)) if rule else None

    def _borrowed(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """The rule by which another write of the type derives this field from one member."""
        if not self.evidence.repeated:
            return None
        for lender in self.lenders:
            if lender.field != name or lender.label in ("echo", "slug"):
                continue
            members = read_members(lender.rule)
            member = members.pop() if len(members) == 1 and name not in members else None
            if member in self.fit.roles and self._holds(name, lender.label, lender.rule, member, calls):
                return Assignment(name, lender.label, lender.rule, member, None, lender.ordinals + ordinals(calls))
        return None

    def _own_clock(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A clock that calls leave alone when all that they send is references to other entities."""
        samples, evidence = self.evidence.samples(name, calls), self.evidence
        kept = (embedding.keeps for embedding in evidence.relations.embeddings)
        references = frozenset(field for holder, field in kept if holder == evidence.type)
        if not references or not (clock := clock_for(samples)) or all(predicts(clock, sample) for sample in samples):
            return None
        rule = Case(SendsOnly(references), ((False, clock), (True, Before((name,)))))
        fits = all(predicts(rule, sample) for sample in samples)
        return Assignment(name, "clock", rule, ordinals=ordinals(calls)) if fits else None

    def _by_precedence(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """The first of the rules that one call is enough for."""
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.fit.decided)
        for propose in update_rules.UNSENT:
            label = propose.__name__.replace("_", "-")
            derived = label == "derived"
            for rule in propose(goal):
                member = update_rules.unstored_member(goal) if derived else next(iter(read_members(rule)), None)
                if self._holds(name, label, rule, member, calls):
                    if member and derived:
                        self.fit.roles[member] = "derived"
                    return Assignment(name, label, rule, member, None, ordinals(calls))
        return None

    def _holds(self, name: str, label: str, rule: Rule, member: str | None, calls: Sequence[Observation]) -> bool:
        """Whether a rule predicts the calls that send its member, and the others left the field alone."""
        if member and self._changing(name, [call for call in calls if member not in call.members]):
            return False
        taking = [call for call in calls if member is None or member in call.members]
        if label in ("increment", "renewed", "nested-clock"):
            taking = [call for call in taking if before_of(call, name) is not ABSENT]
        if label == "clock":
            # A call that leaves the clock alone is for a later read to contradict.
            moved = self._changing(name, taking)
            if len(moved) < len(taking) and _only_ever_earlier(name, moved):
                return False
            taking = moved
        return all(predicts(rule, sample) for sample in self.evidence.samples(name, taking))

    def _set(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A constant: what an action sets, what an omitted member is cleared to, or what several calls all give."""
        value = after_of(calls[0], name)
        if not all(equal(after_of(call, name), value) for call in calls) or instant_of(value) is not None:
            return None
        label = None if self._is_reference(name, calls) else self._label_of_constant(name, value, calls)
        return Assignment(name, label, Constant(value), ordinals=ordinals(calls)) if label else None

    def _is_reference(self, name: str, calls: Sequence[Observation]) -> bool:
        """Calls that each name an entity may leave the same ones behind by chance."""
        evidence = self.evidence
        if not evidence.repeated or not evidence.relations.embedding(evidence.type, name):
            return False
        return bool(reference_rule(evidence.relations, evidence.type, name, evidence.samples(name, calls)))

    def _label_of_constant(self, name: str, value: Json, calls: Sequence[Observation]) -> str | None:
        evidence, target = self.evidence, self.evidence.target
        acts = target.is_action or (target.variant and not target.named_by_path)
        if acts and type(value) not in (dict, list):
            return "set"
        is_member = any(name in call.members for call in evidence.survey.by_type[evidence.type][:POOLED_WRITES])
        if is_empty(value) and is_member and evidence.varied:
            return "cleared"
        several = len(self._changing(name, calls)) > 1 and len(ordinals(calls)) > 1
        return "set" if several and not _may_follow_body(calls) else None

    def _searched(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        if not self.evidence.repeated:
            return None
        evidence, samples = self.evidence, self.evidence.samples(name, calls)
        rule = reference_rule(evidence.relations, evidence.type, name, samples)
        # New UUIDs are unique or renewed, or else unexplained.
        only_uuids = all(update_rules.only_uuids_changed(before_of(call, name), after_of(call, name)) for call in calls)
        if rule is None and len(ordinals(calls)) > 1 and not only_uuids:
            goal = Goal(evidence, name, samples, self.fit.decided)
            known = [other for other in (*self.fit.decided, evidence.id_field) if other != name]
            rule = Search().first(create_rules.sequence(goal), samples) or evidence.search(name, known).vary(samples)
        if isinstance(rule, Patched) and not rule.places:
            return None  # A constant in disguise, which `_set` has judged already.
        return Assignment(name, rule.name, rule, ordinals=ordinals(calls)) if rule else None

    def _referred(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A field that holds the entity which a member of another name refers to, when that member is sent."""
        if not self.evidence.repeated:
            return None
        for member in calls[0].members:
            senders = self.evidence.samples(name, [call for call in calls if member in call.members])
            rule = reference_rule(self.evidence.relations, self.evidence.type, name, senders)
            if rule and member in read_members(rule) and self._holds(name, rule.name, rule, member, calls):
                return Assignment(name, rule.name, rule, member, None, ordinals(calls))
        return None

    def _when_changed(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A rule that two calls bear out, and that applies only when the call changes certain members."""
        moved = self._changing(name, calls)

        def is_cause(member: str) -> bool:
            return all(Changes((member,)).value(self.evidence.scope(call)) == (call in moved) for call in calls)

        causes = tuple(filter(is_cause, moved[0].members))
        if not causes or not 1 < len(ordinals(moved)) < len(ordinals(calls)):
            return None
        found = self._by_precedence(name, moved)
        if found is None or found.member:
            return None
        rule = Case(Changes(causes), ((True, found.rule), (False, Before((name,)))))
        return Assignment(name, "case", rule, ordinals=ordinals(calls))


def _may_follow_body(calls: Sequence[Observation]) -> bool:
    """Whether every call sent one member with one value, of which the change could be the consequence."""
    sent = calls[0].members.items()
    return any(all(equal(call.members.get(name, ABSENT), value) for call in calls) for name, value in sent)


def _only_ever_earlier(name: str, changed: Sequence[Observation]) -> bool:
    """Whether a clock had moved before each of these calls began, so that something else moved it."""

    def moved_earlier(call: Observation) -> bool:
        old, new, start = timestamp(before_of(call, name)), timestamp(after_of(call, name)), call.record.start or 0
        if not old or not new:
            return False
        return old.instant < new.instant < math.floor(start) and start - new.instant < _LAG_SECONDS

    return bool(changed) and all(map(moved_earlier, changed))
