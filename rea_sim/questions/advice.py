"""A question in words: the calls to record, or what can be done where recording cannot help."""

from fnmatch import fnmatchcase
from urllib.parse import quote, urlencode

from rea_sim.model.state import Entity
from rea_sim.model.tools import Call, Tool
from rea_sim.questions.experiments import Experimenter
from rea_sim.questions.fresh import Fresh
from rea_sim.questions.question import Doubt, Question
from rea_sim.questions.repertoire import Example, Repertoire, WriteExample
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, dumps, show

NEW = "{new}"
"""Stands for the key of the entity that the latest create made."""


class Paper:
    """A bench that only writes the calls down. Its subjects are the entities that the capture ended with."""

    def __init__(self, repertoire: Repertoire) -> None:
        self.calls: list[Call] = []
        self._held = {type: list(entities) for type, entities in repertoire.held.items()}
        self._id_fields, self._current = repertoire.id_fields, set[str]()

    def subject(self, type: str) -> Entity | None:
        if not (held := self._held[type]):
            return None
        held.insert(0, held.pop())
        return held[0]

    def home(self, type: str) -> Entity | None:
        return None

    def read(self, example: Example, entity: Entity | None = None) -> Entity | None:
        if (line := spelled(example.call)) not in self._current:
            self._current.add(line)
            self.calls.append(example.call)
        return entity

    def write(self, example: WriteExample, call: Call, entity: Entity | None) -> Entity | None:
        self.repeat(Example(call))
        if example.effect == "delete":
            self._held[example.type] = [other for other in self._held[example.type] if other is not entity]
        if example.effect != "create" and not example.successor:
            return entity
        route = example.address.route
        return Entity((*example.key[:2], NEW), {**example.members, **route.conditions(route.values(call))})

    def discard(self, entity: Entity) -> None:
        """Whoever records by hand may leave it."""

    def repeat(self, example: Example) -> None:
        self._current.clear()
        self.calls.append(example.call)


def calls_to_record(repertoire: Repertoire, question: Question) -> list[Call]:
    """To be made after the capture, on the application as the capture left it."""
    if not question.recordable or question.doubt is Doubt.TIMES:
        return []
    paper = Paper(repertoire)
    Experimenter(repertoire, paper, Fresh(repertoire, str(len(repertoire.calls)))).settle(question)
    return paper.calls


def spelled(call: Call) -> str:
    tool = call.tool
    path = tool.procedure or call.spelled_path
    query = urlencode(call.query, safe=",:/[]*{}", errors="backslashreplace", quote_via=quote)
    body = "" if call.body is ABSENT else " " + dumps(call.body).decode("utf-8", "replace")
    return f"{tool.method} {paths.with_query(path, query)}{body}"


def route_of(tool: Tool) -> str:
    return f"{tool.method} {tool.procedure or tool.path_template}"


def asked(repertoire: Repertoire, question: Question) -> str:
    """What is not known."""
    return question.doubt.value.format(call=route_of(repertoire.tools[question.tool]), member=f"`{question.member}`")


def hint(repertoire: Repertoire, question: Question, assumable: bool) -> str:
    """The way forward, in a sentence or two. `assumable` says that `--assume` serves the write."""
    tool = repertoire.tools[question.tool]
    ways = ["serve it with --assume"] * assumable
    if question.doubt is Doubt.TARGET and (pattern := _ignore_pattern(repertoire, tool)):
        ways.append(f"if it changes nothing, add {show(pattern, 400)} to `ignore` in rea-sim.toml")
    if question.recordable:
        return "; or ".join([_to_record(repertoire, question, tool), *ways]) + "."
    if question.doubt is Doubt.RULE and question.fields:
        ways.append("name a field that changes on its own under `volatile` in rea-sim.toml")
    return f"More recording will not help: {_why_not(question)}. Instead, {'; or '.join([*ways, 'write a handler'])}."


def _to_record(repertoire: Repertoire, question: Question, tool: Tool) -> str:
    call = route_of(tool)
    if question.doubt is Doubt.TIMES:
        return "Record again with a tool that writes startedDateTime and time on every entry"
    shown = (each.tool for each in calls_to_record(repertoire, question) if not each.tool.writes)
    reads = " and ".join(list(dict.fromkeys(map(route_of, shown)))[:2]) or "what it changes"
    if question.doubt is Doubt.SUCCESS:
        return f"Record a call of {call} that succeeds, and then read {reads}"
    if question.doubt is Doubt.BODY:
        return f"Record {call} again with other values, in a tool that keeps every body, and then read {reads}"
    return f"Record {call} twice, on different entities or with different values, reading {reads} before and after each"


def _why_not(question: Question) -> str:
    if question.doubt is Doubt.BODY:
        return "its body is not one that can be modelled"
    if question.doubt is Doubt.TARGET:
        return "the reads around its calls show no change that its arguments explain"
    fields = ", ".join(f"`{name}`" for name in question.fields[:5])
    return f"its calls were read back, and no rule gives {fields or 'what the reads showed'}"


def _ignore_pattern(repertoire: Repertoire, tool: Tool) -> str | None:
    """A pattern for `ignore` that matches the tool's recorded calls and no others, if the plain one does."""
    path = "/".join("*" if paths.is_parameter(segment) else segment for segment in tool.template.split("/"))
    pattern = f"{tool.method} {path}"
    matched = {n for n, each in repertoire.outcomes.items() if fnmatchcase(f"{each.method} {each.path}", pattern)}
    return pattern if matched == set(tool.ordinals) and not tool.procedure else None
