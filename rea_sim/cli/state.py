"""`rea-sim state`."""

from pathlib import Path

import click

from rea_sim.cli.loading import capture_options, load_environment


@click.command()
@capture_options
@click.option("--json", "as_json", is_flag=True, help="Print everything that was learned, as one JSON object.")
def state(capture: Path, origin: str | None, config: Path | None, keep: tuple[str, ...], as_json: bool) -> None:
    """Show which writes a capture serves, why not the rest, and what to record next."""
    from rea_sim.inspect.overview import shared_overview
    from rea_sim.values.json import dumps

    click.echo(dumps(shared_overview(load_environment(capture, origin, config, keep))))
