"""What `--read-back` asks of the application, and what it never does."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.protocols import CREATE, DELETE, LAMP, LAMPS, MAKERS, Chandlery
from support.recording import Library, application, request_lines

FLAGS = ("--read-back",)


def routes(table):
    """An application that answers `METHOD /path` from a table, and 404 otherwise."""

    def respond(call):
        found = table.get(f"{call.command} {call.path.partition('?')[0]}", ({}, 404))
        return call.reply(*found) if isinstance(found, tuple) else call.reply(found)

    return respond


def test_the_list_and_items_are_read_before_the_first_write_and_again_after_each(recorded):
    recording = recorded(Library(), "--read-back")

    recording.client.post("/api/books", json={"title": "Dunes"})
    recording.client.patch("/api/books/3", json={"title": "Sands"})
    recording.client.delete("/api/books/1")

    assert request_lines(recording.entries()) == [
        *("(GET /api/books)", "(GET /api/books/1)", "(GET /api/books/2)"),
        *("POST /api/books", "(GET /api/books/3)", "(GET /api/books)"),
        *("PATCH /api/books/3", "(GET /api/books/3)", "(GET /api/books)"),
        *("(GET /api/books/1)", "DELETE /api/books/1", "(GET /api/books/1)", "(GET /api/books)"),
    ]
    assert len(recording.app.calls) == len(recording.entries())


def test_a_bulk_delete_is_read_back_by_each_id_that_it_names(recorded):
    recording = recorded(Library(), "--read-back")

    recording.client.request("DELETE", "/api/books", json={"ids": [1, 2]})

    after = ["DELETE /api/books", "(GET /api/books)", "(GET /api/books/1)", "(GET /api/books/2)"]
    assert request_lines(recording.entries())[-4:] == after


def test_parallel_writes_take_turns_so_that_each_is_read_back_alone(recorded):
    recording = recorded(Library(), "--read-back")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: recording.client.post("/api/books", json={"title": f"Part {n}"}), range(4)))

    expected = [line for n in range(3, 7) for line in ("POST /api/books", f"(GET /api/books/{n})", "(GET /api/books)")]
    assert request_lines(recording.entries())[3:] == expected


def test_reads_carry_the_callers_credentials_and_nothing_that_makes_a_write(behind):
    recording = behind(routes({"GET /api/maps": [], "POST /api/maps": {}}))
    headers = {"Authorization": "Bearer t0k3n", "X-Tenant": "north", "X-HTTP-Method-Override": "PUT", "If-Match": "1"}

    recording.client.post("/api/maps?api_key=k3y&notify=true", json={"a": 1}, headers=headers)

    reads = [call for call in recording.app.calls if call.method == "GET"]
    assert [(call.target, call.body) for call in reads] == [("/api/maps?api_key=k3y", b"")] * 2
    assert [reads[1].headers[name] for name in headers] == ["Bearer t0k3n", "north", None, None]


def test_a_session_that_rotates_on_every_call_survives(behind):
    turns = [0]

    def respond(call):
        if call.headers["Cookie"] != f"turn={turns[0]}":
            return call.reply({}, 401)
        turns[0] += 1
        return call.reply([], headers=[("Set-Cookie", f"turn={turns[0]}; Path=/")])

    recording = behind(respond)

    recording.client.post("/api/pins", json={}, headers={"Cookie": "turn=0"})
    recording.client.get("/api/pins")

    assert [entry["response"]["status"] for entry in recording.new()] == [200] * 4


@pytest.mark.parametrize(
    ("path", "answer", "item"),
    [
        ("/api/wrapped/", ({"wrapped": [{"id": "k9", "owner": {"id": 1}}]}, 201), "/api/wrapped/k9/"),
        ("/api/coded", {"code": 0, "data": {"id": 12}}, "/api/coded/12"),
        ("/api/bare", "a b", "/api/bare/a%20b"),
        ("/api/suffixed", {"orderId": 5, "total": 3}, "/api/suffixed/5"),
        ("/api/located", (b"", 201, [("Location", "/api/elsewhere/4")]), "/api/elsewhere/4"),
    ],
)
def test_a_create_is_read_back_by_the_id_that_it_returned(behind, path, answer, item):
    recording = behind(routes({f"GET {path}": [], f"POST {path}": answer}))

    recording.client.post(path, json={})

    assert request_lines(recording.new()) == [f"(GET {path})", f"POST {path}", f"(GET {item})", f"(GET {path})"]


def test_a_create_that_returns_nothing_is_found_in_the_list(behind):
    table = {"GET /api/tags": [], "POST /api/tags": (b"", 204)}

    def respond(call):
        if call.command == "POST":
            table["GET /api/tags"] = [{"id": 8}]
        routes(table)(call)

    recording = behind(respond)

    recording.client.post("/api/tags", json={})

    assert request_lines(recording.new())[-1] == "(GET /api/tags/8)"


def test_an_item_addressed_by_another_key_is_found_by_that_key(behind):
    ticket, other = {"id": 14, "number": 2}, {"id": 90, "number": 14}
    table = {"GET /api/tickets": [], "POST /api/tickets": ticket, "GET /api/tickets/2": ticket}
    recording = behind(routes({**table, "GET /api/tickets/14": other}))

    recording.client.post("/api/tickets", json={})
    recording.client.post("/api/tickets", json={})

    items = [line for line in request_lines(recording.new()) if "tickets/" in line]
    assert items == ["(GET /api/tickets/14)", "(GET /api/tickets/2)", "(GET /api/tickets/2)"]


@pytest.mark.parametrize(("kind", "action"), [("crates", "delete"), ("drums", "kick"), ("bins", "removeLid")])
def test_an_action_is_read_back_at_its_item_and_its_own_path_gets_no_get(behind, kind, action):
    recording = behind(lambda call: call.reply({"id": 7} if "/7" in call.path else []))

    recording.client.post(f"/api/{kind}/7/{action}")

    reads = [f"(GET /api/{kind}/7)", f"(GET /api/{kind})"]
    assert request_lines(recording.new()) == [*reads, f"POST /api/{kind}/7/{action}", *reads]


@pytest.mark.parametrize("path", ["/api/logout", "/api/shelves/search", "/api/v1/send"])
def test_a_session_a_query_and_a_bare_verb_are_not_read_back(behind, path):
    recording = behind(lambda call: call.reply({}))

    recording.client.post(path, json={})

    assert request_lines(recording.new()) == [f"POST {path}"]


def test_a_refused_write_is_not_read_again(behind):
    recording = behind(routes({"GET /api/loans": [], "POST /api/loans": ({"error": "no"}, 422)}))

    assert recording.client.post("/api/loans", json={}).status_code == 422
    assert request_lines(recording.new()) == ["(GET /api/loans)", "POST /api/loans"]


def test_a_link_or_a_redirect_to_another_application_is_not_followed(behind):
    with application(lambda call: call.reply({})) as other:

        def respond(call):
            status = 201 if call.command == "POST" else 307
            call.reply({"id": ".."}, status, [("Location", f"{other.url}/api/links/")])

        recording = behind(respond)

        assert recording.client.post("/api/links", json={}).status_code == 201
    assert other.calls == []
    assert {call.target for call in recording.app.calls} == {"/api/links"}


def test_a_read_that_fails_does_not_fail_the_write(behind):
    def respond(call):
        if call.command == "GET":
            call.close_connection = True
        else:
            call.reply(json.loads(call.body), 201)

    assert behind(respond).client.post("/api/notes", json={"id": 1}).json() == {"id": 1}


def test_around_a_mutation_the_clients_own_queries_are_repeated_with_its_ids(recorded):
    app = Chandlery()
    recording = recorded(lambda call: call.reply(app.answer(**json.loads(call.body))), "--read-back")
    new = {"name": "Pilot", "metal": "iron", "wicks": 7, "makerId": "2"}

    for query, variables in (
        (MAKERS, {}),
        (LAMPS, {}),
        (LAMP, {"id": "1"}),
        (DELETE, {"id": "3"}),
        (CREATE, {"input": new}),
    ):
        recording.client.post("/graphql", json={"query": query, "variables": variables})

    sent = [tuple(json.loads(entry["request"]["postData"]["text"]).values()) for entry in recording.entries()]
    around = [(LAMPS, {}), (LAMP, {"id": "3"})]
    assert sent[3:8] == [*around, (DELETE, {"id": "3"}), *around]
    assert (LAMP, {"id": "6"}) in sent[8:]


def test_only_json_rpc_methods_that_are_named_as_reads_are_repeated(recorded):
    recording = recorded(lambda call: call.reply({"jsonrpc": "2.0", "result": [], "id": 1}), "--read-back")

    for method in "lamp.list", "lamp.light", "lamp.getOrCreate":
        recording.client.post("/rpc", json={"jsonrpc": "2.0", "method": method, "params": {}, "id": 1})

    repeated = {
        json.loads(e["request"]["postData"]["text"])["method"] for e in recording.entries() if e.get("_readBack")
    }
    assert repeated == {"lamp.list"}
