"""What every command that reads a capture shares: its options, and loading with a sign of progress."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rea_sim.values.collector import collector_paused

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

Command = TypeVar("Command", bound=Callable[..., Any])

QUIET_SECONDS = 1.0


def capture_options(command: Command) -> Command:
    """Adds the parameters `capture`, `origin`, `config`, `keep` and `openapi`."""
    for decorate in (
        click.option("--openapi", type=Path, metavar="FILE", help="An OpenAPI document, for paths, names and members."),
        click.option("--keep", multiple=True, metavar="NAME", help="Keep a member that only looks like a secret."),
        click.option("--config", type=Path, metavar="FILE", help="Corrections, if not in a rea-sim.toml beside it."),
        click.option("--origin", metavar="URL", help="The origin to simulate, if not the one with the most JSON."),
        click.argument("capture", type=Path),
    ):
        command = decorate(command)
    return command


def assume_option(command: Command) -> Command:
    """Adds the parameter `assume`."""
    text = "Also serve writes that leave a field unknown. It takes a plausible value, which each answer names."
    return click.option("--assume", is_flag=True, help=text)(command)


def handlers_option(command: Command) -> Command:
    """Adds the parameter `handlers`."""
    text = "Run the Python functions in this file for what no rule finds. The capture checks them."
    return click.option("--handlers", type=Path, metavar="FILE.py", help=text)(command)


def trimming_options(command: Command) -> Command:
    """Adds the parameters `include` and `exclude`."""
    for name, text in (
        ("--exclude", "Leave out the tools that match."),
        ("--include", "Offer only the tools that match: a glob on the name, `/path` or `METHOD /path`."),
    ):
        command = click.option(name, multiple=True, metavar="GLOB", help=text)(command)
    return command


@collector_paused()
def load_environment(
    capture: Path,
    origin: str | None = None,
    config: Path | None = None,
    keep: Sequence[str] = (),
    openapi: Path | None = None,
    *,
    assume: bool = False,
    handlers: Path | None = None,
    replay_only: bool = False,
    site: bool = False,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> "Environment":
    """`rea_sim.load`, with progress on stderr if it takes long. Inspect the result's `study` and `capture`."""
    from rea_sim.capture import read_capture
    from rea_sim.capture.corrections import options_for
    from rea_sim.episodes.environment import Environment
    from rea_sim.model.handlers import HandlerFile

    file = HandlerFile.read(handlers) if handlers else None
    options = options_for(capture, config=config, origin=origin, keep=tuple(keep))
    with _progress("Reading the capture") as say:
        read = read_capture(capture, options, lambda share: say(f"Reading the capture: {share:.0%}"), site=site)
        if openapi:
            from rea_sim.capture.openapi.fitting import with_openapi

            read = with_openapi(read, openapi)
        say(f"Learning from {len(read.timeline):,} records")
        environment = Environment.learned_from(
            read, assume=assume, handlers=file, replay_only=replay_only, include=include, exclude=exclude
        )
    gc.freeze()  # The model lives as long as the command does.
    return environment


@contextmanager
def _progress(first: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that names the current stage. A terminal gets a spinner; a log gets one line."""
    stage, stack = [first], ExitStack()

    def show() -> None:
        if not sys.stderr.isatty():
            click.echo(f"{stage[0]}...", err=True)
            return
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        spinner = Spinner("dots")

        def frame() -> Spinner:
            spinner.update(text=stage[0])
            return spinner

        console = Console(stderr=True)
        stack.enter_context(Live(console=console, get_renderable=frame, transient=True, refresh_per_second=8))

    timer = threading.Timer(QUIET_SECONDS, show)
    timer.start()
    try:
        yield lambda text: stage.__setitem__(0, text)
    finally:
        timer.cancel()
        timer.join()
        stack.close()
