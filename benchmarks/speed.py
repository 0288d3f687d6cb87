"""Measure the speed targets, and print the table that docs/performance.md holds. Name ROWS to measure only those."""

import os
import platform
import sys
import tempfile
from pathlib import Path

import click
import episodes
import growth
import processes
import queries
import rollouts
import serving

ROWS = {
    "read": serving.read,
    "write": serving.write,
    "lone": serving.lone,
    "real": serving.real,
    "scale": episodes.scale,
    "queries": queries.scale,
    "episodes": episodes.memory,
    "reward": rollouts.reward,
    "rollouts": rollouts.rollouts,
    "build": growth.records,
    "routes": growth.routes,
    "fields": growth.fields,
    "text": growth.text,
    "corpus": growth.corpus,
    "state": processes.state,
}


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
def main(rows: tuple[str, ...]) -> None:
    if sys.platform != "linux":
        raise click.UsageError("the benchmarks read other processes' CPU clocks, which needs Linux")
    click.echo(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    click.echo("| work | measured | against | ratio | target | holds |\n| --- | ---: | ---: | ---: | ---: | --- |")
    for name in rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            for figure in ROWS[name](Path(folder)):
                click.echo(figure)


if __name__ == "__main__":
    main()
