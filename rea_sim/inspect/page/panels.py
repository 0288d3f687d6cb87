"""What the page shows of each record."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rea_sim.events.findings import Checked, CheckFailed, WriteWitnessed
from rea_sim.events.recorded import RecordSkipped
from rea_sim.inspect.blocks import Text, cell
from rea_sim.inspect.causes import body_text
from rea_sim.inspect.differences import contrasts
from rea_sim.inspect.explanation import Explainer
from rea_sim.inspect.names import listed, request_line, target_of
from rea_sim.inspect.narration import happenings, standing, title
from rea_sim.inspect.page.entities import DOCUMENTS, Entities
from rea_sim.inspect.page.lanes import Lanes
from rea_sim.inspect.page.values import Values
from rea_sim.inspect.steps import Step
from rea_sim.values.json import Object
from rea_sim.values.text import printable

_MOST_LINES = 40
_MOST_READS = 3
_DRAWN_APART = ("differs", "state", "ledger", "verdict")


class Panels:
    def __init__(self, explainer: Explainer, lanes: Lanes, entities: Entities, values: Values) -> None:
        self._explainer, self._lanes, self._entities, self._values = explainer, lanes, entities, values
        self._confirming: dict[int, list[int]] = defaultdict(list)
        """By the ordinal of a write: those of the records that confirm it."""
        self._contradicting: dict[int, list[int]] = defaultdict(list)
        for event in (event for step in explainer.replay for event in step.events):
            if isinstance(event, Checked | WriteWitnessed):
                for write in event.confirms:
                    self._confirming[write.ordinal].append(event.ordinal)
            if isinstance(event, CheckFailed):
                for write in dict.fromkeys((*event.contradicts, *event.side_effect_of)):
                    self._contradicting[write.ordinal].append(event.ordinal)

    def of(self, step: Step) -> Object:
        place = self._lanes.places[step.position]
        events = (line for line in happenings(step, _MOST_LINES) if line[0] not in _DRAWN_APART)
        written = {
            "tool": step.tool,
            "place": printable(place[1]) if len(place) > 1 else place and DOCUMENTS,
            "marks": self._lanes.marks[step.position],
            "exchange": list(self._exchange(step)),
            "lines": [(label, *cell(text)[:2]) for label, text in (*self._verdicts(step), *self._reads(step), *events)],
            "differences": list(self._differences(step)),
            "changes": [*map(self._entities.changed, step.changes)],
            "concerns": self._entities.concerned(step),
            "tainted": _texts(step.tainted),
            "cleared": _texts(step.cleared),
            "awaited": _texts(step.awaited),
            "settled": _texts(step.settled),
        }
        return {"ordinal": step.ordinal, "title": printable(title(step)), **{n: v for n, v in written.items() if v}}

    def _verdicts(self, step: Step) -> Iterator[tuple[str, Text]]:
        """A verdict in the middle of a capture is not the last word, so the final one stands beside it."""
        final = self._explainer.study.verdicts
        for now in step.judged:
            early, last = standing(now), standing(final.get(now.tool, now))
            yield "verdict", Text(f"{now.tool}: {early.text} as of this record", early.tone if early == last else "")
            if early != last:
                yield "", Text(f"{last.text} by the end of the capture", last.tone)
        if step.tool in final and all(now.tool != step.tool for now in step.judged):
            text, tone, _ = standing(final[step.tool])
            yield "verdict", Text(f"{step.tool}: {text} by the end of the capture", tone)

    def _reads(self, step: Step) -> Iterator[tuple[str, Text]]:
        """What later records made of a write."""
        confirming, contradicting = self._confirming.get(step.ordinal), self._contradicting.get(step.ordinal)
        if contradicting:
            yield "this call", Text(f"is contradicted by {self._cited(contradicting)}", "bad")
        if confirming:
            yield "this call", Text(f"is confirmed by {self._cited(confirming)}", "good")
        if not (confirming or contradicting) and step.ordinal in self._explainer.index.treatments:
            yield "this call", Text("is confirmed by no later read", "warn")

    def _cited(self, ordinals: list[int]) -> str:
        return listed(map(self._explainer.index.cite, ordinals), _MOST_READS)

    def _exchange(self, step: Step) -> Iterator[tuple[str, int]]:
        record = step.record
        if not request_line(record).endswith(target := target_of(record)):
            yield "target", self._values.of_text(target)
        if not isinstance(record, RecordSkipped):
            yield "sent", self._values.of_text(body_text(record.request, sys.maxsize))
            yield "answered", self._values.of_text(body_text(record.response, sys.maxsize))

    def _differences(self, step: Step) -> Iterator[tuple[str, tuple[str, int], tuple[str, int]]]:
        """A place, and each side both in brief and whole."""
        for check in (event for event in step.events if isinstance(event, CheckFailed)):
            for brief, whole in zip(contrasts(check, self._explainer.model), check.differences, strict=True):
                expected = printable(brief.expected), self._values.of(whole.expected)
                yield printable(brief.place), expected, (printable(brief.recorded), self._values.of(whole.recorded))


def _texts(members: Iterable[object]) -> list[str]:
    return [printable(str(member)) for member in members]
