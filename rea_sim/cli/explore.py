"""`rea-sim explore`."""

import shlex
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import click

from rea_sim.cli.headers import parsed_headers
from rea_sim.cli.loading import capture_options, load_environment
from rea_sim.errors import ReaSimError
from rea_sim.values.text import printable


def _say(text: str) -> None:
    click.echo(printable(text))


class _Lines(click.types.StringParamType):
    envvar_list_splitter = "\n"


@click.command()
@capture_options
@click.option("--live", metavar="URL", help="A disposable instance of the application, as the capture left it.")
@click.option("--yes", is_flag=True, help="Allow it to write to that instance.")
@click.option("--output", "-o", type=Path, metavar="FILE", help="The HAR to write: the capture, and the new calls.")
@click.option("--dry-run", is_flag=True, help="Print the first round's questions, and send nothing.")
@click.option("--budget", default=2000, show_default=True, type=click.IntRange(1), help="The most requests to send.")
@click.option("--rate", default=20.0, show_default=True, type=click.FloatRange(0.001), help="Requests a second.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    type=_Lines(),
    envvar="REA_SIM_HEADERS",
    show_envvar=True,
    metavar="'NAME: VALUE'",
    callback=parsed_headers,
    help="Sent with every request, and written nowhere.",
)
@click.option("--include", multiple=True, metavar="GLOB", help="Also call these tools of accounts or settings.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Never call the tools that match.")
def explore(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    live: str | None,
    yes: bool,
    output: Path | None,
    dry_run: bool,
    budget: int,
    rate: float,
    headers: dict[str, str],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Put the questions that a capture leaves open to a running application, and record its answers."""
    from rea_sim.explore import summary
    from rea_sim.explore.rounds import Choice, open_questions
    from rea_sim.explore.session import Limits, explored
    from rea_sim.record.application import Application
    from rea_sim.record.har_file import HarFile
    from rea_sim.record.transcript import stand_in_key

    application = Application(live) if live else None
    if not dry_run and not (application and output):
        raise ReaSimError("name the application with --live URL and the new capture with -o FILE, or add --dry-run")
    if application and not (dry_run or yes):
        raise ReaSimError(f"exploring creates and deletes entities in {application.origin}; add --yes to go ahead")
    if output and output.exists() and not dry_run:
        raise ReaSimError(f"{output} exists; name another file")
    environment, choice = load_environment(capture, origin, config, keep, openapi), Choice(include, exclude)
    questions = open_questions(environment, choice)
    if dry_run or application is None or output is None:
        _say_all(summary.first_round(environment, questions))
        return
    key = stand_in_key(Path(click.get_app_dir("rea-sim"), "stand-ins.key"))
    with closing(HarFile(output, append=False)) as file:
        limits = Limits(budget, rate, choice)
        _say_all(explored(capture, environment.capture, application, headers, file, key, limits, _say))
    _say(f"Next: rea-sim serve {shlex.quote(str(output))}")


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        _say(line)
