"""examples/rollouts.py, run as a user runs it."""

import json
import os
import runpy
import sys

import pytest

from support.interop import ROOT, finished, variables

pytestmark = pytest.mark.interop

EXAMPLE = ROOT / "examples" / "rollouts.py"
# Every Python process of the run loads this. It notes each address, and stops any but loopback before it is used.
WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.hosts"), "a") as notes:
        print(repr(host), file=notes)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise RuntimeError(f"{event} of {host!r}")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.fixture(scope="module")
def results(folder):
    (folder / "sitecustomize.py").write_text(WATCH)
    env = variables(PYTHONPATH=folder, DASK_TEMPORARY_DIRECTORY=folder)
    return [json.loads(line) for line in finished(sys.executable, EXAMPLE, env=env, cwd=folder).splitlines()]


def test_rollouts_run_in_two_other_processes(results):
    processes = {result["process"] for result in results}

    assert len(processes) == 2 and os.getpid() not in processes


def test_no_rollout_sees_what_another_wrote(results):
    created = [[change["after"] for change in result["diff"]["created"]] for result in results]

    assert [[shelf["name"] for shelf in own] for own in created] == [[f"Shelf {seed}"] for seed in range(32)]
    assert len({shelf["id"] for [shelf] in created}) == 1
    assert {result["reward"] for result in results} == {0, 1}


def test_they_equal_the_same_rollouts_run_here(results):
    example = runpy.run_path(str(EXAMPLE))
    start = example["opening"]()

    here = [example["rollout"](seed, start) for seed in range(32)]

    assert [result | {"process": os.getpid()} for result in results] == json.loads(json.dumps(here))


def test_dask_uses_no_address_but_loopback(results, folder):
    hosts = {int(notes.stem): set(notes.read_text().split()) for notes in folder.glob("*.hosts")}

    assert hosts.keys() > {result["process"] for result in results}
    assert set().union(*hosts.values()) <= {"'127.0.0.1'", "'::1'", "'localhost'"}
