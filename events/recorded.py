"""Recorded events: one for each entry of a capture, with its secrets already replaced."""

from typing import TypeAlias

from attrs import field, frozen

from rea_sim.model.operations import Body


@frozen(eq=False)
class Record:
    """One exchange with the primary origin. Times are epoch seconds, or None on every record if any lacks them."""

    ordinal: int
    start: float | None
    end: float | None
    method: str
    path: str
    """As sent, not percent-decoded."""
    query: tuple[tuple[str, str], ...] = ()
    """Decoded pairs in their order, repeats kept."""
    request: Body = Body()
    status: int = 0
    """0 when the call went unanswered."""
    headers: dict[str, str] = field(factory=dict)
    """Response headers by lower-case name, less cookies, credentials, and encoding and length headers."""
    response: Body = Body()
    cached: bool = False
    """Answered from a client's cache, so possibly out of date."""
    request_headers: dict[str, str] = field(factory=dict)
    """The request headers that can change an answer, by lower-case name. Never a credential."""
    issued: tuple[tuple[str, str], ...] = ()
    """The response headers that hand out credentials, such as `set-cookie`, with stand-ins for them."""
    receiving: float = 0.0
    """The seconds between the answer's first byte and its last."""
    session: int = 0
    """Counts the long silences before it, during which anything may have happened to the application."""

    @property
    def settled(self) -> float | None:
        """When the application was done. It answers a write after making it, unless it streams its progress."""
        whole = isinstance(self, WriteRecorded) and self.response.kind in ("json", "none")
        return self.end - self.receiving if whole and self.end is not None else self.end

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


@frozen(eq=False)
class ReadRecorded(Record):
    """A record whose method is not POST, PUT, PATCH or DELETE."""


@frozen(eq=False)
class WriteRecorded(Record):
    """A POST, PUT, PATCH or DELETE, whatever it answered. The learner may yet find that it only reads."""


@frozen(eq=False)
class RecordSkipped:
    """An entry that makes no tool, such as a page, an asset or a call to another origin."""

    ordinal: int
    start: float | None
    end: float | None
    reason: str
    method: str = ""
    url: str = ""
    """Without its query and credentials."""


Recorded: TypeAlias = ReadRecorded | WriteRecorded | RecordSkipped
