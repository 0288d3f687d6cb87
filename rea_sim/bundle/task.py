"""A task from a demonstration, with checks that are tried before they are written."""

from collections.abc import Sequence

from attrs import frozen

from rea_sim.bundle.demonstration import Demonstration
from rea_sim.bundle.files import BundleError
from rea_sim.bundle.patterns import checks_of
from rea_sim.bundle.rehearsal import Rehearsal
from rea_sim.episodes.environment import Environment
from rea_sim.episodes.state import base_of
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.tasks.reward import reward_of
from rea_sim.tasks.task import Task
from rea_sim.values.json import show
from rea_sim.values.pointers import walk


@frozen
class Demonstrated:
    task: Task
    start: Base
    checks: list[str]
    """Their names."""
    warnings: list[str]


def task_from(
    demonstration: Demonstration, environment: Environment, *, name: str, prompt: str, ignored: Sequence[str]
) -> Demonstrated:
    if environment.replay_reason:
        raise BundleError("the state is past 32 MiB, so nothing can be graded; leave routes out in rea-sim.toml")
    base, start = environment.base, demonstration.start
    if start is not None:
        base = base_of(start, environment.model, base)
    rehearsal = Rehearsal(environment, base, demonstration)
    if not (checks := checks_of(rehearsal, ignored)):
        raise BundleError("the demonstration leaves nothing changed, so an idle agent would pass; add a write to it")
    task = Task(id=name, prompt=prompt, checks=checks, ignore=tuple(ignored), state=start)
    results = reward_of(task, rehearsal.served.store).checks
    if failed := next((result for result in results if not result.passed), None):
        raise BundleError(
            f"the outcome depends on which ids and clocks are generated ({failed.name}: {failed.reason}); "
            "name new entities with $answer, or leave the field out with --ignore"
        )
    return Demonstrated(task, base, [r.name for r in results], rehearsal.warnings + _unused(ignored, rehearsal))


def _unused(ignored: Sequence[str], rehearsal: Rehearsal) -> list[str]:
    store = rehearsal.served.store
    states = [Store(store.base).state_document(), store.state_document()] if ignored else []
    names = {pointer[-1] for pointer, _ in walk(states) if pointer}
    return [f"--ignore {show(name)} names no field of the state" for name in ignored if name not in names]
