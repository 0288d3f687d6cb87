"""The official MCP clients of both generations, and the MCP conformance suite."""

import json
import sys

import pytest

import rea_sim
from support.bundles import call
from support.interop import finished, framework, on_path, reported
from support.serving import JSON_SERVER, SERVE, running, text_of
from support.story import Story

pytestmark = pytest.mark.interop

CLIENTS = {"1.x": (None, "2025-11-25"), "2.x": ("auto", "2026-07-28"), "2.x with a handshake": ("legacy", "2025-11-25")}
NAME = "Thé vert \N{TEACUP WITHOUT HANDLE}\n\N{LINE SEPARATOR}"
CALLS = {
    "create": call("post_categories", body={"name": NAME, "description": "New", "position": 7}),
    "absent": call("get_products_by_id", id="999"),
    "missing argument": call("get_products_by_id"),
    "unknown argument": call("get_products", colour="green"),
    "wrong body": call("post_categories", body=[1]),
    "read back": call("get_categories_by_id", id="7"),
}


@pytest.fixture(scope="module", params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture(scope="module", params=["http", "stdio"])
def report(request, client):
    python = framework("python") if client == "1.x" else sys.executable
    asked = {"mode": CLIENTS[client][0], "calls": list(CALLS.values())}
    if request.param == "stdio":
        found = reported(python, "mcp_client.py", {"command": [*SERVE, str(JSON_SERVER), "--stdio"], **asked})
    else:
        with running(JSON_SERVER) as server:
            found = reported(python, "mcp_client.py", {"url": f"{server.url}/mcp", **asked})
    return found | {"results": dict(zip(CALLS, found["results"], strict=True))}


@pytest.fixture(scope="module")
def catalog():
    return [tool.to_json() for tool in rea_sim.load(JSON_SERVER).tools]


def test_a_client_agrees_on_its_revision_and_lists_the_catalog(report, client, catalog):
    assert (report["client"][0], report["revision"]) == (client[0], CLIENTS[client][1])
    assert report["tools"] == catalog


def test_a_client_reads_back_what_it_wrote(report):
    created, read = report["results"]["create"], report["results"]["read back"]

    assert (created["isError"], text_of(created)["status"]) == (False, 201)
    assert read["structuredContent"]["body"] == {"name": NAME, "description": "New", "position": 7, "id": 7}


def test_a_client_tells_refusals_from_the_applications_errors(report):
    results = report["results"]
    refusals = {name: each["content"][0]["text"].partition(":")[0] for name, each in results.items() if each["isError"]}

    assert text_of(results["absent"])["status"] == 404
    assert refusals == {
        "missing argument": "invalid_arguments",
        "unknown argument": "invalid_arguments",
        "wrong body": "invalid_arguments",
    }
    assert (report["unoffered"], report["unknown tool"]) == (-32601, -32602)


@pytest.fixture(scope="module")
def fixture_server(tmp_path_factory):
    """The suite calls tools by name and without arguments: one must answer, and one must fail."""
    folder = tmp_path_factory.mktemp("conformance")
    story = Story().get("/text", {"text": "Hello"}).get("/things", [{"id": 1}]).get("/things/1", {"id": 1})
    names = '[names]\n"GET /text" = "test_simple_text"\n"GET /things/{id}" = "test_error_handling"\n'
    (folder / "rea-sim.toml").write_text(names)
    with running(story.write(folder / "fixture.har")) as server:
        assert server.tool("test_simple_text")["isError"] is False
        assert server.tool("test_error_handling")["content"][0]["text"].startswith("invalid_arguments")
        yield server


# The other scenarios need resources, prompts, logging, sampling, streams or schemas that no capture gives.
@pytest.mark.parametrize(
    "scenario",
    [
        "server-initialize",
        "ping",
        "tools-list",
        "tools-call-simple-text",
        "tools-call-error",
        "dns-rebinding-protection",
    ],
)
def test_a_conformance_scenario_passes(fixture_server, scenario, tmp_path):
    url = f"{fixture_server.url}/mcp"
    finished(on_path("conformance"), "server", "--url", url, "--scenario", scenario, "-o", tmp_path, cwd=tmp_path)

    [checks] = tmp_path.rglob("checks.json")
    assert {check["status"] for check in json.loads(checks.read_text())} - {"INFO"} == {"SUCCESS"}
