"""Many rollouts at once, on two Dask worker processes. It needs `pip install distributed`."""

import json
import os
import random
from pathlib import Path

from distributed import Client, LocalCluster

import rea_sim

CAPTURE = Path(__file__).parent / "corpus" / "json-server" / "capture.har.gz"


def opening():
    """The episode that every rollout continues: the shop, with one product sold out."""
    episode = rea_sim.load(CAPTURE).episode()
    episode.call("patch_products_by_id", id=2, body={"stock": 0})
    return episode


def rollout(seed, start):
    """A seeded policy stands where an agent would. Its task is to restock what is sold out."""
    episode, chance = start.fork(), random.Random(seed)  # A worker's tasks share `start`, so each forks it.
    shelf = episode.call("post_categories", body={"name": f"Shelf {seed}", "description": "New", "position": 9})
    restock = {"categoryId": shelf.body["id"], "stock": chance.randint(1, 50)}
    episode.call("patch_products_by_id", id=chance.randint(1, 3), body=restock)
    reward = int(episode.call("get_products_by_id", id=2).body["stock"] > 0)
    return {"seed": seed, "reward": reward, "process": os.getpid(), "diff": episode.diff().to_json()}


def main():
    # Given no host, parts of Dask find their own address by opening a socket towards a public one.
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster, Client(cluster) as client:
        client.wait_for_workers(2)
        start = client.scatter(opening(), broadcast=True)  # It is pickled, and sent to each worker once.
        for result in client.gather(client.map(rollout, range(32), start=start)):
            print(json.dumps(result))


if __name__ == "__main__":
    main()
