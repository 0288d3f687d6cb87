"""The calls that would settle a question. The same steps are printed as advice, and run on a live application."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Protocol, TypeAlias

from attrs import evolve

from rea_sim.model.links import Link
from rea_sim.model.state import Entity
from rea_sim.model.tools import Call
from rea_sim.questions import witnesses
from rea_sim.questions.aims import aimed, naming_values, sending_as_held, typed_like, with_value
from rea_sim.questions.fresh import Fresh
from rea_sim.questions.question import Doubt, Question
from rea_sim.questions.repertoire import Example, Repertoire, WriteExample
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import at, replace_at

Change: TypeAlias = Callable[[Call], Call]


class Bench(Protocol):
    """Where experiments are made."""

    def subject(self, type: str) -> Entity | None:
        """An entity that may be written, other than the one that was given last where there is a choice."""

    def home(self, type: str) -> Entity | None:
        """The entity under which to make children, where not under the recorded one."""

    def read(self, example: Example, entity: Entity | None = None) -> Entity | None:
        """Gives the entity as the answer shows it."""

    def write(self, example: WriteExample, call: Call, entity: Entity | None) -> Entity | None:
        """Gives the entity that the call wrote, or None if it was refused."""

    def discard(self, entity: Entity) -> None:
        """An entity that an experiment may have left odd, and that could then confuse the next."""

    def repeat(self, example: Example) -> None:
        """A recorded write that cannot be aimed at a subject."""


class Experimenter:
    def __init__(self, repertoire: Repertoire, bench: Bench, fresh: Fresh) -> None:
        self._repertoire, self._bench, self._fresh = repertoire, bench, fresh
        self._homebound = {*repertoire.schemaless, *_tied_to_siblings(repertoire)}
        """The types that are made under their recorded parent: it may decide what they hold, or hold what they name."""

    def settle(self, question: Question) -> None:
        repertoire = self._repertoire
        if question.doubt in (Doubt.UNREAD, Doubt.ARGUMENT):
            for example in question.reads:
                self._bench.read(example)
        elif question.doubt is Doubt.NEW_PARENT:
            self._read_under_new(question.member, question.reads[0])
        elif not (examples := repertoire.writes.get(question.tool)):
            self._repeat_between_reads(question)
        elif question.withholds:
            self._vary(examples, question)
        else:
            self._try(max(examples, key=lambda each: len(each.own_members)), question)

    def make(self, type: str, change: Change | None = None) -> Entity | None:
        """A new entity. Where the application refuses fresh values, only the texts are changed."""
        examples = [each for each in self._repertoire.examples(type, "create") if not each.address.copies][:2]
        for example, texts_only in product(examples, (False, True)):
            if made := self._trial(example, None, change, texts_only=texts_only):
                return made
        if not examples or self._at_home(examples[0]) is examples[0]:
            return None
        self._homebound.add(type)
        return self.make(type, change)

    def _at_home(self, example: WriteExample) -> WriteExample:
        """A new child may move its parent and its siblings, so it is made under a parent of the bench's own."""
        links = (link for link in self._repertoire.links if link.child == example.type and not link.pointer)
        link = next(links, None) if example.effect == "create" and example.type not in self._homebound else None
        if not (link and (parent := self._bench.home(link.parent)) and (move := _referring(example, link, parent))):
            return example
        return evolve(
            example, call=move(example.call), key=(example.type, link.collection_under(parent), example.key[2])
        )

    def _read_under_new(self, type: str, read: Example) -> None:
        """Two, since what one new parent comes with may be chance."""
        for parent in filter(None, (self.make(type), self.make(type))):
            self._bench.read(evolve(read, call=evolve(read.call, values=naming_values(parent))))

    def _repeat_between_reads(self, question: Question) -> None:
        repertoire, tool = self._repertoire, self._repertoire.tools[question.tool]
        ordinal = (repertoire.successes(tool) or tool.ordinals)[0]
        written, document = repertoire.types.get(tool.name, ""), repertoire.documents.get(tool.name)
        reads = [document] if document else repertoire.lists.get(written, [])[:1]
        reads = reads or witnesses.near(repertoire, repertoire.calls[ordinal])
        for read in reads:
            self._bench.read(read)
        self._bench.repeat(Example(repertoire.calls[ordinal], ordinal))
        for read in reads:
            self._bench.read(read)

    def _vary(self, examples: list[WriteExample], question: Question) -> None:
        """Two more calls, on different entities and with different values."""
        calls = self._repertoire.calls
        witness = [Example(calls[question.witness], question.witness)] if question.witness in calls else []
        for example in examples[0], examples[-1]:
            for read in witness:
                self._bench.read(read)
            entity = self._subject(example)
            if not self._trial(example, entity):
                self._trial(example, entity, texts_only=True)
        for read in witness:
            self._bench.read(read)

    def _subject(self, example: WriteExample) -> Entity | None:
        return None if example.effect == "create" and not example.address.copies else self._bench.subject(example.type)

    def _try(self, example: WriteExample, question: Question) -> None:
        if question.doubt is Doubt.DUPLICATE:
            other = self._bench.subject(example.type)
            if other is None or question.member not in other.fields:
                return
            question = evolve(question, value=other.fields[question.member])
        elif question.doubt is Doubt.MALFORMED:
            question = evolve(question, value=self._fresh.key(question.value))
        elif question.doubt in (Doubt.SIBLING, Doubt.FIELD):
            question = evolve(question, value=self._fresh.unusual(example.type, question.member, question.value))
        entity = self._subject(example)
        if question.doubt is Doubt.MISSING_TARGET:
            self._when_gone(example, entity)
        elif question.doubt is Doubt.REFERENCED:
            self._when_referenced(example, entity, question.member)
        elif question.doubt in (Doubt.REPEAT, Doubt.STALE):
            # The second call knows the entity only as it was before the first.
            if self._trial(example, entity, texts_only=True):
                self._trial(example, entity, texts_only=True, looks_first=False)
        elif odd := self._trial(example, entity, _setting(example, question.member, question.value), texts_only=True):
            self._bench.discard(odd)

    def _when_gone(self, example: WriteExample, entity: Entity | None) -> None:
        deletes = [example] if example.effect == "delete" else self._repertoire.examples(example.type, "delete")
        if entity and (delete := next(iter(deletes), None)) and self._trial(delete, entity):
            self._trial(example, entity, texts_only=True, looks_first=False)

    def _when_referenced(self, example: WriteExample, parent: Entity | None, child_type: str) -> None:
        create = next(self._repertoire.examples(child_type, "create"))
        links = (link for link in self._repertoire.links if (link.child, link.parent) == (child_type, example.type))
        change = next(filter(None, (_referring(create, link, parent) for link in links)), None) if parent else None
        if change and (child := self._trial(create, None, change, texts_only=True)) and self._trial(example, parent):
            self._look(child)

    def _trial(
        self,
        example: WriteExample,
        entity: Entity | None,
        change: Change | None = None,
        *,
        texts_only: bool = False,
        looks_first: bool = True,
    ) -> Entity | None:
        """One write with fresh values, between the reads that show it."""
        example = self._at_home(example)
        if looks_first and entity:
            entity = self._look(entity)
        elif looks_first and (read := witnesses.list_of(self._repertoire, Entity(example.key, example.members))):
            self._bench.read(read)
        if (call := self._call(example, entity, texts_only)) is None:
            return None
        written = self._bench.write(example, change(call) if change else call, entity)
        return self._look(written) if written else None

    def _look(self, entity: Entity) -> Entity:
        for witness in witnesses.item_of, witnesses.list_of:
            if read := witness(self._repertoire, entity):
                entity = self._bench.read(read, entity) or entity
        return entity

    def _call(self, example: WriteExample, entity: Entity | None, texts_only: bool) -> Call | None:
        call, address = example.call, example.address
        if example.effect != "create" or address.copies:
            held = sending_as_held(call, example.before, entity) if entity and example.before else call
            if not entity or not (found := aimed(held, address.copies or address.route, entity)):
                return None
            call = found
        elif address.route.key_from is not None:
            call = with_value(call, address.route, address.route.key_from, self._fresh.key(example.key[2]))
        elif address.each and not address.each.of_objects:
            place = (*address.each.slot.pointer[:-1], 0)
            return evolve(call, body=replace_at(call.body, place, self._fresh.key(example.key[2])))
        for name, value in self._members(example, texts_only).items():
            call = _setting(example, name, value)(call)
        return call

    def _members(self, example: WriteExample, texts_only: bool) -> Object:
        """Fresh values for what the example changed. A create that repeated a key might write over its holder."""
        held = example.before.fields if example.before else {}
        changed = {
            name: value for name, value in example.own_members.items() if not equal(held.get(name, ABSENT), value)
        }
        members = self._fresh.members(example.type, changed, texts_only=texts_only)
        key = (example.successor or example.key)[2]
        keys = [name for name, value in changed.items() if is_key(value) and as_text(value) == key]
        if example.effect == "create" or example.successor:
            identity = self._repertoire.id_fields[example.type]
            named = [name for name in keys if name == identity or not key.isdigit()]
            new = self._fresh.key(key)
            return members | {name: typed_like(new, changed[name]) for name in named}
        return {name: value for name, value in members.items() if name not in keys}


def _tied_to_siblings(repertoire: Repertoire) -> Iterator[str]:
    """The nested types whose entities refer to others that are nested too."""
    nested = {link.child for link in repertoire.links if not link.pointer}
    return (link.child for link in repertoire.links if link.pointer and {link.child, link.parent} <= nested)


def _setting(example: WriteExample, name: str, value: Json) -> Change:
    return lambda call: evolve(call, body=replace_at(call.body, (*(example.holder or ()), name), value))


def _referring(create: WriteExample, link: Link, parent: Entity) -> Change | None:
    """What makes a create's new entity a child of a parent."""
    if link.field:
        name, key = str(link.pointer[0]), parent.fields.get(link.field)
        recorded = at(create.members, (name,))
        return _setting(create, name, typed_like(as_text(key), recorded)) if is_key(recorded) and is_key(key) else None
    own, above = create.call.tool.template, paths.join([*paths.split(link.parent), "{id}"])
    if not paths.pattern(own).startswith(paths.pattern(above) + "/"):
        return None
    values = naming_values(parent)
    return lambda call: evolve(call, values=(*values, *call.values[len(values) :]))
