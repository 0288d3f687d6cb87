"""Plans for creates: a rule for each field, fitted on every call of the tool."""

from collections.abc import Iterable, Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import predicts
from rea_sim.learn.rules.search import Search
from rea_sim.learn.writes import create_rules
from rea_sim.learn.writes.create_rules import Goal, Proposer
from rea_sim.learn.writes.evidence import Evidence, Unplannable, ordinals
from rea_sim.learn.writes.references import known_objects, reference_rule
from rea_sim.learn.writes.storing import read_members, stored_rule
from rea_sim.model.invariants import Tally
from rea_sim.model.links import PARENT
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Template
from rea_sim.model.rules.lookups import Known, Resolved
from rea_sim.model.rules.sources import Constant, Field, Linked, PathValue, Sent, Unexplained
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, as_text, equal, show
from rea_sim.values.pointers import replace_at


class CreateFitter:
    def __init__(self, evidence: Evidence, observations: Sequence[Observation] | None = None) -> None:
        self.evidence = evidence
        self.observations = evidence.observations if observations is None else observations
        self.decided: dict[str, Assignment] = {}
        self.misfits: list[str] = []
        """The fields whose rule some call does not bear out."""

    def fit(self) -> tuple[Assignment, ...]:
        if looked_up := self._looked_up():
            return looked_up
        names = dict.fromkeys(name for found in self.observations for name in found.after or () if name != PARENT)
        pending = [n for n in names if not all(self.evidence.is_computed(n, o.after or {}) for o in self.observations)]
        pending.sort(key=lambda name: name != self.evidence.id_field)
        for step in (self._sent, self._early, self._late, self._searched, self._searched, self._by_member):
            for name in [name for name in pending if name not in self.decided]:
                if found := step(name, self._showing(name)):
                    self.decided[name] = found
        for name in [name for name in pending if name not in self.decided]:
            self.decided[name] = self._as_the_exemplar(name)
        identity = self.decided.get(self.evidence.id_field)
        first = identity and not any(isinstance(rule, Field | Linked) for rule in identity.rules())
        ordered = sorted(self.decided.values(), key=lambda assignment: not (first and assignment is identity))
        return (*self._placed(), *ordered, *self._counted())

    def _showing(self, name: str) -> list[Observation]:
        """The calls that say what the field is: those that show it, and those in whose view it would have shown."""
        showing = [found for found in self.observations if name in (found.after or ())]
        alike = [
            o
            for o in self.observations
            if o in showing
            or any(
                (o.shown_by is None) == (s.shown_by is None) and (bool(o.read_back) or name not in s.read_back)
                for s in showing
            )
        ]
        free = [found for found in alike if not self.evidence.is_computed(name, found.after or {})]
        return sorted(free, key=lambda found: found not in showing)

    def _first(self, name: str, calls: Sequence[Observation], proposers: Iterable[Proposer]) -> Assignment | None:
        goal = Goal(self.evidence, name, self.evidence.samples(name, calls), self.decided)
        for propose in proposers:
            if rule := Search().first(propose(goal), goal.samples):
                return Assignment(name, propose.__name__, rule, ordinals=ordinals(calls))
        return None

    def _sent(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        senders = [found for found in calls if name in found.members]
        rule = stored_rule(self.evidence, name, senders) if senders else None
        if rule is None:
            return None
        rest = [found for found in calls if name not in found.members]
        default = self._first(name, rest, (*create_rules.EARLY, create_rules.constant)) if rest else None
        if rest and default is None:
            default = self._searched(name, rest)
            if default is None:
                self.misfits.append(name)
        otherwise = default.rule if default and default.rule != Constant(ABSENT) else None
        return Assignment(name, "echo" if rule == Sent((name,)) else rule.name, rule, name, otherwise, ordinals(calls))

    def _early(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        return self._first(name, calls, create_rules.EARLY)

    def _late(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        found = self._first(name, calls, create_rules.LATE)
        if (
            found
            and found.label == "constant"
            and self.evidence.repeated
            and self.evidence.relations.embedding(self.evidence.type, name)
        ):
            searched = self._searched(name, calls)
            return searched if searched and not isinstance(searched.rule, Constant) else found
        return found

    def _searched(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        if not self.evidence.repeated:
            return None
        samples = self.evidence.samples(name, calls)
        rule = reference_rule(self.evidence.relations, self.evidence.type, name, samples)
        rule = rule or self.evidence.search(name, list(self.decided)).find(samples)
        return Assignment(name, rule.name, rule, ordinals=ordinals(calls)) if rule else None

    def _by_member(self, name: str, calls: Sequence[Observation]) -> Assignment | None:
        """A field that follows a member when that is sent, and has a rule of its own when it is not."""
        for member in dict.fromkeys(member for found in calls for member in found.members):
            senders, rest = [o for o in calls if member in o.members], [o for o in calls if member not in o.members]
            sent = (self._renamed(name, member, senders) or self._strong(name, senders)) if rest else None
            if not sent or member not in read_members(sent):
                continue
            if default := self._strong(name, rest) or self._steady(name, rest):
                return Assignment(name, sent.name, sent, member, default, ordinals(calls))
        return None

    def _renamed(self, name: str, member: str, calls: Sequence[Observation]) -> Rule | None:
        """A member stored under another name: one spelled alike, or one whose different values the field followed."""
        samples = self.evidence.samples(name, calls)
        values = {as_text(sample.target) for sample in samples if type(sample.target) is not bool}
        telling = words.squashed(member) == words.squashed(name) or len(values) > 1
        return Search().first([Sent((member,))], samples) if telling and self.evidence.repeated else None

    def _steady(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        found = self._first(name, calls, [create_rules.constant])
        return found.rule if found else None

    def _strong(self, name: str, calls: Sequence[Observation]) -> Rule | None:
        """A rule that one call is enough for: it gives a long value, or a whole entity, that cannot match by chance."""
        samples = self.evidence.samples(name, calls)
        if found := self._first(name, calls, [create_rules.copy]):
            return found.rule
        if rule := reference_rule(self.evidence.relations, self.evidence.type, name, samples):
            return rule
        if len(show(samples[0].target)) < 10:
            return None
        search = self.evidence.search(name, list(self.decided))
        rule = search.vary(samples)
        return rule if isinstance(rule, Resolved | Linked | Sent | Field) or len(calls) > 1 else None

    def _as_the_exemplar(self, name: str) -> Assignment:
        calls = self._showing(name)
        found = self._first(name, calls[:1], (*create_rules.EARLY, *create_rules.LATE))
        assert found is not None
        wrong = next(
            (o for o, s in zip(calls, self.evidence.samples(name, calls), strict=True) if not predicts(found.rule, s)),
            None,
        )
        if wrong and self._may_go_without(name, calls):
            return Assignment(name, "unknown", Assumed(), ordinals=ordinals(calls))
        if wrong and found.label in ("clock", *create_rules.GENERATED):
            recorded = show((wrong.after or {}).get(name, ABSENT))
            detail = f"{name!r} should be {found.describe()}, and was {recorded}"
            raise Unplannable("unexplained-change", detail, wrong.record.ordinal)
        if wrong and name in wrong.members and isinstance(found.rule, Constant):
            return Assignment(name, "constant", Unexplained(found.rule.constant), ordinals=found.ordinals)
        if name not in self.evidence.volatile:
            self.misfits.append(name)
        return found

    def _may_go_without(self, name: str, calls: Sequence[Observation]) -> bool:
        """Whether the call can be answered without a field, and every read that shows the field be declined."""
        evidence = self.evidence
        answered = any(name in found.answered[1] for found in calls if found.answered)
        sent = any(name in found.members for found in calls)
        spellings = evidence.survey.extraction.spellings
        looks = {sighting.look for sighting in evidence.survey.extraction.sightings.by_type[evidence.type]}
        missed = all(name in (spellings[look].required or ()) for look in looks if name in spellings[look].shown)
        return (
            evidence.repeated
            and missed
            and not (answered or sent or name == evidence.id_field or name in evidence.volatile)
        )

    def _placed(self) -> list[Assignment]:
        template = self.evidence.target.route.parent_template
        parts: list[str | Rule] = []
        for segment in paths.split(template):
            index = sum(isinstance(part, Rule) for part in parts)
            parts += ["/", PathValue(index) if paths.is_parameter(segment) else segment]
        return [Assignment(PARENT, "path", Template(tuple(parts)))] if template else []

    def _counted(self) -> list[Assignment]:
        """A count that only some views show starts at nothing."""
        zeros: dict[str, Assignment] = {}
        for tally in self.evidence.relations.invariants:
            if (
                isinstance(tally, Tally)
                and tally.keeps[0] == self.evidence.type
                and (name := tally.keeps[1]) not in self.decided
            ):
                held = zeros[name].rule.value(Scope({})) if name in zeros else ABSENT
                zeros[name] = Assignment(
                    name, "count", Constant(replace_at(held, tally.pointer[1:], 0)), ordinals=tally.ordinals
                )
        return list(zeros.values())

    def _looked_up(self) -> tuple[Assignment, ...]:
        """A create that sends nothing but a key, and adds an object that the capture knows by that key."""
        evidence, route = self.evidence, self.evidence.target.route
        if route.key_from is None or not evidence.repeated or any(found.members for found in self.observations):
            return ()
        example = self.observations[0].after or {}
        known = (
            known_objects(evidence.relations, evidence.type, (), example, evidence.id_field)
            if evidence.id_field in example
            else {}
        )
        earlier = all(any(e.key != o.key and e.id == o.key[2] for e in evidence.held) for o in self.observations[:1])
        if (
            len(example) < 3
            or not all(equal(known.get(o.key[2]), o.after) for o in self.observations)
            or not (earlier or len(known) > 2)
        ):
            return ()
        return tuple(
            Assignment(
                name,
                "reference",
                Known({key: found[name] for key, found in known.items()}, evidence.id_field, PathValue(route.key_from)),
                ordinals=ordinals(self.observations),
            )
            for name in example
        )
