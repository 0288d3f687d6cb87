"""A comparison as a person reads it."""

from collections.abc import Iterator
from typing import Final

from rea_sim.compare.matching import Difference
from rea_sim.compare.results import OUTCOMES, Comparison, Result
from rea_sim.values.json import show
from rea_sim.values.pointers import spell

_SHOWN: Final = 5
_WIDEST: Final = 60


def lines(comparison: Comparison, verbose: bool) -> Iterator[str]:
    """The details come first, so that the figures are what stays on the screen."""
    for result in comparison.results:
        if result.outcome == "wrong" or (verbose and result.outcome != "agree"):
            yield from _step(result, verbose)
    groups = {name.replace("_", " "): tally for name, tally in comparison.groups.items()}
    tables = {"tool": comparison.tools, "probe": comparison.probes, "calls": {**groups, "all": comparison.total}}
    width = min(_WIDEST, max(len(name) for table in tables.values() for name in table))
    total = comparison.total
    outcomes = [outcome for outcome in OUTCOMES if outcome != "flagged" or total.counts[outcome]]
    for title, table in tables.items():
        yield _row(title, width, ["steps", *outcomes])
        for name, tally in table.items():
            yield _row(name, width, [str(tally.steps), *(str(tally.counts[outcome]) for outcome in outcomes)])
        yield ""
    yield f"{total.steps} steps: {', '.join(f'{total.share(outcome):.1%} {outcome}' for outcome in outcomes)}."
    if comparison.uncompared:
        yield f"Not compared, since the probe lacks their request or answer: {comparison.uncompared}."
    if not verbose and total.counts["agree"] + total.counts["wrong"] < total.steps:
        yield "--verbose lists every step that does not agree."


def _step(result: Result, verbose: bool) -> Iterator[str]:
    yield f"{result.outcome}: {result.request}  ({result.probe}, entry {result.ordinal})"
    if result.reason:
        yield f"  {result.reason}"
    elif result.status != result.expected_status:
        yield f"  status: expected {result.expected_status}, got {result.status}"
    shown = result.differences if verbose else result.differences[:_SHOWN]
    yield from map(_difference, shown)
    if len(shown) < len(result.differences):
        yield f"  and {len(result.differences) - len(shown)} more"
    yield ""


def _difference(difference: Difference) -> str:
    pointer, expected, got = difference
    lengths = f" ({len(expected)} elements against {len(got)})" if type(expected) is type(got) is list else ""
    return f"  {spell(pointer) or 'body'}: expected {show(expected, 80)}, got {show(got, 80)}{lengths}"


def _row(name: str, width: int, cells: list[str]) -> str:
    fitted = name if len(name) <= width else "…" + name[1 - width :]
    return fitted.ljust(width) + "".join(cell.rjust(12) for cell in cells)
