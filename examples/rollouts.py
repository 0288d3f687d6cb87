"""Rolls out a taskset on two Dask worker processes. It needs `pip install distributed`.

Run it as `python examples/rollouts.py CAPTURE TASKS`, or with no arguments for 32 tasks on an example shop.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster

import rea_sim

SHOP = Path(__file__).parent / "corpus" / "json-server" / "capture.har.gz"


def agent(episode, task):
    """Put your own here: it reads `task.prompt`, calls tools and returns its reply.

    This one copies the solution, and sometimes gives up before the last call.
    """
    gives_up = random.Random(task.id).random() < 0.3
    for call in task.solution[:-1] if gives_up else task.solution:
        episode.call(call.tool, **call.arguments)
    return None if gives_up else task.answer


def rollout(task, environment):
    episode = environment.episode(task=task)
    reward = episode.reward(agent(episode, task))
    return {"task": task.id, "score": reward.score, "masked": reward.refused, "process": os.getpid()}


def shop_tasks():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tasks.jsonl")
        command = [sys.executable, "-m", "rea_sim", "taskset", SHOP, "-n", "32", "-o", path]
        subprocess.run(command, check=True, stdout=sys.stderr)
        return rea_sim.load_tasks(path)


def main(capture=SHOP, task_file=None):
    tasks = rea_sim.load_tasks(task_file) if task_file else shop_tasks()
    environment = rea_sim.load(capture, assume=any(task.assume for task in tasks))
    # Given no host, parts of Dask find their own address by opening a socket towards a public one.
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster, Client(cluster) as client:
        client.wait_for_workers(2)
        shared = client.scatter(environment, broadcast=True)  # It is pickled, and sent to each worker once.
        for result in client.gather(client.map(rollout, tasks, environment=shared)):
            print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
