"""A script that only writes, recorded in front of the real json-server."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

import rea_sim
from support.recording import Recording

pytestmark = pytest.mark.interop

DATABASE = {
    "plants": [{"id": 1, "name": "Fern", "height": 30}, {"id": 2, "name": "Moss", "height": 2}],
    "beds": [{"id": 1, "label": "North", "shaded": True}, {"id": 2, "label": "South", "shaded": False}],
}
WRITES = {
    (method, f"/{name}" + ("" if method == "POST" else "/{id}"))
    for name, update in (("plants", "PATCH"), ("beds", "PUT"))
    for method in ("POST", update, "DELETE")
}


@pytest.fixture
def json_server(tmp_path):
    program = shutil.which("json-server")
    if not program:
        pytest.fail("json-server is not on PATH; install it with `npm install --global json-server@0.17.4`")
    (tmp_path / "db.json").write_text(json.dumps(DATABASE))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()
    command = [program, "db.json", "--quiet", "--host", address[0], "--port", str(address[1])]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "NO_UPDATE_NOTIFIER": "1"}) as process:
        try:
            while not listens(address):
                assert process.poll() is None, "json-server did not start"
                time.sleep(0.05)
            yield f"http://{address[0]}:{address[1]}"
        finally:
            process.terminate()


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def record_script(url, path, *flags):
    with Recording(url, path, *flags) as recording:
        client = recording.client
        plant = client.post("/plants", json={"name": "Ivy", "height": 120}).raise_for_status().json()
        client.patch(f"/plants/{plant['id']}", json={"height": 150}).raise_for_status()
        client.delete(f"/plants/{plant['id']}").raise_for_status()
        bed = client.post("/beds", json={"label": "East", "shaded": False}).raise_for_status().json()
        client.put("/beds/1", json={"label": "Far north", "shaded": False}).raise_for_status()
        client.delete(f"/beds/{bed['id']}").raise_for_status()
        return recording.stop()


def served_writes(environment):
    tools, verdicts = environment.model.tools, environment.study.verdicts
    return {(tools[name].method, tools[name].template) for name, verdict in verdicts.items() if verdict.served}


def test_with_read_back_its_creates_updates_and_deletes_are_served(json_server, tmp_path):
    output = record_script(json_server, tmp_path / "capture.har", "--read-back")

    environment = rea_sim.load(tmp_path / "capture.har")
    assert served_writes(environment) == WRITES
    assert "6 of 6 writes confirmed" in output
    episode = environment.episode()
    episode.request("POST", "/plants", {"name": "Reed", "height": 90})
    episode.request("PATCH", "/plants/1", {"height": 35})
    episode.request("DELETE", "/plants/2")
    assert episode.request("GET", "/plants").body == [
        {"id": 1, "name": "Fern", "height": 35},
        {"id": 3, "name": "Reed", "height": 90},
    ]


def test_without_it_they_stay_unconfirmed(json_server, tmp_path):
    output = record_script(json_server, tmp_path / "capture.har")

    assert served_writes(rea_sim.load(tmp_path / "capture.har")) == set()
    assert "0 of 6 writes confirmed" in output
