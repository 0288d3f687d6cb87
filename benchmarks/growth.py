"""The rows on learning: how its cost grows with a capture, and what it is on the example applications."""

import gzip
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from captures import CORPUS, large_capture, long_texts
from fidelity import GROUPS
from figures import compared, in_turns

FACTOR = 10
LIMIT = 12
ROUNDS = 3
ROOT = Path(__file__).parents[1]
RELEASE = "c311922"

# Imports come before the clock starts: a fixed cost on both sides would flatter the ratio.
_LEARN = """
import importlib, pkgutil, re, sys, time
import rea_sim

for module in pkgutil.walk_packages(rea_sim.__path__, "rea_sim."):
    if module.name.split(".")[1] in ("capture", "learn", "study", "episodes"):
        importlib.import_module(module.name)

def peak():
    return int(re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1]) / 1024

start, held = time.process_time(), peak()
environment = rea_sim.load(sys.argv[1])
print(time.process_time() - start, peak() - held, len(environment.model.plans))
"""


def _learned(capture: Path, source: Path = ROOT) -> list[float]:
    """Seconds, MiB and served writes, in a new process that imports the package from the folder `source`."""
    return [
        float(word) for word in subprocess.check_output([sys.executable, "-c", _LEARN, capture], cwd=source).split()
    ]


def _prefect() -> list[Any]:
    return list(json.loads(gzip.decompress((CORPUS / "prefect" / "capture.har.gz").read_bytes()))["log"]["entries"])


def _written(path: Path, entries: list[Any]) -> Path:
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    return path


def many_routes(path: Path, copies: int) -> Path:
    """Prefect's capture, once under each of several path prefixes."""
    entries = []
    for copy in range(copies):
        for entry in _prefect():
            entry["request"]["url"] = entry["request"]["url"].replace("/api/", f"/part{chr(97 + copy)}/api/", 1)
            entries.append(entry)
    return _written(path, entries)


def many_fields(path: Path, fields: int) -> Path:
    """Prefect's capture, with more fields on every entity: half are constants, and half are made from its id."""

    def widened(value: Any) -> Any:
        if isinstance(value, dict) and "id" in value:
            return value | {f"extra_{n}": f"v{n}-{value['id']}" if n % 2 else n for n in range(fields)}
        if isinstance(value, dict):
            return {name: widened(member) for name, member in value.items()}
        return list(map(widened, value)) if isinstance(value, list) else value

    entries = _prefect()
    for content in (entry["response"]["content"] for entry in entries):
        if content.get("text", "").startswith(("{", "[")):
            content["text"] = json.dumps(widened(json.loads(content["text"])))
            content["size"] = len(content["text"])
    return _written(path, entries)


def _growth(what: str, size: int, make: Callable[[Path, int], Path], folder: Path) -> Iterator[str]:
    peaks: dict[int, list[float]] = {size: [], size * FACTOR: []}

    def seconds(n: int, capture: Path) -> float:
        # Both sides run about as long, or the short one would fall wholly in a fast or a slow spell of the machine.
        times, memories, served = zip(*(_learned(capture) for _ in range(size * FACTOR // n)), strict=True)
        if not all(served):
            raise RuntimeError(f"no write was learned from {n} {what}")
        peaks[n].append(mean(memories))
        return float(mean(times))

    small, large = in_turns({str(n): partial(seconds, n, make(folder / f"{n}.har", n)) for n in peaks}, ROUNDS).values()
    work = f"learning from {size * FACTOR:,} {what} against {size:,}"
    yield compared(f"{work}: time", large, small, "s", LIMIT)
    yield compared(f"{work}: memory", peaks[size * FACTOR], peaks[size], "MiB", LIMIT)


records = partial(_growth, "records", 5_000, large_capture)
routes = partial(_growth, "copies of Prefect's routes", 2, many_routes)
fields = partial(_growth, "more fields on each entity", 80, many_fields)
text = partial(_growth, "lines in each entity's text", 2_000, long_texts)


def corpus(folder: Path) -> Iterator[str]:
    """Against the source of the first release, which git gives. That cannot read every capture of the blind trials."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "rea_sim", "events", "projections"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)

    def milliseconds(capture: Path, source: Path) -> float:
        return _learned(capture, source)[0] * 1000

    costs = {
        capture.parent.name: in_turns({str(at): partial(milliseconds, capture, at) for at in (ROOT, folder)}, ROUNDS)
        for capture in sorted(CORPUS.glob("*/capture.har.gz"))
        if capture.parent.name not in GROUPS["trials"]
    }
    for name, sides in costs.items():
        now, then = sides.values()
        yield compared(f"learning {name}, against {RELEASE}", now, then, "ms", 2)
