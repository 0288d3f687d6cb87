"""Values that an application has not seen, of the forms that it was seen to accept."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import cached_property
from itertools import count

from rea_sim.questions.repertoire import Repertoire
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import leaves

_COLOUR = re.compile(r"#?[0-9a-fA-F]{6}")
_STRUCTURED = re.compile(r"[\[{<(]|[\d.:/ -]*$|.*[=;*{]", re.DOTALL)
"""Text that has a grammar of its own, which a suffix would break."""
_WORD = re.compile(r"[A-Za-z_]+")
_DAY = re.compile(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}")
_LONGEST = 40


class Fresh:
    def __init__(self, repertoire: Repertoire, seed: str = "") -> None:
        self._repertoire, self._seed, self._serials = repertoire, seed, count(1)

    def members(self, written: str, members: Object, *, texts_only: bool = False) -> Object:
        """Other values for the members that a call sent to an entity of the type `written`."""
        serial = next(self._serials)
        return {name: self._value(written, name, value, serial, texts_only) for name, value in members.items()}

    def key(self, old: str) -> str:
        serial = next(self._serials)
        if tokens.is_uuid(old):
            return tokens.uuid_from(f"{self._seed} {serial}", old)
        return str(int(old) + 900_000 + serial) if tokens.is_digits(old) else self._marked(old, serial)

    def is_label(self, written: str, name: str, value: Json) -> bool:
        """Whether a member holds free text, which an application may want to be unique."""
        if type(value) is not str or self._choices(written, name) or not self._is_free(written, name, value):
            return False
        # A lone word may be one of the few that the application knows, unless no two entities have the same.
        held = [each for each in self._seen[written, name] if each]
        is_named = words.is_key_name(name) or not words.TITLE_NAMES.isdisjoint(words.words(name))
        return is_named or not _WORD.fullmatch(value) or len(held) == len(set(held)) > 1

    def unusual(self, written: str, name: str, recorded: Json) -> Json:
        """A value for a member that a new entity is unlikely to hold already."""
        if self.is_label(written, name, recorded):
            return self._marked(recorded, next(self._serials))
        counts = Counter(value for value in self._seen[written, name] if type(value) is type(recorded))
        if type(recorded) is bool:
            return counts[True] <= counts[False]
        return min(filter(None, counts), key=counts.__getitem__, default=recorded)

    def _value(self, written: str, name: str, old: Json, serial: int, texts_only: bool) -> Json:
        if type(old) is dict:
            return {inner: self._value(written, inner, value, serial, texts_only) for inner, value in old.items()}
        if type(old) is list:
            return [
                self._value(written, name, each, serial, texts_only) if type(each) is dict else each for each in old
            ]
        if self.is_label(written, name, old):
            # What the application works out from a sentence must not look constant for want of other sentences.
            sentences = [each for each in self._seen[written, name] if type(each) is str and " " in each and " " in old]
            return self._marked(sentences[serial % len(sentences)] if sentences else old, serial)
        if type(old) is str and timestamp(old) and _DAY.match(old):
            # All of a call's dates move alike, so they keep their order.
            return f"{date.fromisoformat(old[:10]) + timedelta(days=serial)}{old[10:]}"
        if texts_only or old is None or self.refers(written, name):
            return old
        if type(old) is bool:
            return old ^ bool(serial % 2)
        seen = self._choices(written, name) if type(old) is str else self._seen[written, name]
        others = list(dict.fromkeys(value for value in seen if type(value) is type(old) and value != old))
        return others[serial % len(others)] if others else old if type(old) is str else old + 1 + serial % 3

    def _marked(self, old: str, serial: int) -> str:
        seed = f"{self._seed} {serial} {old}"
        if _COLOUR.fullmatch(old):
            return old[:-6] + tokens.uuid_from(seed)[:6]
        mark = "".join("abcdefghijklmnop"[int(digit, 16)] for digit in tokens.uuid_from(seed)[:5])
        head, at, domain = old.partition("@")
        return head[:_LONGEST] + " " * (" " in old) + (mark.upper() if old.isupper() else mark) + at + domain

    def _is_free(self, written: str, name: str, text: str) -> bool:
        if _COLOUR.fullmatch(text):
            return True
        if _STRUCTURED.match(text) or timestamp(text) or tokens.is_uuid(text) or self.refers(written, name):
            return False
        return not self._owners[text] - {written}

    def refers(self, written: str, name: str) -> bool:
        linked = any(link.child == written and name in link.pointer[:1] for link in self._repertoire.links)
        return name != self._repertoire.id_fields.get(written) and (linked or words.is_reference(name))

    def _choices(self, written: str, name: str) -> list[Json]:
        """The words that a member takes, if it takes a few over and over."""
        seen = [value for value in self._seen[written, name] if type(value) is str and value]
        return seen if seen and 2 * len(set(seen)) <= len(seen) and " " not in "".join(seen) else []

    @cached_property
    def _seen(self) -> dict[tuple[str, str], list[Json]]:
        found: dict[tuple[str, str], list[Json]] = defaultdict(list)
        for written, entities in self._repertoire.held.items():
            for pointer, value in (leaf for entity in entities for leaf in leaves(entity.fields)):
                found[written, str(pointer[-1])].append(value)
        return found

    @cached_property
    def _owners(self) -> dict[str, set[str]]:
        """For each text, the types in which an entity holds it as a field. Another type's text may name that entity."""
        found: dict[str, set[str]] = defaultdict(set)
        for written, entities in self._repertoire.held.items():
            for value in (value for entity in entities for value in entity.fields.values() if is_key(value)):
                found[as_text(value)].add(written)
        return found
