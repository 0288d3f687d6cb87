"""Joins: a field that shows a field of the entity that another names, as `owner_name` does beside `owner_id`."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.copies import in_scope
from rea_sim.learn.relations.links import SAMPLE
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.invariants import Join
from rea_sim.model.links import Link
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_key

Pairs = list[tuple[Object, Object]]
"""What reads showed of entities, each with the entity that it named at the time."""


def joins(survey: Survey, type: str) -> Iterator[Join]:
    """A text that agrees shows which type a key refers to, whatever the key is called."""
    schema = survey.extraction.schema
    seen = _distinct(survey.extraction.sightings.by_type[type])
    for key, beside in _companions(survey.fields[type] - {schema.id_field(type)}).items():
        for parent in (parent for parent in schema.types if in_scope(type, parent)):
            link = Link(type, parent, (key,), schema.id_field(parent))
            pairs = _pairs(survey, link, seen)
            found = [Join(link, name, source) for name in beside if (source := _source(name, key, pairs))]
            if any(isinstance(shown.get(join.field), str) for join in found for shown, _ in pairs):
                yield from found
                break


def _distinct(seen: Sequence[Sighting]) -> list[Sighting]:
    steady = islice((each for each in seen if each.epoch is not None), 4 * SAMPLE)
    return list({as_text(each.shown): each for each in steady}.values())[:SAMPLE]


def _companions(fields: set[str]) -> dict[str, list[str]]:
    """For each field that may hold a key, the fields whose names go on from its own."""
    stems = {name: words.words(words.referent(name)) for name in sorted(fields)}
    keys = {stem: name for name, stem in reversed(stems.items()) if stem}
    found: dict[str, list[str]] = {}
    for name in stems:
        said = words.words(name)
        for key in filter(None, (keys.get(said[:length]) for length in range(1, len(said)))):
            found.setdefault(key, []).extend([name] if name != key else ())
    return found


def _pairs(survey: Survey, link: Link, seen: Sequence[Sighting]) -> Pairs:
    """Empty unless every key names one entity."""
    pairs = []
    for each in (each for each in seen if is_key(each.shown.get(str(link.pointer[0])))):
        named = link.named(survey.settled(each.record), each.shown[str(link.pointer[0])], each.key[1])
        if len(named) != 1:
            return []
        if named[0].key != each.key:  # An entity agrees with itself in everything.
            pairs.append((each.shown, named[0].fields))
    return pairs


def _source(name: str, key: str, pairs: Pairs) -> str | None:
    """The field that another always shows. Unless their names end alike, it takes two texts to tell."""
    pairs = [(shown, named) for shown, named in pairs if name in shown]
    values = {as_text(shown[name]) for shown, _ in pairs if is_key(shown[name])}
    fitting = [
        source
        for source in (pairs[0][1] if values else ())
        if source != name and all(equal(shown[name], named.get(source, ABSENT)) for shown, named in pairs)
    ]
    rest = words.words(name)[len(words.words(words.referent(key))) :]
    is_telling = len(values) > 1 and not any(map(str.isdigit, values))
    named = (source for source in fitting if words.words(source) == rest)
    return next(named, fitting[0] if len(fitting) == 1 and is_telling else None)
