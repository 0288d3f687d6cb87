"""A capture once it has been read."""

from attrs import Factory, frozen

from rea_sim.events.timeline import Timeline
from rea_sim.model.options import Options


@frozen
class Asset:
    """A page of the application's front end, or a file that one loads."""

    media_type: str
    data: bytes
    issued: tuple[tuple[str, str], ...] = ()
    """The headers by which it hands out credentials, with stand-ins for them."""

    @property
    def is_page(self) -> bool:
        return "html" in self.media_type

    @property
    def is_text(self) -> bool:
        return any(word in self.media_type for word in ("text/", "script", "json", "xml"))


@frozen(eq=False)
class Capture:
    timeline: Timeline
    origin: str
    """The primary origin, such as `https://app.example:8443`."""
    evidence_id: str
    """`ev_` and a SHA-256 of the records and of the options that shape the model."""
    options: Options
    replaced: tuple[str, ...] = ()
    """Where secrets were replaced. Places only, never values."""
    warnings: tuple[str, ...] = ()
    """What the reader had to leave out, each with its cause."""
    site: dict[str, Asset] = Factory(dict)
    """The front end, by path as sent, if it was asked for and the capture kept it. Nothing is learned from it."""
    stand_ins: frozenset[str] = frozenset()
    """What stands in the place of the secrets."""
