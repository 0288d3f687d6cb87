"""Fields that only a later read shows of an initial entity, and that no write can have changed before it."""

from attrs import evolve

from rea_sim.learn.observe.survey import Survey
from rea_sim.model.state import Entity, shown_name


def backfilled(survey: Survey) -> tuple[Entity, ...]:
    moving = {type: _moving(survey, type) for type in survey.extraction.schema.types}
    return tuple(_filled(survey, entity, moving[entity.type]) for entity in survey.extraction.entities)


def _moving(survey: Survey, type: str) -> set[str]:
    """The fields that an update sent, or that changed in any entity once it had been shown."""
    sent: set[str] = set()
    gained: set[str] = set()
    for found in survey.by_type[type]:
        if found.before:
            sent.update(found.members)
            gained |= (found.familiar - found.before.fields.keys()).intersection(found.after or ())
    looks = {sighting.look for sighting in survey.extraction.sightings.by_type[type]}
    respelled = {name for look in looks for name in survey.extraction.spellings[look].stored_as}
    return set(map(shown_name, sent | (gained - respelled) | survey.history.changing(type)))


def _filled(survey: Survey, entity: Entity, moving: set[str]) -> Entity:
    extraction, fields = survey.extraction, entity.fields
    if len(survey.history.versions[entity.key]) < 2:
        return entity
    seen = extraction.sightings.by_entity[entity.key]
    familiar = {sighting.look for sighting in seen if sighting.record.ordinal in extraction.initial}
    # Only another entity's fields, seen before and after a write, can show that writes leave them alone.
    for sighting in seen:
        if sighting.look in familiar or sighting.variant or not _has_initial(survey, sighting.look[0]):
            continue
        later = {name: value for name, value in extraction.stored(sighting).items() if shown_name(name) not in moving}
        fields = {**fields, **{name: value for name, value in later.items() if name not in fields}}
        familiar.add(sighting.look)
    return evolve(entity, fields=fields)


def _has_initial(survey: Survey, tool: str) -> bool:
    return survey.extraction.sightings.outlets[tool].records[0].ordinal in survey.extraction.initial
