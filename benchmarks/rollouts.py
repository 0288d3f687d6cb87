"""The rows for training: a reward against the size of the state, and whole rollouts a second."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from captures import GITEA, TICKETS, new_values, small_capture
from figures import compared, in_turns, line

import rea_sim
from rea_sim import Environment, Task
from rea_sim.tasksets.generation import generate

SIZES = (500, 50_000)
CALLS = 5
BATCH = 500
ROUNDS = 7


def _grading(path: Path, size: int) -> Callable[[], float]:
    """A create and four updates, all as the task asks."""
    chance = random.Random(3)
    made, changes = new_values(chance), {f"{TICKETS}/{id}": new_values(chance) for id in range(100, 500, 100)}
    checks = [{"update": target, "fields": values} for target, values in changes.items()]
    task = Task(id="five", prompt="", checks=[{"create": TICKETS, "fields": made}, *checks], ignore=("updated_at",))
    episode = rea_sim.load(small_capture(path, size)).episode(task=task)
    episode.request("POST", TICKETS, made)
    for target, values in changes.items():
        episode.request("PATCH", target, values)

    def trial() -> float:
        start = time.process_time()
        _require_passed([episode.reward() for _ in range(100)])
        return (time.process_time() - start) / 100 * 1e6

    return trial


def _require_passed(rewards: Sequence[rea_sim.Reward]) -> None:
    if failed := [reward for reward in rewards if not reward.passed]:
        raise RuntimeError(f"a solution did not score 1: {failed[0]}")


def reward(folder: Path) -> Iterator[str]:
    costs = in_turns({str(size): _grading(folder / f"{size}.har", size) for size in SIZES}, 15)
    small, large = costs.values()
    yield compared(f"a reward for five writes, at {SIZES[1]:,} entities against {SIZES[0]}", large, small, "µs", 2)


def _batches() -> Callable[[Environment, Sequence[Task]], None]:
    """Dask sends an inner function by value, so its workers need not import this file."""

    def roll_out(environment: Environment, tasks: Sequence[Task], count: int = BATCH) -> None:
        for number in range(count):
            episode = environment.episode(task=(task := tasks[number % len(tasks)]))
            for call in task.solution:
                episode.call(call.tool, **call.arguments)
            if not episode.reward(task.answer).passed:
                raise RuntimeError(f"the solution of {task.id} did not score 1")

    return roll_out


def _rate(work: Callable[[], object], batches: int) -> float:
    """By the wall clock, since the work may be another process's."""
    start = time.perf_counter()
    work()
    return batches * BATCH / (time.perf_counter() - start)


def rollouts(folder: Path) -> Iterator[str]:
    environment, roll_out = rea_sim.load(GITEA), _batches()
    tasks = [task for task in generate(environment, 200, kinds=["several"]) if len(task.solution) == CALLS]
    alone = partial(_rate, partial(roll_out, environment, tasks), 1)
    work = "whole rollouts on Gitea (start a task, five writes, reward)"
    if find_spec("distributed") is None:
        yield line(f"{work}, on one core", f"{median(alone() for _ in range(ROUNDS)):,.1f} /s")
        yield line("the same on two Dask workers", "not measured: `pip install -r interop/dask.txt`")
        return
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **local) as pool, Client(pool) as dask:
        sent = dask.scatter([environment, tasks], broadcast=True, hash=False)

        def spread() -> None:
            dask.gather([dask.submit(roll_out, *sent, pure=False) for _ in range(4)])

        spread()
        rates = in_turns({"alone": alone, "spread": partial(_rate, spread, 4)}, ROUNDS)
    yield line(f"{work}, on one core", f"{median(rates['alone']):,.1f} /s")
    yield compared("the same on two Dask workers, against one core", rates["spread"], rates["alone"], "/s", None)
