"""`rea-sim record`."""

import shlex
from contextlib import closing, suppress
from pathlib import Path

import click

from rea_sim.errors import CaptureError, ReaSimError
from rea_sim.values.text import printable

LOOPBACK = "127.0.0.1"


def _say(text: str) -> None:
    with suppress(BrokenPipeError):  # Whoever read our output may leave; the recording goes on.
        click.echo(printable(text))


def _warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


@click.command()
@click.argument("url")
@click.option("--output", "-o", required=True, type=Path, metavar="FILE", help="The HAR to write.")
@click.option("--read-back", is_flag=True, help="GET the item and its list around each write, and record that too.")
@click.option("--site", is_flag=True, help="Keep pages, scripts and styles too, for `serve --site`.")
@click.option("--append", is_flag=True, help="Continue the HAR if it exists.")
@click.option("--port", default=18766, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--keep", multiple=True, metavar="NAME", help="Keep a member that only looks like a secret.")
def record(url: str, output: Path, read_back: bool, site: bool, append: bool, port: int, keep: tuple[str, ...]) -> None:
    """Record a capture, as a reverse proxy on loopback in front of the application at URL."""
    import asyncio

    from rea_sim.capture import read_capture
    from rea_sim.capture.corrections import options_for
    from rea_sim.capture.secrets import suspects
    from rea_sim.model.options import Options
    from rea_sim.record.application import Application
    from rea_sim.record.har_file import HarFile
    from rea_sim.record.progress import Progress, summary
    from rea_sim.record.recorder import Recorder
    from rea_sim.record.transcript import Transcript, stand_in_key
    from rea_sim.serve import transports
    from rea_sim.serve.guards import is_loopback

    application = Application(url)
    keep = options_for(output, keep=keep).keep
    with transports.bind(LOOPBACK, port) as bound:
        port = bound.getsockname()[1]
        if is_loopback(application.host) and application.port == port:
            raise ReaSimError(f"the recorder would call itself on port {port}; choose another with --port")
        transports.listen(bound)
        with closing(HarFile(output, append)) as file:
            key = stand_in_key(Path(click.get_app_dir("rea-sim"), "stand-ins.key"))
            transcript = Transcript(file, application.origin, keep, key, site)
            progress = Progress(file.path, application.origin, keep, _say)

            def ready() -> None:
                _say(f"Recording {application.origin} to {output}{', with read-backs' if read_back else ''}")
                _say(f"Use http://{LOOPBACK}:{port}{application.landing} in its place. Ctrl-C ends the recording.")

            asyncio.run(Recorder(application, transcript, progress, _warn, read_back).run(bound, ready))
    own = f", {transcript.read_backs:,} of them read-backs" if read_back else ""
    _say(f"Wrote {len(transcript):,} exchanges to {output}{own}")
    if transcript.replaced:
        _say(f"Secrets replaced in: {', '.join(transcript.replaced)}")
    with suppress(KeyboardInterrupt):
        with suppress(CaptureError):
            for warning in suspects.warnings(read_capture(output, Options(application.origin, keep))):
                _warn(warning)
        standings = asyncio.run(progress.standings())
        for line in summary(standings):
            _say(line)
        if standings and not all(standing.served for standing in standings):
            _say("Add what is missing with --append --read-back. A read before any write needs a new capture.")
        if standings or len(transcript):
            _say(f"Next: rea-sim serve {shlex.quote(str(output))}{' --site' if site else ''}")
