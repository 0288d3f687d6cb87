"""What a rehearsal changed, as checks in which the generated values are left open."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from rea_sim.bundle.counterparts import noun_of
from rea_sim.bundle.rehearsal import Rehearsal, Run
from rea_sim.events.effects import DocumentWritten, EntityCreated, written_by
from rea_sim.tasks import grading
from rea_sim.tasks.checks import literal, object_pattern
from rea_sim.tasks.grading import Change
from rea_sim.tasks.reward import changes_of
from rea_sim.values import tokens
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps
from rea_sim.values.pointers import at, walk

_RECOGNISABLE: Final = 6
"""A shorter value may stand inside a text by chance."""


def checks_of(rehearsal: Rehearsal, ignored: Sequence[str]) -> list[Object]:
    patterns, changes = _Patterns(rehearsal, ignored), changes_of(rehearsal.shifted.store, ignored)
    created = [patterns.created(change) for change in changes if change.before is None]
    updated = [patterns.updated(change) for change in changes if None not in (change.before, change.after)]
    deleted = [{"delete": change.path} for change in changes if change.after is None]
    return [*created, *(check for check in updated if check["fields"]), *deleted]


def _as_received(value: Json) -> Json:
    """As a verifier gets it, which has only the standard parser."""
    return json.loads(dumps(value))


def _spelling(value: Json) -> str:
    return json.dumps(value, sort_keys=True, default=repr)


def _written(run: Run) -> Iterator[tuple[str, str, Json]]:
    """Each scalar and member name that a run wrote, with the noun of what holds it and its own name. Ids come first."""
    for effect in run.effects:
        if isinstance(effect, EntityCreated):
            yield noun_of(effect.key[0]), "", effect.key[2]
    for effect in run.effects:
        noun = noun_of(effect.path if isinstance(effect, DocumentWritten) else effect.key[0])
        for pointer, value in walk(grading.plain(_as_received(written_by(effect)), ())):
            name = next((step for step in reversed(pointer) if type(step) is str), "value")
            for scalar in value if type(value) is dict else [value] if type(value) in (str, int, float) else ():
                yield noun, name, scalar


class _Patterns:
    def __init__(self, rehearsal: Rehearsal, ignored: Sequence[str]) -> None:
        sent = grading.plain(_as_received(rehearsal.shifted.sent), ignored)
        self._sent = {_spelling(value) for _, value in walk(sent) if type(value) is list}
        self._atoms: dict[str, Object] = {}
        self._texts: dict[str, list[Json]] = {}
        self._names: Counter[str] = Counter()
        served = {str(value) for _, _, value in _written(rehearsal.served)}
        generated: dict[str, tuple[str, str, Json]] = {}
        for found in _written(rehearsal.shifted):
            if str(found[2]) not in served:
                generated.setdefault(str(found[2]), found)
        # Shortest first, so that an id is known before the URL that holds it.
        for text in sorted(generated, key=len):
            parts = self._split(text)
            if not generated[text][1] or parts == [text] or not any(grading.fits({"$join": parts}, t) for t in served):
                self._atoms[text] = self._new(*generated[text])
                parts = [self._atoms[text]]
            self._texts[text] = parts

    def _new(self, noun: str, name: str, value: Json) -> Object:
        text = as_text(value)
        if name and timestamp(value):
            return {"$new": "", "form": "[0-9]+" if type(value) is int else "[0-9]{4}-[0-9-]{5}[T ][0-9:.Z+-]+"}
        self._names[label := f"{noun} {name.lstrip(chr(0))}".strip()] += 1
        if tokens.sequence_value(value) is not None:
            form = "[0-9]+" if tokens.is_digits(text) else "[0-9-]+"
        else:
            form = f".{{{len(text)}}}" if tokens.is_opaque(text) else ".+"
        return {"$new": f"{label} {self._names[label]}", "form": form}

    def _split(self, text: str) -> list[Json]:
        inner = sorted((a for a in self._atoms if len(a) >= _RECOGNISABLE and a in text), key=len, reverse=True)
        pieces = re.split(f"({'|'.join(map(re.escape, inner))})", text) if inner else [text]
        return [self._atoms[piece] if index % 2 else piece for index, piece in enumerate(pieces) if piece]

    def created(self, change: Change) -> Object:
        located = {"create": self._path(change.collection), "id": self._path(change.id)}
        return located | {"fields": self._fields(change), "exact": True}

    def updated(self, change: Change) -> Object:
        return {"update": change.path, "fields": self._fields(change)}

    def _fields(self, change: Change) -> Object:
        before, after = {} if change.before is None else change.before, change.after
        names = dict.fromkeys(steps[0] if steps else "" for steps in grading.differences(before, after))
        if type(before) is not dict or type(after) is not dict or "" in names or self._texts.keys() & names:
            return {"": self.of(after, before)} if names else {}
        return {grading.place_of([name]): self.of(after.get(name), before.get(name, ABSENT)) for name in names}

    def _path(self, path: str) -> Json:
        parts: list[Json] = []
        for piece in re.split("(/)", path):
            for part in self._texts.get(piece) or self._split(piece):
                if parts and isinstance(part, str) and isinstance(parts[-1], str):
                    parts[-1] += part
                else:
                    parts.append(part)
        return parts[0] if len(parts) == 1 else {"$join": parts}

    def of(self, value: Json, before: Json) -> Json:
        if before is not ABSENT and _spelling(value) == _spelling(before):
            return literal(value)
        if type(value) is dict:
            members = {name: self.of(member, at(before, (name,))) for name, member in value.items()}
            if self._texts.keys().isdisjoint(members):
                return object_pattern(members)
            return {"$members": [[self.of(name, ABSENT), member] for name, member in members.items()]}
        if type(value) is list:
            held = set(map(_spelling, before)) if type(before) is list else set()
            elements = [literal(each) if _spelling(each) in held else self.of(each, ABSENT) for each in value]
            return elements if self._is_ordered(value, before) else {"$set": elements}
        replacing = {"not": before} if type(before) is type(value) else {}
        if type(value) is str and value in self._texts:
            return {"$join": self._texts[value]} | replacing
        if type(value) in (int, float) and str(value) in self._atoms:
            return self._atoms[str(value)] | replacing
        return literal(value)

    def _is_ordered(self, array: list[Json], before: Json) -> bool:
        """An order counts when a call sent it or was made for it. Otherwise it follows from the order of the calls."""
        rearranged = type(before) is list and sorted(map(_spelling, array)) == sorted(map(_spelling, before))
        return len(array) < 2 or rearranged or _spelling(array) in self._sent
