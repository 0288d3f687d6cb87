"""The repertoire: the recorded reads and writes of each type, as examples that can be made again for other entities."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from attrs import frozen

from rea_sim.learn.observe.explanations import units
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.model.addresses import ByKey
from rea_sim.model.declarations import Declaration
from rea_sim.model.links import Link
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Entity, Key
from rea_sim.model.tools import Call, Tool
from rea_sim.model.types import Route
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Object, equal
from rea_sim.values.pointers import Pointer, at, leaves, walk


@frozen(eq=False)
class Example:
    """A call that the capture holds, or that its paths suggest."""

    call: Call
    ordinal: int | None = None
    """The record whose wording a new call copies. None for a plain read that was never recorded."""
    route: Route | None = None


@frozen(eq=False)
class WriteExample:
    call: Call
    ordinal: int
    effect: str
    address: ByKey
    key: Key
    """Of the entity that it wrote."""
    before: Entity | None
    members: Object
    successor: Key | None = None
    """The entity's key afterwards, if the call changed it."""

    @property
    def type(self) -> str:
        return self.key[0]

    @property
    def holder(self) -> Pointer | None:
        """Where the body holds the members."""
        objects = [(pointer, value) for pointer, value in walk(self.call.body) if type(value) is dict]
        best = max(objects, key=lambda found: len(found[1].keys() & self.members.keys()), default=None)
        return best[0] if best else None

    @property
    def own_members(self) -> Object:
        """Those that stand in the holder under their own names."""
        held = {} if self.holder is None else at(self.call.body, self.holder)
        return {name: value for name, value in held.items() if name in self.members}


@frozen(eq=False)
class Repertoire:
    writes: dict[str, list[WriteExample]]
    """By tool: the successful calls that name their entity by its key."""
    items: dict[str, Example]
    """By type."""
    lists: dict[str, list[Example]]
    """By type: the plainest call of each list, the one that needs least to be known first."""
    documents: dict[str, Example]
    """By write tool: the read of its document."""
    held: dict[str, list[Entity]]
    """By type: the entities that were left when the capture ended."""
    id_fields: dict[str, str]
    links: tuple[Link, ...]
    types: dict[str, str]
    """By write tool: the type that it writes, however it names the entities."""
    tools: dict[str, Tool]
    calls: dict[int, Call]
    outcomes: dict[int, Operation]
    """In timeline order."""
    declared: dict[str, Declaration]
    """By tool: what an OpenAPI document says."""
    schemaless: Collection[str]
    """The types that store any member."""
    moving: dict[str, set[str]]
    """By type: the fields that changed in some entity, or that new ones differ in."""

    def calls_of(self, tool: str) -> list[Call]:
        return [self.calls[ordinal] for ordinal in self.tools[tool].ordinals]

    def successes(self, tool: Tool) -> list[int]:
        return [ordinal for ordinal in tool.ordinals if self.outcomes[ordinal].succeeded]

    def examples(self, type: str, effect: str) -> Iterator[WriteExample]:
        """Those that write one entity come first, and among them the ones that send most."""
        found = (each for calls in self.writes.values() for each in calls if (each.type, each.effect) == (type, effect))
        return iter(
            sorted(found, key=lambda each: (bool(each.address.each or each.address.copies), -len(each.members)))
        )

    def removals(self, type: str) -> list[WriteExample]:
        """One for each delete; failing those, the updates that are named as deletes, and only mark the entity."""
        marks = (
            each for each in self.examples(type, "update") if not each.members and is_named_as_delete(each.call.tool)
        )
        found = list(self.examples(type, "delete")) or list(marks)
        return list({each.call.tool: each for each in reversed(found)}.values())[::-1]


def is_named_as_delete(tool: Tool) -> bool:
    return tool.intent is Intent.REMOVE or not words.DELETE_WORDS.isdisjoint(words.words(tool.template)[-1:])


def repertoire_of(
    survey: Survey, links: Sequence[Link], declared: dict[str, Declaration], schemaless: Collection[str]
) -> Repertoire:
    schema, history = survey.extraction.schema, survey.history
    targets = [target for found in survey.targets.values() for target in found]
    writes: dict[str, list[WriteExample]] = defaultdict(list)
    for target in targets:
        writes[target.tool.name] += _write_examples(survey, target)
    return Repertoire(
        writes=dict(writes),
        items={type: found[0] for type in schema.types if (found := _reads(survey, schema.types[type], "item"))},
        lists={type: _reads(survey, outlets, "list") for type, outlets in schema.types.items()},
        documents={
            target.tool.name: Example(survey.manifest.calls[target.document.ordinal], target.document.ordinal)
            for target in targets
            if target.document
        },
        held={type: list(filter(None, map(history.latest, history.keys(type)))) for type in schema.types},
        id_fields={type: schema.id_field(type) for type in schema.types},
        links=tuple(links),
        types={target.tool.name: target.route.type for target in reversed(targets) if target.address},
        tools=survey.manifest.tools,
        calls=survey.manifest.calls,
        outcomes={record.ordinal: record for record in survey.manifest.records},
        declared=declared,
        schemaless=schemaless,
        moving={type: history.changing(type) | _drawn(survey, type) for type in schema.types},
    )


def _drawn(survey: Survey, type: str) -> set[str]:
    made = [found.after for found in survey.by_type[type] if found.after and not found.before][:2]
    return {name for name in made[0] if not equal(made[0][name], made[-1].get(name))} if made else set()


def _write_examples(survey: Survey, target: Target) -> Iterator[WriteExample]:
    """A call whose entity nothing shows is an example too, unless only that would have told its key."""
    if not isinstance(address := target.address, ByKey):
        return
    observed = {found.record.ordinal: found for found in reversed(survey.by_target[target])}
    for ordinal in (record.ordinal for record in target.calls if record.succeeded):
        if not (call := _first_element(address, survey.manifest.calls[ordinal])):
            continue
        if found := observed.get(ordinal):
            successor = target.successors.get((ordinal, found.key))
            yield WriteExample(call, ordinal, target.effect, address, found.key, found.before, found.members, successor)
        elif target.effect != "create" and not address.each:
            members = at(call.body, target.envelope)
            for _, values in units(address, call):
                key = address.route.key(values)
                yield WriteExample(
                    call, ordinal, target.effect, address, key, None, members if type(members) is dict else {}
                )


def _first_element(address: ByKey, call: Call) -> Call | None:
    """The call for just the first of the entities that it names, if it can be cut down to that."""
    if address.each is None:
        return call
    return address.each.keeping(address.each.as_array(call), lambda indexes: indexes == (0,))


def _reads(survey: Survey, outlets: Sequence[Outlet], kind: str) -> list[Example]:
    found = []
    for outlet in outlets:
        if outlet.kind == kind and outlet.records:
            calls = {record.ordinal: survey.manifest.calls[record.ordinal] for record in outlet.records}
            shown = survey.extraction.sightings.by_record
            ordinal = min(calls, key=lambda n: (_arguments(calls[n]), -len(shown.get(n, ()))))
            found.append(Example(calls[ordinal], ordinal, outlet.route))
    return sorted(found, key=lambda each: (len(each.call.values), _arguments(each.call)))


def _arguments(call: Call) -> int:
    return len(call.query) + (0 if call.body is ABSENT else sum(1 for _ in leaves(call.body)))
