"""`rea-sim taskset`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rea_sim.cli.files import write_whole
from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment, trimming_options
from rea_sim.errors import TaskError
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.tasks.task import Task


@click.command()
@capture_options
@assume_option
@handlers_option
@click.option("-n", "--count", type=click.IntRange(1), default=100, show_default=True, help="How many tasks.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same file.")
@click.option("-o", "--output", type=Path, required=True, metavar="FILE", help="The JSON Lines file to write.")
@click.option(
    "--test-share", type=click.FloatRange(0, 1), default=0.2, show_default=True, help="The test split's share."
)
@click.option("--kind", "kinds", multiple=True, help="Only tasks of this kind, or of the template of this name.")
@click.option("--templates", type=Path, metavar="FILE", help="A TOML file with templates of your own.")
@trimming_options
def taskset(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    count: int,
    seed: int,
    output: Path,
    test_share: float,
    kinds: tuple[str, ...],
    templates: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Generate tasks with prompts, checks and solutions, and prove each."""
    from rea_sim.tasksets.generation import generate
    from rea_sim.tasksets.templates import read_templates
    from rea_sim.values.json import dumps

    if output.exists() and any(
        path and path.exists() and output.samefile(path) for path in (capture, config, templates)
    ):
        raise TaskError(f"{output} is one of the inputs; name another file to write")
    own = read_templates(templates) if templates else []
    environment = load_environment(
        capture, origin, config, keep, openapi, assume=assume, handlers=handlers, include=include, exclude=exclude
    )
    tasks = generate(environment, count, seed=seed, test_share=test_share, kinds=kinds, templates=own)
    for template in own:
        if template.flaw and not any(task.kind == template.name for task in tasks):
            raise TaskError(f"the template {template.name} makes no task: {template.flaw}")
    if not tasks:
        raise TaskError("no task can be made of what this capture serves; see `rea-sim state` for what to record")
    write_whole(output, "".join(dumps(task.to_json()).decode() + "\n" for task in tasks))

    if len(tasks) < count:
        click.echo(f"Warning: only {len(tasks):,} distinct tasks were found; record more entities and writes", err=True)
    click.echo(printable(f"Wrote {len(tasks):,} proved task{'s' * (len(tasks) > 1)} to {output}"))
    _show_mix(tasks)


def _show_mix(tasks: Sequence["Task"]) -> None:
    kinds = {kind: [task for task in tasks if task.kind == kind] for kind in dict.fromkeys(t.kind for t in tasks)}
    width = max(map(len, [*kinds, "kind"]))
    click.echo(f"  {'kind':{width}}  train   test  calls")
    for kind, own in (*kinds.items(), ("all", tasks)):
        splits, calls = Counter(task.split for task in own), sorted({len(task.solution) for task in own})
        span = f"{calls[0]} to {calls[-1]}" if len(calls) > 1 else calls[0]
        click.echo(f"  {kind:{width}} {splits['train']:6,} {splits['test']:6,}  {span}")
