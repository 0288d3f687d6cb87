"""A task's files in a bundle. Its verifier is the grader's own text, followed by the checks."""

import base64
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Final

from rea_sim.bundle.files import BundleError, chosen_name
from rea_sim.bundle.steps import task_files
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.tasks import grading
from rea_sim.tasks.task import Task
from rea_sim.values.json import dumps, show

_WIDTH: Final = 120
_CLOSING: Final = '''

# This task

CHECKS = {checks}
EXPECTED = {{"checks": CHECKS, "ignore": {ignore}, "start": "{start}"}}


async def verify(mcp_url, run=None):
    """What AgentEnv calls. Anywhere else, call `grade(EXPECTED, state_document, reply)`."""
    from agentenv_protocol import client

    reply = run.turns[-1].reply if run and any("answer" in check for check in CHECKS) else None
    document = (await client.get_data(mcp_url.removesuffix("/mcp"))).parts[0].data
    return grade(EXPECTED, document, reply and reply.text)
'''


def graded_files(task: Task, name: str, within: str, start: Base) -> dict[str, bytes]:
    """`name` is the task's name in the bundle, and `within` the environment's."""
    closing = _CLOSING.format(checks=_source(task.graded), ignore=list(task.ignore), start=_packed(start))
    return task_files(name, within, Path(grading.__file__).read_text("utf-8") + closing, task.prompt, task.state)


def taskset_files(environment: Environment, tasks: Sequence[Task], within: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for task in tasks:
        name, branch = chosen_name(None, task.id, "task"), Branch(environment)
        if name == "smoke" or f"tasks/{name}.json" in files:
            raise BundleError(f"the task {show(task.id)} would be called {name}, which is taken; give it another id")
        branch.begin(task)
        files |= graded_files(task, name, within, branch.store.base)
    return files


@lru_cache(maxsize=1)
def _packed(start: Base) -> str:
    return base64.b64encode(zlib.compress(dumps(Store(start).state_document()))).decode()


def _source(value: Any, indent: int = 0, lead: int = 0) -> str:
    """Python for a pattern. Captured text gets there only through `repr`, and so stays text."""
    if isinstance(value, list):
        opening, closing, items = "[", "]", [("", element) for element in value]
    elif isinstance(value, dict):
        opening, closing, items = "{", "}", [(f"{name!r}: ", member) for name, member in value.items()]
    else:
        return repr(value)
    inner = [prefix + _source(item, indent + 4, len(prefix)) for prefix, item in items]
    if "\n" not in (line := opening + ", ".join(inner) + closing) and indent + lead + len(line) < _WIDTH:
        return line
    return "\n".join([opening, *(f"{' ' * (indent + 4)}{text}," for text in inner), " " * indent + closing])
