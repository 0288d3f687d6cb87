"""One whole run of the explorer, from the copy of the capture to the closing summary."""

import secrets
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import frozen

from rea_sim.capture import read_capture
from rea_sim.episodes.environment import Environment
from rea_sim.events.capture import Capture
from rea_sim.explore import summary
from rea_sim.explore.client import Client
from rea_sim.explore.output import Output, entries
from rea_sim.explore.rounds import Choice, Exploration
from rea_sim.record.application import Application
from rea_sim.record.har_file import HarFile
from rea_sim.record.messages import Headers
from rea_sim.record.transcript import Transcript


@frozen
class Limits:
    budget: int
    """Requests."""
    rate: float
    """Requests a second."""
    choice: Choice


def explored(
    path: Path,
    capture: Capture,
    application: Application,
    headers: Mapping[str, str],
    file: HarFile,
    key: bytes,
    limits: Limits,
    say: Callable[[str], None],
) -> list[str]:
    """The summary. The file is a whole HAR at every moment, so an interruption loses nothing."""
    transcript = Transcript(file, capture.origin, capture.options.keep, key)
    for entry in entries(path):
        transcript.add_entry(entry)

    def learn() -> Environment:
        transcript.finish()
        return Environment.learned_from(read_capture(file.path, capture.options))

    client = Client(application, Headers.of(headers), Output(transcript, capture.origin), limits.budget, limits.rate)
    # Values that an earlier run left behind must not be drawn again.
    exploration = Exploration(learn, client, limits.choice, secrets.token_hex(8))
    with client.interruptible():
        exploration.run(say)
    return list(summary.ending(exploration, client.halted))
