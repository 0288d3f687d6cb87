"""Users' templates: a prompt and a solution with blanks, which are filled from an entity and from lists of values."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from attrs import Factory, define

from rea_sim.bundle.demonstration import Demonstration, Step
from rea_sim.bundle.files import BundleError
from rea_sim.bundle.patterns import checks_of
from rea_sim.bundle.rehearsal import Rehearsal
from rea_sim.episodes.environment import Environment
from rea_sim.errors import TaskError
from rea_sim.tasks.checks import require_members, require_texts
from rea_sim.tasks.grading import said
from rea_sim.tasks.task import Task, ToolCall
from rea_sim.tasksets.acts import Mistake
from rea_sim.tasksets.drawing import Drawing
from rea_sim.tasksets.proof import flaw_of
from rea_sim.tasksets.repertoire import altered
from rea_sim.tasksets.trials import Unsuited, is_known, set_by_reading
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, inadmissible, kind, show
from rea_sim.values.pointers import Pointer, at, leaves

VERSION: Final = 1

_BLANK: Final = re.compile(r"\{([A-Za-z_][\w.]*)\}")
_NAME: Final = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MEMBERS: Final = {
    "name": "string",
    "type": "string",
    "where": "object",
    "values": "object",
    "prompt": "string",
    "solution": "array",
    "answer": "",
    "ignore": "array",
}


@define
class Template:
    name: str
    prompt: str
    type: str = ""
    """That of the entity that `{it}` stands for."""
    where: Object = Factory(dict)
    values: dict[str, list[Json]] = Factory(dict)
    solution: list[Object] = Factory(list)
    answer: Json = None
    ignore: list[str] = Factory(list)
    flaw: str = ""
    """Why its latest draw made no task."""

    def drafted(self, environment: Environment, draw: Drawing) -> tuple[Task, list[Mistake]]:
        try:
            task, mistakes = self._filled(environment, draw)
            flaw = flaw_of(environment, task, mistakes)
        except (BundleError, TaskError) as error:
            flaw = str(error)
        if flaw:
            self.flaw = flaw
            raise Unsuited
        return task, mistakes

    def _filled(self, environment: Environment, draw: Drawing) -> tuple[Task, list[Mistake]]:
        blanks = self._blanks(draw)
        steps = [Step(c["tool"], _filled(c.get("arguments", {}), blanks), c.get("as")) for c in self.solution]
        rehearsal = Rehearsal(environment, environment.base, Demonstration(steps, refers=True))
        ignored = (*self.ignore, *set_by_reading(environment))
        task = Task(
            id="",
            prompt=as_text(_filled(self.prompt, blanks)),
            checks=checks_of(rehearsal, ignored),
            ignore=ignored,
            solution=tuple(ToolCall(step.tool, sent) for step, sent in zip(steps, rehearsal.arguments, strict=True)),
            answer=None if self.answer is None else said(_filled(self.answer, blanks)),
        )
        writes = (n for n, step in enumerate(steps) if environment.offered[step.tool].writes)
        given = ((n, p, at(task.solution[n].arguments, p)) for n in writes for p in self._given(self.solution[n]))
        return task, [Mistake(n, p, altered(value)) for n, p, value in given if type(value) in (str, int, float, bool)]

    def _blanks(self, draw: Drawing) -> Object:
        blanks = {name: draw.one(values) for name, values in self.values.items()}
        if not self.type:
            return blanks
        if self.type not in draw.cast.types:
            raise TaskError(f"there is no type {show(self.type)}; choose from {', '.join(draw.cast.types)}")
        things = [
            t for t in draw.cast.named(self.type) if all(equal(t.fields.get(n), v) for n, v in self.where.items())
        ]
        if not things:
            raise TaskError(f"no entity of {self.type} that a prompt can name fits its `where`")
        thing = draw.one(things)
        fields = {"it." + ".".join(map(str, pointer)): value for pointer, value in leaves(thing.fields)}
        return blanks | fields | {"it": draw.cast.phrase(thing)}

    def _given(self, call: Object) -> Iterator[Pointer]:
        """The places of a call that take one of the listed values."""
        for pointer, value in leaves(call.get("arguments", {})):
            if type(value) is str and not self.values.keys().isdisjoint(_BLANK.findall(value)):
                yield pointer


def _filled(value: Json, blanks: Object) -> Json:
    """A text that is one blank takes its value's own type."""

    def blank(match: re.Match[str]) -> Json:
        if not is_known(found := blanks.get(match[1], ABSENT)):
            raise TaskError(f"nothing fills {match[0]}; use {{it}}, {{it.FIELD}} or a name under values")
        return found

    if type(value) is dict:
        return {name: _filled(member, blanks) for name, member in value.items()}
    if type(value) is list:
        return [_filled(element, blanks) for element in value]
    if type(value) is not str:
        return value
    return blank(match) if (match := _BLANK.fullmatch(value)) else _BLANK.sub(lambda m: as_text(blank(m)), value)


def read_templates(path: Path) -> list[Template]:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
        if inadmissible(document):
            raise TaskError("it holds a value that JSON has not, such as a date; put that in quotes")
        require_members(document, {"version": "number", "template": "array"}, "the file")
        if document.get("version", VERSION) != VERSION:
            raise TaskError(f"it has version {document['version']}, and this rea-sim reads {VERSION}; upgrade it")
        if not document.get("template"):
            raise TaskError("it holds no template; begin each with [[template]]")
        return [_template(each, f"template {number}") for number, each in enumerate(document["template"], 1)]
    except UnicodeDecodeError:
        raise TaskError(f"{path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise TaskError(f"{path} is not TOML ({error}); correct it") from None
    except TaskError as error:
        raise TaskError(f"{path}: {error}") from None


def _template(written: Json, what: str) -> Template:
    require_members(written, _MEMBERS, what)
    if not _NAME.fullmatch(written.get("name", "")) or not written.get("prompt", "").strip():
        raise TaskError(f"{what} needs a prompt, and a name of a-z, 0-9 and inner hyphens; give it both")
    require_texts(written.get("ignore", []), f"ignore in {what}")
    for name, values in written.get("values", {}).items():
        if kind(values) != "array" or not values:
            raise TaskError(f"{what} has {show(values, 60)} as the values of {show(name)}; list some in an array")
    for call in written.get("solution", ()):
        require_members(call, {"tool": "string", "arguments": "object", "as": "string"}, f"a call in {what}")
        if "tool" not in call:
            raise TaskError(f"a call in {what} names no tool; give it one")
    return Template(**written)
