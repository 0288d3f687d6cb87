"""Linked creates: a POST whose path says nothing, and whose returned id is then read under some type."""

from collections.abc import Iterator

from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import answer_places, is_usual
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.operations import Intent, Operation
from rea_sim.values import paths
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import leaves


def named_ids(record: Operation) -> list[str]:
    """The ids that an answer names: in identity members, or as a scalar or sole member of four characters or more."""
    body = record.response.value
    named = [v for _, found in answer_places(body) for name, v in found.items() if is_usual(name) and is_key(v)]
    sole = next(iter(body.values())) if type(body) is dict and len(body) == 1 else body
    if record.response.kind == "text":
        sole = record.response.text.strip()
    return [as_text(value) for value in named] + ([as_text(sole)] if is_key(sole) and len(as_text(sole)) >= 4 else [])


def linked_collection(extraction: Extraction, call: Operation) -> tuple[str, str] | None:
    """The type and the collection into which a call created."""
    read = next(_reads_naming(extraction, call), None)
    seen = extraction.sightings.by_record.get(read.ordinal) if read else None
    if not seen or seen[0].outlet.kind != "item" or not _is_new(extraction, call, seen[0]):
        return None
    manifest, (type, collection, id) = extraction.manifest, seen[0].key
    outlets = extraction.graph.types[type]
    if len(id) < 4 and not any(manifest.precedes(record, call) for outlet in outlets for record in outlet.records):
        return None
    return type, collection


def _reads_naming(extraction: Extraction, call: Operation) -> Iterator[Operation]:
    """Item reads of a returned id, up to another tool's write, which may have made what they show."""
    manifest, ids = extraction.manifest, set(named_ids(call))
    tool = manifest.calls[call.ordinal].tool
    for step in range(manifest.step[call.ordinal] + 1, len(manifest.records)) if ids else ():
        record = manifest.records[step]
        later = manifest.calls[record.ordinal]
        if manifest.changes_state(record) and later.tool is not tool:
            return
        keyed = record.intent is Intent.READ and later.values and paths.is_parameter(later.tool.segments[-1])
        if keyed and record.succeeded and record.response.value is not None and paths.decoded(later.values[-1]) in ids:
            yield record


def _is_new(extraction: Extraction, call: Operation, seen: Sighting) -> bool:
    manifest, (_, collection, id) = extraction.manifest, seen.key
    if any(s.key[2] == id and manifest.precedes(s.record, call) for s in extraction.sightings.by_type[seen.key[0]]):
        return False
    for record in manifest.records[: manifest.step[call.ordinal]]:
        if (
            record.intent is Intent.READ
            and paths.split(record.path) == paths.split(collection)
            and manifest.precedes(record, call)
        ):
            found = leaves(record.response.value)
            if any(pointer and is_usual(str(pointer[-1])) and as_text(value) == id for pointer, value in found):
                return False
    return True
