"""The report: one HTML file that needs no network.

Captured text reaches the page only as JSON strings, and the script places it only as text. The page's own policy lets
nothing else run or load. Values travel as text too, since a browser would round long numbers.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING, Final

from rea_sim.events.findings import CheckFailed
from rea_sim.events.recorded import RecordSkipped
from rea_sim.events.subjects import DocumentAt, EntityAt, Held
from rea_sim.inspect.blocks import Block, Heading, Table, cell
from rea_sim.inspect.causes import body_text
from rea_sim.inspect.differences import contrasts
from rea_sim.inspect.explanation import Explainer
from rea_sim.inspect.lanes import Lanes
from rea_sim.inspect.names import fields_of
from rea_sim.inspect.narration import happenings, standing, title
from rea_sim.inspect.steps import Step
from rea_sim.inspect.table import call_of, headline, why
from rea_sim.model.model import Model
from rea_sim.model.tools import Tool
from rea_sim.model.views import RecordedView
from rea_sim.values.json import ABSENT, Json, Object, dumps, equal, show
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

VERSION: Final = 1
_LONGEST_VALUE = 400
_LONGEST_BODY = 600


def report(environment: "Environment") -> str:
    """What `rea-sim report` writes."""
    assets = files("rea_sim.inspect") / "assets"
    style, script = (assets / "report.css").read_text("utf-8"), (assets / "report.js").read_text("utf-8")
    data = dumps(_data(environment)).decode().replace("<", "\\u003c")
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; base-uri 'none'"
    parts = {"POLICY": policy, "STYLE": style, "SCRIPT": script, "DATA": data}
    return re.sub(r"@([A-Z]+)@", lambda found: parts[found[1]], (assets / "report.html").read_text("utf-8"))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(environment: "Environment") -> Object:
    explainer, model, initial = Explainer(environment), environment.model, environment.study.initial
    lanes = Lanes(explainer.replay, model)
    held = [
        *(_written(EntityAt(*entity.key), ABSENT, fields_of(entity.fields)) for entity in initial.entities),
        *(_written(DocumentAt(path), ABSENT, value) for path, value in initial.documents.items()),
    ]
    return {
        "version": VERSION,
        "headline": [printable(line.text) for line in headline(environment)],
        "warnings": [*map(printable, environment.capture.warnings)],
        "tools": [_tool(tool, explainer) for tool in model.tools.values() if tool.ordinals],
        "lanes": [*map(printable, lanes.names)],
        "spans": lanes.spans,
        "initial": held,
        "steps": [_step(step, lanes, model) for step in explainer.replay],
    }


def _tool(tool: Tool, explainer: Explainer) -> Object:
    written = {"name": tool.name, "call": printable(call_of(tool)), "blocks": _blocks(explainer.blocks(tool)[1:])}
    if (verdict := explainer.study.verdicts.get(tool.name)) is None:
        view = explainer.model.views[tool.name]
        label = (view.reason, "warn") if isinstance(view, RecordedView) else (view.shape, "good")
        return {**written, "group": "reads", "label": label}
    if verdict.served:
        whole = all(found.served for found in explainer.verdicts.variants(tool.name).values())
        label = (verdict.effect, "good") if whole else (f"{verdict.effect}, in part", "warn")
        return {**written, "group": "served", "label": label}
    cause = printable(why(verdict, explainer.model, explainer.index))
    return {**written, "group": "withheld", "label": (verdict.reason, standing(verdict).tone), "why": cause}


def _blocks(blocks: Iterable[Block]) -> list[Object]:
    return [
        {"heading": printable(block.text)}
        if isinstance(block, Heading)
        else {"indent": block.indent, "rows": [[cell(value)[:2] for value in row] for row in block.rows]}
        if isinstance(block, Table)
        else {"indent": block.indent, "text": cell(block)[:2]}
        for block in blocks
    ]


def _step(step: Step, lanes: Lanes, model: Model) -> Object:
    record, checks = step.record, [event for event in step.events if isinstance(event, CheckFailed)]
    bodies = () if isinstance(record, RecordSkipped) else (record.request, record.response)
    place = lanes.places[step.position]
    written = {
        "place": printable(place[1]) if len(place) > 1 else place and "documents",
        "marks": lanes.marks[step.position],
        "bodies": [printable(body_text(body, _LONGEST_BODY)) for body in bodies],
        "lines": [(label, *cell(text)[:2]) for label, text in happenings(step, 40) if label != "differs"],
        "differences": [[*map(printable, found[:3])] for check in checks for found in contrasts(check, model)],
        "changes": [_written(change.subject, *change.shown()) for change in step.changes],
        "tainted": _texts(step.tainted),
        "cleared": _texts(step.cleared),
        "awaited": _texts(step.awaited),
        "settled": _texts(step.settled),
    }
    return {"ordinal": step.ordinal, "title": printable(title(step)), **{n: v for n, v in written.items() if v}}


def _texts(members: Iterable[object]) -> list[str]:
    return [printable(str(member)) for member in members]


def _written(subject: Held, before: Json, after: Json) -> tuple[str, str, list[tuple[str, str | None]] | None]:
    """A collection, a name in it, and the fields that change. None stands for what is removed."""
    group, name = subject[1:] if isinstance(subject, EntityAt) else ("documents", subject.path)
    if after is ABSENT:
        return printable(group), printable(name), None
    was, now = ({} if side is ABSENT else side if type(side) is dict else {"(value)": side} for side in (before, after))
    fields = [
        (printable(field), printable(show(now[field], _LONGEST_VALUE)) if field in now else None)
        for field in {**was, **now}
        if not equal(was.get(field, ABSENT), now.get(field, ABSENT))
    ]
    return printable(group), printable(name), fields
