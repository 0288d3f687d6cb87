"""Questions about reads: entities that were never read, and arguments that were never tried."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from attrs import evolve

from rea_sim.model.state import Entity
from rea_sim.model.tools import Call, Tool
from rea_sim.questions.aims import aimed, naming_values
from rea_sim.questions.question import Doubt, Question
from rea_sim.questions.repertoire import Example, Repertoire
from rea_sim.values import paths
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import leaves

_ENTITIES = 25
"""How many entities one read is asked about."""
_VARIANTS = 8
"""How many calls are made to learn one argument."""


def of_reads(repertoire: Repertoire, tools: Collection[str], is_open: Callable[[Call], bool]) -> Iterator[Question]:
    """`is_open` says whether the simulator declines a call. Only such a call can teach it something."""

    def question(tool: Tool, doubt: Doubt, member: str, reads: Iterable[Example], most: int) -> list[Question]:
        chosen = tuple(islice((each for each in reads if is_open(each.call)), most))
        return [Question(tool.name, doubt, member, reads=chosen)] if chosen else []

    for tool in repertoire.tools.values():
        if tool.name in tools and not tool.writes and repertoire.successes(tool):
            yield from question(tool, Doubt.UNREAD, "", _for_each_entity(repertoire, tool), _ENTITIES)
            yield from _under_new_parents(repertoire, tool)
    for type, lists in repertoire.lists.items():
        for example in (each for each in lists if each.call.tool.name in tools):
            for name, reads in _by_argument(repertoire, type, example).items():
                yield from question(example.call.tool, Doubt.ARGUMENT, name, reads, _VARIANTS)


def _for_each_entity(repertoire: Repertoire, tool: Tool) -> Iterator[Example]:
    """The read, for every entity that it could be about."""
    ordinal = _plainest(repertoire, tool)
    plainest = repertoire.calls[ordinal]
    for type, entities in repertoire.held.items():
        item, above = repertoire.items.get(type), paths.join([*paths.split(type), "{id}"])
        if item and item.route and item.call.tool is tool:
            calls = (aimed(item.call, item.route, entity) for entity in entities)
            yield from (evolve(item, call=call) for call in calls if call)
        elif _lies_just_under(tool, above):
            for entity in entities:
                yield Example(evolve(plainest, values=naming_values(entity)), ordinal)
    yield Example(evolve(plainest, query=()), ordinal)


def _under_new_parents(repertoire: Repertoire, tool: Tool) -> Iterator[Question]:
    ordinal = _plainest(repertoire, tool)
    for type in repertoire.held:
        if _lies_just_under(tool, paths.join([*paths.split(type), "{id}"])) and any(
            repertoire.examples(type, "create")
        ):
            yield Question(tool.name, Doubt.NEW_PARENT, type, reads=(Example(repertoire.calls[ordinal], ordinal),))


def _plainest(repertoire: Repertoire, tool: Tool) -> int:
    return min(repertoire.successes(tool), key=lambda n: len(repertoire.calls[n].query))


def _lies_just_under(tool: Tool, template: str) -> bool:
    same_values = len(tool.parameters) == len(paths.parameter_positions(template))
    return same_values and paths.pattern(tool.template).startswith(paths.pattern(template) + "/")


def _by_argument(repertoire: Repertoire, type: str, plainest: Example) -> dict[str, list[Example]]:
    """What this list was asked, about other fields and values; and what the other lists were asked."""
    tool, found = plainest.call.tool, dict[str, list[Example]]()
    for asked_type, lists in sorted(repertoire.lists.items(), key=lambda pair: pair[0] != type):
        for other in (each.call.tool for each in lists if bool(each.call.tool.procedure) == bool(tool.procedure)):
            for ordinal in repertoire.successes(other):
                call = repertoire.calls[ordinal]
                if other is tool or (call.query and not other.procedure):
                    asked = call if other is tool else evolve(plainest.call, query=call.query)
                    like = ordinal if other is tool else plainest.ordinal
                    variants = _variants(asked, repertoire.held[asked_type], repertoire.held[type])
                    name = ", ".join(dict(call.query)) or "body"
                    found.setdefault(name, []).extend(Example(each, like) for each in variants)
    for parameter in repertoire.declared[tool.name].parameters if tool.name in repertoire.declared else ():
        held = _columns(repertoire.held[type]).get(parameter.name, [])[:2]
        for text in (*map(as_text, parameter.samples), *held):
            query = tuple((dict(plainest.call.query) | {parameter.name: text}).items())
            found.setdefault(parameter.name, []).append(evolve(plainest, call=evolve(plainest.call, query=query)))
    return {name: list({_line(each.call): each for each in reads}.values()) for name, reads in found.items()}


def _variants(call: Call, recorded: list[Entity], held: list[Entity]) -> Iterator[Call]:
    """A call that mentions a field of the `recorded` entities, about each field of the `held` ones."""
    mentioned = set(re.findall(r"\w+", _line(call)))
    fields = _columns(recorded)
    if (field := next((name for name in fields if name in mentioned), None)) is None:
        yield call
        return
    value = next((text for text in fields[field] if _has_word(_line(call), text)), dict(call.query).get(field))
    for name, values in _columns(held).items():
        yield _respelled(call, {field: name} | ({value: values[len(values) // 2]} if value else {}))


def _columns(entities: list[Entity]) -> dict[str, list[str]]:
    """The short values of each field that tells some entities apart."""
    found: dict[str, dict[str, None]] = {}
    for name, value in (pair for entity in entities for pair in entity.fields.items()):
        if (is_key(value) or type(value) is bool) and name.isidentifier() and 0 < len(as_text(value)) <= 40:
            found.setdefault(name, {})[as_text(value)] = None
    return {name: list(values) for name, values in found.items() if len(values) > 1}


def _line(call: Call) -> str:
    in_body = [f"{pointer} {as_text(value)}" for pointer, value in leaves(call.body) if pointer]
    return " ".join([*(f"{name}={value}" for name, value in call.query), *in_body, *call.values])


def _has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None


def _respelled(call: Call, changes: dict[str, str]) -> Call:
    word = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, changes))})(?!\w)")

    def changed(value: Json) -> Json:
        if type(value) is dict:
            return {changed(name): changed(member) for name, member in value.items()}
        if type(value) is list:
            return list(map(changed, value))
        return word.sub(lambda found: changes[found[0]], value) if type(value) is str else value

    return evolve(call, query=tuple((changed(n), changed(v)) for n, v in call.query), body=changed(call.body))
