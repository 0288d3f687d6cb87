"""The check of a request line as a whole: which entities a list holds, in what order, and the envelope around them.

The copy cannot take these from a record, so each line remembers how it differed, and only a new difference counts.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from attrs import Factory, define

from rea_sim.engine.draft import Draft
from rea_sim.engine.reading import reader
from rea_sim.errors import Refused
from rea_sim.events.findings import Difference, Shown
from rea_sim.events.subjects import CollectionAt, EntityAt
from rea_sim.gate.checks import Check, Run
from rea_sim.model.claims import call_key
from rea_sim.model.lists import ListView
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import Json, differences
from rea_sim.values.pointers import Pointer
from rea_sim.values.unknown import Unknown

_LATEST_WRITTEN = 64


@define
class _Line:
    time: int = 0
    keys: Sequence[EntityAt] = ()
    astray: set[EntityAt] = Factory(set)
    """The entities that the state listed otherwise."""
    offsets: dict[Pointer, Json] = Factory(dict)


class Lines:
    def __init__(self, run: Run) -> None:
        self._run, self._world = run, run.world
        self._lines: dict[tuple[str, bytes], _Line] = {}

    def note(self, call: Call, keys: Sequence[EntityAt]) -> None:
        line = self._line(call)
        line.keys, line.time = keys, self._world.now

    def _line(self, call: Call) -> _Line:
        return self._lines.setdefault((call.tool.name, call_key(call)), _Line())

    def _call(self, check: Check) -> Call:
        return self._run.survey.manifest.calls[check.record.ordinal]

    def compare_envelope(self, check: Check, body: Json, outside: Iterable[Pointer]) -> None:
        line, skipped, offsets = self._line(self._call(check)), list(outside), {}
        for pointer, expected, recorded in () if () in skipped else differences(body, check.record.response.value):
            if type(expected) is Unknown or any(pointer[: len(place)] == place for place in skipped):
                continue
            is_count = type(expected) is type(recorded) is int
            offsets[pointer] = recorded - expected if is_count else [recorded]
            if line.offsets.get(pointer) != offsets[pointer]:
                check.differs(
                    Difference(pointer, expected, recorded), check.blame.view(check.subject, pointer, line.time)
                )
        line.offsets, line.time = offsets, self._world.now

    def compare_list(self, check: Check, served: Answer | None, theirs: Sequence[EntityAt]) -> None:
        call, view = self._call(check), self._run.model.views[check.tool]
        self._credit_absences(check, served, theirs)
        if served and isinstance(view, ListView):
            rows = view.items_in(check.record.response.value)
            if view.pointer is None or type(rows) is not list or len(rows) != len(theirs):  # It names no entities.
                self.compare_envelope(check, served.body, view.per_response)
            elif self._compare_members(check, view, served, theirs):
                self.compare_envelope(check, served.body, (view.pointer, *view.per_response))
        self.note(call, theirs)

    def _compare_members(self, check: Check, view: ListView, served: Answer, theirs: Sequence[EntityAt]) -> bool:
        """Whether the state lists the same entities."""
        line, ours = self._line(self._call(check)), [EntityAt(*key) for key in served.listed]
        unshared = set(ours).symmetric_difference(theirs)
        astray = unshared or {key for key, other in zip(ours, theirs, strict=False) if key != other}
        difference = Difference(
            view.pointer or (), view.items_in(served.body), view.items_in(check.record.response.value)
        )
        settled = self._run.survey.after(check.record)
        for key in (key for key in theirs if key in unshared and not self._world.store.entity(key)):
            if key in self._world.ledger.touched:  # It was deleted.
                check.differs(difference, check.blame.presence(key, check.pending(key)))
                check.taken[key] = held.fields if (held := settled.entity(key)) else None
        for key in (key for key in ours if key in unshared and not settled.entity(key)):
            check.taken[key] = None
            check.shows.append(Shown(key))
        if (new := astray - line.astray) and not any(map(check.blame.may_be_new, new)):
            check.differs(difference, check.blame.view(check.subject, (), line.time, new))
        line.astray = astray
        return not unshared

    def _credit_absences(self, check: Check, served: Answer | None, theirs: Sequence[EntityAt]) -> None:
        """A list confirms a write by lacking an entity that it would have shown without the write."""
        assert isinstance(check.subject, CollectionAt)
        line, shown = self._line(self._call(check)), {*theirs, *(served.listed if served else ())}
        waiting = self._world.ledger.by_collection.get(check.subject, {})
        latest = (waiting[key][-1] for key in islice(reversed(waiting), _LATEST_WRITTEN) if key not in shown)
        lacking = [each for each in latest if each.touch.before and each.touch.learned_from != check.record.ordinal]
        # A new entity may have pushed another off the page.
        pushed = len(theirs) >= len(line.keys) and any(key in waiting for key in shown.difference(line.keys))
        doubtful = []
        for pending in lacking:
            since = self._world.ledger.touches_since(pending.touch.subject, line.time)
            if (
                pending.touch.kind == "delete"
                and pending.touch.subject in line.keys
                and since == [pending]
                and not pushed
            ):
                check.confirm(pending)
                check.shows.append(Shown(pending.touch.subject))
            elif served and (pending.touch.kind == "delete" or self._run.wants_confirming(pending)):
                doubtful.append(pending)
        for pending in self._listed_if_undone(check, doubtful) if doubtful else ():
            check.confirm(pending)

    def _listed_if_undone(self, check: Check, undone: Sequence[Pending]) -> list[Pending]:
        draft = Draft(self._world.store)
        draft.changes = {before.key: before for each in undone if (before := each.touch.before)}
        with suppress(Refused):
            listed = set(reader(self._run.model, check.tool)(draft, self._call(check)).listed)
            return [each for each in undone if each.touch.subject in listed]
        return []
