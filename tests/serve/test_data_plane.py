import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rea_sim import StateError
from support.serving import InProcess, book, corpus_environment
from support.story import APPLICATIONS


def entity(id=7, **more):
    return {"type": "/api/books", "collection": "/api/books", "id": str(id), "fields": book(id, "Seeded", 5), **more}


def document(*entities, **more):
    return {"rea_state": {"version": 1, "entities": list(entities), **more}}


SEED = json.dumps(document(entity())).encode()


def add_file(server, **file):
    return server.data("add", {"parts": [{"kind": "file", "file": file}]})


def test_the_card_lists_the_tools_without_their_hints(shop):
    card = InProcess(shop, name="shop").request("GET", "/.well-known/agent-env.json").json()
    assert (card["name"], card["url"]) == ("shop", "/agentenv")
    assert card["capabilities"]["operations"] == ["data/reset", "data/add", "data/get"]
    assert card["capabilities"]["tools"] == [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema} for tool in shop.tools
    ]


def test_what_data_get_gives_loads_back_unchanged(server):
    server.create("Kelp")
    server.request("DELETE", "/api/books/1")
    written = server.state()
    assert "record_ordinals" not in written["rea_state"]["entities"][-1]

    assert server.data("reset")["result"] == {}
    assert server.state() != written
    assert server.add(written)["result"] == {}
    assert server.state() == written


@pytest.mark.parametrize("folder", APPLICATIONS, ids=lambda folder: folder.name)
def test_each_real_state_loads_back_unchanged(folder):
    environment = corpus_environment(folder)
    state = environment.episode().state()
    assert json.dumps(environment.episode(state).state()) == json.dumps(state)


def test_a_load_replaces_everything_and_fills_in_what_may_be_left_out(shop, server):
    server.add(document(entity(), state_evidence_id="ev_other"))
    assert server.titles() == ["Seeded"]
    assert server.create("Next").json()["id"] == 8
    state = server.state()["rea_state"]
    assert (state["state_evidence_id"], state["types"]) == (shop.evidence_id, shop.study.initial.types)


def test_values_set_aside_survive_a_load(shop):
    seeded = entity(aside={"shelf": 4}, record_ordinals=[2])
    assert shop.episode(document(seeded)).state()["rea_state"]["entities"] == [seeded]


@pytest.mark.parametrize(
    ("bad", "pointer"),
    [
        ({}, "/rea_state"),
        (document(version=2), "/rea_state/version"),
        (document(version=True), "/rea_state/version"),
        (document(entitys=[]), "/rea_state/entitys"),
        (document(entity(), 5), "/rea_state/entities/1"),
        (document(entity(), entity()), "/rea_state/entities/1/id"),
        (document(entity(type="/api/book")), "/rea_state/entities/0/type"),
        (document(entity(collection="/api/films")), "/rea_state/entities/0/collection"),
        (document(entity(fields=[])), "/rea_state/entities/0/fields"),
        (document(entity(fields={"id": 8})), "/rea_state/entities/0/fields/id"),
        (document(entity(fields={"a": [{"__proto__": 1}]})), "/rea_state/entities/0/fields/a/0/__proto__"),
        (document(entity(record_ordinals=["1"])), "/rea_state/entities/0/record_ordinals/0"),
        (document(documents=[{"path": "/api/setting", "value": 1}]), "/rea_state/documents/0/path"),
        (document(documents=[{"path": "/api/settings"}]), "/rea_state/documents/0/value"),
    ],
)
def test_a_bad_document_names_its_pointer_and_changes_nothing(server, bad, pointer):
    server.create("Kelp")
    before = server.state()
    error = server.add(bad)["error"]
    assert (error["code"], error["data"]["code"]) == (-32000, "add_failed")
    assert error["message"].startswith(f'"{pointer}" ')
    assert server.state() == before


