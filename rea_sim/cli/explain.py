"""`rea-sim explain`."""

from pathlib import Path

import click

from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment


@click.command()
@capture_options
@assume_option
@handlers_option
@click.option("--handler", "starting", is_flag=True, help="Print a starting file for a handler of the tool.")
@click.argument("tool")
def explain(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    starting: bool,
    tool: str,
) -> None:
    """Show what was learned of one tool, and from where.

    TOOL is a tool's name, or a call such as "PATCH /api/books/7".
    """
    from rea_sim.cli.terminal import say
    from rea_sim.inspect.explanation import Explainer
    from rea_sim.inspect.handlers import starting_file
    from rea_sim.inspect.lookup import tool_named

    environment = load_environment(capture, origin, config, keep, openapi, assume=assume, handlers=handlers)
    found = tool_named(environment.model, tool)
    if starting:
        verdict = environment.study.verdicts.get(found.name)
        click.echo(starting_file(found, verdict.plan if verdict else None, environment.model), nl=False)
    else:
        say(Explainer(environment).blocks(found))
