"""How stored names, subjects and records are shown to a person."""

from collections.abc import Iterable
from urllib.parse import quote, urlencode

from rea_sim.events.recorded import Recorded, RecordSkipped
from rea_sim.model.operations import Operation
from rea_sim.model.state import ASIDE
from rea_sim.values.json import Object


def field_name(name: str) -> str:
    """A value that is held beside an entity's fields is named as the state document holds it."""
    return f"aside.{name[1:]}" if name[:1] == ASIDE else name


def fields_of(fields: Object) -> Object:
    return {field_name(name): value for name, value in fields.items()} if ASIDE in "".join(fields) else fields


def plain(text: str) -> str:
    """A description, less the mark that the learner's own names carry."""
    return text.replace(ASIDE, "").replace("\\x00", "")


def target_of(record: Operation | Recorded) -> str:
    if isinstance(record, RecordSkipped):
        return record.url
    if not record.query:
        return record.path
    return f"{record.path}?{urlencode(record.query, safe=',:/[]*', errors='backslashreplace', quote_via=quote)}"


def request_line(record: Operation | Recorded) -> str:
    return cut(f"{record.method} {target_of(record)}".strip(), 200)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def listed(names: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    texts = list(dict.fromkeys(map(str, names)))
    if len(texts) > most + 1:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def records(ordinals: Iterable[int], most: int = 6) -> str:
    """`record 4`, `records 4 and 9`, or nothing for none."""
    found = list(dict.fromkeys(ordinals))
    return f"record{'s' * (len(found) > 1)} {listed(found, most)}" if found else ""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")
