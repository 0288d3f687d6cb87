"""What an agent can find out: the things and fields that reads show, starting from the catalog's own examples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Final

from rea_sim.episodes.environment import Environment
from rea_sim.model.state import Key
from rea_sim.model.tools import Answer
from rea_sim.tasks.task import ToolCall
from rea_sim.tasksets.addresses import Address, Slot, best_address, named_types, slot_of
from rea_sim.tasksets.trials import Thing, Trial, Unsuited, built, document_key, recorded_arguments
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, dumps, is_key
from rea_sim.values.pointers import walk

_LINES: Final = 8
"""How many of a tool's recorded ways of asking are tried for each thing."""
_FOLLOWED: Final = 200
"""How many things of a type are looked into."""


class Sight:
    def __init__(self, environment: Environment, things: Mapping[Key, Thing]) -> None:
        self._environment, self._things = environment, things
        self.shown: dict[Key, dict[str, ToolCall]] = {}
        """For each thing that can be found: the first read that shows each of its fields."""
        self.listed: dict[Key, ToolCall] = {}
        """For each thing that a list shows: the first such read."""
        self._by_id: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        self._by_type: dict[str, list[Thing]] = defaultdict(list)
        for thing in things.values():
            self._by_type[thing.type].append(thing)
            if not thing.is_document:
                self._by_id[environment.model.types[thing.type].id_field, thing.key[2]].append(thing)
        self._id_fields = {field for field, _ in self._by_id}
        self._crawl([name for name, tool in environment.offered.items() if not tool.writes])

    def _crawl(self, tools: Sequence[str]) -> None:
        readers: dict[str, list[tuple[str, Address, list[Object]]]] = defaultdict(list)
        for tool in tools:
            recorded = sorted(_distinct(recorded_arguments(self._environment, tool)), key=len)
            slots = self._slots(tool, recorded)
            lines = _distinct([{n: v for n, v in r.items() if all(s.pointer != (n,) for s in slots)} for r in recorded])
            if slots and (address := self._address(tool, slots, lines[0])):
                readers[address.type].append((tool, address, _distinct([{}, *lines])[:_LINES]))
                continue
            for arguments in _distinct([{}, *recorded])[: 4 * _LINES]:
                self._look(ToolCall(tool, arguments))
        followed: dict[str, set[Key]] = defaultdict(set)
        while fresh := [k for k in self.shown if k not in followed[k[0]] and len(followed[k[0]]) < _FOLLOWED]:
            for key in (key for key in fresh if len(followed[key[0]]) < _FOLLOWED):
                followed[key[0]].add(key)
                for tool, address, lines in readers[key[0]]:
                    with suppress(Unsuited):
                        for line in lines:
                            self._look(ToolCall(tool, built(address.of(self._things[key])) | line))

    def _slots(self, tool: str, recorded: Sequence[Object]) -> list[Slot]:
        """The path's parameters; or else the keys that every recorded call passed."""
        signature = self._environment.signature(tool)
        always = [n for n in (recorded[0] if recorded else ()) if all(is_key(each.get(n)) for each in recorded)]
        names = [name for name in always if name in signature.path or (not signature.path and words.is_key_name(name))]
        return [slot_of((name,), [each[name] for each in recorded]) for name in names]

    def _address(self, tool: str, slots: Sequence[Slot], line: Object) -> Address | None:
        def works(address: Address, thing: Thing) -> bool:
            answer = Trial(self._environment).call(ToolCall(tool, built(address.of(thing)) | line))
            return answer is not None and answer.state["source"] == "state"

        types = named_types(self._environment.offered[tool], slots[-1], list(self._by_type))
        return next(filter(None, (best_address(slots, self._by_type[type], works) for type in types)), None)

    def _look(self, call: ToolCall) -> None:
        answer = Trial(self._environment).call(call)
        if answer is None or answer.state["source"] != "state":
            return
        nodes = list(walk(answer.body))
        names = {pointer[-1] for pointer, _ in nodes if pointer}
        texts = {as_text(value) for _, value in nodes if type(value) not in (dict, list)}
        for key in answer.listed:
            self.listed.setdefault(key, call)
        for thing in filter(None, map(self._things.get, _subjects(answer))):
            shown = (n for n, v in thing.fields.items() if (n in names if type(v) is not str else v in texts))
            self._note(thing, shown, call)
        for _, value in nodes:
            for thing in self._copied(value) if type(value) is dict else ():
                self._note(thing, (name for name in value if name in thing.fields), call)

    def _note(self, thing: Thing, fields: Iterator[str], call: ToolCall) -> None:
        known = self.shown.setdefault(thing.key, {})
        for name in fields:
            known.setdefault(name, call)

    def _copied(self, copy: Object) -> Iterator[Thing]:
        """The things of which an object is a copy: it has the id and another text, and differs in none."""
        for field in self._id_fields & copy.keys():
            for thing in self._by_id.get((field, as_text(copy[field])), ()) if is_key(copy[field]) else ():
                shared = [name for name, value in copy.items() if type(value) is str and name in thing.fields]
                if set(shared) - {field} and all(copy[name] == thing.fields[name] for name in shared):
                    yield thing


def _subjects(answer: Answer) -> Sequence[Key]:
    state = answer.state
    if state.get("view") == "item":
        return [(state["type"], state["collection"], state["id"])]
    return [document_key(state["path"])] if state.get("view") == "document" else answer.listed


def _distinct(values: Sequence[Json]) -> list[Json]:
    return list({dumps(value, sort=True): value for value in values}.values())
