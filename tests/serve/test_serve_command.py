"""`rea-sim serve` as a process, with the official MCP client."""

import asyncio
import json
import shlex
import signal
import socket

import pytest
from mcp import Client, StdioServerParameters

from support.serving import JSON_SERVER, SERVE, clean_environment, run_serve, running, text_of

CATEGORY = {"name": "Kettles", "description": "For the stove", "position": 41}


async def create_update_delete(client):
    """The text of every result, having checked that reads show each write."""
    texts = []

    async def call(name, **arguments):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result.content
        texts.append(result.content[0].text)
        return result.structured_content

    id = (await call("post_categories", body=CATEGORY))["body"]["id"]
    assert (await call("get_categories_by_id", id=str(id)))["body"] == {**CATEGORY, "id": id}
    await call("put_categories_by_id", id=str(id), body={**CATEGORY, "name": "Pots"})
    assert (await call("get_categories"))["body"][-1] == {**CATEGORY, "name": "Pots", "id": id}
    await call("delete_customers_by_id", id="1")
    assert 1 not in [customer["id"] for customer in (await call("get_customers"))["body"]]
    return texts


def drive(target, mode="auto"):
    async def session():
        async with Client(target, mode=mode) as client:
            assert "post_categories" in [tool.name for tool in (await client.list_tools()).tools]
            refused = await client.call_tool("get_categories_by_id", {"colour": "red"})
            assert refused.is_error and "it takes id" in refused.content[0].text
            return client.protocol_version, await create_update_delete(client)

    return asyncio.run(session())


def test_the_official_client_writes_a_reset_undoes_it_and_the_same_calls_give_the_same_bytes():
    with running(JSON_SERVER, env={"PYTHONHASHSEED": "1"}) as server:
        initial = server.state()
        revision, first = drive(f"{server.url}/mcp")
        written = server.rpc("/agentenv", "data/get").content
        catalog = server.rpc("/mcp", "tools/list").content
        held = {(e["collection"], e["id"]): e["fields"] for e in server.state()["rea_state"]["entities"]}
        assert revision == "2026-07-28" and ("/customers", "1") not in held
        assert "Pots" in [fields.get("name") for fields in held.values()]

        server.data("reset")
        assert server.state() == initial
        assert drive(f"{server.url}/mcp", "legacy") == ("2025-11-25", first)

    with running(JSON_SERVER, env={"PYTHONHASHSEED": "2"}) as server:
        assert drive(f"{server.url}/mcp")[1] == first
        assert server.rpc("/agentenv", "data/get").content == written
        assert server.rpc("/mcp", "tools/list").content == catalog


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_works_over_stdio(mode, revision):
    arguments = [*SERVE[1:], str(JSON_SERVER), "--stdio"]
    assert drive(StdioServerParameters(command=SERVE[0], args=arguments, env=clean_environment()), mode)[0] == revision


def test_stdio_survives_bad_lines_and_writes_only_replies(shop_capture):
    call = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "get_settings"}}
    done = run_serve(shop_capture, "--stdio", input=f"nonsense\n\n{'x' * 5_000_000}\n{json.dumps(call)}\n")
    nonsense, large, answer = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, nonsense["error"]["code"], large["error"]["code"]) == (0, -32700, -32600)
    assert text_of(answer["result"])["body"]["theme"] == "dark"


def test_a_client_that_stops_sending_is_still_answered(shop_capture):
    def answer(server, request):
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 30) as raw:
            raw.sendall(request)
            raw.shutdown(socket.SHUT_WR)
            return raw.makefile("rb").read()

    read = b"GET /api/books/1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
    write = b'POST /api/books HTTP/1.1\r\nHost: localhost\r\nContent-Length: 26\r\n\r\n{"title":"Kelp","pages":1}'
    with running(shop_capture) as server:
        for _ in range(5):
            assert b'"title":"Tides"' in answer(server, read)
            assert b'"title":"Kelp"' in answer(server, write)
            assert answer(server, read + write + read).count(b"HTTP/1.1 20") == 3
            assert answer(server, write + write[:-1]).count(b"HTTP/1.1 ") == 1
            assert answer(server, write[:-1]) == answer(server, b"") == b""
        assert server.titles().count("Kelp") == 15


def test_it_prints_a_call_that_works_outlives_garbage_and_stops_quietly(shop_capture):
    with running(shop_capture, env={"ENVIRONMENT_NAME": "shop"}) as server:
        assert "4 of 5 writes served" in server.banner
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as raw:
            raw.sendall(b"\x00 not http\r\n\r\n")
            assert raw.recv(100).startswith(b"HTTP/1.1 400")
        assert server.request("GET", shlex.split(server.banner.partition("Try: ")[2])[-1]).json()["title"] == "Tides"
        assert server.request("GET", "/.well-known/agent-env.json").json()["name"] == "shop"

        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0 and "Traceback" not in server.process.stdout.read()


def test_a_taken_port_is_one_clear_line(shop_capture):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_serve(shop_capture, "--port", port)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert f"port {port} is taken" in done.stderr


@pytest.mark.parametrize("content", [None, "", '{"log": {"entries": [{"request"', "[1, 2]"])
def test_a_missing_empty_truncated_or_foreign_file_is_one_clear_line(tmp_path, content):
    if content is not None:
        (tmp_path / "capture.har").write_text(content)
    done = run_serve(tmp_path / "capture.har", "--port", 0)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "capture.har" in done.stderr


def test_an_empty_control_token_is_refused(shop_capture):
    done = run_serve(shop_capture, "--port", 0, "--control-token", "")
    assert done.returncode == 2 and "would lock nothing" in done.stderr
