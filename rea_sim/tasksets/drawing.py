"""Drawing at random the things, values and groups that errands are made of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Final, NamedTuple, TypeVar

from rea_sim.episodes.nouns import indefinite, plural, singular
from rea_sim.tasks.grading import folded
from rea_sim.tasksets.cast import Cast
from rea_sim.tasksets.repertoire import Repertoire
from rea_sim.tasksets.trials import Thing, Unsuited, is_known
from rea_sim.tasksets.wording import adjective_of, flag, is_sayable, joined, label_of, quoted, turned
from rea_sim.tasksets.writers import Setting, Writer
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, as_text, kind
from rea_sim.values.pointers import EACH, Pointer

Some = TypeVar("Some")

_LENDERS: Final = 200
"""How many things of a type lend their values."""


class Group(NamedTuple):
    """The siblings that meet a condition."""

    things: list[Thing]
    siblings: list[Thing]
    nouns: str
    """With their owner: `issues in the repo "api"`."""
    condition: str
    """Such as `are private`."""
    place: Pointer

    @property
    def phrase(self) -> str:
        return f"{self.nouns} that {self.condition}"


class Drawing:
    def __init__(self, cast: Cast, repertoire: Repertoire, chance: Random) -> None:
        self.cast, self.repertoire, self.chance = cast, repertoire, chance

    def one(self, choices: Iterable[Some]) -> Some:
        if not (listed := list(choices)):
            raise Unsuited
        return self.chance.choice(listed)

    def some(self, choices: Sequence[Some], most: int) -> list[Some]:
        """From one to `most`, in their order."""
        count = self.one(range(1, min(most, len(choices)) + 1))
        return [choices[index] for index in sorted(self.chance.sample(range(len(choices)), count))]

    def writer(self, effect: str, test: Callable[[Writer], object] = bool) -> Writer:
        return self.one(writer for writer in self.repertoire.writers if writer.effect == effect and test(writer))

    def subject(self, writer: Writer) -> Thing:
        return self.one(self.cast.named(writer.address.type))

    def owner(self, writer: Writer) -> Thing | None:
        return self.subject(writer) if writer.address.type else None

    def phrase(self, thing: Thing, near: Thing | None = None) -> str:
        return self.cast.phrase(thing, self.chance, list(self.cast.lineage(near)))

    def phrases(self, things: Sequence[Thing], near: Thing | None = None) -> str:
        return self.cast.phrases(things, self.chance, list(self.cast.lineage(near)))

    # Values

    def is_askable(self, writer: Writer, setting: Setting) -> bool:
        """Nobody sets a bare id or a count, and a place that holds values of several types has no one meaning."""
        if not setting.lands or setting.refers:
            return bool(setting.lands)
        held = {kind(value) for thing in self.cast.all(writer.type)[:_LENDERS] for value in thing.held(setting.lands)}
        bare = words.stems(setting.name)[-1:] in (("id",), ("count",)) or setting.lands[-1] == "id"
        return len(held - {"absent"}) < 2 and not bare and any(map(is_sayable, setting.recorded))

    def values(self, type: str, setting: Setting, siblings: Sequence[Thing]) -> list[Json]:
        """The values that the application is known to take, less those that must be unique and are taken."""
        alike = [other for other in self.repertoire.settings[type] if other.lands == setting.lands and not other.refers]
        found = [value for other in alike for value in other.recorded]
        held = [value for thing in self.cast.all(type)[:_LENDERS] for value in thing.held(setting.lands)]
        if setting.verbatim or setting.lands == (setting.name,):
            found += held
        if self._is_unique(type, setting, held):
            rivals = siblings if self.is_name(type, setting) else self.cast.all(type)
            taken = {folded(as_text(value)) for thing in rivals for value in thing.held(setting.lands)}
            found = [value for value in found if folded(as_text(value)) not in taken]
        return list(
            dict.fromkeys(value for value in found if is_sayable(value) and kind(value) == kind(setting.recorded[0]))
        )

    def is_name(self, type: str, setting: Setting) -> bool:
        return setting.lands == (self.cast.name_field(type),)

    def is_unique(self, type: str, setting: Setting) -> bool:
        return self._is_unique(
            type, setting, [v for t in self.cast.all(type)[:_LENDERS] for v in t.held(setting.lands)]
        )

    def _is_unique(self, type: str, setting: Setting, held: Sequence[Json]) -> bool:
        if setting.many or setting.refers or setting.is_entry or kind(setting.recorded[0]) != "string":
            return False
        texts = [value for value in held if is_sayable(value) and not timestamp(value)]
        keyed = words.is_key_name(setting.name) or not words.UNIQUE_NAMES.isdisjoint(words.words(setting.name))
        return self.is_name(type, setting) or (keyed and len(set(texts)) == len(texts))

    def value(self, writer: Writer, setting: Setting, thing: Thing) -> Json:
        """One that the thing does not hold. For a list, an element."""
        held = set(map(as_text, thing.held(setting.lands)))
        if setting.refers:
            return self.one(
                t for t in self.repertoire.referents(setting, thing) if as_text(setting.key_of(t)) not in held
            )
        if kind(setting.recorded[0]) == "boolean":
            return "true" not in held
        siblings = self.cast.under(thing.type, self.cast.owner(thing))
        return self.one(value for value in self.values(writer.type, setting, siblings) if as_text(value) not in held)

    def said(self, setting: Setting, value: Json, near: Thing | None) -> str:
        """A value with its label: `the title "Tides"`, `the labels "bug" and "docs"`."""
        label, several = label_for(setting), value if type(value) is list else [value]
        if setting.refers:
            return self.phrases(several, near) if isinstance(several[0], Thing) else joined(several)
        if type(value) is bool:
            return turned(label, value)
        return f"the {plural(label) if len(several) > 1 else label} {joined(list(map(quoted, several)))}"

    # Groups

    def group(self, type: str, least: int, most: int) -> Group:
        cast = self.cast
        owner = cast.owner(self.one(cast.named(type)))
        siblings = cast.under(type, owner)
        if len(siblings) < 2 or not all(thing.key in cast.sight.listed for thing in siblings):
            raise Unsuited
        place, setting = self.one(self.telling(type).items())
        if not all(is_known(t.held(place)) and (cast.shows(t, place[0]) or not t.held(place)) for t in siblings):
            raise Unsuited
        condition, test = self.one(self._conditions(place, setting, siblings))
        things = [thing for thing in siblings if test(thing.held(place))]
        if not least <= len(things) <= most or len(things) == len(siblings):
            raise Unsuited
        return Group(things, siblings, plural(cast.noun(type)) + cast.place(owner), condition, place)

    def telling(self, type: str) -> dict[Pointer, Setting | None]:
        """The places worth speaking of: those that can be set, or else the plain fields that tell things apart."""
        writers = [writer for writer in self.repertoire.writers if writer.type == type]
        settings = [s for w in writers for s in w.settings if self.is_askable(w, s) and s.verbatim and not s.is_entry]
        if len(settings) > 1:
            return {setting.lands: setting for setting in settings}
        things = self.cast.all(type)[:_LENDERS]
        volatile = self.cast.types[type].volatile if type in self.cast.types else ()
        plain = (name for name, value in things[0].fields.items() if is_sayable(value) and name not in volatile)
        return {
            (name,): None
            for name in plain
            if len({as_text(t.fields.get(name)) for t in things if is_known(t.fields.get(name))}) > 1
            and not (name.startswith("(") or words.stems(name)[-1:] == ("id",) or timestamp(things[0].fields[name]))
        }

    def _conditions(
        self, place: Pointer, setting: Setting | None, siblings: Sequence[Thing]
    ) -> Iterator[tuple[str, Callable[[list[Json]], bool]]]:
        value = self.one(self.one(siblings).held(place))
        label = label_for(setting) if setting else label_of(place)

        def holds(held: list[Json]) -> bool:
            return any(folded(as_text(each)) == folded(as_text(value)) for each in held)

        if setting and setting.refers:
            referent = self.one(
                t for t in self.repertoire.referents(setting, siblings[0]) if holds([setting.key_of(t)])
            )
            yield f"have {self.phrase(referent, siblings[0])}", holds
        elif not is_sayable(value) or timestamp(value):
            return
        elif type(value) is bool:
            if all(thing.held(place) for thing in siblings):
                yield f"are {flag(label, value)}" if adjective_of(label) else f"have {turned(label, value)}", holds
        else:
            # Nobody asks for all the things with a value that could be the name of one.
            lent = [as_text(v) for t in self.cast.all(siblings[0].type)[:_LENDERS] for v in t.held(place) if v != ""]
            if EACH in place or 4 * len(set(lent)) <= 3 * len(lent):
                yield f"have the {label} {quoted(value)}", holds
            numbers = (kind(v) == "number" for thing in siblings for v in thing.held(place) or [None])
            if EACH not in place and all(numbers):
                measure = label if singular(label) != label else indefinite(label)
                yield f"have {measure} below {quoted(value)}", lambda held: held[0] < value
                yield f"have {measure} above {quoted(value)}", lambda held: held[0] > value


def label_for(setting: Setting) -> str:
    """What a person calls a setting; for a list, one element."""
    if setting.many or setting.refers:
        name = words.words(setting.name)
        kept = name[:-1] if len(name) > 1 and words.singular(name[-1]) == "id" else name
        return label_of((" ".join(kept), *([EACH] if setting.many else [])))
    return label_of(setting.lands if setting.verbatim else (setting.name,))
