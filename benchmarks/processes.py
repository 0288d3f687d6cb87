"""The row that times a whole command."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from captures import GITEA
from figures import compared, in_turns


def state(folder: Path) -> Iterator[str]:
    # Both sides run from compiled bytecode, as an installed package does.
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}

    def milliseconds(*command: str | Path) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, env=variables, check=True, capture_output=True)
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000

    trials = {
        "state": partial(milliseconds, Path(sys.executable).with_name("rea-sim"), "state", GITEA),
        "imports": partial(milliseconds, sys.executable, "-c", "import click, attrs, orjson"),
    }
    in_turns(trials, 1)
    costs = in_turns(trials, 21)
    yield compared("`rea-sim state` on Gitea, against three imports", costs["state"], costs["imports"], "ms", 8)
