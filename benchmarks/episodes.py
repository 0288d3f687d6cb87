"""The rows that use the Python API: cost against the size of the state, and memory for each episode."""

import gc
import random
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from captures import FIRST_PAGE, TICKETS, new_values, small_capture
from figures import compared, holds, in_turns, line
from serving import AGES, WRITES

import rea_sim
from rea_sim import Episode

SIZES = (500, 50_000)
EPISODES = 10_000
BATCH = 100
ROUNDS = 15

chance = random.Random(2)


def _send(episode: Episode, method: str, target: str, body: object = None) -> None:
    answer = episode.request(method, target, body)
    if answer.status >= 300 or answer.state["source"] != "state":
        raise RuntimeError(f"{method} {target} was answered with {answer}")


def _item(held: int) -> str:
    return f"{TICKETS}/{chance.randint(1, held)}"


def _timed(calls: list[Callable[[], object]]) -> float:
    start = time.process_time()
    for call in calls:
        call()
    return (time.process_time() - start) / len(calls) * 1e6


def _listed(episode: Episode) -> Episode:
    """A fork with its indexes built, so that each later write has to keep the list sorted."""
    twin = episode.fork()
    _send(twin, "POST", TICKETS, new_values(chance))
    _send(twin, "POST", TICKETS, new_values(chance))
    _send(twin, "GET", FIRST_PAGE)
    return twin


def _trials(episode: Episode, held: int) -> dict[str, Callable[[], float]]:
    def requests(of: Callable[[], Episode], method: str, target: Callable[[], str]) -> float:
        on = of()
        bodies = [None if method == "GET" else new_values(chance) for _ in range(BATCH)]
        return _timed([partial(_send, on, method, target(), body) for body in bodies])

    writable, item = partial(_listed, episode), partial(_item, held)
    return {
        "reset": lambda: _timed([episode.fork().reset for _ in range(BATCH)]),
        "fork": lambda: _timed([episode.fork] * BATCH),
        "item read": partial(requests, lambda: episode, "GET", item),
        "first page": partial(requests, lambda: episode, "GET", lambda: FIRST_PAGE),
        "update": partial(requests, writable, "PATCH", item),
        "create into a sorted list": partial(requests, writable, "POST", lambda: TICKETS),
    }


def _aged(environment: rea_sim.Environment, held: int, writes: int) -> dict[str, Callable[[], float]]:
    """Each write is to another entity, so that the episode's own changes are as many at either size."""
    episode = environment.episode()
    for id in chance.sample(range(1, held + 1), updates := min(writes, SIZES[0] // 2)):
        _send(episode, "PATCH", f"{TICKETS}/{id}", new_values(chance))
    for _ in range(writes - updates):
        _send(episode, "POST", TICKETS, new_values(chance))
    held += writes - updates
    for _ in range(1000):  # A fork copies the trace, so it is full from the start.
        _send(episode, "GET", _item(held))
    return _trials(episode, held)


def scale(folder: Path) -> Iterator[str]:
    environments = {size: rea_sim.load(small_capture(folder / f"{size}.har", size)) for size in SIZES}
    for age, writes in zip(AGES, (0, WRITES), strict=True):
        small, large = (_aged(environments[size], size, writes) for size in SIZES)
        gc.collect()
        for work in small:
            costs = in_turns({"small": small[work], "large": large[work]}, ROUNDS)
            named = f"{work}, {age}, at {SIZES[1]:,} entities against {SIZES[0]}"
            yield compared(named, costs["large"], costs["small"], "µs", 1.5)


def memory(folder: Path) -> Iterator[str]:
    environment = rea_sim.load(small_capture(folder / "tracker.har"))
    tracemalloc.start()
    episodes = [environment.episode() for _ in range(EPISODES)]
    for episode in episodes:
        _send(episode, "POST", TICKETS, new_values(chance))
    each = tracemalloc.get_traced_memory()[0] / EPISODES / 1024
    tracemalloc.stop()
    yield line(f"{EPISODES:,} episodes with one write each, for each", f"{each:.1f} KiB", "", "", "10", holds(each, 10))
