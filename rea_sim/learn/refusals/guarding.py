"""The guards of each way of writing: its own refusals, and those that the rest of the application lends it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.refusals.accepted import Accepted
from rea_sim.learn.refusals.explaining import Message, explanation, recorded_refusals
from rea_sim.model.addresses import ByKey, is_bulk
from rea_sim.model.bodies import BodyForm
from rea_sim.model.guards import (
    Blank,
    Duplicate,
    Guard,
    HasChildren,
    InState,
    Lacks,
    Malformed,
    Mistake,
    OtherColumns,
    Screen,
    Stale,
    WrongColumnType,
    WrongType,
)
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.rules.sources import Sent
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.pointers import EACH

_TYPED_FORMS = ("a date or time", "a UUID")
"""An application that checks JSON types parses these too."""
_CALLS = 200
_TELLING = 4
"""Fewer entities than this have values that all differ by chance."""


class Precedent(NamedTuple):
    """A recorded refusal, and the class of mistake that it answered."""

    by: Accepted
    record: Operation
    mistake: Mistake
    guards: Sequence[Guard]


class Guarding:
    """The answer that one class of mistake got serves that class in every tool."""

    def __init__(self, writes: Sequence[Accepted]) -> None:
        self._writes = writes
        self._precedents = [precedent for accepted in writes for precedent in _precedents(accepted)]

    @property
    def validates(self) -> bool:
        """Whether the application was seen to check a member."""
        return any(each.mistake is Mistake.INVALID and _is_explained(each) for each in self._precedents)

    def of(self, accepted: Accepted, has_columns: bool = False) -> tuple[Guard, ...]:
        """In the order in which they are tried. `has_columns` says that each collection has fields of its own."""
        own = [guard for each in self._precedents if each.by.tool == accepted.tool for guard in each.guards]
        alike = (each for each in self._precedents if each.by.type == accepted.type != "")
        kin = [guard for each in alike if each.by.tool != accepted.tool for guard in each.guards]
        duplicates = self._duplicates(accepted, own + kin)
        found = (
            *self._wrong_types(accepted, has_columns),
            *own,
            *_blanks(accepted, own + kin),
            *(guard for guard in kin if getattr(guard.predicate, "pointer", None) in accepted.sent),
            *self._required(accepted, duplicates),
            *self._stale_versions(accepted),
            *duplicates,
            *self._references(accepted),
            *self._retired(accepted),
            *self._in_use(accepted),
        )
        first: dict[str, Guard] = {}
        for guard in filter(accepted.spared_by, found):
            first.setdefault(repr(guard.predicate), _in_bulk(accepted, self._worded(guard)))
        return *first.values(), *(Guard(repeat, None) for repeat in accepted.finding)

    def screens(self, survey: Survey) -> dict[str, Screen]:
        """For when a tool is withheld. One that writes in several ways, or in none that is known, has only its path."""
        found = {name: screen for name in survey.targets if (screen := _by_path(survey, survey.manifest.tools[name]))}
        for accepted in self._writes:
            target = accepted.target
            observed = {each.record.ordinal for each in survey.by_target[target]}
            # A create that nothing showed was still a create.
            is_sole = target.effect == "create" and not any(
                map(survey.by_target.get, set(survey.targets[accepted.tool]) - {target})
            )
            is_whole = is_sole or all(record.ordinal in observed for record in survey.manifest.successes(target.tool))
            if is_whole and isinstance(address := target.address, ByKey) and not (address.reading or address.condition):
                guards = tuple(guard for guard in self.of(accepted) if guard.ordinal is not None)
                found[accepted.tool] = Screen(address, accepted.form(target.calls[0]), guards)
        return found

    def _worded(self, guard: Guard) -> Guard:
        """A refusal that names another member is reworded to name the guard's own."""
        for shown in (each for each in self._precedents if each.record.ordinal == guard.ordinal and each.guards):
            then, now = _member(shown.guards[0]), _member(guard)
            if then and now and now not in map(_member, shown.guards) and Message(shown.record).names(then):
                return evolve(guard, wording=((then, now),))
        return guard

    def _lending_to(self, accepted: Accepted) -> list[Precedent]:
        """Where only its body tells a refusal from a success, another tool's body would be a wrong answer."""
        alike = (each for each in self._precedents if each.record.endpoint == accepted.target.tool.endpoint)
        is_procedure = bool(accepted.target.tool.procedure)
        return [each for each in alike if is_procedure or each.by.tool == accepted.tool or not each.record.http_status]

    def _nearest(self, mistake: Mistake, accepted: Accepted) -> int | None:
        """The recording of this class of refusal: by the tool, else by its type, else anywhere."""

        def distance(each: Precedent) -> tuple[bool, ...]:
            by = each.by
            return (
                not _is_explained(each),
                each.record.status >= 500,
                by.tool != accepted.tool,
                by.type != accepted.type,
            )

        known = (each for each in self._lending_to(accepted) if each.mistake is mistake)
        nearest = min(known, key=distance, default=None)
        return nearest.record.ordinal if nearest else None

    def _one_status(self, accepted: Accepted) -> int | None:
        """A refusal that may stand for any mistake in a body, where the application tells none apart by status."""
        known = self._lending_to(accepted)
        statuses = {(each.record.status, each.record.http_status) for each in known}
        if len(statuses) == 1 and len({each.mistake for each in known}) > 1:
            return self._nearest(Mistake.INVALID, accepted) or known[0].record.ordinal
        return None

    def _wrong_types(self, accepted: Accepted, has_columns: bool) -> Iterator[Guard]:
        ordinal = self._nearest(Mistake.INVALID, accepted) if self.validates or not accepted.open else None
        if ordinal is not None:
            for name, member in accepted.members.items():
                yield from [Guard(WrongType(name, member.kinds), ordinal)] if member.kinds else ()
                if member.domain and member.domain.name in _TYPED_FORMS and not accepted.open:
                    yield Guard(Malformed((name,), member.domain.name), ordinal)
        if has_columns and accepted.plan:
            decided = frozenset(accepted.plan.form.reserved) if accepted.target.effect == "create" else None
            yield from (Guard(WrongColumnType(), ordinal), Guard(OtherColumns(decided), None))

    def _required(self, accepted: Accepted, duplicates: list[Guard]) -> list[Guard]:
        """Not every member that all calls send is required: only one that names the entity, or its version."""
        if not self.validates or (ordinal := self._nearest(Mistake.INVALID, accepted)) is None or not accepted.type:
            return []
        always = {name: member for name, member in accepted.members.items() if member.required}
        required = [name for name, member in always.items() if member.role == "held-clock"]
        if accepted.target.effect == "create":
            refused = {_unique_field(guard) for guard in duplicates if guard.ordinal is not None}
            unique = [name for name in always if name in refused]
            titles = [name for name in always if name.lower() in words.TITLE_NAMES]
            required += unique or titles or (list(always) if len(accepted.members) == 1 else [])
        return [Guard(Lacks(name), ordinal) for name in required]

    def _stale_versions(self, accepted: Accepted) -> Iterator[Guard]:
        versions = [Stale(name) for name, member in accepted.members.items() if member.role == "held-clock"]
        return (guard for each in self._precedents for guard in each.guards if guard.predicate in versions)

    def _duplicates(self, accepted: Accepted, shown: list[Guard]) -> list[Guard]:
        """Where one type refuses a repeat, a repeated key is refused too, and a repeated name is declined."""
        if (ordinal := self._nearest(Mistake.DUPLICATE, accepted)) is None:
            return []
        of_type = {_unique_field(guard): guard for guard in reversed(shown) if guard.ordinal is not None}
        refused = {_unique_field(guard) for each in self._precedents for guard in each.guards}
        creates, found = accepted.target.effect == "create", []
        if creates and accepted.open and accepted.id_field in refused:
            found.append(Guard(Duplicate(accepted.id_field, Sent((accepted.id_field,))), ordinal))
        for repeat in accepted.repeats:
            if repeat.field == accepted.id_field:
                found.append(Guard(repeat, ordinal if creates or self._one_status(accepted) is not None else None))
            elif repeat.field in of_type:
                found.append(evolve(of_type[repeat.field], predicate=repeat))
                if accepted.is_distinct(repeat.field, anywhere=True):
                    found.append(Guard(evolve(repeat, anywhere=True), None))
            elif refused - {None, accepted.id_field} and _may_be_unique(accepted, repeat.field, refused):
                found.append(Guard(repeat, None))
        return found

    def _references(self, accepted: Accepted) -> Iterator[Guard]:
        """A store with no schema holds any value. An array may drop or make what is not held, so that is declined."""
        for reference in () if accepted.open else accepted.references:
            extents = accepted.survey.whole.extents[reference.link.parent]
            is_missing = "{" not in reference.link.parent and any(not conditions for _, conditions in extents)
            is_strict = EACH not in reference.pointer or bool(accepted.target.tool.procedure)
            ordinal = self._nearest(Mistake.REFERENCE, accepted) or self._one_status(accepted)
            yield Guard(reference, ordinal if is_missing and is_strict else None)
            yield Guard(evolve(reference, labels=()), None)

    def _retired(self, accepted: Accepted) -> Iterator[Guard]:
        """What a soft delete leaves may take no more writes, and nothing may be put under it."""
        own = {state.field for state in accepted.states}
        for other in filter(_retires, self._writes):
            for state in _flags(other.states):
                if other.type == accepted.type and accepted.target.effect == "update" and state.field not in own:
                    yield Guard(state, None)
                parents = (each for each in accepted.references if each.link.parent == other.type)
                yield from (Guard(evolve(each, state=state), None) for each in parents)

    def _in_use(self, accepted: Accepted) -> Iterator[Guard]:
        """Where one entity could not be deleted for what referred to it, others may not be either."""
        if accepted.target.effect == "delete" and self._nearest(Mistake.IN_USE, accepted) is not None:
            links = (link for link in accepted.relations.links if link.parent == accepted.type)
            yield from (Guard(HasChildren(link), None) for link in links)


