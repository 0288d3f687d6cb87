"""A real json-server and its simulator are sent the same calls."""

import gzip
import json
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from support.bundles import run
from support.interop import free_port, listening, on_path, variables
from support.serving import JSON_SERVER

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
