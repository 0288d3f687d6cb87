"""The string arrays that a view sorts, whatever the order in which they were written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import entity_places
from rea_sim.learn.structure.sightings import Sighting, Variant
from rea_sim.values.json import Json

Unsorted = dict[tuple[str, tuple[str, ...]], list[str]]
"""Arrays as they were written, by their field and their elements in sorted order."""
Place = tuple[tuple[str, Variant], str]
"""A view's variant, and one of its fields."""


def sorted_arrays(manifest: Manifest, sightings: Sequence[Sighting]) -> list[Place]:
    """The string arrays that a view always shows sorted, once in an order that no write gave."""
    unsorted = _written_unsorted(manifest)
    if not unsorted:
        return []
    proven: dict[Place, bool] = {}
    for sighting, name, earlier in _arrays_shown(sightings, sorted({name for name, _ in unsorted})):
        value = sighting.shown[name]
        if value != sorted(value):
            proven[sighting.look, name] = False
            continue
        written = unsorted.get((name, tuple(value)))
        if written and manifest.writes_before(sighting.record) and _first_held(earlier, written) != value:
            proven.setdefault((sighting.look, name), True)
    return [place for place, verdict in proven.items() if verdict]


def _written_unsorted(manifest: Manifest) -> Unsorted:
    sent = (found for write in manifest.writes for _, found in entity_places(write.request.value))
    return {
        (name, tuple(sorted(value))): value
        for members in sent
        for name, value in members.items()
        if _is_strings(value) and value != sorted(value)
    }


def _arrays_shown(sightings: Sequence[Sighting], names: Sequence[str]) -> Iterator[tuple[Sighting, str, list[str]]]:
    """Each string array under these names, with the strings that its field had shown before, oldest first."""
    held: dict[tuple[object, str], dict[str, None]] = defaultdict(dict)
    for sighting in sightings:
        for name in names:
            value = sighting.shown.get(name)
            if _is_strings(value):
                yield sighting, name, list(held[sighting.key, name])
            if type(value) is list:
                held[sighting.key, name].update((element, None) for element in value if type(element) is str)


def _is_strings(value: Json) -> bool:
    return type(value) is list and len(value) > 1 and all(type(element) is str for element in value)


def _first_held(earlier: list[str], written: list[str]) -> list[str]:
    """The order of a store that keeps the values that it had, and appends the new ones."""
    return list(dict.fromkeys([*(value for value in earlier if value in written), *written]))
