import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_sim.model.tools import Answer
from support.serving import InProcess, text_of
from support.story import Story

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
HEADERS = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "delete_books_by_id"}
DELETE = {"name": "delete_books_by_id", "arguments": {"id": 1}}


def message(method, params, **more):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params, **more}


@pytest.mark.parametrize(
    ("asked", "agreed"), [("2025-03-26", "2025-03-26"), ("2025-06-18", "2025-06-18"), ("2031-01-01", "2025-11-25")]
)
def test_the_handshake_agrees_on_a_revision_and_opens_no_session(server, asked, agreed):
    response = server.rpc("/mcp", "initialize", {"protocolVersion": asked})
    assert response.json()["result"]["protocolVersion"] == agreed
    assert "mcp-session-id" not in response.headers
    assert server.request("GET", "/mcp").status_code == 405


def test_a_result_carries_the_answer_as_structure_and_as_text(server):
    result = server.tool("get_books_by_id", {"id": "1"})
    answer = result["structuredContent"]
    assert text_of(result) == answer
    assert (answer["status"], answer["body"]["title"], answer["state"]["view"]) == (200, "Tides", "item")


def test_a_refusal_is_a_tool_error_and_the_applications_404_is_not(server):
    missing, refused = server.tool("get_books_by_id", {"id": 50}), server.tool("post_books", {"body": []})
    assert (missing["isError"], missing["structuredContent"]["status"]) == (False, 404)
    assert refused["isError"] is True and "structuredContent" not in refused


def test_an_unknown_tool_is_the_protocols_error_and_a_withheld_one_is_a_refusal(server):
    error = server.rpc("/mcp", "tools/call", {"name": "get_book"}).json()["error"]
    assert error["code"] == -32602 and "did you mean get_books" in error["message"]
    assert server.tool("post_reports", {"body": {}})["content"][0]["text"].startswith("not_served")


def test_an_inferred_answer_is_a_tool_error_that_keeps_its_content(server, shop, monkeypatch):
    inferred = Answer(409, "application/json", {"error": "taken"}, {"source": "inferred"})
    monkeypatch.setitem(shop.deciders, "post_books", lambda *arguments: (inferred, None, None))
    result = server.tool("post_books", {"body": {}})
    assert (result["isError"], result["structuredContent"]["status"]) == (True, 409)
    assert server.create("Kelp").status_code == 409


