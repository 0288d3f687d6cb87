"""How stored names, subjects and records are shown to a person."""

from urllib.parse import quote, urlencode

from rea_sim.events.findings import Subject
from rea_sim.events.recorded import Recorded, RecordSkipped
from rea_sim.model.state import ASIDE, path_of
from rea_sim.values.json import Object


def field_name(name: str) -> str:
    """A value that is held beside an entity's fields is named as the state document holds it."""
    return f"aside.{name[1:]}" if name[:1] == ASIDE else name


def fields_of(fields: Object) -> Object:
    return {field_name(name): value for name, value in fields.items()} if ASIDE in "".join(fields) else fields


def plain(text: str) -> str:
    """A description, less the mark that the learner's own names carry."""
    return text.replace(ASIDE, "").replace("\\x00", "")


def subject_path(subject: Subject) -> str:
    return path_of((subject[0], subject[1], subject[2])) if len(subject) == 3 else subject[-1]


def target_of(record: Recorded) -> str:
    if isinstance(record, RecordSkipped):
        return record.url
    if not record.query:
        return record.path
    return f"{record.path}?{urlencode(record.query, safe=',:/[]*', errors='backslashreplace', quote_via=quote)}"
