"""What `rea-sim state` shows a person: what is served, why not the rest, and what to record next."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rea_sim.events.findings import WriteModelled
from rea_sim.inspect.blocks import Block, Table, Text, section
from rea_sim.inspect.differences import gist
from rea_sim.inspect.handlers import handler_blocks
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.names import counted, listed, plain, sentence
from rea_sim.model.model import Model
from rea_sim.model.tools import Tool
from rea_sim.model.views import RecordedView
from rea_sim.projections.model import verdicts_of
from rea_sim.projections.verdicts import Verdict

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment


def call_of(tool: Tool) -> str:
    return f"{tool.method} {tool.path_template}"


def why(verdict: Verdict, model: Model, index: LogIndex) -> str:
    """One sentence on a withheld write."""
    if verdict.reason != "unconfirmed" and (check := index.failure(verdict.ordinal)):
        return sentence(f"{index.cite(check.ordinal)} {gist(check, model)}")
    if verdict.reason == "unconfirmed" and verdict.ordinal is None:
        treated = [found for n in model.tools[verdict.tool].ordinals if (found := index.treatments.get(n))]
        unmodelled = [found for found in treated if not isinstance(found, WriteModelled)]
        if unmodelled and len(unmodelled) == len(treated):
            first = unmodelled[0]
            return sentence(f"no call of it could be checked: in record {first.ordinal}, {plain(first.why)}")
    return sentence(plain(verdict.detail) + ("" if verdict.ordinal is None else f" (record {verdict.ordinal})"))


def headline(environment: "Environment") -> list[Text]:
    capture, study, model = environment.capture, environment.study, environment.model
    served = sum(verdict.served for verdict in study.verdicts.values())
    from_state = sum(not isinstance(view, RecordedView) for view in model.views.values())
    held = [
        counted(len(study.initial.entities), "entity", "entities") + f" of {counted(len(model.types), 'type')}",
        counted(len(study.initial.documents), "document"),
    ]
    return [
        Text(f"{model.origin}: {served} of {counted(len(study.verdicts), 'write')} served", "strong"),
        Text(
            f"{counted(len(capture.timeline), 'record')}, {', '.join(held)}. "
            f"The state answers {from_state} of {counted(len(model.views), 'read')}."
        ),
    ]


def state_table(environment: "Environment") -> list[Block]:
    study, model = environment.study, environment.model
    replayed = [
        (view.tool, call_of(model.tools[view.tool]), Text(view.reason, "faint"))
        for view in model.views.values()
        if isinstance(view, RecordedView) and not model.handlers.supplies(view.tool)
    ]
    sizes = Counter(entity.type for entity in study.initial.entities)
    types = [
        (template, f"by {type.id_field}", counted(sizes[template], "entity", "entities"))
        for template, type in model.types.items()
    ]
    return [
        *headline(environment),
        *section("Types", [Table(types)]),
        *section("Reads answered from recordings", [Table(replayed)]),
        *section("Served writes", [Table(list(_served(environment)))]),
        *section("Withheld writes", _withheld(environment)),
        *section("Handlers", handler_blocks(study.log)),
        *section("The capture", _reading(environment)),
    ]


def _served(environment: "Environment") -> Iterator[tuple[str | Text, ...]]:
    for name, verdict in environment.study.verdicts.items():
        if verdict.served:
            checks = Text(counted(len(verdict.checked_record_ordinals), "check"), "faint")
            yield Text(name, "good"), verdict.effect, checks, call_of(environment.model.tools[name])


def _withheld(environment: "Environment") -> Iterator[Block]:
    study, model = environment.study, environment.model
    index, verdicts = LogIndex(study.log), verdicts_of(study.log)
    for name, verdict in study.verdicts.items():
        unserved = [found for found in verdicts.variants(name).values() if not found.served]
        if not verdict.served:
            yield Table([(Text(name, "strong"), call_of(model.tools[name]), Text(str(verdict.reason), "bad"))])
            yield Table([(Text("Why", "faint"), why(verdict, model, index)), *_next(verdict)], 2)
        for found in unserved if verdict.served else ():
            part = Text(f"served in part; one way of calling it is {found.reason}", "warn")
            yield Table([(Text(name, "strong"), call_of(model.tools[name]), part)])
            yield Table([(Text("Why ", "faint"), why(found, model, index))], 2)


def _next(verdict: Verdict) -> list[tuple[Text, str]]:
    return [(Text("Next", "faint"), plain(verdict.hint))] if verdict.hint else []


def _reading(environment: "Environment") -> Iterator[Block]:
    capture = environment.capture
    if skipped := capture.timeline.skipped():
        yield Text(f"Skipped: {', '.join(f'{count:,} {reason}' for reason, count in skipped.most_common())}", "", 1)
    if capture.replaced:
        yield Text(f"Secrets replaced: {listed(capture.replaced, 6)}", "", 1)
    yield from (Text(f"Warning: {warning}", "warn", 1) for warning in capture.warnings)