def test_a_fault_in_the_simulator_is_an_internal_error_of_that_call_alone(server, shop, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setitem(shop.deciders, DELETE["name"], lambda *arguments: 1 / 0)
        assert server.rpc("/mcp", "tools/call", DELETE).json()["error"]["code"] == -32603
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert server.titles() == ["Tides", "Reefs"]


def test_long_integers_keep_their_digits_and_lone_surrogates_are_replaced():
    server = InProcess(Story().get("/api/me", {"n": 2**70 + 1, "name": "a\ud800", "path": "\\ud800"}).load())
    assert text_of(server.tool("get_me"))["body"] == {"n": 2**70 + 1, "name": "a\ufffd", "path": "\\ud800"}
    assert server.request("GET", "/api/me").json()["name"] == "a\ud800"


def test_a_notification_is_accepted_and_runs_nothing(server):
    response = server.request("POST", "/mcp", json={"jsonrpc": "2.0", "method": "tools/call", "params": DELETE})
    assert (response.status_code, response.content, server.titles()) == (202, b"", ["Tides", "Reefs"])


def test_only_the_revision_that_has_batches_may_send_one(server):
    batch = [message("ping", {}), message("ping", {}, id="b")]
    assert [reply["id"] for reply in server.request("POST", "/mcp", json=batch).json()] == [1, "b"]
    later = server.request("POST", "/mcp", json=batch, headers={"mcp-protocol-version": "2025-06-18"})
    assert later.json()["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("sent", "headers", "status", "code"),
    [
        ("{", {}, 400, -32700),
        ("[" * 300 + "]" * 300, {}, 400, -32700),
        ([], {}, 400, -32600),
        (message("tools/call", DELETE, jsonrpc="1.0"), {}, 400, -32600),
        (message("tools/call", DELETE, id=None), {}, 400, -32600),
        (message("tools/call", [1]), {}, 400, -32602),
        (message("tools/call", {"name": 5}), {}, 200, -32602),
        (message("tools/call", {**DELETE, "arguments": [1]}), {}, 200, -32602),
        (message("resources/list", {}), {}, 200, -32601),
        (message("tools/call", DELETE), {"mcp-protocol-version": "1999"}, 400, -32022),
        (message("tools/call", DELETE), HEADERS, 400, -32602),
        (message("tools/call", {**DELETE, "_meta": META}), {}, 400, -32020),
        (message("tools/call", {**DELETE, "_meta": META}), {**HEADERS, "mcp-name": "get_books"}, 400, -32020),
        (message("initialize", {"_meta": META}), {**HEADERS, "mcp-method": "initialize"}, 404, -32601),
    ],
    ids=lambda value: str(value) if type(value) is int else "",
)
def test_a_malformed_request_is_a_protocol_error_and_changes_nothing(server, sent, headers, status, code):
    response = server.request("POST", "/mcp", content=sent if type(sent) is str else json.dumps(sent), headers=headers)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert server.titles() == ["Tides", "Reefs"]


def test_a_body_of_another_media_type_is_turned_away(server):
    for path in "/mcp", "/agentenv":
        assert server.rpc(path, "ping", headers={"content-type": "text/plain"}).status_code == 415


WORDS = st.sampled_from(
    [
        *["id", "title", "pages", "body", "lang", "name", "arguments", "_meta", "__proto__", "\0", "\ud800", "%", ""],
        *["parts", "kind", "data", "file", "bytes", "rea_state", "version", "entities", "fields", "/api/books"],
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
ENTITY = {"type": "/api/books", "collection": "/api/books", "id": "7", "fields": {"id": 7, "title": "A", "pages": 1}}
STATE = {"rea_state": {"version": 1, "entities": [ENTITY], "documents": [{"path": "/api/settings", "value": {}}]}}
SOUND = [
    ("/mcp", message("tools/call", {"name": "post_books", "arguments": {"body": {"title": "A", "pages": 1}}})),
    ("/mcp", message("tools/call", {"name": "patch_books_by_id", "arguments": {"id": 1, "body": {"title": "A"}}})),
    ("/mcp", message("tools/call", {"name": "get_quote", "arguments": {"lang": "en"}})),
    ("/mcp", message("initialize", {"protocolVersion": "2025-11-25", "_meta": {}})),
    ("/agentenv", message("data/add", {"parts": [{"kind": "data", "data": STATE}]})),
    ("/agentenv", message("data/add", {"parts": [{"kind": "file", "file": {"bytes": "e30="}}]})),
]


def places(value, at=()):
    yield at
    for step, member in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        yield from places(member, (*at, step))


def replaced(value, at, new):
    if not at:
        return new
    copy = value.copy()
    copy[at[0]] = replaced(value[at[0]], at[1:], new)
    return copy


@st.composite
def spoilt_requests(draw):
    """A sound request with one value, anywhere in it, replaced; or cut short; or mere bytes."""
    path, sound = draw(st.sampled_from(SOUND))
    text = json.dumps(replaced(sound, draw(st.sampled_from(list(places(sound))[::-1])), draw(VALUES))).encode()
    return path, draw(st.sampled_from([text] * 8 + [text[: len(text) // 2], draw(st.binary(max_size=20))]))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(request=spoilt_requests())
def test_no_request_crashes_an_adapter_and_an_error_changes_nothing(shop, shared_server, request):
    shared_server.data("reset")
    response = shared_server.request("POST", request[0], content=request[1])
    assert response.status_code in (200, 202, 400)
    reply, state = response.json() if response.content else {"error": None}, shared_server.state()
    if type(reply) is list or "error" in reply or reply["result"].get("isError"):
        assert state == shop.episode().state()
    else:
        assert shop.episode(state).state() == state
        assert shared_server.request("GET", "/api/books").status_code in (200, 501)


@pytest.fixture(scope="module")
def shared_server(shop):
    return InProcess(shop)
