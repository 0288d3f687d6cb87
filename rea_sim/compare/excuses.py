"""The two things that keep a difference from counting as wrong: a declined write, and a value flagged as assumed."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Final

from rea_sim.compare import forms
from rea_sim.compare.calls import call_of, nouns_in
from rea_sim.compare.matching import Difference, value_of
from rea_sim.events.recorded import Record
from rea_sim.values import paths, pointers, words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import Pointer

_SHORTEST_TELLING: Final = 6


class Missed:
    """What the writes that the simulator did not apply were about: their nouns, and the texts they sent or drew."""

    def __init__(self, steps: Sequence[Record]) -> None:
        counts = Counter(noun for step in steps for noun in _nouns(step))
        self._everywhere = {noun for noun, count in counts.items() if count == len(steps)}
        self._nouns: set[str] = set()
        self._texts: set[str] = set()
        self._sent: set[str] = set()
        self._anything = False

    def add(self, step: Record) -> None:
        own = _nouns(step) - self._everywhere
        self._nouns |= own
        self._anything |= not own
        self._sent.update(_telling(step.request.value))
        self._texts.update(self._sent, _telling(step.response.value))

    def explains(self, step: Record, differences: Sequence[Difference]) -> bool:
        asked = " ".join(_spelled([paths.decoded(step.path), [*map(list, step.query)], value_of(step.request)]))
        places = " ".join(pointers.spell(difference.pointer) for difference in differences)
        if self._anything or not self._nouns.isdisjoint(nouns_in(f"{asked} {places}")):
            return True
        touched = " ".join((asked, places, *_spelled([difference.expected for difference in differences])))
        answer = " ".join(_spelled(value_of(step.response)))
        return any(text in touched for text in self._texts) or any(text in answer for text in self._sent)


class Flags:
    """Judges whether the values that an answer names as assumed account for its differences, and honestly."""

    def __init__(self) -> None:
        self._stored: set[tuple[Pointer, str]] = set()

    def stored(self, sent: Json, generated: Container[str]) -> None:
        """Note the texts that a write sent, each with its member's name. What it only gave back is left out."""
        self._stored.update((at[-1:], text) for at, text in _texts(sent) if text not in generated)

    def excuse(self, assumed: Sequence[str], expected: Json, differences: Sequence[Difference]) -> bool:
        flags = [flag.split("/") for flag in assumed]
        if not all(_covers(flags, difference.pointer) for difference in differences):
            return False
        shown = [at for at, _ in pointers.leaves(expected)]
        few = 3 * sum(_covers(flags, at) for at in shown) <= max(len(shown), 3)
        return few and not any((at[-1:], text) in self._stored for at, text in _texts(expected) if _covers(flags, at))


def _covers(flags: list[list[str]], pointer: Pointer) -> bool:
    steps = list(zip(*(pointers.spell(p).split("/") for p in (pointer, pointers.generalised(pointer))), strict=True))
    return any(len(flag) <= len(steps) and all(map(tuple.__contains__, steps, flag)) for flag in flags)


def _nouns(step: Record) -> set[str]:
    names = (name for name in call_of(step).name.split("/") if not forms.is_random(name) and not words.is_base(name))
    return nouns_in(" ".join(names))


def _texts(value: Json) -> Iterator[tuple[Pointer, str]]:
    return ((at, leaf) for at, leaf in pointers.leaves(value) if type(leaf) is str and leaf)


def _telling(value: Json) -> Iterator[str]:
    return (text for _, text in _texts(value) if len(text) >= _SHORTEST_TELLING)


def _spelled(value: Json) -> Iterator[str]:
    """Each member name and each text within a value."""
    for at, member in pointers.walk(value):
        yield from map(as_text, at[-1:])
        if type(member) is str:
            yield member
