"""The repertoire: what the served writes can be asked to do. The contracts propose it, and trials confirm it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Final

from attrs import evolve

from rea_sim.episodes.environment import Environment
from rea_sim.episodes.nouns import noun_of
from rea_sim.model.bodies import Member
from rea_sim.model.contract import Contract, contract
from rea_sim.tasks.task import ToolCall
from rea_sim.tasksets.addresses import Address, Slot, best_address, named_types, slot_of
from rea_sim.tasksets.cast import Cast
from rea_sim.tasksets.trials import Thing, Trial, Unsuited, is_known, recorded_arguments
from rea_sim.tasksets.wording import is_sayable
from rea_sim.tasksets.writers import Setting, Writer
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key, kind
from rea_sim.values.pointers import EACH, Pointer, at, generalised, leaves

_SUBJECTS: Final = 12
_PAIRS: Final = 4


class Repertoire:
    def __init__(self, environment: Environment, cast: Cast) -> None:
        self._environment, self._cast = environment, cast
        self.writers: list[Writer] = []
        for name, tool in environment.offered.items():
            plan = environment.model.plans.get(name) if tool.writes else None
            if plan and not (terms := contract(plan)).shares and (writer := self._writer(name, terms)):
                self._try_settings(writer)
                self.writers.append(writer)
        self.settings: dict[str, list[Setting]] = defaultdict(list)
        """By type: those of all its writers that land."""
        for writer in self.writers:
            self.settings[writer.type] += [setting for setting in writer.settings if setting.lands]

    def _writer(self, tool: str, terms: Contract) -> Writer | None:
        signature, recorded = self._environment.signature(tool), recorded_arguments(self._environment, tool)

        def place(pointer: Pointer) -> Pointer:
            steps = tuple(0 if step == EACH else step for step in pointer)
            if signature.members is None or type(steps[0]) is not str:
                return ("body", *steps)
            return (*signature.carrying({steps[0]: None}), *steps[1:])

        def slot(pointer: Pointer) -> Slot:
            return slot_of(pointer, [value for each in recorded if is_key(value := at(each, pointer))])

        effect = "update" if terms.effect == "document" else terms.effect
        writer = Writer(tool, effect, terms.target, Address(""))
        writer.members = {place((*terms.envelope, member.name)): member for member in terms.members}
        writer.members |= {place(terms.place_beside(member)): member for member in terms.beside}
        slots = [slot((name,)) for name in signature.path] + [
            slot(place(pointer)) for pointer, _ in terms.keys if pointer
        ]
        if terms.selects and not slots:
            slots = [slot((name,)) for name in signature.query if all(name in each for each in recorded)]
        if effect == "create" and signature.path and signature.tool.segments[-1].startswith("{"):
            writer.members[slots.pop(len(signature.path) - 1).pointer] = Member("id", required=True)
        writer.members = {p: member for p, member in writer.members.items() if all(s.pointer != p for s in slots)}
        self._read_examples(writer, recorded)
        if terms.effect == "document":
            writer.members |= {each.pointer: Member("", required=True) for each in slots}
            writer.examples = [{each.pointer: at(recorded[0], each.pointer) for each in slots}, *writer.examples]
            return evolve(writer, address=Address(terms.target))
        return self._addressed(writer, slots)

    def _read_examples(self, writer: Writer, recorded: Sequence[Object]) -> None:
        settings: dict[Pointer, Setting] = {}
        for arguments in recorded:
            example = {pointer: value for pointer in writer.members if (value := at(arguments, pointer)) is not ABSENT}
            for member, whole in list(example.items()):
                if writer.members[member].role not in ("identity", "held-clock", "as-held", "selector"):
                    for pointer, value, wrap in _parts(whole, member):
                        many = type(value) is list
                        setting = settings.setdefault(pointer, Setting(pointer, member, [], many, wrap))
                        if (setting.many, setting.wrap) == (many, wrap):
                            setting.recorded += [v for v in (value if many else [value]) if v not in setting.recorded]
                            example[pointer] = value
            writer.examples.append(example)
        writer.settings = list(settings.values())
        for setting in writer.settings:
            setting.refers = self._referent(writer, setting)

    def _referent(self, writer: Writer, setting: Setting) -> tuple[str, str] | None:
        stems = list(words.stems(setting.name))
        keyed = len(stems) > 1 and stems[-1] in words.KEY_WORDS
        noun, cast = " ".join(stems[:-1] if keyed else stems), self._cast
        for type in (t for t in cast.types if t != writer.type and cast.named(t) and noun_of(t) == noun):
            candidates = (
                [setting.wrap]
                if setting.wrap
                else [*stems[-1:] * keyed, "id", cast.types[type].id_field, cast.name_field(type)]
            )
            held = {
                field: [t.fields[field] for t in cast.all(type) if field in t.fields]
                for field in filter(None, candidates)
            }
            sent = set(map(as_text, setting.recorded))
            fitting = [field for field, values in held.items() if sent & set(map(as_text, values))]
            alike = [f for f, values in held.items() if values and kind(values[0]) == kind(setting.recorded[0])]
            if found := fitting or (alike if keyed or setting.wrap or kind(setting.recorded[0]) == "number" else []):
                return type, found[0]
        return None

    def _addressed(self, writer: Writer, slots: Sequence[Slot]) -> Writer | None:
        def works(address: Address, thing: Thing) -> bool:
            trying = evolve(writer, address=address)
            plain = [s for s in trying.settings if not s.refers and not trying.members[s.member].choices]
            attempts = [{}, *({s: s.recorded[:1] if s.many else s.recorded[0]} for s in (plain or trying.settings)[:3])]
            return any(self._reaches(trying, thing, values) for values in attempts)

        if writer.effect != "create":
            types = [writer.type]
        elif not slots:
            return writer
        else:
            tool = self._environment.offered[writer.tool]
            types = [type for type in named_types(tool, slots[-1], list(self._cast.types)) if type != writer.type]
        found = (best_address(slots, self._cast.all(type), works) for type in types if slots)
        return evolve(writer, address=address) if (address := next(filter(None, found), None)) else None

    def _reaches(self, writer: Writer, thing: Thing, values: dict[Setting, Json]) -> bool:
        trial = Trial(self._environment)
        answer = trial.call(writer.call(thing, self._referring(writer, thing) | values))
        state = answer.state if answer else {}
        if writer.effect == "create":
            return state.get("view") == "create"
        return (state.get("type"), state.get("collection"), state.get("id")) == thing.key

    def _referring(self, writer: Writer, thing: Thing | None) -> dict[Setting, Json]:
        """Values for a create's required references. The recorded ones may name what the capture itself made."""
        needed = [setting for setting in writer.required() if setting.refers and writer.effect == "create"]
        return {s: keys[:1] if s.many else keys[0] for s in needed if (keys := self._candidates(writer, s, thing))}

    def referents(self, setting: Setting, near: Thing | None) -> list[Thing]:
        """The things that a reference may name. One that has an owner must share it with the thing that refers."""
        assert setting.refers
        above = {each.type: each for each in self._cast.lineage(near)}
        named = self._cast.named(setting.refers[0])
        return [
            t
            for t in named
            if all(above.get(each.type, each) is each for each in self._cast.lineage(self._cast.owner(t)))
        ]

    def _candidates(self, writer: Writer, setting: Setting, thing: Thing | None) -> list[Json]:
        if setting.refers:
            return [setting.key_of(referent) for referent in self.referents(setting, thing)]
        first = setting.recorded[0]
        held = [each.fields.get(setting.name) for each in self._cast.all(writer.type)[:_SUBJECTS]]
        alike = [value for value in held if type(value) is type(first) and is_sayable(value)]
        return list(dict.fromkeys([*setting.recorded, *alike, altered(first)]))

    def _try_settings(self, writer: Writer) -> None:
        """A setting lands where two calls that differ only in it leave different values."""
        named = self._cast.named(writer.address.type)
        subjects: Sequence[Thing | None] = named[:: max(1, len(named) // _SUBJECTS)] if writer.address.type else [None]
        for setting in writer.settings if writer.effect != "delete" else ():
            for thing in subjects:
                outcomes = []
                for value in self._candidates(writer, setting, thing)[: 3 * _PAIRS]:
                    values = self._referring(writer, thing) | {setting: [value] if setting.many else value}
                    if after := self._outcome(writer, thing, values):
                        outcomes.append((value, after))
                    if len(outcomes) > 1 and after and (found := _landing(setting, outcomes[0], outcomes[-1])):
                        setting.lands, setting.verbatim = found
                        break
                if setting.lands:
                    break
        if writer.effect == "create":
            made = ((t, self._outcome(writer, t, self._referring(writer, t))) for t in subjects if t)
            _find_owner(writer, list(islice(((t, after) for t, after in made if after), 2)))

    def _outcome(self, writer: Writer, thing: Thing | None, values: dict[Setting, Json]) -> Thing | None:
        with suppress(Unsuited):
            return written(Trial(self._environment), writer, thing, writer.call(thing, values))
        return None


def written(trial: Trial, writer: Writer, thing: Thing | None, call: ToolCall) -> Thing | None:
    """Makes a call, and gives the thing that it wrote as it then stands. Raises Unsuited if the call fails."""
    if (answer := trial.call(call)) is None or (writer.effect == "create") != (answer.state.get("view") == "create"):
        raise Unsuited
    state = answer.state
    return trial.thing(
        thing.key if thing and writer.effect != "create" else (state["type"], state["collection"], state["id"])
    )


def altered(value: Json) -> Json:
    """Another value of the same form."""
    if type(value) is not str:
        return not value if type(value) is bool else value + 1
    index = next((index for index in reversed(range(len(value))) if value[index].isalnum()), None)
    if index is None:
        return value + "a"
    others = "12" if value[index].isdigit() else "ab"
    return value[:index] + others[value[index].lower() == others[0]] + value[index + 1 :]


def _parts(value: Json, pointer: Pointer) -> Iterator[tuple[Pointer, Json, str]]:
    """Each scalar and list of scalars, with the member that wraps its elements. A first object stands for all."""
    if type(value) is dict:
        for name, member in value.items():
            yield from _parts(member, (*pointer, name))
    elif type(value) is not list:
        yield from [(pointer, value, "")] if value is not None else ()
    elif value and all(map(is_key, value)):
        yield pointer, value, ""
    elif value and type(value[0]) is dict:
        wrap = next(iter(value[0]), "")
        if all(type(each) is dict and list(each) == [wrap] and is_key(each[wrap]) for each in value):
            yield pointer, [each[wrap] for each in value], wrap
        else:
            yield from _parts(value[0], (*pointer, 0))


def _texts(thing: Thing) -> dict[Pointer, list[str]]:
    found: dict[Pointer, list[str]] = defaultdict(list)
    for pointer, value in leaves(thing.fields):
        if is_known(value):
            found[generalised(pointer)].append(as_text(value))
    return found


def _landing(setting: Setting, one: tuple[Json, Thing], other: tuple[Json, Thing]) -> tuple[Pointer, bool] | None:
    left, right, sent = _texts(one[1]), _texts(other[1]), (as_text(one[0]), as_text(other[0]))
    names = {words.squashed(setting.name), setting.refers[1] if setting.refers else setting.wrap}
    ranks = {}
    for pointer in (pointer for pointer in left | right if left[pointer] != right[pointer]):
        verbatim = any((text in left[pointer]) != (text in right[pointer]) for text in sent)
        if verbatim or not (setting.many or setting.refers or EACH in pointer):
            named = any(type(step) is str and words.squashed(step) in names for step in pointer)
            if EACH in pointer or not setting.many:
                ranks[pointer] = not verbatim, not named, len(pointer)
    best = min(ranks, key=ranks.__getitem__, default=None)
    return (best, not ranks[best][0]) if best else None


def _find_owner(writer: Writer, made: Sequence[tuple[Thing, Thing]]) -> None:
    """The place at which two new things each show a key of their own owner."""
    if len(made) < 2:
        return
    for field in (name for name, value in made[0][0].fields.items() if is_key(value) and words.is_key_name(name)):
        keys = [as_text(owner.fields.get(field)) for owner, _ in made]
        for pointer in _texts(made[0][1]) if keys[0] != keys[1] else ():
            if all(
                list(map(as_text, child.held(pointer))) == [key] for key, (_, child) in zip(keys, made, strict=True)
            ):
                writer.owner_lands, writer.owner_field = pointer, field
                return
