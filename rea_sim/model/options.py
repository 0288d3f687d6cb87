"""What a user can tell the learner. Options correct guesses; none can force a verdict."""

from attrs import field, frozen

from rea_sim.model.declarations import Declaration


@frozen
class Options:
    origin: str | None = None
    """The origin to simulate, when it is not the one with the most JSON responses."""

    keep: tuple[str, ...] = ()
    """Member and query names that look like secrets and are not."""

    templates: tuple[str, ...] = ()
    """Path templates such as `/api/books/{isbn}`. They win over the learned ones for the paths they match."""

    identity: dict[str, str] = field(factory=dict)
    """The identity field of a type, by its collection template."""

    volatile: dict[str, tuple[str, ...]] = field(factory=dict)
    """Fields that change on their own, by collection template."""

    names: dict[str, str] = field(factory=dict)
    """A tool's name, by `METHOD /template`."""

    descriptions: dict[str, str] = field(factory=dict)
    """The sentence that opens a tool's description, by the tool's name or by `METHOD /template`."""

    ignore: tuple[str, ...] = ()
    """Glob patterns on `/path` or `METHOD /path`. Matching records are skipped."""

    declarations: tuple[Declaration, ...] = ()
    """What an OpenAPI document says of the recorded routes."""