def _by_path(survey: Survey, tool: Tool) -> Screen | None:
    """For a write at an item's own path, where every call that succeeded named an entity that was held."""
    route, calls = survey.routes.items.get(paths.pattern(tool.template)), survey.manifest.calls
    successes = survey.manifest.successes(tool)[:_CALLS]
    if route is None or route.arguments or tool.intent not in (Intent.CHANGE, Intent.REMOVE) or not successes:
        return None
    is_held = (route.find(survey.before(record), calls[record.ordinal].values) for record in successes)
    return Screen(ByKey(route), BodyForm(optional=True), ()) if all(is_held) else None


def _precedents(accepted: Accepted) -> Iterator[Precedent]:
    """What no predicate explains is classed by its status and its words."""
    for record in recorded_refusals(accepted.survey, accepted.target.tool):
        guards = explanation(accepted, record)
        if guards and guards[0].ordinal is not None and (mistake := guards[0].predicate.mistake):
            is_conflict = mistake is Mistake.INVALID and record.status not in (400, 422, 500)
            yield Precedent(accepted, record, Mistake.STATE if is_conflict else mistake, guards)
        elif record.procedure and accepted.names_nothing_held(record):
            yield Precedent(accepted, record, Mistake.REFERENCE, guards)
        elif Message(record).says(words.REPEAT_WORDS) and record.status != 404:
            yield Precedent(accepted, record, Mistake.DUPLICATE, guards)
        elif record.status in (400, 422) and not accepted.names_nothing_held(record):
            yield Precedent(accepted, record, Mistake.INVALID, guards)
        elif guards:
            yield Precedent(accepted, record, Mistake.STATE, guards)


