"""What the page says of the capture as a whole: verdicts, unknown values, open questions and handlers."""

from collections.abc import Iterable, Iterator

from rea_sim.inspect.blocks import Block, Heading, Table, Text, cell
from rea_sim.inspect.explanation import Explainer
from rea_sim.inspect.handlers import handler_blocks
from rea_sim.inspect.names import counted, plain, sentence
from rea_sim.inspect.narration import standing
from rea_sim.inspect.table import call_of, why
from rea_sim.inspect.unknowns import fate, unknown_places, unseen_fields
from rea_sim.model.tools import Tool
from rea_sim.model.views import RecordedView
from rea_sim.projections.model import standings_of
from rea_sim.questions.advice import asked
from rea_sim.questions.doubts import untried
from rea_sim.values.json import Object
from rea_sim.values.text import printable

_QUESTIONS = (
    "These are things that the capture does not show about a write. Record calls that answer them, or let "
    "`rea-sim explore` put them to a running application."
)
_HANDLERS = "A handler is your own Python function for what no rule finds. The capture checks each one."
_NO_HANDLERS = "None was given with --handlers. `rea-sim explain CAPTURE TOOL --handler` prints a starting file."


def tools(explainer: Explainer) -> list[Object]:
    return [
        {
            "name": tool.name,
            "call": printable(call_of(tool)),
            "blocks": _blocks(explainer.blocks(tool)[1:]),
            "notes": list(_notes(tool, explainer)),
            **_judged(tool, explainer),
        }
        for tool in explainer.model.tools.values()
        if tool.ordinals
    ]


def _judged(tool: Tool, explainer: Explainer) -> Object:
    if (verdict := explainer.study.verdicts.get(tool.name)) is None:
        view = explainer.model.views[tool.name]
        label = (view.reason, "warn") if isinstance(view, RecordedView) else (view.shape, "good")
        return {
            "group": "reads",
            "label": ("handler", "good") if explainer.model.handlers.supplies(tool.name) else label,
        }
    if verdict.served:
        whole = all(found.served for found in explainer.verdicts.variants(tool.name).values())
        return {
            "group": "served",
            "label": (verdict.effect, "good") if whole else (f"{verdict.effect}, in part", "warn"),
        }
    cause = printable(why(verdict, explainer.model, explainer.index))
    return {"group": "withheld", "label": (verdict.reason, standing(verdict).tone), "why": cause}


def _notes(tool: Tool, explainer: Explainer) -> Iterator[str]:
    """What a served tool's label would hide."""
    model = explainer.model
    if tool.name in model.plans and (places := unknown_places(tool.name, explainer.verdicts, explainer.index)):
        yield f"{len(places)} {'assumed' if model.assumes else 'unknown'}"
    if (handlers := model.handlers.of(tool.name)) and not model.handlers.supplies(tool.name):
        yield counted(len(handlers), "handler")


def tabs(explainer: Explainer) -> Object:
    """Each has a title, a count, opening blocks, and groups of blocks that fold under a name."""
    return {"assumed": _assumed(explainer), "questions": _questions(explainer), "handlers": _handlers(explainer)}


def _assumed(explainer: Explainer) -> Object:
    study, assumes = explainer.study, explainer.model.assumes
    by_tool = {name: unknown_places(name, explainer.verdicts, explainer.index) for name in study.verdicts}
    rows = {name: found for name, found in (by_tool | unseen_fields(study.initial)).items() if found}
    opening = "The capture gives no rule for these values. " + fate(assumes) if rows else "No value is left unknown."
    groups = [_group(name, counted(len(found), "value"), [Table(found, 0)], explainer) for name, found in rows.items()]
    return _tab("Assumed" if assumes else "Unknown", sum(map(len, rows.values())), [Text(opening)], groups)


def _questions(explainer: Explainer) -> Object:
    study, groups, count = explainer.study, [], 0
    for name in sorted(study.verdicts, key=lambda name: name not in study.questions):
        withholding = [study.questions[name]] if name in study.questions else []
        questions = [*withholding, *untried(study.repertoire, name)]
        lines = [Text(sentence(asked(study.repertoire, each)), "bad" if each.withholds else "") for each in questions]
        lines[1:1] = [Text(plain(study.verdicts[name].hint), "faint", 2)] * len(withholding)
        groups += [_group(name, counted(len(questions), "question"), lines, explainer)] if questions else []
        count += len(questions)
    return _tab("Questions", count, [Text(_QUESTIONS if count else "The capture leaves no question open.")], groups)


def _handlers(explainer: Explainer) -> Object:
    count = len(standings_of(explainer.study.log))
    rest = handler_blocks(explainer.study.log) if count else [Text(_NO_HANDLERS, "faint")]
    return _tab("Handlers", count, [Text(_HANDLERS), *rest], [])


def _tab(title: str, count: int, blocks: Iterable[Block], groups: list[Object]) -> Object:
    return {"title": title, "count": count, "blocks": _blocks(blocks), "groups": groups}


def _group(name: str, size: str, blocks: Iterable[Block], explainer: Explainer) -> Object:
    withheld = name in explainer.study.questions
    return {"name": printable(name), "size": size, "withheld": withheld, "blocks": _blocks(blocks)}


def _blocks(blocks: Iterable[Block]) -> list[Object]:
    return [
        {"heading": printable(block.text)}
        if isinstance(block, Heading)
        else {"indent": block.indent, "rows": [[cell(value)[:2] for value in row] for row in block.rows]}
        if isinstance(block, Table)
        else {"indent": block.indent, "text": cell(block)[:2]}
        for block in blocks
    ]
