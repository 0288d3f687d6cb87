"""The members of a HAR entry, read so that a member of the wrong type counts as absent."""

from datetime import UTC, datetime
from typing import Final

from rea_sim.values.json import Json, Object

_LATEST: Final = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
_LONGEST_MILLISECONDS: Final = 365 * 86_400_000


def part(holder: Json, name: str) -> Object:
    value = holder.get(name) if type(holder) is dict else None
    return value if type(value) is dict else {}


def text(holder: Object, name: str) -> str:
    value = holder.get(name)
    return value if type(value) is str else ""


def number(value: Json) -> float:
    """A size, status or duration, or -1 as in HAR itself when there is none."""
    if type(value) is int and abs(value) < 1 << 63:
        return value
    try:
        found = float(value) if type(value) in (float, str) else -1
    except ValueError:
        return -1
    return found if abs(found) < 1 << 63 else -1


def pairs(listed: Json) -> list[tuple[str, str]]:
    """Headers, cookies or form parameters. An array of values gives a pair for each."""
    if type(listed) is dict:
        listed = [{"name": name, "value": value} for name, value in listed.items()]
    found = []
    for pair in listed if type(listed) is list else ():
        if type(pair) is dict and type(name := pair.get("name")) is str:
            value = pair.get("value", "")
            if type(value) is str:
                found.append((name, value))
            else:
                found += [(name, str(v)) for v in (value if type(value) is list else [value]) if type(v) in (str, int)]
    return found


def headers(message: Object) -> dict[str, str]:
    """Headers by lower-case name, without pseudo-headers. Repeats are joined, cookies by a line break."""
    found: dict[str, str] = {}
    for name, value in pairs(message.get("headers")):
        name = name.lower()
        if name not in found:
            if name[:1] != ":":
                found[name] = value
        elif name != "content-type":
            found[name] += ("\n" if name.endswith("cookie") else ", ") + value
    return found


def times(entry: Object) -> tuple[float, float] | tuple[None, None]:
    """When an entry began and ended, in epoch seconds."""
    try:
        began = datetime.fromisoformat(text(entry, "startedDateTime").strip().upper())
        start = (began if began.tzinfo else began.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None, None
    if not -86_400 <= start < _LATEST:
        return None, None
    took = number(entry.get("time"))
    return start, start + (took / 1000 if 0 < took < _LONGEST_MILLISECONDS else 0)


def receiving(entry: Object) -> float:
    """The seconds that the answer took to arrive after its first byte."""
    timings = part(entry, "timings")
    took, receive = number(entry.get("time")), number(timings.get("receive"))
    # A producer that does not measure the wait books the whole call as receiving.
    measured = number(timings.get("wait")) > 0 and 0 < receive < took < _LONGEST_MILLISECONDS
    return round(receive / 1000, 6) if measured else 0.0


def essence(media_type: str) -> str:
    """A media type without its parameters."""
    return media_type.partition(";")[0].strip().lower()
