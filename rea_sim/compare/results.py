"""The outcome of each compared step, and the counts made of them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Final, Literal, TypeAlias

from attrs import frozen

from rea_sim.compare.matching import Difference
from rea_sim.values.json import ABSENT, Object
from rea_sim.values.pointers import spell

VERSION: Final = 1

Outcome: TypeAlias = Literal["agree", "flagged", "declined", "downstream", "wrong"]
OUTCOMES: Final[tuple[Outcome, ...]] = ("agree", "flagged", "declined", "downstream", "wrong")
Group: TypeAlias = Literal["writes", "reads_after_writes", "reads_before_writes"]
GROUPS: Final[tuple[Group, ...]] = ("writes", "reads_after_writes", "reads_before_writes")


@frozen
class Result:
    probe: str
    ordinal: int
    request: str
    tool: str
    """Its name, or the method and path where the capture has no such tool."""
    group: Group
    outcome: Outcome
    expected_status: int
    status: int
    differences: tuple[Difference, ...] = ()
    reason: str = ""
    """Why the simulator declined."""

    def to_json(self) -> Object:
        return {
            "probe": self.probe,
            "ordinal": self.ordinal,
            "request": self.request,
            "tool": self.tool,
            "group": self.group,
            "outcome": self.outcome,
            "status": {"expected": self.expected_status, "got": self.status},
            "differences": [
                {"pointer": spell(pointer)}
                | {side: value for side, value in (("expected", expected), ("got", got)) if value is not ABSENT}
                for pointer, expected, got in self.differences
            ],
            **({"reason": self.reason} if self.reason else {}),
        }


@frozen
class Tally:
    counts: Counter[Outcome]

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Tally":
        return cls(Counter(result.outcome for result in results))

    @property
    def steps(self) -> int:
        return self.counts.total()

    def share(self, outcome: Outcome) -> float:
        return self.counts[outcome] / (self.steps or 1)

    def to_json(self) -> Object:
        counts: Object = {outcome: self.counts[outcome] for outcome in OUTCOMES}
        return {"agreement": self.share("agree") if self.steps else None, "steps": self.steps, **counts}


@frozen
class Comparison:
    results: tuple[Result, ...]
    uncompared: int = 0
    """Steps for which the probe does not show what the application was sent, or what it answered."""

    @property
    def total(self) -> Tally:
        return Tally.of(self.results)

    @property
    def groups(self) -> dict[str, Tally]:
        return {group: Tally.of(result for result in self.results if result.group == group) for group in GROUPS}

    @property
    def tools(self) -> dict[str, Tally]:
        return dict(sorted(self._by(lambda result: result.tool).items()))

    @property
    def probes(self) -> dict[str, Tally]:
        return self._by(lambda result: result.probe)

    def _by(self, key: Callable[[Result], str]) -> dict[str, Tally]:
        tallies: dict[str, Tally] = {}
        for result in self.results:
            tallies.setdefault(key(result), Tally(Counter())).counts[result.outcome] += 1
        return tallies

    def to_json(self) -> Object:
        parts = {"groups": self.groups, "tools": self.tools, "probes": self.probes}
        return {
            "version": VERSION,
            **self.total.to_json(),
            "uncompared": self.uncompared,
            **{part: {name: tally.to_json() for name, tally in tallies.items()} for part, tallies in parts.items()},
            "disagreements": [result.to_json() for result in self.results if result.outcome != "agree"],
        }
