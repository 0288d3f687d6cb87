"""Addresses: how a tool's arguments name a thing. Each is found by proposing some, and trying them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Final

from attrs import frozen

from rea_sim.episodes.nouns import noun_of
from rea_sim.model.tools import Tool
from rea_sim.tasksets.trials import Thing, Unsuited
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import Pointer

_PROPOSALS: Final = 24
_SAMPLE: Final = 6


@frozen
class Slot:
    """A place in a tool's arguments that takes a key."""

    pointer: Pointer
    numeric: bool

    @property
    def name(self) -> str:
        return next(step for step in reversed(self.pointer) if type(step) is str)

    def spelled(self, value: Json) -> Json:
        text = as_text(value)
        return int(text) if self.numeric and tokens.is_digits(text) and str(int(text)) == text else text


@frozen
class Address:
    type: str
    sources: tuple[tuple[Slot, int | str], ...] = ()
    """What fills each slot: one of the thing's coordinates, counted from the end, or a field."""

    def of(self, thing: Thing) -> dict[Pointer, Json]:
        found = {}
        for slot, source in self.sources:
            value = thing.coordinates[source] if isinstance(source, int) else thing.fields.get(source)
            if not is_key(value):
                raise Unsuited
            found[slot.pointer] = slot.spelled(value)
        return found


def slot_of(pointer: Pointer, recorded: Sequence[Json]) -> Slot:
    return Slot(pointer, bool(recorded) and all(type(value) is int for value in recorded))


def best_address(
    slots: Sequence[Slot], things: Sequence[Thing], works: Callable[[Address, Thing], bool]
) -> Address | None:
    """Of the addresses that these things of one type may have, the first of those that work most often."""
    sample = things[:: max(1, len(things) // _SAMPLE)][: 2 * _SAMPLE]
    best, most = None, 0
    for address in islice(_proposals(slots, sample), _PROPOSALS) if sample else ():
        if (count := sum(_tried(works, address, thing) for thing in sample)) > most:
            best, most = address, count
        if most == len(sample):
            break
    return best


def _tried(works: Callable[[Address, Thing], bool], address: Address, thing: Thing) -> bool:
    try:
        return works(address, thing)
    except Unsuited:
        return False


def _proposals(slots: Sequence[Slot], sample: Sequence[Thing]) -> Iterator[Address]:
    first = sample[0]
    keys = [name for name, value in first.fields.items() if is_key(value) and words.is_key_name(name)]
    choices: list[list[int | str]] = []
    for position, slot in enumerate(slots, -len(slots)):
        named = [name for name in first.fields if words.squashed(name) == words.squashed(slot.name)]
        placed = [position] if -position <= len(first.coordinates) else []
        choices.append(list(dict.fromkeys([*placed, *named, *(keys if position == -1 else ())])))
    return (Address(first.type, tuple(zip(slots, sources, strict=True))) for sources in product(*choices))


def named_types(tool: Tool, slot: Slot, types: Sequence[str]) -> list[str]:
    """The types that a slot may name. Numeric ids fit any type in a trial, so the path or the slot's name must say."""
    wanted = [noun_of(slot.name.removesuffix("_id").removesuffix("Id"))]
    if len(slot.pointer) == 1 and (parameter := f"{{{slot.name}}}") in tool.segments:
        wanted.insert(0, noun_of(paths.join(tool.segments[: tool.segments.index(parameter)])))
    wanted.append(noun_of(tool.template))
    return list(dict.fromkeys(type for noun in wanted for type in types if noun_of(type) == noun))
