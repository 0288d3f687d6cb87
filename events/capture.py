"""A capture once it has been read."""

from attrs import frozen

from rea_sim.events.timeline import Timeline
from rea_sim.model.options import Options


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
