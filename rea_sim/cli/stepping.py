"""`rea-sim replay --step`. It reads a line at a time, so it works in any terminal and from a script."""

import sys
from collections.abc import Callable
from contextlib import suppress

from rea_sim.cli.terminal import say
from rea_sim.errors import ReaSimError
from rea_sim.inspect.blocks import Table, Text
from rea_sim.inspect.narration import held_at, narrate, standing_at
from rea_sim.inspect.steps import Replay, Step

_HELP = Table(
    [
        ("n, or Enter", "the next record"),
        ("b", "back one record"),
        ("g ORDINAL", "go to a record"),
        ("f", "the next failed check"),
        ("e PATH", "an entity, a collection or a document, as of this record"),
        ("s", "the state, the taint sets, the ledger and the verdicts, as of this record"),
        ("q", "quit"),
    ]
)


class Stepper:
    def __init__(self, replay: Replay, wanted: Callable[[Step], bool]) -> None:
        self.replay, self.wanted = replay, wanted
        self.step = next(filter(wanted, replay), replay[0])

    def run(self, start: Step | None) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  It gives input() its history and editing.
        say([_HELP, Text("")])
        self._go(start or self.step)
        with suppress(EOFError, KeyboardInterrupt):
            while (line := input(f"[{self.step.ordinal}] ").strip()) not in ("q", "quit"):
                if not sys.stdin.isatty():
                    say([Text(line)])
                try:
                    self._obey(line)
                except ReaSimError as error:
                    say([Text(str(error), "warn")])
        say([Text("")])

    def _obey(self, line: str) -> None:
        after, before = range(self.step.position + 1, len(self.replay)), range(self.step.position - 1, -1, -1)
        match line.split(maxsplit=1):
            case [] | ["n" | "next"]:
                self._seek(after, self.wanted, "This is the last record.")
            case ["b" | "back"]:
                self._seek(before, self.wanted, "This is the first record.")
            case ["f" | "failed"]:
                self._seek(after, lambda step: step.failed and self.wanted(step), "No later check failed.")
            case ["g" | "go", number] | [number] if number.isdecimal() and len(number) < 20:
                self._go(self.replay.at(int(number)))
            case ["e" | "entity", path]:
                say(held_at(self.step, path))
            case ["s" | "state"]:
                say(standing_at(self.step))
            case _:
                say([_HELP])

    def _seek(self, positions: range, wanted: Callable[[Step], bool], otherwise: str) -> None:
        if found := next(filter(wanted, map(self.replay.__getitem__, positions)), None):
            self._go(found)
        else:
            say([Text(otherwise, "warn")])

    def _go(self, step: Step) -> None:
        self.step = step
        say(narrate(step))
