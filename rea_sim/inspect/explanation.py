"""All that was learned of one tool, with the verdict and its cause first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rea_sim.events.findings import OutcomeTaken, WriteModelled
from rea_sim.inspect.blocks import Block, Table, Text, as_text, section
from rea_sim.inspect.causes import Causes
from rea_sim.inspect.handlers import handler_blocks
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.lookup import tool_named
from rea_sim.inspect.names import counted, cut, plain, records, sentence
from rea_sim.inspect.plans import plan_sections
from rea_sim.inspect.reads import read_sections
from rea_sim.inspect.steps import replay
from rea_sim.inspect.table import call_of
from rea_sim.inspect.unknowns import fate, unknown_places
from rea_sim.model.tools import Tool
from rea_sim.projections.model import verdicts_of
from rea_sim.projections.verdicts import Verdict
from rea_sim.questions.advice import NEW, asked, calls_to_record, hint, spelled
from rea_sim.questions.doubts import untried, withholding

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

_MOST_READS = 8
_MOST_QUESTIONS = 6


def explain(environment: "Environment", tool: str) -> str:
    """What `rea-sim explain` prints. `tool` is a name, or a call such as `PATCH /api/books/7`."""
    return as_text(Explainer(environment).blocks(tool_named(environment.model, tool)))


class Explainer:
    def __init__(self, environment: "Environment") -> None:
        self.model, self.study = environment.model, environment.study
        self.index, self.replay = LogIndex(self.study.log), replay(environment)
        self.verdicts = verdicts_of(self.study.log)
        self._causes = Causes(self.model, self.index, self.replay, self.study.repertoire)

    def blocks(self, tool: Tool) -> list[Block]:
        title = Table([(Text(tool.name, "strong"), call_of(tool))], 0)
        handlers = section("Handlers", handler_blocks(self.study.log, tool.name))
        if self.model.handlers.supplies(tool.name):
            return [title, Text("Served by a handler", "good"), *handlers]
        if tool.name in self.study.verdicts:
            return [title, *self._write(tool, self.study.verdicts[tool.name]), *handlers]
        return [title, *read_sections(tool, self.model.views[tool.name], self.model, self.index), *handlers]

    def _write(self, tool: Tool, verdict: Verdict) -> Iterator[Block]:
        variants = self.verdicts.variants(tool.name)
        suffixes = {name: f" ({_way(n, name)})" * (len(variants) > 1) for n, name in enumerate(variants, 1)}
        for name, found in variants.items():
            yield _standing(found, suffixes[name])
        for name, found in variants.items():
            if not found.served:
                yield from section(f"Why{suffixes[name]}", self._causes.of(found, name))
        withheld = next((found for found in (verdict, *variants.values()) if not found.served), None)
        yield from section("Record next", self._advice(withheld) if withheld else ())
        for name, found in variants.items():
            if found.plan:
                yield from plan_sections(found.plan, self.model, self.index, suffixes[name])
            yield from section(f"Confirming reads{suffixes[name]}", self._confirming(found))
        yield from section("Assumed values" if self.model.assumes else "Unknown values", self._unknown(tool))
        yield from section("Open questions", self._untried(tool))
        yield from section("Recorded calls", self._calls(tool))

    def _advice(self, verdict: Verdict) -> Iterator[Block]:
        repertoire = self.study.repertoire
        question = withholding(repertoire, verdict)
        yield Text(plain(hint(repertoire, question, verdict.assumable)), "", 1)
        if calls := [cut(spelled(call), 2000) for call in calls_to_record(repertoire, question)]:
            new = f", where {NEW} is the key of the entity just made" * any(NEW in call for call in calls)
            yield Text(f"For example, on the application as the capture left it{new}:", "", 1)
            yield Table([(Text(f"{number}.", "faint"), call) for number, call in enumerate(calls, 1)], 2)

    def _unknown(self, tool: Tool) -> Iterator[Block]:
        if places := unknown_places(tool.name, self.verdicts, self.index):
            yield Table(places)
            yield Text(fate(self.model.assumes), "faint", 1)

    def _untried(self, tool: Tool) -> Iterator[Block]:
        questions = list(untried(self.study.repertoire, tool.name))
        for question in questions[:_MOST_QUESTIONS]:
            yield Text(sentence(asked(self.study.repertoire, question)), "", 1)
        if questions:
            more = f"And {rest:,} more. " if (rest := len(questions) - _MOST_QUESTIONS) > 0 else ""
            yield Text(f"{more}`rea-sim explore` puts them to a running application.", "faint", 1)

    def _confirming(self, verdict: Verdict) -> Iterator[Block]:
        ordinals = verdict.checked_record_ordinals
        yield from (Text(self.index.cite(ordinal), "", 1) for ordinal in ordinals[:_MOST_READS])
        if rest := ordinals[_MOST_READS:]:
            yield Text(f"and {records(rest)}", "", 1)

    def _calls(self, tool: Tool) -> Iterator[Block]:
        groups: dict[str, list[int]] = {}
        for ordinal in tool.ordinals:
            groups.setdefault(self._treated(ordinal), []).append(ordinal)
        yield Table([(records(ordinals, 4), text) for text, ordinals in groups.items()])

    def _treated(self, ordinal: int) -> str:
        found = self.index.treatments.get(ordinal)
        if found is None:
            return f"answered {self.model.records[ordinal].status}, and taken to change nothing"
        if isinstance(found, WriteModelled):
            return "modelled"
        treated = "outcome taken as recorded" if isinstance(found, OutcomeTaken) else "not modelled"
        return f"{treated}, since {plain(found.why)}"


def _way(number: int, variant: str) -> str:
    return f"way {number}" + ("" if not variant or variant.isdigit() else f", {plain(variant)}")


def _standing(verdict: Verdict, suffix: str) -> Text:
    if verdict.served:
        checks = counted(len(verdict.checked_record_ordinals), "read")
        return Text(f"Served{suffix}: {verdict.effect}, confirmed by {checks} and contradicted by none", "good")
    return Text(f"Withheld{suffix}: {verdict.reason}", "bad")
