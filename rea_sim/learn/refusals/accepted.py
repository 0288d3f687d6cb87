"""What one way of writing was seen to accept. A refusal is explained by how its call differs from these."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.learn.observe.survey import Survey, loose_form
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.relations.links import noun_of
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.addresses import ByQuery, NotHeld, Part
from rea_sim.model.bodies import BodyForm, Member, unwrap
from rea_sim.model.guards import Duplicate, Guard, InState, Reference
from rea_sim.model.links import PARENT, Link
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Plan
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.sources import Constant, PathValue, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.state import Entity, State
from rea_sim.model.types import EntityType
from rea_sim.values import paths, words
from rea_sim.values.json import Json, as_text, equal, is_key, kind
from rea_sim.values.pointers import Pointer, each_at, generalised, leaves, spell
from rea_sim.values.tokens import is_digits

_CALLS, _FIRST_FEW = 200, 16
"""The bounds keep learning linear."""


@frozen(eq=False, slots=False)
class Accepted:
    survey: Survey
    relations: Relations
    target: Target
    plan: Plan | None
    """It says more exactly what becomes of each member. The calls alone say enough."""
    open: bool
    """Whether the type stores any member."""

    @property
    def tool(self) -> str:
        return self.target.tool.name

    @property
    def type(self) -> str:
        return self.target.route.type if self.target.address else ""

    @property
    def id_field(self) -> str:
        return self.survey.extraction.schema.id_field(self.type) if self.type else ""

    @property
    def held(self) -> Sequence[Entity]:
        return self.relations.held.get(self.type, ())

    @cached_property
    def calls(self) -> list[tuple[State, Part]]:
        """What each successful call sent for each entity, with the state that it met."""
        survey = self.survey
        if self.type:
            return [(survey.history.before(each.step), each.part) for each in survey.by_target[self.target][:_CALLS]]
        return [(survey.before(record), part) for record in self.target.calls[:_CALLS] if (part := self.part(record))]

    def part(self, record: Operation) -> Part | None:
        """What a call sent for its first entity, if it names one as the successful calls did."""
        return found if isinstance(found := self._addressed(record), Part) else None

    def names_nothing_held(self, record: Operation) -> bool:
        return isinstance(self._addressed(record), NotHeld)

    def _addressed(self, record: Operation) -> Part | Refused | None:
        call, address = self.survey.manifest.calls[record.ordinal], self.target.address
        if address is None:
            members = unwrap(call.body, self.plan.form.envelope if self.plan else ())
            return None if members is None else Part(call.path, None, members)
        if isinstance(address, ByQuery):
            return None
        try:
            type = EntityType(self.type, self.id_field)
            return next(iter(address.parts(self.survey.before(record), type, self.form(record), call)), None)
        except Refused as error:
            return error

    def form(self, record: Operation) -> BodyForm:
        return loose_form(self.target, self.survey.manifest.calls[record.ordinal])

    def spared_by(self, guard: Guard) -> bool:
        return not any(guard.fires(state, self.type, part) for state, part in (*self.calls, *self._made_nothing))

    @cached_property
    def finding(self) -> list[Duplicate]:
        """The repeats with which a create succeeded and made nothing, as one that finds or creates does."""
        calls = self._made_nothing
        return [each for each in self.repeats if any(each.holds(state, self.type, part) for state, part in calls)]

    @cached_property
    def _made_nothing(self) -> list[tuple[State, Part]]:
        """The successful calls of a create that no observation is of, such as one that found its entity there."""
        survey, tool = self.survey, self.target.tool
        others = (call for call in survey.manifest.successes(tool)[:_CALLS] if not survey.by_record.get(call.ordinal))
        parts = ((call, self.part(call)) for call in others if self.target.effect == "create")
        return [(survey.before(call), part) for call, part in parts if part]

    @cached_property
    def members(self) -> dict[str, Member]:
        if self.plan:
            return self.plan.form.members
        found = {}
        for name in dict.fromkeys(name for _, part in self.calls for name in part.members):
            sent = [part.members[name] for _, part in self.calls if name in part.members]
            kinds = frozenset(map(kind, self.values_at((name,)) or sent)) | frozenset(map(kind, sent))
            is_typed = len(kinds - {"null"}) == 1 and not self.open
            always = len(sent) == len(self.calls) and self.target.effect == "create"
            found[name] = Member(name, kinds if is_typed else frozenset(), always)
        return found

    @cached_property
    def sent(self) -> dict[Pointer, list[Json]]:
        """The scalars that calls sent, by place."""
        found = defaultdict(list)
        for _, part in self.calls:
            for pointer, value in leaves(part.members):
                found[generalised(pointer)].append(value)
        return dict(found)

    def values_at(self, pointer: Pointer) -> list[Json]:
        """Those that calls sent, and those that entities hold where the place is stored as sent."""
        held = self.held if pointer[0] in self._echoed else ()
        return [*self.sent.get(pointer, ()), *(value for entity in held for value in each_at(entity.fields, pointer))]

    @cached_property
    def _echoed(self) -> set[str]:
        shown = [each for each in self.survey.by_target[self.target][:_FIRST_FEW] if each.after is not None]
        pairs = [
            (name, equal(sent, (each.after or {}).get(name))) for each in shown for name, sent in each.members.items()
        ]
        return {name for name, _ in pairs} - {name for name, same in pairs if not same}

    @cached_property
    def repeats(self) -> list[Duplicate]:
        """For each field that a call decides and that no two siblings share, the identity first."""
        found = [repeat for repeat in self.decided if self.is_distinct(repeat.field)]
        return sorted(found, key=lambda repeat: repeat.field != self.id_field)

    @cached_property
    def decided(self) -> list[Duplicate]:
        """For each field that a call decides."""
        rules: dict[str, Rule] = {name: Sent((name,)) for name in sorted(self._echoed)} | dict(self._key_in_path())
        for assignment in self.plan.assignments if self.plan else ():
            if all(isinstance(rule, Sent | PathValue | Transform) for rule in assignment.rule.walk()):
                rules[assignment.field] = assignment.rule
        return [Duplicate(field, rule) for field, rule in rules.items()]

    def _key_in_path(self) -> Iterator[tuple[str, Rule]]:
        for found in self.survey.by_target[self.target][:1] if self.target.effect == "create" else ():
            values = list(map(paths.decoded, found.part.values))
            if values[-1:] == [found.key[2]] and self.target.route.key_from is not None:
                yield self.id_field, PathValue(len(values) - 1)

    def is_distinct(self, field: str, anywhere: bool = False) -> bool:
        """Whether no two siblings share a value of a field; with `anywhere`, no two entities."""
        latest = {
            entity.key: (anywhere or (entity.collection, entity.fields.get(PARENT)), as_text(value))
            for entity in self.held
            if is_key(value := entity.fields.get(field))
        }
        return bool(latest) and len(set(latest.values())) == len(latest)

    @cached_property
    def states(self) -> list[InState]:
        """Those in which it leaves every entity."""
        assignments = self.plan.assignments if self.plan else ()
        return [
            InState(a.field, a.rule.constant) for a in assignments if a.label == "set" and isinstance(a.rule, Constant)
        ]

    @cached_property
    def references(self) -> list[Reference]:
        """The places in which every call sent the keys of entities that its own then, or until then, referred to."""
        links = [link for link in self.relations.links_from(self.type) if link.field]
        keyed = (pointer for pointer, values in self.sent.items() if any(map(is_key, values)))
        found = (next((each for link in links for each in self._references(pointer, link)), None) for pointer in keyed)
        return [each for each in found if each]

    def _references(self, pointer: Pointer, link: Link) -> Iterator[Reference]:
        calls = [each for each in self.survey.by_target[self.target][:_FIRST_FEW] if each.after is not None]
        uses = []
        for found in calls:
            state = self.survey.before(found.record)
            versions = filter(None, (found.before, Entity(found.key, found.after or {})))
            parents = [parent.fields for version in versions for parent in link.parents(state, version)]
            uses += [(value, parents) for value in each_at(found.members, pointer) if is_key(value)]
        said = set(words.stems(spell(pointer)))
        is_named = not said.isdisjoint({*words.stems(str(link.pointer[0])), *noun_of(link.parent)} - {"id"})
        # Any small number may equal an id by chance, and any stored text a field of the parent.
        numbers = any(is_digits(as_text(value)) for value, _ in uses)
        if not uses or not uses[0][1] or (not is_named and (numbers or pointer[0] in self._echoed)):
            return
        for field in (link.field, *(() if numbers else uses[0][1][0])):
            names = (any(as_text(parent.get(field)) == as_text(value) for parent in parents) for value, parents in uses)
            if all(names) and self._identifies(link.parent, field):
                labels = sorted(words.UNIQUE_NAMES & self.survey.fields[link.parent] - {field})
                yield Reference(pointer, link, field, labels=() if numbers else tuple(labels))

    def _identifies(self, type: str, field: str) -> bool:
        latest = {
            entity.key: (entity.collection, as_text(entity.fields.get(field))) for entity in self.relations.held[type]
        }
        return len(set(latest.values())) == len(latest)
