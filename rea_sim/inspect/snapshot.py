"""The verdict summary: a line for each tool, holding nothing that a new recording of the same calls would change."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from rea_sim.errors import ReaSimError
from rea_sim.inspect.names import plain
from rea_sim.model.views import RecordedView
from rea_sim.projections.model import verdicts_of
from rea_sim.projections.verdicts import Verdict
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

VERSION: Final = 1
OPENING: Final = "# rea-sim verdicts, version "


def summary(environment: "Environment") -> str:
    """The verdict on each write and the view of each read, as text for a snapshot."""
    study, model = environment.study, environment.model
    verdicts = verdicts_of(study.log)
    writes, reads = [], []
    for tool in sorted(model.tools.values(), key=lambda tool: (tool.template, tool.method)):
        opening = f"{tool.name} ({tool.method} {tool.path_template}): "
        if tool.name in study.verdicts:
            writes.append(opening + "; ".join(sorted({*map(_judged, verdicts.variants(tool.name).values())})))
        elif (view := model.views.get(tool.name)) is not None:
            reads.append(opening + (f"recorded, {view.reason}" if isinstance(view, RecordedView) else view.shape))
    written = [f"{OPENING}{VERSION}", "", "# Writes", *writes, "", "# Reads", *reads]
    return "".join(printable(plain(line)) + "\n" for line in written)


def _judged(verdict: Verdict) -> str:
    effect = "" if verdict.effect == "none" else f"{verdict.effect} "
    return f"{effect}served" if verdict.served else f"{effect}withheld, {verdict.reason}"


def by_tool(text: str, name: str) -> dict[str, str]:
    """A summary's lines. Their order, comments and line endings mean nothing."""
    first, *rest = [line.strip() for line in text.splitlines()] or [""]
    if not first.startswith(OPENING):
        raise ReaSimError(f"{name} is not a verdict summary; name one that --update wrote, or a new file")
    if (version := first.removeprefix(OPENING)) != str(VERSION):
        raise ReaSimError(f"{name} is a version {version} summary and this release reads {VERSION}; upgrade rea-sim")
    found: dict[str, str] = {}
    for line in rest:
        if line and not line.startswith("#") and found.setdefault(line.split()[0], line) != line:
            raise ReaSimError(f"{name} has two lines that begin with {line.split()[0]}; remove one")
    return found


def changes(before: dict[str, str], after: dict[str, str]) -> Iterator[tuple[str | None, str | None]]:
    """Each tool's line as it was and as it is, where they differ."""
    for tool in {**after, **before}:
        if before.get(tool) != after.get(tool):
            yield before.get(tool), after.get(tool)
