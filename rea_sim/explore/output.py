"""The explorer's output: a copy of the capture, which then grows by each exchange."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from attrs import evolve

from rea_sim.capture import sources, stored
from rea_sim.capture.stream import entries_of
from rea_sim.errors import ReaSimError
from rea_sim.record.entries import entry_of
from rea_sim.record.messages import Exchange, Request
from rea_sim.record.transcript import Transcript
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import at, replace_at

_MARK: Final = {"_explored": True, "comment": "Sent by rea-sim explore."}
_BODIES: Final = ("request", "postData"), ("response", "content")


class Output:
    def __init__(self, transcript: Transcript, origin: str) -> None:
        """`origin` is the capture's. The instance that is explored may run at another, and is recorded under this."""
        self._transcript, self._origin = transcript, origin

    def add(self, live_origin: str, exchange: Exchange, bare: Request) -> None:
        """`bare` is the request without the user's headers. Whatever they are called, they may be credentials."""
        body = exchange.response.body.replace(live_origin.encode(), self._origin.encode())
        moved = evolve(exchange, request=bare, response=evolve(exchange.response, body=body))
        self._transcript.add_entry(entry_of(self._origin, moved) | _MARK)


def entries(capture: Path) -> Iterator[Object]:
    """A capture's HAR entries, with the bodies that it keeps in files of their own put inside."""
    for file in sources.files_of(capture):
        with sources.opened(file) as source:
            if source.starts_with(stored.MARK):
                raise ReaSimError(f"{capture} is a stored capture, which cannot grow; name the HAR that it came from")
            for entry in entries_of(source):
                if type(at(entry, ("request", "headers"))) is list:
                    yield _with_bodies(entry, source)


def _with_bodies(entry: Json, source: sources.Source) -> Json:
    for place in _BODIES:
        if type(name := at(entry, (*place, "_file"))) is str and (data := source.attachments(name)) is not None:
            inside = {"text": base64.b64encode(data).decode(), "encoding": "base64"}
            entry = replace_at(entry, place, at(entry, place) | inside)
    return entry
