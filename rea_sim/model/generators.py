"""The clock and the generators of one write. Everything drawn follows from the seed and the instant."""

from functools import lru_cache

from rea_sim.model.handlers import Note
from rea_sim.model.state import Key
from rea_sim.values.clocks import ClockFormat
from rea_sim.values.json import ABSENT, Json, Object


@lru_cache(maxsize=1024)  # So that the commits of a log share one string.
def mark_name(type: str, collection: str | None, field: str) -> str:
    return f"{collection or type} {field}"


class Draws:
    """The source of a call's generated values. The gate's also knows what the recorded call left, which rules take."""

    __slots__ = ("_counts", "_format", "_now", "_seed", "estimated", "instant", "marks", "renewals")
    seen_answer: Json = ABSENT
    is_recorded = False

    def __init__(self, seed: str, instant: float) -> None:
        self._seed = seed
        self._counts: dict[str, int] = {}
        self._format: ClockFormat | None = None
        self._now: Json = None
        self.instant = instant
        self.marks: dict[str, int] = {}
        """The highest value drawn from each sequence, by its `mark_name`."""
        self.renewals: dict[str, str] = {}
        """The replacement of each UUID that this write renewed, in lower case."""
        self.estimated: list[Json] = []
        """The clock values written without a recorded one to take. The gate holds them only roughly."""

    def seen_fields(self, key: Key | None) -> Object:
        """What the recorded call left in an entity. None stands for the next one that it made."""
        return {}

    def seen_entity(self, key: Key) -> Object:
        """What any entity held after the recorded call."""
        return {}

    def note(self, note: Note) -> None:
        """Only the gate keeps these."""

    def seen_document(self, path: str) -> Json:
        return ABSENT

    def now(self, format: ClockFormat) -> Json:
        """The instant as a format writes it. The stamps of one write share the text."""
        if format is not self._format:
            self._format, self._now = format, format.write(self.instant)
            self.estimated.append(self._now)
        return self._now

    def seed(self, label: str) -> str:
        """A seed that no other draw of this write has."""
        count = self._counts[label] = self._counts.get(label, 0) + 1
        return f"{self._seed}\n{label}\n{count}"
