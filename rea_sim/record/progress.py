"""Which writes the recording confirms so far. Learning takes a process of its own, so no request waits for it."""

import asyncio
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from rea_sim.errors import CaptureError
from rea_sim.record.har_file import ENDING, whole_lines
from rea_sim.values.json import dumps, parse

SETTLE_SECONDS: Final = 1.0


class Standing(NamedTuple):
    route: str
    served: bool
    reason: str
    hint: str

    def __str__(self) -> str:
        if self.served:
            return f"  confirmed  {self.route}"
        return f"  not yet    {self.route} ({self.reason}){': ' if self.hint else ''}{self.hint}"


class Progress:
    def __init__(self, path: Path, origin: str, keep: Sequence[str], say: Callable[[str], None]) -> None:
        self.changed = asyncio.Event()
        self._arguments, self._say = (str(path), origin, *keep), say

    async def follow(self) -> None:
        """Say what has changed, whenever the recording has grown."""
        shown: list[Standing] = []
        while True:
            await self.changed.wait()
            await asyncio.sleep(SETTLE_SECONDS)
            self.changed.clear()
            standings = await self.standings()
            if standings and (news := [standing for standing in standings if standing not in shown]):
                self._say(_count(standings))
                for standing in news:
                    self._say(str(standing))
                shown = standings

    async def standings(self) -> list[Standing] | None:
        """None if the learner failed, which must not end a recording."""
        pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        command = sys.executable, "-P", "-m", __name__, *self._arguments
        try:
            child = await asyncio.create_subprocess_exec(*command, stdin=nothing, stdout=pipe, stderr=nothing)
        except OSError:
            return None
        try:
            output, _ = await child.communicate()
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        return None if child.returncode else [Standing(*row) for row in parse(output)]


def summary(standings: list[Standing] | None) -> Iterator[str]:
    if standings is None:
        yield "The writes could not be checked; `rea-sim state` on the capture says why."
    elif not standings:
        yield "No writes were recorded."
    else:
        yield _count(standings)
        yield from map(str, standings)


def _count(standings: Sequence[Standing]) -> str:
    return f"{sum(standing.served for standing in standings)} of {len(standings)} writes confirmed"


def _standings(path: Path, origin: str, keep: Sequence[str]) -> list[Standing]:
    from rea_sim.capture import read_capture
    from rea_sim.capture.corrections import options_for
    from rea_sim.study import study

    options = options_for(path, origin=origin, keep=keep)
    with tempfile.TemporaryDirectory() as folder:
        # The recorder may be in the middle of an entry.
        snapshot = Path(folder, "snapshot.har")
        snapshot.write_bytes((whole_lines(path.read_bytes()) or b"") + ENDING)
        try:
            capture = read_capture(snapshot, options)
        except CaptureError:
            return []  # No call has answered with JSON yet.
    found = study(capture)
    tools = found.model.tools
    return [
        Standing(f"{tools[name].method} {tools[name].template}", v.served, v.reason or "", v.hint or "")
        for name, v in found.verdicts.items()
    ]


if __name__ == "__main__":
    sys.stdout.buffer.write(dumps([list(each) for each in _standings(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])]))
