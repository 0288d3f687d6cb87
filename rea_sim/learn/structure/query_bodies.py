"""Writes that have no body, and send what they store in the query. They are learned as if it were a form."""

from attrs import evolve

from rea_sim.dialects import forms
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import SAMPLE
from rea_sim.model.operations import Body, Intent, Operation
from rea_sim.model.tools import Tool
from rea_sim.values.json import ABSENT, as_text, dumps
from rea_sim.values.pointers import leaves


def with_query_bodies(manifest: Manifest) -> tuple[Manifest, frozenset[str]]:
    """The manifest in which such writes have bodies, and the names of their tools."""
    bodiless = [tool for tool in manifest.tools.values() if _is_bodiless(manifest, tool)]
    first_shown = _first_shown(manifest) if bodiless else {}
    is_habit = any(_brings_values(manifest, tool, first_shown) for tool in bodiless)
    tools = frozenset(tool.name for tool in bodiless if is_habit)

    def with_body(record: Operation) -> Operation:
        if manifest.calls[record.ordinal].tool.name not in tools or (fields := forms.of_query(record.query)) is ABSENT:
            return record
        return evolve(record, query=(), request=Body("json", forms.URL_ENCODED, fields, size=len(dumps(fields))))

    return manifest.with_requests(with_body), tools


def _is_bodiless(manifest: Manifest, tool: Tool) -> bool:
    may_store = tool.writes and tool.query_names and tool.intent is not Intent.REMOVE
    return bool(may_store) and all(record.request.kind == "none" for record in manifest.records_of(tool))


def _first_shown(manifest: Manifest) -> dict[str, int]:
    """The step at which an answer first held each value."""
    answered = (record for record in reversed(manifest.records) if record.succeeded)
    return {as_text(v): manifest.step[record.ordinal] for record in answered for _, v in leaves(record.response.value)}


def _brings_values(manifest: Manifest, tool: Tool, first_shown: dict[str, int]) -> bool:
    """Whether answers show, from some call on, a value of its query. A key or a switch was there before, or never."""
    calls = manifest.successes(tool)[:SAMPLE]
    return any(first_shown.get(value, -1) >= manifest.step[call.ordinal] for call in calls for _, value in call.query)
