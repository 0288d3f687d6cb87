"""Taking turns, and the lines of the table."""

import random
from collections.abc import Callable, Mapping, Sequence
from statistics import median

Samples = Sequence[float]


def in_turns(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each round runs every trial once, in a new order, so that a busy spell of the machine falls on all alike."""
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name in random.sample(list(trials), len(trials)):
            samples[name].append(trials[name]())
    return samples


def compared(work: str, ours: Samples, theirs: Samples, unit: str, limit: float | None) -> str:
    """The ratio is the median of each round's own ratio."""
    ratio = median(one / other for one, other in zip(ours, theirs, strict=True))
    judged = ("", "") if limit is None else (f"{limit:g}", holds(ratio, limit))
    return line(work, f"{median(ours):,.1f} {unit}", f"{median(theirs):,.1f} {unit}", f"{ratio:.2f}", *judged)


def holds(value: float, limit: float) -> str:
    return "yes" if value <= limit else "**no**"


def line(*cells: str) -> str:
    return f"| {' | '.join([*cells, *[''] * (6 - len(cells))])} |"
