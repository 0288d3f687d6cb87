"""The report: one HTML file that needs no network.

Captured text reaches the page only as JSON strings, and the script places it only as text. The page's own policy lets
nothing else run or load.
"""

import base64
import hashlib
import re
from importlib.resources import files
from typing import TYPE_CHECKING, Final

from rea_sim.inspect.explanation import Explainer
from rea_sim.inspect.page.diagram import types
from rea_sim.inspect.page.entities import Entities
from rea_sim.inspect.page.lanes import Lanes
from rea_sim.inspect.page.panels import Panels
from rea_sim.inspect.page.tabs import tabs, tools
from rea_sim.inspect.page.values import Values
from rea_sim.inspect.table import headline
from rea_sim.values.json import Object, dumps
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

VERSION: Final = 2
_SCRIPTS = ("text", "address", "timeline", "entities", "record", "diagram", "tabs", "moving", "report")
"""They run as one script, in this order."""


def report(environment: "Environment") -> str:
    """What `rea-sim report` writes."""
    style, script = _asset("report.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    data = dumps(_data(environment)).decode().replace("<", "\\u003c")
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; base-uri 'none'"
    parts = {"POLICY": policy, "STYLE": style, "SCRIPT": script, "DATA": data}
    return re.sub(r"@([A-Z]+)@", lambda found: parts[found[1]], _asset("report.html"))


def _asset(name: str) -> str:
    return (files("rea_sim.inspect") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(environment: "Environment") -> Object:
    explainer, values = Explainer(environment), Values()
    lanes, entities = Lanes(explainer.replay, environment.model), Entities(explainer.replay, environment.model, values)
    panels = Panels(explainer, lanes, entities, values)
    steps = [panels.of(step) for step in explainer.replay]
    return {
        "version": VERSION,
        "headline": [printable(line.text) for line in headline(environment)],
        "warnings": [*map(printable, environment.capture.warnings)],
        "tools": tools(explainer),
        "types": types(environment.study),
        "tabs": tabs(explainer),
        "lanes": [*map(printable, lanes.names)],
        "spans": lanes.spans,
        "entities": entities.written(),
        "initial": entities.initial,
        "steps": steps,
        "lastEntry": max(record.ordinal for record in environment.capture.timeline),
        "values": values.written(),
    }
