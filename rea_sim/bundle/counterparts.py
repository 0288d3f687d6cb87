"""What each value generated in one run of a demonstration became in the other.

A journal spells out the ids that it was given, and so may a written demonstration. To be made again where other ids
were generated, its calls have to be translated.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Final

from rea_sim.episodes.arguments import Signature
from rea_sim.events.effects import DocumentWritten, Effect, EntityCreated, written_by
from rea_sim.model.state import Key
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, as_text, differences, is_key
from rea_sim.values.pointers import Pointer, leaves, replace_at, spell
from rea_sim.values.words import is_reference, stems

_UNMISTAKABLE: Final = 8
"""A generated value this long is what it seems to be wherever it stands. A 7 may be a new id, an old id or a price."""
_READINGS: Final = 64


def noun_of(template: str) -> str:
    """The last word of a path template, in the singular."""
    words = [word for segment in paths.split(template) if not paths.is_parameter(segment) for word in stems(segment)]
    return words[-1] if words else ""


class Counterparts:
    def __init__(self, types: Sequence[str]) -> None:
        self._nouns = set(map(noun_of, types))
        self._keys: dict[Key, Key] = {}
        self._long: dict[str, str] = {}
        self._short: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """By the first run's text: the noun of each type that generated it, with the second run's text."""
        self._seen: set[str] = set()

    def correspond(self, first: Sequence[Effect], second: Sequence[Effect]) -> bool:
        """Whether a call did to the second run's entities what it did to the first's."""
        expected = sorted(_target(effect, self._keys) for effect in first)
        return expected == sorted(_target(effect, {}) for effect in second)

    def learn(self, first: Sequence[Effect], second: Sequence[Effect]) -> None:
        ours, theirs = sorted(first, key=lambda e: _target(e, self._keys)), sorted(second, key=lambda e: _target(e, {}))
        for one, other in zip(ours, theirs, strict=True):
            noun = "" if isinstance(one, DocumentWritten) else noun_of(one.key[0])
            if isinstance(one, EntityCreated) and isinstance(other, EntityCreated):
                self._keys[one.key] = other.key
                self._pair(noun, one.key[2], other.key[2])
            for _, left, right in differences(written_by(one), written_by(other)):
                if is_key(left) and is_key(right):
                    self._pair(noun, as_text(left), as_text(right))

    def _pair(self, noun: str, first: str, second: str) -> None:
        if first == second or second in self._seen:
            return
        self._seen.add(second)
        if len(first) >= _UNMISTAKABLE:
            self._long.setdefault(first, second)
        else:
            self._short[first].insert(0, (noun, second))

    def readings(self, signature: Signature, arguments: Object) -> Iterator[Object]:
        """The arguments as the second run might spell them, likeliest first."""
        arguments = self._translated(arguments)
        open_ = [(pointer, value) for pointer, value in leaves(arguments) if self._is_open(value)]
        choices = [self._choices(_subject(signature, pointer), value) for pointer, value in open_]
        for chosen in islice(product(*choices), _READINGS):
            reading = arguments
            for (pointer, _), value in zip(open_, chosen, strict=True):
                reading = replace_at(reading, pointer, value)
            yield reading

    def doubts(self, signature: Signature, reading: Object) -> Iterator[str]:
        """The references left as they were, though they may mean something that the demonstration created."""
        for pointer, value in leaves(reading):
            named = type(pointer[-1]) is str and is_reference(pointer[-1])
            if named and self._is_open(value) and _subject(signature, pointer) not in self._nouns:
                yield f"{spell(pointer)} must be exactly {as_text(value)}; if it means a new entity, use $answer"

    def _is_open(self, value: Json) -> bool:
        return is_key(value) and as_text(value) in self._short

    def _choices(self, subject: str, value: Json) -> list[Json]:
        found = self._short[as_text(value)]
        named = [_like(value, text) for noun, text in found if noun == subject]
        return [*named, value, *(_like(value, text) for noun, text in found if noun != subject)]

    def _translated(self, value: Json) -> Json:
        if type(value) is dict:
            return {self._translated(name): self._translated(member) for name, member in value.items()}
        if type(value) is list:
            return list(map(self._translated, value))
        if type(value) is int:
            return _like(value, self._long.get(str(value), str(value)))
        if type(value) is str:
            for text in sorted((text for text in self._long if text in value), key=len, reverse=True):
                value = value.replace(text, self._long[text])
        return value


def _like(value: Json, text: str) -> Json:
    return int(text) if type(value) is int and text.isascii() and text.isdigit() else text


def _target(effect: Effect, keys: dict[Key, Key]) -> tuple[str, ...]:
    if isinstance(effect, DocumentWritten):
        return "document", effect.path
    if isinstance(effect, EntityCreated):
        return "created", effect.key[0]
    return type(effect).__name__, *keys.get(effect.key, effect.key)


def _subject(signature: Signature, pointer: Pointer) -> str:
    """The noun that an argument's name, or its place in the path, says that it identifies."""
    template = signature.tool.template
    if pointer[0] in signature.path:
        position = paths.parameter_positions(template)[signature.path.index(str(pointer[0]))]
        return noun_of(paths.join(paths.split(template)[:position]))
    words = [word for step in pointer if type(step) is str and step != "body" for word in stems(step)]
    if words[-1:] in (["id"], ["number"]):
        words.pop()
    return words[-1] if words and words[-1] != "parent" else noun_of(template)
