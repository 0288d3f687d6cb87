"""Plans for updates and actions: how each sent member is stored, and a rule for each change that was not sent."""

import math
from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.reads.outlets import entity_places
from rea_sim.learn.writes import create_rules, update_rules
from rea_sim.learn.writes.create_rules import Goal
from rea_sim.learn.writes.creates import read_members, stored_rule
from rea_sim.learn.writes.evidence import Evidence, Unplannable, ordinals
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.references import reference_rule
from rea_sim.learn.writes.search import Search, clock_for, predicts
from rea_sim.model.addresses import AtItem, ByValue
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import OPERATORS, Case, Combined, Patched
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Before, Changes, Constant, Operation, PathValue, SendsOnly, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.state import shown_name
from rea_sim.values import tokens, words
from rea_sim.values.clocks import instant_of, timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, is_key, show
from rea_sim.values.pointers import each_at


def before_of(found: Observation, name: str) -> Json:
    return found.before.fields.get(name, ABSENT) if found.before else ABSENT


def after_of(found: Observation, name: str) -> Json:
    return (found.after or {}).get(name, ABSENT)


def names_its_second(found: Observation, value: Json) -> bool:
    """Whether a clock in whole seconds names the second in which a call ran, so that a stamp would not show."""
    moment, record = timestamp(value), found.record
    return bool(
        moment and moment.instant % 1 == 0 and math.floor(record.start or 0) <= moment.instant <= (record.end or 0)
    )