def test_a_number_that_would_be_rounded_is_refused(server):
    text = SEED.replace(b'"pages": 5', b'"pages": 0.12345678901234567890123')
    assert "/fields/pages" in add_file(server, bytes=base64.b64encode(text).decode())["error"]["message"]


def test_a_document_that_fits_only_while_it_omits_members_is_refused(shop):
    seeded = document(entity(fields={"pad": ""}))
    room = 32 * 1024 * 1024 - len(json.dumps(seeded, separators=(",", ":")))
    seeded["rea_state"]["entities"][0]["fields"]["pad"] = "x" * room
    with pytest.raises(StateError, match="32 MiB"):
        shop.episode(seeded)


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"{", -32700),
        (b"[]", -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": ["data/reset"]}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/drop"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/reset", "params": 3}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": {"parts": []}}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": {"parts": [{"kind": "text"}]}}', -32602),
    ],
)
def test_a_malformed_request_is_a_protocol_error_under_200(server, sent, code):
    server.create("Kelp")
    response = server.request("POST", "/agentenv", content=sent)
    assert (response.status_code, response.json()["error"]["code"]) == (200, code)
    assert server.titles()[-1] == "Kelp"


def test_inline_bytes_are_loaded(server):
    assert "base64" in add_file(server, bytes="!!")["error"]["message"]
    add_file(server, bytes=base64.b64encode(SEED).decode(), uri=None)
    assert server.titles() == ["Seeded"]


def test_files_are_read_from_the_data_folder_only(shop, server, tmp_path):
    folder, outside = tmp_path / "data", tmp_path / "outside.json"
    folder.mkdir()
    outside.write_bytes(SEED)
    (folder / "my seed.json").write_bytes(SEED)
    (folder / "link.json").symlink_to(outside)
    assert "--data-dir" in add_file(server, uri=(folder / "my seed.json").as_uri())["error"]["message"]

    confined = InProcess(shop, data_dir=folder)
    for uri in outside.as_uri(), "file:///data/../outside.json", "file:///data/link.json", "file:///data/%00":
        assert "no readable file" in add_file(confined, uri=uri)["error"]["message"]
    assert confined.titles() == ["Tides", "Reefs"]
    for uri in "file:///data/my%20seed.json", (folder / "my seed.json").as_uri():
        confined.data("reset")
        add_file(confined, uri=uri)
        assert confined.titles() == ["Seeded"]


@pytest.fixture
def files():
    """A file server on loopback, which notes what it was asked for."""
    asked, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/seed")
            self.end_headers()
            try:
                while self.path == "/drip" and not done.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(SEED)
            except OSError:
                pass

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{httpd.server_port}", asked
        done.set()
        httpd.shutdown()


def test_only_allowed_hosts_are_fetched_from_and_no_redirect_is_followed(shop, server, files):
    address, asked = files
    for closed in server, InProcess(shop, allow_fetch=("127.0.0.1:1",)):
        assert "--allow-fetch" in add_file(closed, uri=f"http://{address}/seed")["error"]["message"]

    allowed = InProcess(shop, allow_fetch=(address,))
    assert "302" in add_file(allowed, uri=f"http://{address}/moved")["error"]["message"]
    add_file(allowed, uri=f"http://{address}/seed?signature=1")
    assert (allowed.titles(), asked) == (["Seeded"], ["/moved", "/seed?signature=1"])


def test_a_fetch_is_limited_in_time_and_size(shop, files, monkeypatch):
    address, _ = files
    allowed = InProcess(shop, allow_fetch=("127.0.0.1",))
    monkeypatch.setattr("rea_sim.serve.intake.STATE_LIMIT", 50)
    assert "larger than" in add_file(allowed, uri=f"http://{address}/seed")["error"]["message"]
    monkeypatch.undo()
    monkeypatch.setattr("rea_sim.serve.intake.FETCH_SECONDS", 0.3)
    assert add_file(allowed, uri=f"http://{address}/drip")["error"]["data"]["code"] == "add_failed"
    assert allowed.titles() == ["Tides", "Reefs"]
