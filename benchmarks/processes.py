"""The rows that need a process of their own: learning from a large capture, and a whole command."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from captures import GITEA, large_capture
from figures import compared, in_turns

RECORDS = (5_000, 50_000)

# Imports come before the clock starts: a fixed cost on both sides would flatter the ratio.
_BUILD = """
import re, sys, time
import rea_sim.capture, rea_sim.study, rea_sim.episodes.environment

def peak():
    return int(re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1]) / 1024

start, held = time.process_time(), peak()
environment = rea_sim.load(sys.argv[1])
print(time.process_time() - start, peak() - held)
assert len(environment.model.plans) == 2, environment.withheld
"""


def build(folder: Path) -> Iterator[str]:
    peaks: dict[int, list[float]] = {records: [] for records in RECORDS}

    def seconds(records: int, capture: Path) -> float:
        # Both sides run about as long, or the short one would fall wholly in a fast or a slow spell of the machine.
        command = sys.executable, "-c", _BUILD, capture
        builds = [subprocess.check_output(command).split() for _ in range(RECORDS[1] // records)]
        peaks[records].append(mean(float(peak) for _, peak in builds))
        return mean(float(took) for took, _ in builds)

    trials = {str(n): partial(seconds, n, large_capture(folder / f"{n}.har", n)) for n in RECORDS}
    small, large = in_turns(trials, 3).values()
    work = f"building from {RECORDS[1]:,} records against {RECORDS[0]:,}"
    yield compared(f"{work}: time", large, small, "s", 12)
    yield compared(f"{work}: memory", peaks[RECORDS[1]], peaks[RECORDS[0]], "MiB", 12)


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
