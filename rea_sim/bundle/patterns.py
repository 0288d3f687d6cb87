"""What a rehearsal changed, as patterns in which the generated values are left open."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Final

from rea_sim.bundle import grading
from rea_sim.bundle.counterparts import noun_of
from rea_sim.bundle.grading import AnyOrder, Change, Expectation, Members, New, Number, Text
from rea_sim.bundle.rehearsal import Rehearsal, Run
from rea_sim.events.effects import DocumentWritten, EntityCreated, written_by
from rea_sim.values import tokens
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, dumps
from rea_sim.values.pointers import at, walk

_RECOGNISABLE: Final = 6
"""A shorter value may stand inside a text by chance."""


def expectation(rehearsal: Rehearsal, ignored: Sequence[str]) -> Expectation:
    start, end = (
        grading.contents(as_received(state), ignored) for state in (rehearsal.start, rehearsal.shifted.state())
    )
    patterns, expected = _Patterns(rehearsal, ignored), Expectation([], [], [], list(ignored), {})
    for (type, path), value in start.items():
        held = expected.start.setdefault(type, {})[path] = grading.digest(value)
        if (type, path) not in end:
            expected.deleted.append((type, path))
        elif grading.digest(end[type, path]) != held:
            expected.updated.append(Change(type, path, patterns.of(end[type, path], value)))
    made = [e.key for e in rehearsal.shifted.effects if isinstance(e, EntityCreated)]
    for key in dict.fromkeys((type, f"{collection.rstrip('/')}/{id}") for type, collection, id in made):
        if key in end and key not in start:
            expected.created.append(Change(key[0], patterns.path(key[1]), patterns.of(end[key], ABSENT)))
    return expected


def as_received(value: Json) -> Json:
    """As a verifier gets it, which has only the standard parser."""
    return json.loads(dumps(value))


def _written(run: Run) -> Iterator[tuple[str, str, Json]]:
    """Each scalar and member name that a run wrote, with the noun of what holds it and its own name. Ids come first."""
    for effect in run.effects:
        if isinstance(effect, EntityCreated):
            yield noun_of(effect.key[0]), "", effect.key[2]
    for effect in run.effects:
        noun = noun_of(effect.path if isinstance(effect, DocumentWritten) else effect.key[0])
        for pointer, value in walk(grading.plain(as_received(written_by(effect)), ())):
            name = next((step for step in reversed(pointer) if type(step) is str), "value")
            for scalar in value if type(value) is dict else [value] if type(value) in (str, int, float) else ():
                yield noun, name, scalar


class _Patterns:
    def __init__(self, rehearsal: Rehearsal, ignored: Sequence[str]) -> None:
        sent = grading.plain(as_received(rehearsal.shifted.sent), ignored)
        self._sent = {grading.digest(value) for _, value in walk(sent) if type(value) is list}
        self._atoms: dict[str, New] = {}
        self._texts: dict[str, list[str | New]] = {}
        self._names: Counter[str] = Counter()
        served = {str(value) for _, _, value in _written(rehearsal.served)}
        generated: dict[str, tuple[str, str, Json]] = {}
        for found in _written(rehearsal.shifted):
            if str(found[2]) not in served:
                generated.setdefault(str(found[2]), found)
        # Shortest first, so that an id is known before the URL that holds it.
        for text in sorted(generated, key=len):
            parts = self._split(text)
            if not generated[text][1] or parts == [text] or not any(grading.fits(Text(parts), t) for t in served):
                self._atoms[text] = self._new(*generated[text])
                parts = [self._atoms[text]]
            self._texts[text] = parts

    def _new(self, noun: str, name: str, value: Json) -> New:
        text = as_text(value)
        if name and timestamp(value):
            return New(None, "[0-9]+" if type(value) is int else "[0-9]{4}-[0-9-]{5}[T ][0-9:.Z+-]+")
        self._names[label := f"{noun} {name.lstrip(chr(0))}".strip()] += 1
        if tokens.sequence_value(value) is not None:
            form = "[0-9]+" if tokens.is_digits(text) else "[0-9-]+"
        else:
            form = f".{{{len(text)}}}" if tokens.is_opaque(text) else ".+"
        return New(f"{label} {self._names[label]}", form)

    def _split(self, text: str) -> list[str | New]:
        inner = sorted((a for a in self._atoms if len(a) >= _RECOGNISABLE and a in text), key=len, reverse=True)
        pieces = re.split(f"({'|'.join(map(re.escape, inner))})", text) if inner else [text]
        return [self._atoms[piece] if index % 2 else piece for index, piece in enumerate(pieces) if piece]

    def path(self, path: str) -> str | Text:
        parts: list[str | New] = []
        for piece in re.split("(/)", path):
            for part in self._texts.get(piece) or self._split(piece):
                if parts and isinstance(part, str) and isinstance(parts[-1], str):
                    parts[-1] += part
                else:
                    parts.append(part)
        return path if parts == [path] else Text(parts)

    def of(self, value: Json, before: Json) -> Any:
        if before is not ABSENT and grading.digest(value) == grading.digest(before):
            return value
        if type(value) is dict:
            members = {name: self.of(member, at(before, (name,))) for name, member in value.items()}
            if self._texts.keys().isdisjoint(members):
                return members
            return Members([[self.of(name, ABSENT), member] for name, member in members.items()])
        if type(value) is list:
            held = {grading.digest(element) for element in before} if type(before) is list else set()
            elements = [each if grading.digest(each) in held else self.of(each, ABSENT) for each in value]
            return elements if self._is_ordered(value, before) else AnyOrder(elements)
        replacing = before if type(before) is type(value) else None
        if type(value) is str and value in self._texts:
            return Text(self._texts[value], replacing)
        if type(value) in (int, float) and str(value) in self._atoms:
            return Number(self._atoms[str(value)], replacing)
        return value

    def _is_ordered(self, array: list[Json], before: Json) -> bool:
        """An order counts when a call sent it or was made for it. Otherwise it follows from the order of the calls."""
        rearranged = type(before) is list and sorted(map(grading.digest, array)) == sorted(map(grading.digest, before))
        return len(array) < 2 or rearranged or grading.digest(array) in self._sent
