"""examples/rollouts.py, run as a user runs it."""

import json
import os
import runpy
import sys

import pytest

import rea_sim
from support.interop import ROOT, finished, hosts_used, watched

pytestmark = pytest.mark.interop

EXAMPLE = ROOT / "examples" / "rollouts.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.fixture(scope="module")
def results(folder):
    env = watched(folder, DASK_TEMPORARY_DIRECTORY=folder)
    return [json.loads(line) for line in finished(sys.executable, EXAMPLE, env=env, cwd=folder).splitlines()]


def test_rollouts_run_in_two_other_processes(results):
    processes = {result["process"] for result in results}

    assert len(processes) == 2 and os.getpid() not in processes


def test_they_equal_the_same_rollouts_run_here(results):
    example = runpy.run_path(str(EXAMPLE))
    environment = rea_sim.load(example["SHOP"])

    here = [example["rollout"](task, environment) for task in example["shop_tasks"]()]

    assert [result | {"process": os.getpid()} for result in results] == here
    assert len(here) == 32 and {0, 1} <= {result["score"] for result in here}


def test_dask_uses_no_address_but_loopback(results, folder):
    hosts = hosts_used(folder)

    assert hosts.keys() > {result["process"] for result in results}
    assert set().union(*hosts.values()) <= {"127.0.0.1", "::1", "localhost"}
