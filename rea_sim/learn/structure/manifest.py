"""The manifest: every record as a call of a tool, and where it stands among the writes."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, islice

from attrs import evolve

from rea_sim.learn.structure.names import base_depth, names_of, root_of
from rea_sim.learn.structure.places import hollow
from rea_sim.learn.structure.read_only import ABSENCE_STATUSES, only_reading, only_signs_in
from rea_sim.learn.structure.spelled_paths import Spelling, plain_paths
from rea_sim.learn.structure.templates import templates_of
from rea_sim.model.blanks import Blanks
from rea_sim.model.layouts import Layout
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.options import Options
from rea_sim.model.tools import Call, Tool
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json


class Manifest:
    def __init__(self, records: Sequence[Operation], options: Options) -> None:
        self._given = records, options
        spelled = dict(plain_paths(records))
        self.records = records = list(spelled)
        """In timeline order. A record's index here is its step."""
        self.recorded = records
        """The same, with each answer in its own layout."""
        self.blanks: dict[str, Blanks] = {}
        self.layouts: dict[str, Layout] = {}
        self.step = {record.ordinal: step for step, record in enumerate(records)}
        self.timed = all(record.start is not None for record in records)
        self.tools = _tools(spelled, options)
        for name in only_reading(self.tools, records):
            self.tools[name] = evolve(self.tools[name], writes=False)
        self.calls = {n: _call(tool, self.record(n)) for tool in self.tools.values() for n in tool.ordinals}
        self.writes = [record for record in records if self.changes_state(record)]
        self._write_steps = [self.step[record.ordinal] for record in self.writes]
        self._busy_until = list(accumulate((record.end or 0.0 for record in self.writes), max))
        self._depth = base_depth([tool.template for tool in self.tools.values()])

    def with_requests(self, change: Callable[[Operation], Operation]) -> "Manifest":
        """The manifest of the records as `change` returns them. It is this one if it returns each as it was."""
        records, options = self._given
        changed = list(map(change, records))
        return self if changed == list(records) else Manifest(changed, options)

    def filled(self, blanks: dict[str, Blanks]) -> "Manifest":
        """The manifest in which these tools' answers leave nothing out."""
        made = self._with_answers({name: each.filled for name, each in blanks.items()})
        made.blanks = blanks
        return made

    def flattened(self, layouts: dict[str, Layout]) -> "Manifest":
        """The manifest in which these tools' answers have their flat form."""
        made = self._with_answers({name: layout.flat for name, layout in layouts.items()})
        made.layouts = layouts
        return made

    def _with_answers(self, changes: dict[str, Callable[[Json], Json]]) -> "Manifest":
        def changed(record: Operation) -> Operation:
            change = changes.get(self.calls[record.ordinal].tool.name)
            if not (change and record.succeeded and record.response.usable):
                return record
            return evolve(record, response=evolve(record.response, value=change(record.response.value)))

        made = copy(self)
        made.records = list(map(changed, self.records))
        made.writes = [made.record(write.ordinal) for write in self.writes]
        return made

    def record(self, ordinal: int) -> Operation:
        return self.records[self.step[ordinal]]

    def records_of(self, tool: Tool) -> list[Operation]:
        return [self.record(ordinal) for ordinal in tool.ordinals]

    def successes(self, tool: Tool) -> list[Operation]:
        return [record for record in self.records_of(tool) if record.succeeded]

    def is_absence(self, record: Operation) -> bool:
        """Whether a record says that there is no such entity."""
        null = record.succeeded and record.response.kind == "json" and record.response.value is None
        return null or record.status in self._absence_statuses or record.ordinal in self._hollow

    @cached_property
    def _hollow(self) -> set[int]:
        """The reads by key that succeeded, and hold nothing where their tool's other answers hold an entity."""
        keyed = (
            tool for tool in self.tools.values() if not tool.writes and paths.is_parameter("".join(tool.segments[-1:]))
        )
        return {record.ordinal for tool in keyed for record in hollow(self.successes(tool))}

    @cached_property
    def _absence_statuses(self) -> tuple[int, ...]:
        """Some applications will not say that an entity is gone, only that it may not be read, or that they failed."""
        removed = {write.path: write for write in self.writes if write.intent is Intent.REMOVE and write.succeeded}
        after_deletes = (r for r in self.records if r.path in removed and self.precedes(removed[r.path], r))
        statuses = Counter(read.status for read in after_deletes if read.intent is Intent.READ and read.status > 401)
        return *ABSENCE_STATUSES, *(status for status, times in statuses.items() if times > 1)

    def is_repeated(self, tool: str) -> bool:
        """Whether more than one call of a tool succeeded."""
        return len(list(islice((n for n in self.tools[tool].ordinals if self.record(n).succeeded), 2))) > 1

    def changes_state(self, record: Operation) -> bool:
        return self.calls[record.ordinal].tool.writes and record.status < 400

    def root(self, template: str) -> str:
        return paths.pattern(paths.join(root_of(paths.split(template), self._depth)))

    def precedes(self, earlier: Operation, later: Operation) -> bool:
        """Whether one record ended before the other began."""
        return self.step[earlier.ordinal] < self.step[later.ordinal] and (earlier.end or 0) <= (later.start or 0) + 1e-6

    def writes_before(self, record: Operation) -> int:
        return bisect_left(self._write_steps, self.step[record.ordinal])

    def epoch(self, read: Operation) -> int | None:
        """How many writes a read comes after. None when it overlaps one, and so may show either state."""
        count = self.writes_before(read)
        if count and self._busy_until[count - 1] > (read.start or 0) + 1e-6:
            return None
        return None if count < len(self.writes) and not self.precedes(read, self.writes[count]) else count


def _tools(spelled: dict[Operation, Spelling], options: Options) -> dict[str, Tool]:
    records = list(spelled)
    templates = templates_of([record for record in records if not record.procedure], options.templates)
    grouped: dict[tuple[str, str], list[Operation]] = defaultdict(list)
    for record in records:
        grouped[record.method, record.path if record.procedure else templates[paths.split(record.path)]].append(record)
    routes = sorted(grouped, key=lambda route: (route[1], route[0]))
    endpoints = {route: grouped[route][0].endpoint for route in routes if grouped[route][0].procedure}
    names, tools = names_of(routes, options.names, endpoints), {}
    for method, template in routes:
        group = grouped[method, template]
        slash = "/" if group[0].path.endswith("/") and template != "/" else ""
        tools[names[method, template]] = Tool(
            name=names[method, template],
            method=method,
            template=template + slash,
            query_names=tuple(dict.fromkeys(name for record in group for name, _ in record.query)),
            statuses=tuple(sorted({record.status for record in group if record.status > 0})),
            ordinals=tuple(record.ordinal for record in group),
            writes=group[0].intent.may_write,
            intent=group[0].intent,
            **spelled[group[0]]._asdict(),
            signs_in=only_signs_in(group, records),
            procedure=group[0].procedure,
            endpoint=group[0].endpoint,
        )
    return tools


def _call(tool: Tool, record: Operation) -> Call:
    body = record.request.value if record.request.kind == "json" else ABSENT
    return Call(tool, paths.values_in(tool.template, record.path), record.query, body)
