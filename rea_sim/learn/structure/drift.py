"""Drift: the fields that change with no write to explain it."""

import re
from collections.abc import Iterator, Sequence

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.places import entity_places
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.tools import Call
from rea_sim.model.views import query_key
from rea_sim.values.json import ABSENT, Json, Object, dumps, equal, is_key

Drift = tuple[Sighting, Sighting, str]
"""Two sightings of an entity through one view, with no write between, and a field in which they differ."""

_AGE = re.compile(r"(just )?now|(about |over |almost )?(an?|a few|[0-9]+) ?[a-z]+ ago", re.IGNORECASE)


def line_of(call: Call) -> object:
    return call.values, query_key(call.query), b"" if call.body is ABSENT else dumps(call.body, sort=True)


def drifts(sightings: Sequence[Sighting]) -> Iterator[Drift]:
    last: dict[object, Sighting] = {}
    for sighting in sightings:
        line = sighting.key, sighting.look, query_key(sighting.record.query)
        earlier, last[line] = last.get(line), sighting
        if earlier and earlier.epoch == sighting.epoch is not None and earlier.shown != sighting.shown:
            for name in {**earlier.shown, **sighting.shown}:
                if not equal(earlier.shown.get(name, ABSENT), sighting.shown.get(name, ABSENT)):
                    yield earlier, sighting, name


def ages(sightings: Sequence[Sighting]) -> set[str]:
    """The fields that always say how long ago something was, and so move with the time of the read."""
    texts: dict[str, bool] = {}
    for sighting in sightings:
        for name, value in sighting.shown.items():
            if type(value) is str and texts.get(name, True):
                texts[name] = _AGE.fullmatch(value) is not None
    return {name for name, is_age in texts.items() if is_age}


def shuffled(manifest: Manifest, sightings: Sequence[Sighting]) -> set[str]:
    """The arrays that no write sends, and that come back with the same elements in another order."""
    last: dict[object, Object] = {}
    found: set[str] = set()
    for sighting in sightings:
        earlier = last.get((sighting.key, sighting.look))
        last[sighting.key, sighting.look] = sighting.shown
        if earlier and earlier != sighting.shown:
            found.update(name for name, value in sighting.shown.items() if _is_reordered(earlier.get(name), value))
    return found - _arrays_sent(manifest) if found else found


def _is_reordered(old: Json, new: Json) -> bool:
    if type(old) is not list or type(new) is not list:
        return False
    return old != new and len(old) == len(new) and all(element in old for element in new)


def _arrays_sent(manifest: Manifest) -> set[str]:
    """The members in which writes sent arrays of keys."""
    sent = (place for write in manifest.writes for _, place in entity_places(write.request.value))
    return {name for place in sent for name, value in place.items() if type(value) is list and all(map(is_key, value))}
