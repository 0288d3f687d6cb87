"""`rea-sim report`."""

from pathlib import Path

import click

from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment
from rea_sim.errors import ReaSimError
from rea_sim.values.text import printable


@click.command()
@capture_options
@assume_option
@handlers_option
@click.option(
    "-o", "--output", type=Path, default="report.html", show_default=True, metavar="FILE", help="- is stdout."
)
def report(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    output: Path,
) -> None:
    """Write the verdicts and the timeline as one HTML file."""
    from rea_sim.capture.secrets import suspects
    from rea_sim.cli.files import write_whole
    from rea_sim.inspect import page

    _spare(output)
    environment = load_environment(capture, origin, config, keep, openapi, assume=assume, handlers=handlers)
    text = page.report(environment)
    for warning in suspects.warnings(environment.capture):
        click.echo(f"Warning: {printable(warning)}", err=True)
    if str(output) == "-":
        click.echo(text.encode(), nl=False)
    else:
        write_whole(output, text)
        click.echo(printable(f"Wrote {output}"))


def _spare(output: Path) -> None:
    """A slip such as `-o capture.har` must not cost a file."""
    try:
        if not output.is_file():
            return
        with output.open("rb") as file:
            opening = file.read(1024)
    except OSError as error:
        raise ReaSimError(f"cannot write {output}: {error.strerror}; name another file") from None
    if opening and b'content="rea-sim report"' not in opening:
        raise ReaSimError(f"{output} exists and is not a report; remove it, or name another file")
