"""The cast: the things that a prompt can name so that an agent finds them, and only them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from rea_sim.episodes.environment import Environment
from rea_sim.episodes.nouns import name_of, noun_of, plural
from rea_sim.model.state import Key
from rea_sim.tasks.grading import folded
from rea_sim.tasksets.sight import Sight
from rea_sim.tasksets.trials import Thing, Trial, Unsuited, document_key
from rea_sim.tasksets.wording import is_sayable, joined, label_of, quoted
from rea_sim.values import paths, tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, as_text

PARENT = "(aside) parent"


class Cast:
    def __init__(self, environment: Environment) -> None:
        start, base = Trial(environment), environment.base
        keys = [*base.entities, *map(document_key, base.loaded.documents)]
        self.things = {key: thing for key in keys if (thing := start.thing(key))}
        self.sight = Sight(environment, self.things)
        self.types, self.tools = environment.model.types, environment.offered
        by_path = {thing.path: thing for thing in self.things.values() if not thing.is_document}
        self._owners = {key: _owner(thing, by_path) for key, thing in self.things.items()}
        self._members: dict[str, list[Thing]] = defaultdict(list)
        self._groups: dict[tuple[str, Thing | None], list[Thing]] = defaultdict(list)
        for thing in self.things.values():
            self._members[thing.type].append(thing)
            self._groups[thing.type, self.owner(thing)].append(thing)
        self._counts: dict[tuple[str, Thing | None, str], Counter[str]] = {}
        self._naming = {type: self._naming_fields(members) for type, members in self._members.items()}
        self._named = {t: [each for each in ts if self._is_nameable(each)] for t, ts in self._members.items()}

    def all(self, type: str) -> list[Thing]:
        return self._members.get(type, [])

    def named(self, type: str) -> list[Thing]:
        """Those that a prompt can name."""
        return self._named.get(type, [])

    def under(self, type: str, owner: Thing | None) -> list[Thing]:
        return self._groups.get((type, owner), [])

    def owner(self, thing: Thing) -> Thing | None:
        """The thing under whose path it lies."""
        return self._owners.get(thing.key)

    def lineage(self, thing: Thing | None) -> Iterator[Thing]:
        while thing:
            yield thing
            thing = self.owner(thing)

    def name_field(self, type: str) -> str | None:
        """The field by which people know a thing of this type."""
        return next(iter(self._naming.get(type, ())), None)

    def shows(self, thing: Thing, field: str | int) -> bool:
        return field in self.sight.shown.get(thing.key, ())

    def noun(self, type: str) -> str:
        return noun_of(type) if type in self.types else name_of(type)

    def phrase(self, thing: Thing, chance: Random | None = None, within: Sequence[Thing] = ()) -> str:
        """Such as `the label "bug" in the repo "api"`. The owners in `within` go without saying."""
        noun = self.noun(thing.type)
        if thing.is_document:
            return f"the {noun}" if noun.endswith("s") else f"the {noun} settings"
        return self.phrases([thing], chance, within)

    def phrases(self, things: Sequence[Thing], chance: Random | None = None, within: Sequence[Thing] = ()) -> str:
        """Of entities of one type. Siblings share their words: `the labels "bug" and "docs" in the repo "api"`."""
        first, many = things[0], len(things) > 1
        fields = [f for f in self._identifying(first) if all(f in self._identifying(thing) for thing in things)]
        if many and not (fields and all(self.owner(thing) is self.owner(first) for thing in things)):
            return joined([self.phrase(thing, chance, within) for thing in things])
        if not fields:
            raise Unsuited
        # Now and then it is known by another key, as people know things by a number, a slug or an address.
        keys = [field for field in fields if _is_handle(field) and field != self.types[first.type].id_field]
        field = chance.choice(keys) if keys and chance and chance.random() < 0.15 else fields[0]
        noun, label = self.noun(first.type), self.label(first.type, field)
        nouns, labels = (plural(noun), plural(label)) if many else (noun, label)
        values = [thing.fields[field] for thing in things]
        if _is_number(values[0]):
            numbers = joined(list(map(as_text, values)))
            called = f"{nouns} {numbers}" if label == "number" else f"the {nouns} with {labels} {numbers}"
        else:
            by = "" if self.is_called_by(first.type, field) else f"with the {labels} "
            called = f"the {nouns} {by}{joined(list(map(quoted, values)))}"
        return called + self.place(self.owner(first), within)

    def label(self, type: str, field: str) -> str:
        """A field's label, less the words of its type: the `id` of a dag, not its `dag id`."""
        return label_of((field,)).removeprefix(f"{self.noun(type)} ")

    def is_called_by(self, type: str, field: str) -> bool:
        """Whether a field's value can follow the noun with no label."""
        texts = [name for name in self._naming[type] if name != self.types[type].id_field]
        alone = field == self.types[type].id_field or texts == [field]
        return field == self.name_field(type) and (alone or is_title(field, self.noun(type)))

    def place(self, owner: Thing | None, within: Sequence[Thing] = ()) -> str:
        return "" if owner is None or owner in within else f" in {self.phrase(owner, within=within)}"

    def mentioned(self, thing: Thing | None) -> set[Key]:
        return {each.key for each in self.lineage(thing)}

    def _is_nameable(self, thing: Thing) -> bool:
        if thing.is_document:
            twins = [path for path in self._members if path not in self.types and name_of(path) == name_of(thing.type)]
            return thing.key in self.sight.shown and len(twins) == 1
        return all(self._identifying(each) for each in self.lineage(thing))

    def _identifying(self, thing: Thing) -> list[str]:
        """The fields that can be seen, and whose value no sibling has."""
        found = []
        for field in self._naming[thing.type]:
            if (where := (thing.type, self.owner(thing), field)) not in self._counts:
                self._counts[where] = Counter(
                    folded(as_text(each.fields.get(field))) for each in self.under(*where[:2])
                )
            value = thing.fields.get(field)
            if is_sayable(value) and self.shows(thing, field) and self._counts[where][folded(as_text(value))] == 1:
                found.append(field)
        return found

    def _naming_fields(self, members: Sequence[Thing]) -> list[str]:
        """Titles come first, then other keys and short texts, and a numeric id last."""
        if members[0].is_document:
            return []
        type, noun, ranks = self.types[members[0].type], noun_of(members[0].type), {}
        for field in dict.fromkeys(name for thing in members for name in thing.fields if name not in type.volatile):
            held = [
                (self.owner(t), value)
                for t in members
                if _is_name(value := t.fields.get(field)) or field == type.id_field
            ]
            if 2 * len(held) <= len(members) or field.startswith("(") or not all(is_sayable(v) for _, v in held):
                continue
            if 4 * len(set(held)) >= 3 * len(held) and (
                len(members) > 2 or words.is_key_name(field) or is_title(field, noun)
            ):
                ranks[field] = _is_number(held[0][1]), not is_title(field, noun), not _is_handle(field), -len(held)
        return sorted(ranks, key=ranks.__getitem__)


def is_title(field: str, noun: str) -> bool:
    """As `name` and `dashboard_title` are."""
    rest = [word for word in words.words(field) if word not in noun.split()]
    return len(rest) == 1 and rest[0] in words.TITLE_NAMES


def _is_handle(field: str) -> bool:
    own = words.words(field)
    return "url" not in own and (words.is_key_name(field) or not words.UNIQUE_NAMES.isdisjoint(own))


def _is_number(value: Json) -> bool:
    return type(value) is int or tokens.is_digits(value)


def _is_name(value: Json) -> bool:
    return type(value) is str and is_sayable(value) and not (_is_number(value) or timestamp(value) or "://" in value)


def _owner(thing: Thing, by_path: dict[str, Thing]) -> Thing | None:
    parent = thing.fields.get(PARENT)
    segments = paths.split(parent if type(parent) is str else thing.key[1])
    above = (by_path.get(paths.join(segments[:length])) for length in range(len(segments), 0, -1))
    return next((owner for owner in above if owner and owner.type != thing.type), None)
