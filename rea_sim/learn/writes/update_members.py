"""How an update stores each member that it sends."""

from collections import defaultdict
from collections.abc import Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import predicts
from rea_sim.learn.rules.search import Search
from rea_sim.learn.writes import update_rules
from rea_sim.learn.writes.create_rules import Goal
from rea_sim.learn.writes.evidence import Unplannable, ordinals
from rea_sim.learn.writes.storing import stored_rule
from rea_sim.learn.writes.update_fit import Fit, after_of, before_of, names_its_second
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import OPERATORS, Case, Combined
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.sources import Before, Constant, Operation, Sent
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, as_text, equal, show


class SentMembers:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.evidence = fit, fit.evidence

    def store(self, name: str) -> None:
        """Decide a member's role, and the rule for the field of its name."""
        senders = [call for call in self.evidence.observations if name in call.members]
        calls = [call for call in senders if name in (call.after or ()) or name in self.fit.zeroed(call)]
        if name == self.evidence.id_field:
            self.fit.roles[name] = _role_of_identity(name, senders)
        elif not calls:
            self.fit.roles[name] = "unshown"
        else:
            self.fit.roles[name], label, rule = self._stored(name, calls)
            # A version is the application's to move, whatever was sent for it.
            member = None if self.fit.roles[name] in ("held-clock", "replaced") else name
            self.fit.decided[name] = Assignment(name, label, rule, member, None, ordinals(calls))

    def _stored(self, name: str, calls: Sequence[Observation]) -> tuple[str, str, Rule]:
        """The member's role, and its field's label and rule."""
        if rule := self._held_clock(name, calls):
            return "held-clock", "held-clock", rule
        if rule := self._replacing(name, calls):
            return "replaced", "unique", rule
        if rule := self._counting(name, calls):
            return "held-clock", "increment", rule
        if rule := self._operated(name, calls):
            return "operated", "case", rule
        if rule := stored_rule(self.evidence, name, calls):
            return "stored", "echo" if rule == Sent((name,)) else rule.name, rule
        if len({(as_text(call.members[name]), as_text(after_of(call, name))) for call in calls}) == 1:
            return "fixed", "constant", Constant(after_of(calls[0], name))
        odd = next(call for call in reversed(calls) if not equal(call.members[name], after_of(call, name)))
        sent, stored = show(odd.members[name]), show(after_of(odd, name))
        detail = f"{name!r} was sent as {sent} and stored as {stored}, unlike in another call"
        raise Unplannable("unexplained-change", detail, odd.record.ordinal)

    def _held_clock(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A clock that is sent as held, and then stamped."""
        first = calls[0]
        moved = any(not equal(after_of(call, name), before_of(call, name)) for call in calls)
        if not moved and any(self._is_stamped(first, other) for other in first.members if other != name):
            return None
        if not all(self._is_stamped(call, name) for call in calls):
            return None
        moment = timestamp(after_of(first, name))
        return Clock(moment.format) if moment else None

    def _is_stamped(self, call: Observation, name: str) -> bool:
        old, new = before_of(call, name), after_of(call, name)
        if not equal(call.members[name], old) or not (moment := timestamp(new)):
            return False
        if equal(new, old):
            return names_its_second(call, new)
        return predicts(Clock(moment.format), self.evidence.samples(name, [call])[0])

    def _replacing(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A version that is replaced by a new UUID."""
        if not all(tokens.is_uuid(after_of(call, name)) for call in calls):
            return None
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.fit.decided)
        return Search().first(update_rules.unique(goal), self.evidence.samples(name, self.fit.showing(name)))

    def _counting(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A version number that is sent as held, and stored one higher."""
        if len(calls) < 2 or not all(equal(call.members[name], before_of(call, name)) for call in calls):
            return None
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.fit.decided)
        return Search().first(update_rules.increment(goal), goal.samples)

    def _operated(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A member that is an object naming an operation on the held value, or else is stored as sent."""
        inner = (key for call in calls if type(value := call.members[name]) is dict for key in value)
        word = next((key for key in inner if words.squashed(key) in words.OPERATION_MEMBERS), None)
        if word is None or not self.evidence.repeated:
            return None
        subject, groups = Operation(name, word), defaultdict(list)
        for sample in self.evidence.samples(name, calls):
            groups[subject.value(sample.scope)].append(sample)
        cases: dict[Json, Rule] = {None: Sent((name,))}
        for operation, samples in groups.items():
            operands = [Sent((name, key)) for key in samples[0].scope.members[name]] if operation else []
            rules = [Combined(Before((name,)), operator, operand) for operator in OPERATORS for operand in operands]
            if not (rule := Search().first(rules or [Sent((name,))], samples)):
                return None
            cases[operation] = rule
        return Case(subject, tuple(cases.items()))


def _role_of_identity(name: str, senders: Sequence[Observation]) -> str:
    """Every call sends the entity's own id, or every call sends one other value, which the application ignores."""
    sent = [(as_text(call.members[name]), call.key[2]) for call in senders]
    if all(value == own for value, own in sent):
        return "identity"
    if len({value for value, _ in sent}) == 1 and all(value != own for value, own in sent):
        return "fixed"
    detail = f"the calls send {name!r} in ways that cannot all be served"
    raise Unplannable("unexplained-change", detail, senders[-1].record.ordinal)
