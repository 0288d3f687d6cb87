"""The English of prompts. Captured text stands in quotes, and names come through only as their words."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import Final

from rea_sim.episodes.nouns import singular
from rea_sim.values import tokens, words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import Pointer

_LONGEST: Final = 160
_ADJECTIVES: Final = ("ed", "ive", "ate", "ible", "able", "lic", "ent", "ault")
_COUNTS: Final = {2: "two", 3: "three", 4: "four", 5: "five"}
_REQUESTS: Final = ("{Clause}.", "{Clause}.", "Please {clause}.", "I need you to {clause}.", "Could you {clause}?")
_LISTS: Final = ("I have {count} things for you:", "Please do these {count} things:", "A few changes, in any order:")


def is_sayable(value: Json) -> bool:
    """Whether a person would put a value in a request."""
    if type(value) is not str:
        return type(value) in (int, float, bool)
    plain = value.isprintable() and value == value.strip() and not ('"' in value and "`" in value)
    return plain and 0 < len(value) <= _LONGEST and not is_machine_made(value)


def is_machine_made(text: str) -> bool:
    """A token, or a text that holds one. Words that hyphens join are none."""
    return bool(tokens.UUID.search(text)) or any(map(tokens.is_opaque, tokens.WORD.findall(text)))


def quoted(value: Json) -> str:
    if type(value) is not str:
        return as_text(value)
    return f"`{value}`" if '"' in value else f'"{value}"'


def label_of(pointer: Pointer) -> str:
    """What a person calls a place: `address city`, `due date`."""
    found: list[str] = []
    for step, following in pairwise((*pointer, "")):
        if found and type(step) is str and "." in step and is_sayable(step):
            found += ["entry", quoted(step)]
        elif type(step) is str and (own := words.words(step.removeprefix("(aside) "))):
            found += [*own[:-1], singular(own[-1]) if type(following) is int else own[-1]]
    if len(found) > 1 and found[-1] in ("at", "on"):
        found[-1] = "date"
    return " ".join(dict.fromkeys(found)) or "value"


def adjective_of(label: str) -> str | None:
    """The label of a flag as something to be, if it reads as that."""
    if label.startswith("is "):
        return label.removeprefix("is ")
    return label if " " not in label and label.endswith(_ADJECTIVES) else None


def flag(label: str, value: bool) -> str:
    """As it follows `is`: `private`, `not private`."""
    return f"{'' if value else 'not '}{adjective_of(label)}"


def switch(value: bool) -> str:
    return "on" if value else "off"


def option(label: str) -> str:
    """The label of a flag as something to turn on."""
    return f'"{label.removeprefix("has ")}"'


def turned(label: str, value: bool) -> str:
    return f"{option(label)} turned {switch(value)}"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def request(clauses: Sequence[str], chance: Random) -> str:
    """Each clause is an imperative, and may go on with further sentences."""
    if len(clauses) > 1:
        opening = chance.choice(_LISTS).format(count=_COUNTS[len(clauses)])
        return "\n".join([opening, *(f"- {capitalised(clause).replace(NEXT, '. ')}." for clause in clauses)])
    first, *others = clauses[0].split(NEXT)
    opening = chance.choice(_REQUESTS).format(clause=first, Clause=capitalised(first))
    return " ".join([opening, *(f"{sentence}." for sentence in others)])


NEXT: Final = "\n"
"""Parts the sentences of one clause. No sayable value holds it."""
