"""Plans for updates and actions: how each sent member is stored, and a rule for each change that was not sent."""

from collections.abc import Sequence

from rea_sim.learn.structure.outlets import entity_places
from rea_sim.learn.writes import update_rules
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.update_changes import UnsentChanges
from rea_sim.learn.writes.update_fit import Fit, after_of, names_its_second
from rea_sim.learn.writes.update_members import SentMembers
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.sources import Constant
from rea_sim.values import words
from rea_sim.values.json import as_text, equal, is_key

_FIRST_CALLS = 8


class UpdateFitter:
    def __init__(self, evidence: Evidence, lenders: Sequence[Assignment]) -> None:
        """`lenders` are the assignments of the type's other writes."""
        self.evidence, self.calls, self.lenders = evidence, evidence.observations, lenders
        self._fit = Fit(evidence)
        self.roles = self._fit.roles
        self.doubt = ""
        """Why no read can confirm the plan."""

    def fit(self, replaces: bool) -> tuple[Assignment, ...]:
        members, changes = SentMembers(self._fit), UnsentChanges(self._fit, self.lenders)
        self._check_identity()
        for name in dict.fromkeys(name for call in self.calls for name in call.members):
            members.store(name)
        if not replaces:
            self._check_nothing_lost()
        changed = (name for call in self.calls for name in call.after or () if self._fit.changed(call, name))
        for name in dict.fromkeys(changed):
            changes.explain(name)
        changes.reset_the_rest()
        self._stamp_companions()
        changes.borrow_derived()
        self._doubt_clocks()
        return tuple(self._fit.decided.values())

    def _check_identity(self) -> None:
        name = self.evidence.id_field
        for call in self.calls:
            if is_key(identity := after_of(call, name)) and as_text(identity) != call.key[2]:
                detail = f"it changed {name!r}, which is the entity's identity"
                raise Unplannable("unexplained-change", detail, call.record.ordinal)

    def _check_nothing_lost(self) -> None:
        for call in self.calls:
            if lost := call.dropped - self._fit.zeroed(call):
                detail = f"the entity lost its {min(lost)!r}"
                raise Unplannable("unexplained-change", detail, call.record.ordinal)

    def _stamp_companions(self) -> None:
        """Where one field takes the acting user, so does another that showed no change because it held that user."""
        decided = self._fit.decided
        for stamp in [found for found in decided.values() if found.label == "stamp"]:
            call = next(call for call in self.calls if call.record.ordinal == stamp.ordinals[0])
            fields = self.evidence.scope(call).fields
            for name, value in (call.after or {}).items():
                creator = update_rules.creator_field(name, fields)
                if name not in decided and creator and value is not None and equal(fields[creator], value):
                    decided[name] = Assignment(name, "stamp", Constant(value), ordinals=stamp.ordinals)

    def _doubt_clocks(self) -> None:
        for name in (name for name in self.calls[0].after or () if name not in self._fit.decided):
            calls = self._fit.showing(name)
            exempt = words.names_creation(name) or self.evidence.is_computed(name, calls[0].after or {})
            if not exempt and all(names_its_second(call, after_of(call, name)) for call in calls):
                self.doubt = f"{name!r} already named the second in which the call ran, so a stamp would not show"


def renames_itself(evidence: Evidence) -> int | None:
    """The call, if any, that answered with its entity under another id."""
    for call in evidence.survey.by_target[evidence.target][:_FIRST_CALLS]:
        if not call.before or call.answered:
            continue
        for _, shown in entity_places(call.record.response.value):
            alike = 2 * len(shown.keys() & call.before.fields.keys()) > len(call.before.fields)
            if alike and is_key(identity := shown.get(evidence.id_field)) and as_text(identity) != call.key[2]:
                return call.record.ordinal
    return None
