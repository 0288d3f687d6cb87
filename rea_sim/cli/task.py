"""`rea-sim task`."""

from pathlib import Path

import click

from rea_sim.cli.loading import handlers_option, load_environment
from rea_sim.values.text import printable

_SHOWN_CHECKS = 30


@click.command()
@click.argument("bundle", type=Path)
@click.argument("demonstration", type=Path)
@click.option("--prompt", required=True, help="What the agent is asked to do.")
@click.option("--name", help="The task's name, if not the demonstration's.")
@click.option("--state", type=Path, metavar="FILE", help="A state document to start from, if not the captured state.")
@click.option("--episode", metavar="ID", help="The journal's episode, if not the default one.")
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave every field of this name out of the grade.")
@handlers_option
def task(
    bundle: Path,
    demonstration: Path,
    prompt: str,
    name: str | None,
    state: Path | None,
    episode: str | None,
    ignore: tuple[str, ...],
    handlers: Path | None,
) -> None:
    """Add a task to a bundle, graded by what a demonstration changes.

    DEMONSTRATION is a journal of `rea-sim serve --journal`, or a JSON array of calls:

    \b
      [{"tool": "post_books", "arguments": {"body": {"title": "Tides"}}, "as": "book"},
       {"tool": "post_loans", "arguments": {"body": {"bookId": {"$answer": "book/id"}}}}]
    """
    from rea_sim.bundle.demonstration import read_demonstration
    from rea_sim.bundle.files import BundleError, add_files, chosen_name
    from rea_sim.bundle.manifest import CAPTURE_FILE, HANDLERS_FILE, read_manifest
    from rea_sim.bundle.task import task_from
    from rea_sim.bundle.verifiers import graded_files

    if not prompt.strip():
        raise BundleError("the prompt is empty; say what the agent is to do")
    name, manifest = chosen_name(name, demonstration.stem, "task"), read_manifest(bundle)
    capture = bundle / manifest.folder / CAPTURE_FILE
    if manifest.handlers != (handlers is not None):
        lacking = f"has handlers; read them, then add --handlers {capture.with_name(HANDLERS_FILE)}"
        raise BundleError(f"{bundle} {lacking if manifest.handlers else 'has no handlers; leave out --handlers'}")
    environment = load_environment(
        capture, assume=manifest.assume, handlers=handlers, include=manifest.include, exclude=manifest.exclude
    )
    shown = read_demonstration(demonstration, environment, episode, state)
    made = task_from(shown, environment, name=name, prompt=prompt, ignored=ignore)
    add_files(bundle, graded_files(made.task, name, manifest.name, made.start))

    for warning in made.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    click.echo(printable(f"Added the task {name} to {bundle}. Its verifier checks:"))
    for check in made.checks[:_SHOWN_CHECKS]:
        click.echo(f"  {printable(check)}")
    if len(made.checks) > _SHOWN_CHECKS:
        click.echo(f"  and {len(made.checks) - _SHOWN_CHECKS:,} more")