class UpdateFitter:
    def __init__(self, evidence: Evidence, lenders: Sequence[Assignment]) -> None:
        """`lenders` are the assignments of the type's other writes."""
        self.evidence, self.observations, self.lenders = evidence, evidence.observations, lenders
        self.decided: dict[str, Assignment] = {}
        self.roles: dict[str, str] = {}
        self.doubt = ""
        """Why no read can confirm the plan."""
        self.sets_alike = evidence.target.is_action or (
            bool(evidence.target.variant) and not isinstance(evidence.target.address, AtItem)
        )

    def fit(self, replaces: bool) -> tuple[Assignment, ...]:
        self._check_identity()
        for name in dict.fromkeys(name for found in self.observations for name in found.members):
            self._store(name)
        for found in self.observations if not replaces else ():
            for name in sorted(found.dropped):
                raise Unplannable("unexplained-change", f"the entity lost its {name!r}", found.record.ordinal)
        changed = dict.fromkeys(n for found in self.observations for n in found.after or () if self._changed(found, n))
        for name in changed:
            self._explain(name)
        self._reset_the_rest()
        self._stamp_companions()
        self._borrow_derived()
        self._doubt_clocks()
        return tuple(self.decided.values())

    def _check_identity(self) -> None:
        identity = self.evidence.id_field
        for found in self.observations:
            if is_key(after_of(found, identity)) and as_text(after_of(found, identity)) != found.key[2]:
                raise Unplannable(
                    "unexplained-change",
                    f"it changed {identity!r}, which is the entity's identity",
                    found.record.ordinal,
                )

    def _changed(self, found: Observation, name: str) -> bool:
        """Whether a call changed a field without sending it."""
        evidence, old, new = self.evidence, before_of(found, name), after_of(found, name)
        if (
            name in found.members
            or name in evidence.volatile
            or equal(old, new)
            or evidence.is_computed(name, evidence.scope(found).fields)
        ):
            return False
        if old is ABSENT:
            return evidence.is_shown(name) and name in found.familiar
        if name in evidence.relations.kept(evidence.type):
            # The survey does not follow other entities, so only a change in which of them it holds is this call's.
            embedding = evidence.relations.embedding(evidence.type, name)
            if embedding is None:
                return False
            link, state = embedding.link, evidence.survey.history.before(found.step)
            held = [key for key in each_at({name: old}, link.pointer) if link.named(state, key, found.key[1])]
            return sorted(map(as_text, held)) != sorted(map(as_text, each_at({name: new}, link.pointer))) and bool(
                held or new
            )
        return True

    # Members

    def _store(self, name: str) -> None:
        senders = [found for found in self.observations if name in found.members]
        showing = [found for found in senders if name in (found.after or ())]
        if name == self.evidence.id_field:
            self._store_identity(senders)
        elif not showing:
            self.roles[name] = "unshown"
        elif self._is_held_clock(name, showing):
            format = next(m.format for found in showing if (m := timestamp(after_of(found, name))))
            self._decide(name, "held-clock", Clock(format), None, showing, "held-clock")
        elif rule := self._replacing(name, showing):
            self._decide(name, "unique", rule, None, showing, "replaced")
        elif rule := self._counting(name, showing):
            self._decide(name, "increment", rule, None, showing, "held-clock")
        elif rule := self._operated(name, showing):
            self._decide(name, "case", rule, name, showing, "operated")
        elif rule := stored_rule(self.evidence, name, showing):
            self._decide(name, "echo" if rule == Sent((name,)) else rule.name, rule, name, showing, "stored")
        elif len({(as_text(found.members[name]), as_text(after_of(found, name))) for found in showing}) == 1:
            self._decide(name, "constant", Constant(after_of(showing[0], name)), name, showing, "fixed")
        else:
            odd = next(found for found in reversed(showing) if not equal(found.members[name], after_of(found, name)))
            sent, stored = show(odd.members[name]), show(after_of(odd, name))
            detail = f"{name!r} was sent as {sent} and stored as {stored}, unlike in another call"
            raise Unplannable("unexplained-change", detail, odd.record.ordinal)

    def _decide(
        self, name: str, label: str, rule: Rule, member: str | None, calls: Sequence[Observation], role: str
    ) -> None:
        self.decided[name] = Assignment(name, label, rule, member, None, ordinals(calls))
        self.roles[name] = role

    def _store_identity(self, senders: Sequence[Observation]) -> None:
        name = self.evidence.id_field
        others = {as_text(found.members[name]) for found in senders if as_text(found.members[name]) != found.key[2]}
        if others and (
            len(others) > 1
            or any(as_text(found.members[name]) not in others or found.key[2] in others for found in senders)
        ):
            raise Unplannable(
                "unexplained-change",
                f"the calls send {name!r} in ways that cannot all be served",
                senders[-1].record.ordinal,
            )
        self.roles[name] = "fixed" if others else "identity"

    def _is_held_clock(self, name: str, calls: Sequence[Observation]) -> bool:
        def stamped(found: Observation, member: str) -> bool:
            if not equal(found.members[member], before_of(found, member)) or not (
                moment := timestamp(after_of(found, member))
            ):
                return False
            if equal(after_of(found, member), before_of(found, member)):
                return names_its_second(found, after_of(found, member))
            return predicts(Clock(moment.format), self.evidence.samples(member, [found])[0])

        moved = any(not equal(after_of(found, name), before_of(found, name)) for found in calls)
        alone = moved or not any(stamped(calls[0], other) for other in calls[0].members if other != name)
        return alone and all(stamped(found, name) for found in calls)

    def _replacing(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        if not all(tokens.is_uuid(after_of(found, name)) for found in calls):
            return None
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.decided)
        return Search().first(update_rules.unique(goal), self.evidence.samples(name, self._showing(name)))

    def _operated(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A member that is an object naming an operation on the held value, or else is stored as sent."""
        sent = [value for found in calls if type(value := found.members[name]) is dict]
        word = next((n for value in sent for n in value if words.squashed(n) in words.OPERATION_MEMBERS), None)
        if word is None or not self.evidence.repeated:
            return None
        subject, groups = Operation(name, word), defaultdict(list)
        for sample in self.evidence.samples(name, calls):
            groups[subject.value(sample.scope)].append(sample)
        cases: dict[Json, Rule | None] = {None: Sent((name,))}
        for operation, samples in groups.items():
            operands = [Sent((name, member)) for member in samples[0].scope.members[name]] if operation else []
            rules = [Combined(Before((name,)), operator, operand) for operator in OPERATORS for operand in operands]
            cases[operation] = Search().first(rules or [Sent((name,))], samples)
        return Case(subject, tuple((key, rule) for key, rule in cases.items() if rule)) if all(cases.values()) else None

    def _counting(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A version number that is sent as held, and stored one higher."""
        if len(calls) < 2 or not all(equal(found.members[name], before_of(found, name)) for found in calls):
            return None
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.decided)
        return Search().first(update_rules.increment(goal), goal.samples)

    # Changes that were not sent

    def _showing(self, name: str) -> list[Observation]:
        return [found for found in self.observations if name in (found.after or ())]

    def _explain(self, name: str) -> None:
        if name in self.decided and self.decided[name].member is None:
            return
        calls = [
            o
            for o in self._showing(name)
            if name not in o.members and not self.evidence.is_computed(name, self.evidence.scope(o).fields)
        ]
        calls.sort(key=lambda found: not self._changed(found, name))
        ways = self._reset, self._by_value, self._borrowed, self._own_clock, self._by_precedence, self._set, self._searched
        found = next(
            (found for way in (*ways, self._referred, self._when_changed) if (found := way(name, calls))), None
        )
        if found is None and _only_ever_earlier(name, [call for call in calls if self._changed(call, name)]):
            return
        if found is None:
            old, new = show(before_of(calls[0], name)), show(after_of(calls[0], name))
            detail = f"{shown_name(name)!r} went from {old} to {new}, and no rule gives that in every call"
            raise Unplannable("unexplained-change", detail, calls[0].record.ordinal)
        sent = self.decided.get(name)
        self.decided[name] = (
            Assignment(name, sent.label, sent.rule, name, found.rule, sent.ordinals + found.ordinals) if sent else found
        )

    def _reset(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A member that a PUT leaves out takes the default that a create gives it."""
        lender = next((a for a in self.lenders if a.field == a.member == name), None)
        default = lender.otherwise if lender else None
        if self.evidence.target.tool.method != "PUT" or not self.evidence.repeated or not isinstance(default, Constant):
            return None
        fits = all(equal(after_of(found, name), default.constant) for found in calls)
        return Assignment(name, "cleared", default, ordinals=ordinals(calls)) if fits else None

    def _reset_the_rest(self) -> None:
        """Once one member is seen to be reset, so is each that was left out only while it held its default."""
        sent = {name: found for name, found in self.decided.items() if found.member == name}
        if any(isinstance(found.otherwise, Constant) for found in sent.values()):
            for name, found in sent.items():
                calls = [o for o in self._showing(name) if name not in o.members]
                if found.otherwise is None and (reset := self._reset(name, calls)):
                    self.decided[name] = evolve(found, otherwise=reset.rule)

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

    def _referred(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A field that holds the entity which a member of another name refers to, when that member is sent."""
        for member in calls[0].members if self.evidence.repeated else ():
            senders = self.evidence.samples(name, [found for found in calls if member in found.members])
            rule = reference_rule(self.evidence.relations, self.evidence.type, name, senders)
            if rule and member in read_members(rule) and self._holds(name, rule.name, rule, member, calls):
                return Assignment(name, rule.name, rule, member, None, ordinals(calls))
        return None

    def _when_changed(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A rule that two calls bear out, and that applies only when the call changes certain members."""
        moved = [found for found in calls if self._changed(found, name)]
        causes = tuple(
            member
            for member in moved[0].members
            if all(Changes((member,)).value(self.evidence.scope(found)) == (found in moved) for found in calls)
        )
        found = self._by_precedence(name, moved) if causes and 1 < len(ordinals(moved)) < len(ordinals(calls)) else None
        if found is None or found.member:
            return None
        rule = Case(Changes(causes), ((True, found.rule), (False, Before((name,)))))
        return Assignment(name, "case", rule, ordinals=ordinals(calls))

    def _own_clock(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A clock that calls leave alone when all that they send is references to other entities."""
        samples, evidence = self.evidence.samples(name, calls), self.evidence
        references = frozenset(e.keeps[1] for e in evidence.relations.embeddings if e.keeps[0] == evidence.type)
        if not references or not (clock := clock_for(samples)) or all(predicts(clock, sample) for sample in samples):
            return None
        rule = Case(SendsOnly(references), ((False, clock), (True, Before((name,)))))
        fits = all(predicts(rule, sample) for sample in samples)
        return Assignment(name, "clock", rule, ordinals=ordinals(calls)) if fits else None

    def _by_precedence(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.decided)
        for propose in update_rules.UNSENT:
            label = propose.__name__.replace("_", "-")
            for rule in propose(goal):
                member = (
                    update_rules.unstored_member(goal) if label == "derived" else next(iter(read_members(rule)), None)
                )
                if self._holds(name, label, rule, member, calls):
                    self.roles.update({member: "derived"} if member and label == "derived" else {})
                    return Assignment(name, label, rule, member, None, ordinals(calls))
        return None

    def _holds(self, name: str, label: str, rule: Rule, member: str | None, calls: Sequence[Observation]) -> bool:
        if member and any(self._changed(found, name) for found in calls if member not in found.members):
            return False
        taking = [found for found in calls if member is None or member in found.members]
        if label in ("increment", "renewed", "nested-clock"):
            taking = [found for found in taking if before_of(found, name) is not ABSENT]
        if label == "clock":
            # A call that leaves the clock alone is for a later read to contradict.
            moved = [found for found in taking if self._changed(found, name)]
            if len(moved) < len(taking) and _only_ever_earlier(name, moved):
                return False
            taking = moved
        return all(predicts(rule, sample) for sample in self.evidence.samples(name, taking))

    def _set(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A constant: what an action sets, what an omitted member is cleared to, or what several calls all give."""
        value = after_of(calls[0], name)
        if not all(equal(after_of(found, name), value) for found in calls) or instant_of(value) is not None:
            return None
        evidence = self.evidence
        if evidence.repeated and evidence.relations.embedding(evidence.type, name) and reference_rule(
            evidence.relations, evidence.type, name, evidence.samples(name, calls)
        ):
            return None  # Calls that each name an entity left the same ones behind by chance.
        is_member = any(name in found.members for found in self.evidence.survey.by_type[self.evidence.type][:200])
        if self.sets_alike and type(value) not in (dict, list):
            return Assignment(name, "set", Constant(value), ordinals=ordinals(calls))
        if is_empty(value) and is_member and self.evidence.varied:
            return Assignment(name, "cleared", Constant(value), ordinals=ordinals(calls))
        if (
            sum(self._changed(found, name) for found in calls) > 1
            and len(ordinals(calls)) > 1
            and not self._may_follow_body(calls)
        ):
            return Assignment(name, "set", Constant(value), ordinals=ordinals(calls))
        return None

    @staticmethod
    def _may_follow_body(calls: Sequence[Observation]) -> bool:
        """Whether every call sent one member with one value, of which the change could be the consequence."""
        first = calls[0].members
        return any(
            all(equal(found.members.get(name, ABSENT), value) for found in calls) for name, value in first.items()
        )

    def _searched(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        if not self.evidence.repeated:
            return None
        evidence, samples = self.evidence, self.evidence.samples(name, calls)
        rule = reference_rule(evidence.relations, evidence.type, name, samples)
        # New UUIDs are unique or renewed, or else unexplained.
        only_uuids = all(update_rules.only_uuids_changed(before_of(o, name), after_of(o, name)) for o in calls)
        if rule is None and len(ordinals(calls)) > 1 and not only_uuids:
            goal = Goal(evidence, name, samples, self.decided)
            decided = [other for other in (*self.decided, evidence.id_field) if other != name]
            rule = Search().first(create_rules.sequence(goal), samples) or evidence.search(name, decided).vary(samples)
        if isinstance(rule, Patched) and not rule.places:
            return None  # A constant in disguise, which `_set` has judged already.
        return Assignment(name, rule.name, rule, ordinals=ordinals(calls)) if rule else None

    def _borrowed(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """The rule by which another write of the type derives this field from one member."""
        for lender in (
            a for a in self.lenders if a.field == name and a.label not in ("echo", "slug") and self.evidence.repeated
        ):
            members = read_members(lender.rule)
            member = members.pop() if len(members) == 1 and name not in members else None
            if member in self.roles and self._holds(name, lender.label, lender.rule, member, calls):
                return Assignment(name, lender.label, lender.rule, member, None, lender.ordinals + ordinals(calls))
        return None

    def _borrow_derived(self) -> None:
        """A member that is stored nowhere feeds the same fields as in a create, also where no update showed it."""
        for lender in self.lenders:
            if lender.field not in self.decided and any(
                self.roles.get(member) == "unshown" for member in read_members(lender.rule)
            ):
                calls = [
                    o
                    for o in self._showing(lender.field)
                    if not self.evidence.is_computed(lender.field, self.evidence.scope(o).fields)
                ]
                if found := self._borrowed(lender.field, calls):
                    self.decided[lender.field] = found

    def _stamp_companions(self) -> None:
        for stamp in [found for found in self.decided.values() if found.label == "stamp"]:
            call = next(found for found in self.observations if found.record.ordinal == stamp.ordinals[0])
            fields = self.evidence.scope(call).fields
            for name, value in (call.after or {}).items():
                creator = update_rules.creator_field(name, fields)
                if name not in self.decided and creator and value is not None and equal(fields[creator], value):
                    self.decided[name] = Assignment(name, "stamp", Constant(value), ordinals=stamp.ordinals)

    def _doubt_clocks(self) -> None:
        for name in (name for name in self.observations[0].after or () if name not in self.decided):
            calls = self._showing(name)
            exempt = words.names_creation(name) or self.evidence.is_computed(name, calls[0].after or {})
            if not exempt and all(names_its_second(found, after_of(found, name)) for found in calls):
                self.doubt = f"{name!r} already named the second in which the call ran, so a stamp would not show"


def _only_ever_earlier(name: str, changed: Sequence[Observation]) -> bool:
    """Whether a clock had moved before each of these calls began, so that something else moved it."""
    moments = [(timestamp(after_of(found, name)), timestamp(before_of(found, name)), found) for found in changed]
    return bool(moments) and all(
        new
        and old
        and old.instant < new.instant < math.floor(found.record.start or 0)
        and (found.record.start or 0) - new.instant < 600
        for new, old, found in moments
    )


def renames_itself(evidence: Evidence) -> int | None:
    """The call, if any, that answered with its entity under another id."""
    for found in evidence.survey.by_target[evidence.target][:8]:
        for _, shown in entity_places(found.record.response.value) if found.before and not found.answered else ():
            alike = found.before and 2 * len(shown.keys() & found.before.fields.keys()) > len(found.before.fields)
            if alike and is_key(shown.get(evidence.id_field)) and as_text(shown[evidence.id_field]) != found.key[2]:
                return found.record.ordinal
    return None
