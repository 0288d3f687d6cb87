"""Request headers that choose among a tool's answers, such as a language, a format or a range."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Final

from attrs import evolve

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.model.headers import as_parameters, choice
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values.json import dumps

_ALWAYS: Final = ("prefer", "range")
"""A client sends these only to get another answer."""

Selectors = dict[str, dict[str, str]]


def selecting_manifest(manifest: Manifest) -> tuple[Manifest, Selectors]:
    """The manifest in which each unusual value of such a header is a query parameter of its call."""
    selectors = {name: found for name, tool in manifest.tools.items() if (found := _selectors(manifest, tool))}
    extra = {
        record.ordinal: pairs
        for name, usual in selectors.items()
        for record in manifest.records_of(manifest.tools[name])
        if (pairs := as_parameters(usual, record.request_headers))
    }
    manifest = manifest.with_requests(
        lambda r: evolve(r, query=r.query + extra[r.ordinal]) if r.ordinal in extra else r
    )
    return manifest, {name: usual for name, usual in selectors.items() if name in manifest.tools}


def _selectors(manifest: Manifest, tool: Tool) -> dict[str, str]:
    records, found = [record for record in manifest.records_of(tool) if record.status], {}
    for name in sorted({name for record in records for name in record.request_headers if name[:3] != "if-"}):
        sent = Counter(choice(name, record.request_headers.get(name, "")) for record in records)
        if (name in _ALWAYS and not tool.procedure) or (len(sent) > 1 and _chooses(manifest, records, name)):
            found[name] = "" if "" in sent else sent.most_common(1)[0][0]
    return found


def _chooses(manifest: Manifest, records: list[Operation], name: str) -> bool:
    """Like calls in one state decide. Where there are none, the answers' forms do, and then their `Vary`."""
    alike: dict[Hashable, dict[str, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    forms: dict[str, set[Hashable]] = defaultdict(set)
    for record in records:
        value, response = choice(name, record.request_headers.get(name, "")), record.response
        call = record.path, record.query, dumps(record.request.value), manifest.writes_before(record)
        alike[call][value].add((record.status, response.text, dumps(response.value)))
        if record.succeeded:
            forms[value].add((response.kind, response.media_type.partition(";")[0]))
    steady = [list(by.values()) for by in alike.values() if len(by) > 1 and all(len(a) == 1 for a in by.values())]
    if steady:
        return any(answer != answers[0] for answers in steady for answer in answers)
    if len(set().union(*forms.values())) > 1 and all(len(each) == 1 for each in forms.values()):
        return True
    return any(name in record.headers.get("vary", "").lower().replace(" ", "").split(",") for record in records)
