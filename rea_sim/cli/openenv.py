"""`rea-sim openenv`."""

from pathlib import Path

import click

from rea_sim.cli.loading import capture_options, handlers_option, load_environment, trimming_options
from rea_sim.errors import ReaSimError


@click.command()
@capture_options
@handlers_option
@click.argument("tasks", type=Path)
@click.option("--split", help="Only the tasks of this split.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--max-sessions", default=256, show_default=True, type=click.IntRange(1), help="Episodes at one time.")
@trimming_options
def openenv(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    handlers: Path | None,
    tasks: Path,
    split: str | None,
    host: str,
    port: int,
    max_sessions: int,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Serve a task file as an OpenEnv environment."""
    from rea_sim.serve import transports
    from rea_sim.tasks.task import load_tasks

    try:
        import uvicorn

        from rea_sim.trainers.openenv import create_app
    except ModuleNotFoundError as error:
        raise ReaSimError(f"{error.name} is not installed; install rea-sim with its extra, rea-sim[openenv]") from None

    chosen = load_tasks(tasks, split=split)
    with transports.bind(host, port) as bound:
        assume = any(task.assume for task in chosen)
        environment = load_environment(
            capture, origin, config, keep, openapi, assume=assume, handlers=handlers, include=include, exclude=exclude
        )
        app = create_app(environment, chosen, max_sessions=max_sessions)
        transports.listen(bound)
        address = f"[{host}]" if ":" in host else host
        click.echo(f"Serving {len(chosen):,} tasks to OpenEnv clients at http://{address}:{bound.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([bound])
