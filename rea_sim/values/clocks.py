"""Timestamps: recognising them, and writing an instant in a recorded format."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import formatdate, parsedate_to_datetime
from functools import lru_cache
from math import floor

from attrs import evolve, frozen

from rea_sim.values.json import Json

_ISO = re.compile(
    r"([0-9]{4}-[0-9]{2}-[0-9]{2})([T ])([0-9]{2}:[0-9]{2}:[0-9]{2})(?:\.([0-9]+))?"
    r"(Z|(?: ?[+-][0-9]{2}(?::?[0-9]{2})?)?(?: [A-Z]{3,4})?)"
)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_HTTP = re.compile(r"[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9]{2}:[0-9]{2}:[0-9]{2} GMT")
_UNITS = {1: "seconds", 1000: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
_COUNT = re.compile(r"[1-3](?:[0-9]{3}){3,6}")
_OFFSET = re.compile(r"([+-])([0-9]{2}):?([0-9]{2})?")
_QUARTER_HOUR, _WIDEST_ZONE, _ZONE_SLACK = 900, 14 * 3600, 5
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LOCAL_EPOCH = datetime(1970, 1, 1)
_SECONDS = [f"{second:02}" for second in range(60)]


@frozen
class ClockFormat:
    """ISO-8601 with a separator, fraction digits and a zone; or, with `scale` ticks a second, a count since 1970.

    A count with `digits` is a number with a fraction. `http` is the date of an HTTP header. `quoted` is a count
    written as text. `shift` is how far ahead of UTC a time without a zone is, in seconds.
    """

    separator: str = "T"
    digits: int = 0
    zone: str = "Z"
    scale: int = 0
    http: bool = False
    quoted: bool = False
    shift: int = 0

    def write(self, instant: float) -> Json:
        instant += self.shift
        if self.quoted:
            return str(int(instant * self.scale + 0.01))
        if self.scale:
            return round(float(instant * self.scale), self.digits) if self.digits else int(instant * self.scale + 0.01)
        if self.http:
            return formatdate(floor(instant), usegmt=True)
        second, fraction = floor(instant), ""
        if self.digits:
            second, microseconds = divmod(round(instant * 1e6), 1_000_000)
            fraction = f".{microseconds:06}".ljust(self.digits + 1, "0")[: self.digits + 1]
        return f"{_minute(second // 60, self.separator, self.zone)}{_SECONDS[second % 60]}{fraction}{self.zone}"

    def resembles(self, other: "ClockFormat") -> bool:
        """Equal but for trailing zeros, which some applications drop from a fraction, even if none of it is left."""
        same_layout = self is other or evolve(self, digits=other.digits, shift=other.shift) == other
        return same_layout and (self.digits == other.digits or other.digits > 0)

    def __str__(self) -> str:
        if self.scale or self.http:
            return "an HTTP date" if self.http else f"epoch {_UNITS[self.scale]}"
        return f"YYYY-MM-DD{self.separator}hh:mm:ss{'.' + 'f' * self.digits if self.digits else ''}{self.zone}"


_shared = lru_cache(maxsize=256)(ClockFormat)
"""Formats are few, and a write tells by identity that it has used one already."""


@frozen
class Timestamp:
    instant: float
    format: ClockFormat


def timestamp(value: Json) -> Timestamp | None:
    """The instant and format of a value that reads as a timestamp."""
    if type(value) is str:
        if len(value) == 29 and _HTTP.fullmatch(value):
            return _http(value)
        if 10 <= len(value) <= 19 and _COUNT.fullmatch(value) and (found := timestamp(int(value))):
            return Timestamp(found.instant, _shared(scale=found.format.scale, quoted=True))
        return _iso(value) if 19 <= len(value) <= 44 and value[4] == "-" else None
    if type(value) in (int, float) and value >= 10**9:
        for scale in _UNITS:
            if 10**9 <= value // scale < 4 * 10**9:
                return Timestamp(value / scale, _shared(digits=3 * (type(value) is float), scale=scale))
    return None


def instant_of(value: Json) -> float | None:
    """The instant of a timestamp or a plain date."""
    found = timestamp(value + "T00:00:00Z" if type(value) is str and _DATE.fullmatch(value) else value)
    return found.instant if found else None


def _http(text: str) -> Timestamp | None:
    try:
        return Timestamp(parsedate_to_datetime(text).timestamp(), _shared(http=True))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def _iso(text: str) -> Timestamp | None:
    if not (match := _ISO.fullmatch(text)):
        return None
    date, separator, time, fraction, zone = match.groups("")
    try:
        whole = (datetime.fromisoformat(f"{date}T{time}+00:00") - _EPOCH).total_seconds()
    except ValueError:
        return None
    return Timestamp(whole - _offset(zone) + float("0." + fraction), _shared(separator, len(fraction), zone))


@lru_cache(maxsize=256)  # The clock moves a second with each write, and datetime is slow to write.
def _minute(minute: int, separator: str, zone: str) -> str:
    return (_LOCAL_EPOCH + timedelta(0, minute * 60 + _offset(zone))).isoformat(separator)[:17]


def _offset(zone: str) -> int:
    if not (found := _OFFSET.search(zone)):
        return 0
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (-1 if found[1] == "-" else 1)


def local_shift(moment: Timestamp, now: float) -> int:
    """How far ahead of UTC a time without a zone must be kept for it to be now. 0 if no zone would make it so."""
    shift = round((moment.instant - now) / _QUARTER_HOUR) * _QUARTER_HOUR
    is_now = abs(moment.instant - shift - now) <= _ZONE_SLACK and abs(shift) <= _WIDEST_ZONE
    return shift if is_now and not (moment.format.zone or moment.format.scale) else 0
