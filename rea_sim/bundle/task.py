"""A task from a demonstration, with a verifier that is tried before it is written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from attrs import frozen

from rea_sim.bundle import grading
from rea_sim.bundle.demonstration import Demonstration
from rea_sim.bundle.files import BundleError
from rea_sim.bundle.patterns import as_received, expectation
from rea_sim.bundle.rehearsal import Rehearsal
from rea_sim.bundle.steps import task_files
from rea_sim.episodes.environment import Environment
from rea_sim.episodes.state import base_of
from rea_sim.values.json import show
from rea_sim.values.pointers import walk

_WIDTH: Final = 120
_CLOSING: Final = '''

# This task

EXPECTED = {expected}


async def verify(mcp_url):
    """What AgentEnv calls. Anywhere else, call `grade(EXPECTED, state_document)`."""
    from agentenv_protocol import client

    return grade(EXPECTED, (await client.get_data(mcp_url.removesuffix("/mcp"))).parts[0].data)
'''


@frozen
class Task:
    files: dict[str, bytes]
    checks: list[str]
    warnings: list[str]


def task_from(
    demonstration: Demonstration,
    environment: Environment,
    *,
    within: str,
    name: str,
    prompt: str,
    ignored: Sequence[str],
) -> Task:
    """`within` is the environment's name in the bundle."""
    if environment.replay_reason:
        raise BundleError("the state is past 32 MiB, so nothing can be graded; leave routes out in rea-sim.toml")
    base, start = environment.base, demonstration.start
    if start is not None:
        base = base_of(start, environment.model, base)
    rehearsal = Rehearsal(environment, base, demonstration)
    expected = expectation(rehearsal, ignored)
    if not (expected.created or expected.updated or expected.deleted):
        raise BundleError("the demonstration leaves nothing changed, so an idle agent would pass; add a write to it")
    results = grading.grade(expected, as_received(rehearsal.served.state()))
    if failed := next((result for result in results if not result["result"]), None):
        raise BundleError(
            f"the outcome depends on which ids and clocks are generated ({failed['id']}: {failed['reason']}); "
            "name new entities with $answer, or leave the field out with --ignore"
        )
    verifier = Path(grading.__file__).read_text("utf-8") + _CLOSING.format(expected=_source(expected))
    checks = [result["id"] for result in results]
    warnings = rehearsal.warnings + _unused(ignored, rehearsal)
    return Task(task_files(name, within, verifier, prompt, start), checks, warnings)


def _unused(ignored: Sequence[str], rehearsal: Rehearsal) -> list[str]:
    states = [rehearsal.start, rehearsal.served.state()] if ignored else []
    names = {pointer[-1] for pointer, _ in walk(states) if pointer}
    return [f"--ignore {show(name)} names no field of the state" for name in ignored if name not in names]


def _source(value: Any, indent: int = 0, lead: int = 0) -> str:
    """Python for a pattern. Captured text gets there only through `repr`, and so stays text."""
    if isinstance(value, grading.Expectation):
        opening, closing, items = "Expectation(", ")", [(f"{n}=", v) for n, v in value._asdict().items()]
    elif isinstance(value, grading.Text | grading.Number) and value.replacing is None:
        opening, closing, items = f"{type(value).__name__}(", ")", [("", value[0])]
    elif isinstance(value, tuple):
        opening, closing, items = f"{type(value).__name__.removeprefix('tuple')}(", ")", [("", v) for v in value]
    elif isinstance(value, list):
        opening, closing, items = "[", "]", [("", element) for element in value]
    elif isinstance(value, dict):
        opening, closing, items = "{", "}", [(f"{name!r}: ", member) for name, member in value.items()]
    else:
        return repr(value)
    inner = [prefix + _source(item, indent + 4, len(prefix)) for prefix, item in items]
    if "\n" not in (line := opening + ", ".join(inner) + closing) and indent + lead + len(line) < _WIDTH:
        return line
    return "\n".join([opening, *(f"{' ' * (indent + 4)}{text}," for text in inner), " " * indent + closing])
