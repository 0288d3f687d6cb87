"""Names for the types that only procedures show. `getAllBooks` and `books_by_pk` both read `/books`."""

from itertools import takewhile

from attrs import evolve

from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.schema import Schema
from rea_sim.values import paths, words

_QUALIFIERS = ("by", "or", "for")
"""What follows one of these says how the entities are found, and not what they are."""


def name_by_nouns(schema: Schema) -> None:
    """References and writes are matched with a type by its name, so a verb in it would hide them."""
    names: dict[str, str] = {}
    for template, outlets in schema.types.items():
        plurals = {word for outlet in outlets for word in words.words(outlet.path)}
        fillers = {word for word in words.READ_FILLERS if f"{word}s" not in plurals}  # `readingList` is a thing.
        nouns = [noun for outlet in outlets if outlet.tool.procedure and (noun := _noun(outlet, fillers))]
        name = min(nouns, key=len, default=template)
        is_free = name not in schema.types and name not in names.values() and not paths.parameter_positions(template)
        names[template] = name if is_free else template
        for outlet in outlets:
            outlet.route = evolve(outlet.route, type=names[template])
    schema.types = {names[template]: outlets for template, outlets in schema.types.items()}
    schema.copies = {names.get(copy, copy): names.get(home, home) for copy, home in schema.copies.items()}


def _noun(outlet: Outlet, fillers: set[str]) -> str:
    """The path up to its last segment that says more than how it reads. A field that finds any type says nothing."""
    segments = paths.split(outlet.path)
    for depth in range(len(segments), 0, -1):
        said = takewhile(lambda word: word not in _QUALIFIERS, words.words(segments[depth - 1]))
        if kept := [word for word in said if word not in fillers]:
            return paths.join([*segments[: depth - 1], kept[0] + "".join(map(str.title, kept[1:]))])
    return ""
