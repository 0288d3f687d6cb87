"""Why a write is withheld, in as much detail as the log holds."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped, Touch, Write, WriteModelled
from rea_sim.events.subjects import DocumentAt, EntityAt, Subject
from rea_sim.inspect.blocks import Block, Table, Text
from rea_sim.inspect.deltas import Awaited
from rea_sim.inspect.differences import contrasts, gist
from rea_sim.inspect.events import writes_named
from rea_sim.inspect.index import Check, LogIndex
from rea_sim.inspect.names import cut, field_name, listed, plain, records, sentence
from rea_sim.inspect.steps import Replay, Step
from rea_sim.inspect.table import call_of
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.operations import Body
from rea_sim.model.tools import Tool
from rea_sim.model.views import DocumentView, ItemView, RecordedView, View
from rea_sim.projections.verdicts import Verdict
from rea_sim.questions.repertoire import Repertoire
from rea_sim.questions.witnesses import near
from rea_sim.values import paths
from rea_sim.values.json import show

_MOST_CALLS = 4
_MOST_READS = 3


def body_text(body: Body, limit: int = 200) -> str:
    if body.kind == "json":
        return show(body.value, limit)
    described = {"none": "no body", "missing": "a body that the capture did not keep", "binary": "a binary body"}
    return described.get(body.kind) or f"{body.media_type or 'text'} {show(cut(body.text, limit), limit)}"


def _said(text: str, indent: int = 1) -> Text:
    return Text(sentence(text), "", indent)


class Causes:
    def __init__(self, model: Model, index: LogIndex, replay: Replay, repertoire: Repertoire) -> None:
        self._repertoire = repertoire
        self.model, self.index, self.replay = model, index, replay

    def of(self, verdict: Verdict, variant: str) -> Iterator[Block]:
        tool = self.model.tools[verdict.tool]
        if verdict.reason != "unconfirmed" and (check := self.index.failure(verdict.ordinal)):
            yield from self._failed(tool, variant, check)
            return
        yield _said(plain(verdict.detail))
        if verdict.ordinal is not None:
            yield from self._exchange(verdict.ordinal)
        if verdict.reason == "no-call":
            yield _said(f"its calls answered {listed(status or 'nothing' for status in tool.statuses)}")
        elif verdict.reason == "no-state-target":
            yield from self._neighbours(tool)
        elif verdict.reason == "unexplained-change":
            yield from islice(self._missed(tool, variant), _MOST_READS)
        elif verdict.reason == "no-observation" and verdict.ordinal is not None:
            yield _said(self._following(verdict.ordinal))
        elif verdict.reason == "unconfirmed" and not verdict.checked_record_ordinals:
            yield from self._unchecked(tool, variant)

    def _exchange(self, ordinal: int) -> Iterator[Block]:
        record = self.model.records[ordinal]
        yield _said(f"the call is {self.index.cite(ordinal)}")
        answered = f"{record.status or 'nothing'}, {body_text(record.response)}"
        yield Table([(Text("sent", "faint"), body_text(record.request)), (Text("answered", "faint"), answered)], 2)

    # A check failed

    def _failed(self, tool: Tool, variant: str, check: CheckFailed) -> Iterator[Block]:
        suspects = (*check.contradicts, *check.side_effect_of)
        own = [write for write in suspects if write[:2] == (tool.name, variant)]
        for write in own[-_MOST_CALLS:]:
            yield _said(f"{self.index.cite(write.ordinal)} {self._did(write, check.subject)}")
        yield _said(f"then {self.index.cite(check.ordinal)} {gist(check, self.model)}")
        for found in contrasts(check, self.model):
            yield Text(f"At {found.place}", "", 2)
            yield Table([(Text("expected", "faint"), found.expected), (Text("recorded", "faint"), found.recorded)], 3)
        if others := [write for write in suspects if write not in own]:
            yield _said(f"this read is also held against {writes_named(others)}; it cannot tell which is the cause")
        start = self.index.position[own[0].ordinal] if own else 0
        between = [
            f"{treatment.tool} (record {ordinal})"
            for ordinal, treatment in self.index.treatments.items()
            if not isinstance(treatment, WriteModelled)
            and start < self.index.position[ordinal] < self.index.position[check.ordinal]
        ]
        if between:
            yield _said(f"writes that are not modelled ran in between: {listed(between, 4)}")
        if later := [other.ordinal for other in self.index.failures[tool.name] if other is not check]:
            yield _said(f"also held against this tool: {records(later)}")

    def _missed(self, tool: Tool, variant: str) -> Iterator[Block]:
        """The reads that failed where one of its calls awaited a check."""
        own = {
            step.ordinal: line.write
            for line, step in self._settled.items()
            if line.write[:2] == (tool.name, variant) and step.failed
        }
        for ordinal, write in own.items():
            if check := self.index.failure(ordinal):
                yield _said(f"after record {write.ordinal}, {self.index.cite(ordinal)} {gist(check, self.model)}")

    def _did(self, write: Write, subject: Subject) -> str:
        """What the plan made of a call, where a read then looked."""
        touches = self.touches(write.ordinal)
        if seen := [touch for touch in touches if touch.subject[: len(subject)] == subject]:
            return "is modelled as " + listed(map(_touched, seen), 3)
        done = listed(map(_touched, touches), 3) or "changing nothing"
        return f"is modelled as {done}, and as leaving {subject.path} alone"

    def touches(self, ordinal: int) -> tuple[Touch, ...]:
        found = self.index.treatments.get(ordinal)
        return found.touches if isinstance(found, WriteModelled) else ()

    # Nothing is known of what it writes

    def _neighbours(self, tool: Tool) -> Iterator[Block]:
        reads = near(self._repertoire, self._repertoire.calls[tool.ordinals[0]])
        recorded = [read.call.tool for read in reads if read.call.tool.name in self.model.views]
        if not recorded:
            yield _said(f"the capture holds no read of {tool.template} or of a collection above it")
        for other in recorded:
            yield _said(f"near its path, {call_of(other)} {_held_as(self.model.views[other.name])}")

    def _following(self, ordinal: int) -> str:
        """What was read between a call and the next write."""
        later = [entry.record.ordinal for entry in self.index.entries[self.index.position[ordinal] + 1 :]]
        write = next((n for n in later if n in self.index.treatments), None)
        between = later if write is None else later[: later.index(write)]
        reads = [n for n in between if n in self.model.records and self.model.records[n].succeeded]
        until = "the capture ends" if write is None else f"the next write, record {write}"
        if not reads:
            return f"no read succeeds between it and {'the end of the capture' if write is None else until}"
        return f"before {until}, it is followed by {listed(map(self.index.cite, reads), _MOST_READS)}"

    # No check confirmed it

    def _unchecked(self, tool: Tool, variant: str) -> Iterator[Block]:
        calls = [(n, found) for n in tool.ordinals if (found := self.index.treatments.get(n))]
        own = [(n, found) for n, found in calls if not isinstance(found, WriteModelled) or found.write[1] == variant]
        for ordinal, treatment in own[:_MOST_CALLS]:
            if not isinstance(treatment, WriteModelled):
                yield _said(f"{self.index.cite(ordinal)} could not be checked, since {plain(treatment.why)}")
            elif touch := next((touch for touch in treatment.touches if touch.primary), None):
                yield _said(f"{self.index.cite(ordinal)} is modelled as {_touched(touch)}")
                yield from (_said(text, 2) for text in self._fate(treatment.write, touch))
            else:
                yield _said(
                    f"{self.index.cite(ordinal)} changes nothing that the state holds, so no read could show it"
                )
        if rest := [ordinal for ordinal, _ in own[_MOST_CALLS:]]:
            yield _said(f"no read confirms {records(rest)} either")

    def _fate(self, write: Write, touch: Touch) -> Iterator[str]:
        """The reads that might have checked one write, until it left the ledger."""
        ways = ("item", "list") if isinstance(touch.subject, EntityAt) else ("item",)
        ends = [self._settled.get(Awaited(touch.subject, write, by)) for by in ways]
        stop = max(end.position + 1 if end else len(self.replay) for end in ends)
        later = (entry.record.ordinal for entry in self.index.entries[self.index.position[write.ordinal] + 1 : stop])
        checks = (found for n in later if (found := self.index.checks.get(n)) and self._looks_at(found, touch.subject))
        reads = list(islice(checks, _MOST_READS))
        for check in reads:
            yield f"{self.index.cite(check.ordinal)} {_unconfirming(check, write)}"
        erasers = [end for end in ends if end and end.ordinal in self.index.treatments]
        if erasers:
            yield f"{self.index.cite(erasers[0].ordinal)} overwrote it{'' if reads else ' before any read'}"
        elif not reads:
            what = "it or its collection" if len(ways) == 2 else "it"
            yield f"no later read of {what} is one that the state answers"

    def _looks_at(self, check: Check, subject: Subject) -> bool:
        if not isinstance(check, CheckSkipped):
            return check.subject in (subject, subject[:2])
        view = self.model.views[check.tool]
        if isinstance(view, DocumentView):
            return subject == (view.path,)
        if isinstance(view, RecordedView) or isinstance(subject, DocumentAt) or view.route.type != subject[0]:
            return False
        record = self.model.records[check.ordinal]
        values = paths.values_in(self.model.tools[check.tool].template, record.path)
        if isinstance(view, ItemView) and not (view.route.key_field or view.route.arguments):
            return view.route.key(values) == subject
        return view.route.spelled(values) == subject[1]

    @cached_property
    def _settled(self) -> dict[Awaited, Step]:
        return {line: step for step in self.replay for line in step.settled}


def _touched(touch: Touch) -> str:
    path = touch.subject.path
    if touch.kind != "update":
        making = "creating" if isinstance(touch.subject, EntityAt) else "replacing"
        return f"{'deleting' if touch.kind == 'delete' else making} {path}"
    changed = listed((f"`{field_name(name)}`" for name in sorted(touch.changed)), 5)
    return f"changing {changed} of {path}" if changed else f"leaving {path} as it was"


def _unconfirming(check: Check, write: Write) -> str:
    if isinstance(check, CheckSkipped):
        return f"was not checked, since {plain(check.why)}"
    if cause := dict(check.unconfirmed).get(write):
        return cause.value
    if isinstance(check, CheckPassed):
        return "passed its check, but shows nothing that only this call explains"
    blamed = writes_named((*check.contradicts, *check.side_effect_of))
    return f"failed its check, which is held against {blamed or 'no write'}"


def _held_as(view: View) -> str:
    if isinstance(view, RecordedView):
        return f"is answered from recordings ({view.reason}), so the state holds nothing of it"
    if isinstance(view, DocumentView):
        return "is held as one document, not as entities that a path could name"
    return f"{'lists' if isinstance(view, ListView) else 'shows'} {view.route.type} entities"
