"""`rea-sim export`."""

import os
import shlex
from pathlib import Path

import click

from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment, trimming_options
from rea_sim.values.text import printable


@click.command()
@capture_options
@assume_option
@handlers_option
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--name", help="The environment's name, if not the folder's.")
@click.option("--tasks", type=Path, metavar="FILE", help="Add the tasks of this file, each with its verifier.")
@click.option("--split", help="Only the tasks of this split.")
@trimming_options
def export(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    folder: Path,
    name: str | None,
    tasks: Path | None,
    split: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Write an AgentEnv bundle into a new or empty folder."""
    from rea_sim.bundle.export import bundle_files, tool_count
    from rea_sim.bundle.files import chosen_name, create_folder, require_vacant
    from rea_sim.bundle.manifest import Manifest
    from rea_sim.bundle.verifiers import taskset_files
    from rea_sim.capture.secrets import suspects
    from rea_sim.tasks.task import load_tasks

    if split is not None and tasks is None:
        raise click.UsageError("--split chooses among tasks, so it needs --tasks")
    chosen = load_tasks(tasks, split=split) if tasks else []
    assume = assume or any(task.assume for task in chosen)
    name = chosen_name(name, Path(os.path.abspath(folder)).name, "app")
    manifest = Manifest(name, include, exclude, assume, handlers is not None)
    require_vacant(folder)  # Nobody should wait for a large capture only to hear this.
    environment = load_environment(
        capture, origin, config, keep, openapi, assume=assume, handlers=handlers, include=include, exclude=exclude
    )
    create_folder(folder, bundle_files(environment, manifest) | taskset_files(environment, chosen, name))

    warnings = list(environment.capture.warnings)
    if environment.replay_reason:
        warnings.append("the state is past 32 MiB, so every call is answered from recordings")
    if kept := environment.capture.options.keep:
        warnings.append(f"the bundle holds the values of {', '.join(kept)}, which you chose to keep")
    for warning in (*warnings, *suspects.warnings(environment.capture)):
        click.echo(f"Warning: {printable(warning)}", err=True)
    click.echo(printable(f"Exported {manifest.name} to {folder}: {tool_count(environment)}"))
    if chosen:
        click.echo(f"It has {len(chosen):,} task{'s' * (len(chosen) > 1)} from {printable(str(tasks))}.")
    click.echo("It holds the application's recorded data, with stand-ins for the secrets that were recognised.")
    # The framework takes a bare word for the name of an installed bundle, if there is one.
    click.echo(printable(f"Try: agent-env run {shlex.quote(os.path.join('.', folder))} --task smoke"))
