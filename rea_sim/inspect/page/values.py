"""The page's bodies and field values, each held once. They travel as text, since a browser would round long numbers."""

import sys

from rea_sim.values.json import Json, show
from rea_sim.values.text import printable

_BUDGET = 32_000_000
"""The characters that a browser still opens at once. Only beyond it are the longest values cut for good."""
_ALWAYS_KEPT = 600


class Values:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def of_text(self, text: str) -> int:
        """The number by which the page finds it."""
        return self._numbers.setdefault(text, len(self._numbers))

    def of(self, value: Json) -> int:
        return self.of_text(show(value, sys.maxsize))

    def written(self) -> list[str]:
        lengths = [*map(len, self._numbers)]
        limit = max(lengths, default=0)
        while limit > _ALWAYS_KEPT and sum(min(length, limit) for length in lengths) > _BUDGET:
            limit = max(limit // 2, _ALWAYS_KEPT)
        return [printable(_within(text, limit)) for text in self._numbers]


def _within(text: str, limit: int) -> str:
    rest = len(text) - limit
    return text if rest <= 0 else f"{text[:limit]}… ({rest:,} more characters do not fit in the report)"
