"""What is known so far of an update's plan, and the fields of one call before and after it."""

import math

from attrs import Factory, define

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.storing import zeroed
from rea_sim.model.plans import Assignment
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal
from rea_sim.values.pointers import each_at


def before_of(call: Observation, name: str) -> Json:
    return call.before.fields.get(name, ABSENT) if call.before else ABSENT


def after_of(call: Observation, name: str) -> Json:
    return (call.after or {}).get(name, ABSENT)


def names_its_second(call: Observation, value: Json) -> bool:
    """Whether a clock in whole seconds names the second in which a call ran, so that a stamp would not show."""
    moment, record = timestamp(value), call.record
    if not moment or moment.instant % 1:
        return False
    return math.floor(record.start or 0) <= moment.instant <= (record.end or 0)


@define
class Fit:
    evidence: Evidence
    decided: dict[str, Assignment] = Factory(dict)
    """By field."""
    roles: dict[str, str] = Factory(dict)
    """By member: what the application does with it."""

    def showing(self, name: str) -> list[Observation]:
        return [call for call in self.evidence.observations if name in (call.after or ())]

    def zeroed(self, call: Observation) -> set[str]:
        """One call cannot tell a zero that is left out from a member that is lost."""
        return zeroed(call) if self.evidence.repeated else set()

    def is_computed(self, call: Observation, name: str) -> bool:
        return self.evidence.is_computed(name, self.evidence.scope(call).fields)

    def changed(self, call: Observation, name: str) -> bool:
        """Whether a call changed a field without sending it."""
        evidence, old, new = self.evidence, before_of(call, name), after_of(call, name)
        if name in call.members or name in evidence.volatile or equal(old, new) or self.is_computed(call, name):
            return False
        if old is ABSENT:
            return evidence.is_shown(name) and name in call.familiar
        return name not in evidence.relations.kept(evidence.type) or self._holds_others(call, name)

    def _holds_others(self, call: Observation, name: str) -> bool:
        """The survey does not follow other entities, so only a change in which of them a field holds is the call's."""
        embedding = self.evidence.relations.embedding(self.evidence.type, name)
        if embedding is None:
            return False
        link, state = embedding.link, self.evidence.survey.history.before(call.step)
        old, new = before_of(call, name), after_of(call, name)
        held = [key for key in each_at({name: old}, link.pointer) if link.named(state, key, call.key[1])]
        holds = each_at({name: new}, link.pointer)
        return sorted(map(as_text, held)) != sorted(map(as_text, holds)) and bool(held or new)
