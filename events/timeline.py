"""The recorded events of one capture, in the order in which they began."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sortedcontainers import SortedKeyList

from rea_sim.events.recorded import Record, Recorded, RecordSkipped


def _position(event: Recorded) -> tuple[float, int]:
    return event.start or 0.0, event.ordinal


class Timeline:
    def __init__(self, events: Iterable[Recorded] = ()) -> None:
        self._events = SortedKeyList(events, key=_position)

    def __iter__(self) -> Iterator[Recorded]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def records(self) -> list[Record]:
        """The events that were not skipped."""
        return [event for event in self._events if isinstance(event, Record)]

    def skipped(self) -> Counter[str]:
        """How many entries were skipped, by reason."""
        return Counter(event.reason for event in self._events if isinstance(event, RecordSkipped))
