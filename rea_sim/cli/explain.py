"""`rea-sim explain`."""

from pathlib import Path

import click

from rea_sim.cli.loading import assume_option, capture_options, load_environment


@click.command()
@capture_options
@assume_option
@click.argument("tool")
def explain(
    capture: Path, origin: str | None, config: Path | None, keep: tuple[str, ...], assume: bool, tool: str
) -> None:
    """Show what was learned of one tool, and from where.

    TOOL is a tool's name, or a call such as "PATCH /api/books/7".
    """
    from rea_sim.cli.terminal import say
    from rea_sim.inspect.explanation import Explainer
    from rea_sim.inspect.lookup import tool_named

    environment = load_environment(capture, origin, config, keep, assume=assume)
    say(Explainer(environment).blocks(tool_named(environment.model, tool)))
