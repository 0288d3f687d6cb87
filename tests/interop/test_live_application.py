"""A real json-server and its simulator are sent the same calls."""

import gzip
import json
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import pytest

import rea_sim
from support.bundles import run
from support.interop import free_port, listening, on_path, variables
from support.serving import JSON_SERVER
from support.story import NOTHING, Story

pytestmark = pytest.mark.interop


def captured_database():
    """The capture opens by reading each table whole."""
    entries = json.loads(gzip.decompress(JSON_SERVER.read_bytes()))["log"]["entries"][:6]
    return {urlsplit(e["request"]["url"]).path[1:]: json.loads(e["response"]["content"]["text"]) for e in entries}


@contextmanager
def json_server(database, folder):
    (folder / "db.json").write_text(json.dumps(database))
    port = free_port()
    command = [on_path("json-server"), "db.json", "--host", "127.0.0.1", "--port", port, "--quiet"]
    with listening(command, port, cwd=folder, env=variables(NODE_ENV="production")) as url:
        yield url


def compared(probe, url):
    probe = JSON_SERVER.parent / "probes" / f"{probe}.har.gz"
    return run("compare", JSON_SERVER, "--probe", probe, "--live", url, "--yes", "--min", "1", "--json")


@pytest.mark.parametrize("probe", ["fresh-values", "workflow"])
def test_every_answer_agrees(probe, tmp_path):
    with json_server(captured_database(), tmp_path) as url:
        result = compared(probe, url)

    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert report["agree"] == report["steps"] > 25


def test_an_application_that_holds_other_data_does_not_agree(tmp_path):
    database = captured_database()
    database["products"][7]["name"] = "Morning Mint"
    with json_server(database, tmp_path) as url:
        result = compared("fresh-values", url)

    assert result.exit_code == 1
    assert "Morning Mint" in result.stdout


WRITES = [
    ("POST", "/categories", {"name": "Tisanes", "slug": "tisanes"}),
    ("PUT", "/categories/2", {"name": "Greens", "slug": "greens"}),
    ("POST", "/products", {"name": "Lemon Verbena", "price": 7.5, "categoryId": 1}),
    ("PATCH", "/products/3", {"price": 9.25}),
    ("DELETE", "/products/12", None),
    ("POST", "/customers", {"name": "Ines Marlow", "email": "ines@example.com"}),
    ("PATCH", "/customers/2", {"name": "Otto Varga"}),
    ("DELETE", "/customers/7", None),
    ("DELETE", "/categories/6", None),
]


@pytest.mark.parametrize("reads_first", [["/categories", "/products", "/customers"], []], ids=["lists", "no reads"])
def test_exploring_gets_writes_served_that_were_never_read_back(reads_first, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with json_server(captured_database(), tmp_path) as url, httpx.Client(base_url=url, trust_env=False) as client:
        story = Story()
        story.now = time.time() - 100
        for method, path, sent in [*(("GET", path, None) for path in reads_first), *WRITES]:
            answer = client.request(method, path, json=sent)
            story.call(method, path, NOTHING if sent is None else sent, answer.json(), answer.status_code)
        thin, explored, data = story.write(tmp_path / "thin.har"), tmp_path / "explored.har", client.get("/db").json()
        result = run("explore", thin, "--live", url, "--yes", "--rate", "1000", "-o", explored)
        assert client.get("/db").json() == data, result.output

    assert not rea_sim.load(thin).model.plans
    assert len(rea_sim.load(explored).model.plans) == len(WRITES), result.output
