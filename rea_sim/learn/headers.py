"""Response headers and preconditions. Each rule holds for every recorded answer of its tool."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Final

from attrs import evolve

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.model.headers import ETAG, IF_MATCH, IF_NONE_MATCH, HeaderRule, Headers, Precondition, Tagging, matches
from rea_sim.model.lists import ListView
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.views import View
from rea_sim.values import paths
from rea_sim.values.json import Json, as_text, dumps, is_key
from rea_sim.values.pointers import at, leaves

_STANDARD: Final = re.compile(r"etag|link|last-modified|retry-after|(content-)?location|content-(disposition|range)")
"""HTTP itself defines these as part of an answer."""
_PROTOCOL: Final = re.compile(
    r"(access-control|content|cross-origin|proxy|x-xss)-.*|.*-(policy|options|security)"
    r"|age|allow|cache-control|connection|date|expires|keep-alive|pragma|refresh|server|upgrade|vary|via"
)
"""These are about the connection, caches or the browser, and would mislead a client of the simulator."""
_NEARLY_ALL: Final = 0.8
_DISTINCTIVE: Final = 6
_LEAVES: Final = 500

Sample = tuple[Json, str]
"""A body, and the value of a header that went with it."""


def learn_headers(manifest: Manifest, views: Mapping[str, View], selectors: dict[str, dict[str, str]]) -> Headers:
    answered = {name: manifest.successes(tool) for name, tool in manifest.tools.items()}
    lists = {name for name, view in views.items() if isinstance(view, ListView)}
    rules = _rules(answered, lists)
    followed = {rule.name for each in rules.values() for rule in each if rule.pointer is not None}
    data = frozenset(_data(manifest, followed))
    tags = _Tags(manifest)
    return Headers(
        data,
        {name: kept for name, each in rules.items() if (kept := tuple(r for r in each if r.name in data - {ETAG}))},
        dict(tags.taggings(answered, rules)),
        {name: tags.precondition(name) for name, tool in manifest.tools.items() if tool.writes},
        selectors,
    )


def _is_candidate(name: str) -> bool:
    return bool(_STANDARD.fullmatch(name) or not _PROTOCOL.fullmatch(name))


def _data(manifest: Manifest, followed: set[str]) -> Iterator[str]:
    """Besides HTTP's own: what follows the body, what a client sent back, and numbers and links of some answers."""
    carriers: dict[str, list[Operation]] = defaultdict(list)
    for record in manifest.records:
        for name in record.headers:
            carriers[name].append(record)
    sent = {value for record in manifest.records for _, value in record.query}
    for name, records in carriers.items():
        values = {record.headers[name] for record in records} - {""}
        if _STANDARD.fullmatch(name) or name in followed:
            yield name
        elif _is_candidate(name) and not _is_ambient(manifest, records, values):
            pointing = all(value.startswith(("/", "http://", "https://")) for value in values)
            if pointing or not values.isdisjoint(sent) or all(value.isdecimal() for value in values):
                yield name


def _is_ambient(manifest: Manifest, records: list[Operation], values: set[str]) -> bool:
    """Whether a header is on nearly every answer, and always the same or nearly always new."""
    tools = {manifest.calls[record.ordinal].tool.name for record in records}
    everywhere = len(tools) > 2 and len(records) >= _NEARLY_ALL * len(manifest.records)
    return everywhere and not 1 < len(values) < _NEARLY_ALL * len(records)


def _rules(answered: Mapping[str, list[Operation]], lists: set[str]) -> dict[str, list[HeaderRule]]:
    """A tool whose answers prove no rule may take one that another's prove. A list's view keeps its own numbers."""
    samples = {
        (tool, name): [(record.response.value, record.headers[name]) for record in records if name in record.headers]
        for tool, records in answered.items()
        for name in dict.fromkeys(name for record in records for name in record.headers)
        if _is_candidate(name) and name != "location"
    }
    proved = {key: rule for key, found in samples.items() if key[0] not in lists and (rule := _proved(key[1], found))}
    lendable = list(dict.fromkeys(proved.values()))
    rules: dict[str, list[HeaderRule]] = defaultdict(list)
    for (tool, name), found in samples.items():
        borrowed = (rule for rule in lendable if rule.name == name and tool not in lists and _holds(rule, found))
        rule = proved.get((tool, name)) or next(borrowed, None) or _constant(name, found, tool in lists)
        if rule and (rule := _with_presence(rule, answered[tool])):
            rules[tool].append(rule)
    return rules


def _holds(rule: HeaderRule, samples: Sequence[Sample]) -> bool:
    return all(rule.value(body) == value for body, value in samples)