def _is_explained(precedent: Precedent) -> bool:
    return any(guard.predicate.mistake for guard in precedent.guards)


def _member(guard: Guard) -> str | None:
    """The member that a guard finds missing or invalid."""
    return getattr(guard.predicate, "member", None)


def _unique_field(guard: Guard) -> str | None:
    return guard.predicate.field if isinstance(guard.predicate, Duplicate) else None


def _may_be_unique(accepted: Accepted, field: str, refused: set[str | None]) -> bool:
    """By its name, as a field by which a route finds an entity, or as the first text of a type that has no name."""
    routes = (outlet.route for outlet in accepted.survey.extraction.schema.types[accepted.type])
    if (
        field in refused
        or field.lower() in words.UNIQUE_NAMES
        or any(field in (r.key_field, r.also_by) for r in routes)
    ):
        return True
    texts = [name for name, member in accepted.members.items() if member.required and member.kinds == {"string"}]
    is_named = any(name.lower() in words.UNIQUE_NAMES or name in refused for name in accepted.members)
    return texts[:1] == [field] and not is_named and len({entity.key for entity in accepted.held}) >= _TELLING


def _blanks(accepted: Accepted, guards: list[Guard]) -> list[Guard]:
    """A member that may not be blank may not be left out where every call sends it."""
    blank = [guard for guard in guards if isinstance(guard.predicate, Blank)]
    named = [(guard, accepted.members.get(_member(guard) or "")) for guard in blank]
    creates = accepted.target.effect == "create"
    missing = [
        evolve(g, predicate=Lacks(member.name)) for g, member in named if member and (creates or member.required)
    ]
    return [guard for guard, member in named if member] + missing


def _retires(accepted: Accepted) -> bool:
    tool = accepted.target.tool
    return tool.intent is Intent.REMOVE or not words.DELETE_WORDS.isdisjoint(words.words(tool.template)[-3:])


def _flags(states: list[InState]) -> list[InState]:
    return [state for state in states if state.value is True or (type(state.value) is str and state.value)][:1]


def _in_bulk(accepted: Accepted, guard: Guard) -> Guard:
    """A bulk write may report a bad element and go on, so another tool's refusal only makes it decline.

    A value of the wrong type is met while the body is read, before any element.
    """
    address, calls = accepted.target.address, accepted.survey.manifest.calls
    if guard.ordinal is None or calls[guard.ordinal].tool.name == accepted.tool or not (address and is_bulk(address)):
        return guard
    is_parsed = isinstance(guard.predicate, WrongType | WrongColumnType)
    return guard if is_parsed or accepted.target.tool.procedure else evolve(guard, ordinal=None)
