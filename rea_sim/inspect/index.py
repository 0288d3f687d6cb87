"""The log, looked up by record and by write."""

from collections import defaultdict

from rea_sim.events.findings import (
    CheckFailed,
    CheckPassed,
    CheckSkipped,
    ClaimDemoted,
    OutcomeTaken,
    WriteModelled,
    WriteUnmodelled,
)
from rea_sim.events.log import Entry, Event, Log
from rea_sim.inspect.names import request_line
from rea_sim.values.pointers import Pointer

Check = CheckPassed | CheckFailed | CheckSkipped
Treatment = WriteModelled | OutcomeTaken | WriteUnmodelled


class LogIndex:
    def __init__(self, log: Log) -> None:
        self.entries = log.entries
        self.position = {entry.record.ordinal: index for index, entry in enumerate(log.entries)}
        self.checks: dict[int, Check] = {}
        """What the gate made of each read, by ordinal and in timeline order."""
        self.treatments: dict[int, Treatment] = {}
        """The same for each write."""
        self.failures: dict[str, list[CheckFailed]] = defaultdict(list)
        """By write tool: the failed checks that are held against it."""
        self.demotions: dict[tuple[str, str], list[ClaimDemoted]] = defaultdict(list)
        """By write tool and variant."""
        self.left_unknown: dict[tuple[str, str], dict[Pointer, int]] = defaultdict(dict)
        """By write tool and variant: each place that a call left unknown, and the first such call."""
        self._demoting: dict[int, CheckFailed] = {}
        """The checks that failed in an earlier run, and pass now that a claim is demoted."""
        for entry in log.entries:
            for event in entry.events:
                self._note(entry.record.ordinal, event)

    def _note(self, ordinal: int, event: Event) -> None:
        if isinstance(event, Check):
            self.checks[ordinal] = event
        elif isinstance(event, Treatment):
            self.treatments[ordinal] = event
        elif isinstance(event, ClaimDemoted):
            self._demoting.setdefault(event.check.ordinal, event.check)
            self.demotions[event.tool, event.variant].append(event)
        if isinstance(event, CheckFailed):
            for tool in {write.tool for write in (*event.contradicts, *event.side_effect_of)}:
                self.failures[tool].append(event)
        elif isinstance(event, WriteModelled):
            for pointer in event.unknown:
                self.left_unknown[event.write.plan].setdefault(pointer, ordinal)

    def entry(self, ordinal: int) -> Entry:
        return self.entries[self.position[ordinal]]

    def cite(self, ordinal: int) -> str:
        return f"record {ordinal} ({request_line(self.entry(ordinal).record)})"

    def failure(self, ordinal: int | None) -> CheckFailed | None:
        if ordinal is None:
            return None
        found = self.checks.get(ordinal)
        return found if isinstance(found, CheckFailed) else self._demoting.get(ordinal)
