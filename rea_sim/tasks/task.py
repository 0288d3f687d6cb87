"""Tasks, and the JSON Lines file that holds them. Each line stands alone, so files can be cut and joined freely."""

import os
from pathlib import Path
from typing import Final

from attrs import Factory, field, frozen

from rea_sim.errors import TaskError
from rea_sim.tasks.checks import require_checks, require_members, require_texts
from rea_sim.values.json import Json, Object, clone, inadmissible, kind, parse, show

VERSION: Final = 1

_MEMBERS: Final = {
    "rea_task": "number",
    "id": "string",
    "kind": "string",
    "split": "string",
    "prompt": "string",
    "checks": "array",
    "ignore": "array",
    "solution": "array",
    "answer": "",
    "evidence_id": "string",
    "assume": "boolean",
    "state": "object",
}


@frozen
class ToolCall:
    """It also reads as the file spells it: `call["tool"]`."""

    tool: str
    arguments: Object = Factory(dict)

    def to_json(self) -> Object:
        return {"tool": self.tool, "arguments": self.arguments}

    def __getitem__(self, name: str) -> Json:
        return self.to_json()[name]


@frozen(kw_only=True)
class Task:
    id: str
    prompt: str
    checks: list[Object] = field(factory=list, hash=False, repr=False)
    ignore: tuple[str, ...] = field(default=(), repr=False)
    """Members of these names are not graded, at any depth."""
    solution: tuple[ToolCall, ...] = field(default=(), hash=False, repr=False)
    answer: Json = field(default=None, hash=False, repr=False)
    """A right reply, or None when the task asks for none."""
    state: Object | None = field(default=None, hash=False, repr=False)
    """The state document that it starts from, if not the capture's initial state."""
    kind: str = ""
    split: str = ""
    evidence_id: str = field(default="", repr=False)
    """That of the capture that it was made for. Empty when it is not tied to one."""
    assume: bool = field(default=False, repr=False)
    """Whether it was made with assumed fields allowed, and so may need them."""

    @property
    def graded(self) -> list[Object]:
        """The checks, with one for the answer if they have none of their own."""
        if self.answer is None or any("answer" in check for check in self.checks):
            return self.checks
        return [*self.checks, {"answer": self.answer}]

    @classmethod
    def from_json(cls, written: Json) -> "Task":
        """Raises TaskError."""
        if kind(written) == "object" and (version := written.get("rea_task")) != VERSION:
            if version is None:
                raise TaskError(f'the task has no version; add "rea_task": {VERSION}')
            raise TaskError(f"the task has version {show(version)}, and this rea-sim reads {VERSION}; upgrade it")
        if kind(written) == "object":
            written = {name: value for name, value in written.items() if value is not None}
        require_members(written, _MEMBERS, "the task")
        if fault := inadmissible([value for name, value in written.items() if name != "state"]):
            raise TaskError(f"a value in the task {fault[1]}; change or remove it")
        for name in "id", "prompt":
            if not written.get(name, "").strip():
                raise TaskError(f"the task has no {name}; give it one")
        if "checks" not in written and "answer" not in written:
            raise TaskError('the task has no checks and no answer; if nothing is to change, write "checks": []')
        require_checks(written.get("checks", []))
        require_texts(written.get("ignore", []), "ignore")
        members: Object = {name: clone(value) for name, value in written.items() if name != "rea_task"}
        members["solution"] = tuple(_call(call, number) for number, call in enumerate(members.get("solution", ()), 1))
        members["ignore"] = tuple(members.get("ignore", ()))
        return cls(**members)

    def to_json(self) -> Object:
        """One line of a task file."""
        own = {"rea_task": VERSION, "solution": [call.to_json() for call in self.solution]}
        written = {name: own[name] if name in own else getattr(self, name) for name in _MEMBERS}
        return {name: clone(value) for name, value in written.items() if value or name in ("checks", "answer")}


def _call(call: Json, number: int) -> ToolCall:
    require_members(call, {"tool": "string", "arguments": "object"}, f"call {number} of the solution")
    if "tool" not in call:
        raise TaskError(f"call {number} of the solution names no tool; give it one")
    return ToolCall(**call)


def load_tasks(path: str | os.PathLike[str], *, split: str | None = None) -> list[Task]:
    """The tasks of a file in its order, or those of one split. Raises TaskError, which names the line at fault."""
    try:
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise TaskError(f"cannot read {path} ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise TaskError(f"{path} is not UTF-8; save it as UTF-8") from None
    tasks: dict[str, Task] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                task = Task.from_json(_parsed(line))
                if tasks.setdefault(task.id, task) is not task:
                    raise TaskError(f"the id {show(task.id)} is an earlier task's; give each its own")
            except TaskError as error:
                raise TaskError(f"{path}, line {number}: {error}") from None
    if not tasks:
        raise TaskError(f"{path} holds no task; write some with `rea-sim taskset`")
    if not (chosen := [task for task in tasks.values() if split in (None, task.split)]):
        splits = ", ".join(map(show, sorted({task.split for task in tasks.values()})))
        raise TaskError(f"{path} holds no task of the split {show(split)}; it has {splits}")
    return chosen


def _parsed(line: str) -> Json:
    try:
        return parse(line)
    except (ValueError, RecursionError) as error:
        raise TaskError(f"it is not JSON ({error}); write each task as one object on one line") from None
