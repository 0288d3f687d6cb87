"""`rea-sim compare`."""

from pathlib import Path

import click

from rea_sim.cli.headers import parsed_headers
from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment
from rea_sim.errors import ReaSimError
from rea_sim.values.text import printable


class _ManyProbes(click.Command):
    """Lets one `--probe` take every file that follows it, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows_a_probe = spread[-2:-1] == ["--probe"] or (spread and spread[-1].startswith("--probe="))
            spread += ["--probe", word] if follows_a_probe and not word.startswith("-") else [word]
        return super().parse_args(ctx, spread)


def _share(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not between 0 and 1; write 80% as 0.8")
    return value


@click.command(cls=_ManyProbes)
@capture_options
@assume_option
@handlers_option
@click.option(
    "--probe",
    "paths",
    multiple=True,
    type=Path,
    metavar="FILE...",
    help="Other recordings, each made from the capture's initial state.",
)
@click.option("--live", metavar="URL", help="Send the calls to this application too, and compare with its answers.")
@click.option("--yes", is_flag=True, help="Allow --live to write to the application.")
@click.option(
    "--header", "headers", multiple=True, metavar="'NAME: VALUE'", callback=parsed_headers, help="For --live."
)
@click.option("--min", "least", default=0.0, metavar="SHARE", callback=_share, help="Exit with 1 below this agreement.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--verbose", "-v", is_flag=True, help="List every step that does not agree, with every difference.")
def compare(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    paths: tuple[Path, ...],
    live: str | None,
    yes: bool,
    headers: dict[str, str],
    least: float,
    as_json: bool,
    verbose: bool,
) -> None:
    """Measure how often the simulator answers as the real application does."""
    from rea_sim.compare import scoring, text
    from rea_sim.compare.probes import read_probe
    from rea_sim.record.application import Application
    from rea_sim.values.json import dumps

    application = None if live is None else Application(live)
    if application and not yes:
        raise ReaSimError(f"--live writes to {application.origin}, and nothing undoes that; add --yes to go ahead")
    if not paths:
        raise ReaSimError("there are no calls to compare; name another recording of the application with --probe")
    if headers and not application:
        raise ReaSimError("--header is sent to a running application only; add --live URL, or leave it out")
    environment = load_environment(capture, origin, config, keep, openapi, assume=assume, handlers=handlers)
    probes = [read_probe(path, environment.capture) for path in paths]
    for warning in (f"{probe.name}: {warning}" for probe in probes for warning in probe.warnings):
        click.echo(f"Warning: {printable(warning)}", err=True)
    if application:
        from rea_sim.compare.live import rerun
        from rea_sim.record.messages import Headers

        steps = [step for probe in probes for step in probe.steps]
        writes = sum(scoring.is_write(environment, step) for step in steps)
        click.echo(f"Sending {len(steps)} calls to {application.origin}, {writes} of them writes.", err=True)
        probes = rerun(environment, probes, application, Headers.of(headers))
    comparison = scoring.compare(environment, probes, reset=not application)
    click.echo(dumps(comparison.to_json()) if as_json else "\n".join(map(printable, text.lines(comparison, verbose))))
    if (agreement := comparison.total.share("agree")) < least:
        click.echo(f"The agreement, {agreement:.4f}, is below --min {least:g}.", err=True)
        raise SystemExit(1)
