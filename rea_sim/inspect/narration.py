"""Steps in words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rea_sim.events.effects import Commit
from rea_sim.events.findings import CheckFailed
from rea_sim.events.recorded import RecordSkipped
from rea_sim.inspect.blocks import Block, Heading, Table, Text, section
from rea_sim.inspect.differences import contrasts, sides
from rea_sim.inspect.events import phrase
from rea_sim.inspect.names import counted, plain, request_line
from rea_sim.inspect.steps import Change, Step, is_under
from rea_sim.model.model import Model
from rea_sim.model.state import path_of
from rea_sim.projections.verdicts import Verdict
from rea_sim.values.json import ABSENT, Json, differences, show
from rea_sim.values.pointers import spell

_MOST = 12
"""How many lines of one kind a step shows. Its JSON has them all."""

Row = tuple[str | Text, ...]


def title(step: Step) -> str:
    record = step.record
    if isinstance(record, RecordSkipped):
        return f"{request_line(record)}  skipped: {record.reason}"
    status = f" -> {record.status or 'no answer'}" if step.replay.model else ""
    return f"{request_line(record)}{status}  {step.tool}"


def narrate(step: Step) -> list[Block]:
    opening = Table([(Text(f"{step.ordinal:>4}", "strong"), Text(title(step), "" if step.events else "faint"))], 0)
    return [opening, Table([(Text(f"{label:7}", "faint"), text) for label, text in happenings(step)], 3)]


def happenings(step: Step, most: int = _MOST) -> Iterator[tuple[str, Text]]:
    """Each line, after the part of the log's projections that it is about."""
    model = step.replay.model
    if model and step.ordinal in model.initial_reads and not step.events:
        yield "initial", Text("the initial state is learned from this read", "faint")
    groups: dict[str, Iterable[Text]] = {
        "event": (phrase(event) for event in step.events if not isinstance(event, Commit)),
        "differs": (line for event in step.events if isinstance(event, CheckFailed) for line in _found(event, model)),
        "state": (line for change in step.changes for line in _changed(change)),
        "taint": _signed(step.tainted, step.cleared),
        "ledger": _signed(step.awaited, step.settled),
        "verdict": (Text(f"{found.tool}: {standing(found).text}", standing(found).tone) for found in step.judged),
    }
    for label, group in groups.items():
        texts = list(group)
        if len(texts) > most + 1:
            texts[most:] = [Text(f"and {len(texts) - most:,} more", "faint")]
        yield from ((label, text) for text in texts)


def standing(verdict: Verdict) -> Text:
    if verdict.served:
        return Text("served", "good")
    return Text(f"withheld, {verdict.reason}", "warn" if verdict.reason == "unconfirmed" else "bad")


def _found(check: CheckFailed, model: Model | None) -> Iterator[Text]:
    for found in contrasts(check, model) if model else ():
        yield Text(f"{found.place}: expected {found.expected}; recorded {found.recorded}")


def _changed(change: Change) -> Iterator[Text]:
    before, after = change.shown()
    if before is ABSENT:
        yield Text(f"+ {change.path} {show(after)}")
    elif after is ABSENT:
        yield Text(f"- {change.path}")
    else:
        for pointer, was, now in differences(before, after):
            yield Text(f"~ {change.path} {spell(pointer)[1:]}: {' -> '.join(sides(was, now, 70))}")


def _signed(added: Iterable[object], removed: Iterable[object]) -> Iterator[Text]:
    yield from (Text(f"- {member}") for member in removed)
    yield from (Text(f"+ {member}") for member in added)


def held_at(step: Step, path: str) -> list[Block]:
    """The entity or document at a path as of a step; failing that, those under the path."""
    state = step.state()["rea_state"]
    held: list[tuple[str, Json]] = [(document["path"], document["value"]) for document in state["documents"]]
    for entity in state["entities"]:
        aside = {f"aside.{name}": value for name, value in entity.get("aside", {}).items()}
        held.append((path_of((entity["type"], entity["collection"], entity["id"])), entity["fields"] | aside))
    heading = Heading(f"{path} as of record {step.ordinal}")
    exact = [value for at, value in held if at.rstrip("/") == path.rstrip("/")]
    if exact and type(exact[0]) is dict:
        return [heading, Table([(name, show(value, 2000)) for name, value in exact[0].items()])]
    rows = [(at, show(value)) for at, value in held if is_under(at, path)]
    return [heading, Table(rows) if rows else Text("The state holds nothing there.", "faint", 1)]


def standing_at(step: Step) -> list[Block]:
    """The state in outline, the taint sets, the ledger and the verdicts, as of a step."""
    state = step.state()["rea_state"]
    sizes = Counter(entity["collection"] for entity in state["entities"])
    held: list[Row] = [(collection, counted(size, "entity", "entities")) for collection, size in sizes.items()]
    held += [(document["path"], "document") for document in state["documents"]]
    verdicts = [
        (name, standing(found), Text(plain(found.detail), "faint")) for name, found in sorted(step.verdicts().items())
    ]
    return [
        *section(f"State as of record {step.ordinal}", [Table(held or [("empty",)])]),
        *section("Tainted", [Table([(str(mark),) for mark in step.taint()])]),
        *section("Awaiting a check", [Table([(str(line),) for line in step.ledger()])]),
        *section(f"Verdicts as of record {step.ordinal}", [Table(verdicts)]),
    ]
