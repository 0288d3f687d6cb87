"""Which types store whatever they are sent. Openness is never assumed: the application must show it."""

from collections.abc import Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.links import versions
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, equal

_SAMPLE = 200


def open_types(survey: Survey) -> set[str]:
    """Once one type is seen to be schemaless, so is every type whose writes store just what they are sent."""
    writes = {type: [o for o in found[:_SAMPLE] if o.after is not None] for type, found in survey.by_type.items()}
    verbatim = {
        type
        for type, found in writes.items()
        if len(found) > 1 and all(map(_stores_as_sent, found)) and _adds_little(found)
    }
    tables = {type for type in verbatim if has_columns(versions(survey, type))}
    return verbatim if any(_is_schemaless(writes[type]) for type in verbatim - tables) else tables


def _stores_as_sent(found: Observation) -> bool:
    members = {name: value for name, value in found.members.items() if name[:1] != ASIDE and not is_operation(value)}
    # A version is sent as held, and is the application's to move.
    held = found.before.fields if found.before else {}
    return all(
        any(equal(each.get(name, ABSENT), value) for each in (found.after or {}, held))
        for name, value in members.items()
    )


def _adds_little(writes: list[Observation]) -> bool:
    """A create that fills in a member that another call sent has a schema, with defaults."""
    sent = {name for found in writes for name in found.members if name[:1] != ASIDE}
    creates = [found for found in writes if found.target.effect == "create"]
    return not any(
        name not in found.members and name in sent and value in (None, "", [], {}, False, 0)
        for found in creates
        for name, value in (found.after or {}).items()
    )


def _is_schemaless(writes: list[Observation]) -> bool:
    """Some call left out a member that another stored, and its entity then lacked the field."""
    sent = {name for found in writes for name in found.members if name[:1] != ASIDE}
    lacking = {
        found.record.ordinal
        for found in writes
        if found.dropped & sent
        or (found.before is None and sent - (found.after or {}).keys())
        or (found.before and found.members.keys() & found.familiar - found.before.fields.keys())
    }
    return len(lacking) > 1


def has_columns(held: Sequence[Entity]) -> bool:
    """Whether the entities of each collection have the same fields, and no two collections do: rows of tables."""
    columns: dict[str, set[frozenset[str]]] = {}
    for entity in held:
        columns.setdefault(entity.collection, set()).add(frozenset(n for n in entity.fields if n[:1] != ASIDE))
    uniform = all(len(found) == 1 for found in columns.values())
    return uniform and len(columns) > 2 and len(set().union(*columns.values())) == len(columns)


def is_operation(value: Json) -> bool:
    return type(value) is dict and any(words.squashed(name) in words.OPERATION_MEMBERS for name in value)