def _proved(name: str, samples: Sequence[Sample]) -> HeaderRule | None:
    """A short value must be seen to change with the header, or it may stand there by chance."""
    (body, value), varies = samples[0], len({value for _, value in samples}) > 1
    for pointer, held in islice(leaves(body), _LEAVES):
        proposed = [HeaderRule(name, "", pointer, is_date=True)] if value.endswith(" GMT") else []
        if is_key(held) and (text := str(held)) in value and (varies or len(text) >= _DISTINCTIVE):
            cuts = value.partition(text), value.rpartition(text)
            proposed += [HeaderRule(name, prefix, pointer, suffix) for prefix, _, suffix in cuts]
        if rule := next((rule for rule in proposed if _holds(rule, samples)), None):
            return rule
    return None


def _constant(name: str, samples: Sequence[Sample], of_list: bool) -> HeaderRule | None:
    value = samples[0][1]
    if name in (ETAG, "last-modified") or (of_list and (name == "link" or any(map(str.isdecimal, value)))):
        return None
    rule = HeaderRule(name, value)
    alone = name != "retry-after" and len({dumps(body) for body, _ in samples}) < 2
    return rule if _holds(rule, samples) and not alone else None


def _with_presence(rule: HeaderRule, records: list[Operation]) -> HeaderRule | None:
    """For a header that only some answers have: the value with the fewest forms that tells which."""
    having, lacking = ([r.response.value for r in records if (rule.name in r.headers) is has] for has in (True, False))
    if not lacking or rule.name == ETAG or all(rule.value(body) is None for body in lacking):
        return rule
    parting = []
    for pointer, _ in islice(leaves(having[0]), _LEAVES):
        inside, outside = ({as_text(at(body, pointer)) for body in bodies} for bodies in (having, lacking))
        if inside.isdisjoint(outside) and len(inside) < len(having):
            parting.append((pointer, frozenset(inside)))
    return evolve(rule, only_if=min(parting, key=lambda found: len(found[1]))) if parting else None


class _Tags:
    """The capture's conditional requests, each beside what its path had last shown."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._taken: dict[str, list[Sample]] = defaultdict(list)
        """By read tool: a body, and the tag under which a write to its path then succeeded."""
        self._failed: dict[str, int] = {}
        self._missing: dict[str, int] = {}
        self._ignoring: set[str] = set()
        self._unconditional: set[str] = set()
        shown: dict[tuple[str, ...], Operation] = {}
        for record in manifest.records:
            path, tool = paths.split(record.path), manifest.calls[record.ordinal].tool
            if tool.writes:
                self._note(tool.name, record, shown.get(path))
                shown = {} if manifest.changes_state(record) else shown
            elif record.succeeded and record.intent is Intent.READ:
                shown[path] = record

    def _note(self, tool: str, write: Operation, read: Operation | None) -> None:
        sent = write.request_headers.get(IF_MATCH)
        current = read.headers.get(ETAG) if read else None
        stale = bool(sent and current and sent != "*" and not matches(sent, current))
        conditional = sent or IF_NONE_MATCH in write.request_headers
        if write.succeeded:
            if stale:
                self._ignoring.add(tool)
            elif not conditional:
                self._unconditional.add(tool)
            elif sent and sent != "*" and read:
                self._taken[self._manifest.calls[read.ordinal].tool.name].append((read.response.value, sent))
        elif conditional and (write.status == 412 or (write.status == 409 and stale)):
            self._failed.setdefault(tool, write.ordinal)
        elif not conditional and write.status == 428:
            self._missing.setdefault(tool, write.ordinal)

    def precondition(self, tool: str) -> Precondition:
        """A tool that was never refused borrows the refusal of another at its path, which checks the same tag."""
        tools = self._manifest.tools
        kin = (ordinal for name, ordinal in self._failed.items() if tools[name].template == tools[tool].template)
        sends = any(IF_MATCH in record.request_headers for record in self._manifest.records_of(tools[tool]))
        failed = self._failed.get(tool, next(kin, None) if sends else None)
        missing = None if tool in self._unconditional else self._missing.get(tool)
        return Precondition(failed, missing, tool in self._ignoring and tool not in self._failed)

    def taggings(
        self, answered: Mapping[str, list[Operation]], rules: Mapping[str, list[HeaderRule]]
    ) -> Iterator[tuple[str, Tagging]]:
        tools = self._manifest.tools
        read = {r.headers.get(ETAG): r for name, records in answered.items() if not tools[name].writes for r in records}
        for name, records in answered.items():
            if tagged := [record for record in records if ETAG in record.headers]:
                rule = next((rule for rule in rules.get(name, ()) if rule.name == ETAG), None)
                others = (
                    read.get(record.headers[ETAG], record).response.value != record.response.value for record in tagged
                )
                yield name, Tagging(rule, tagged[0].headers[ETAG][:2] == "W/", True, tools[name].writes and any(others))
            elif name in self._taken and (rule := _proved(ETAG, self._taken[name])):
                yield name, Tagging(rule, shown=False)
