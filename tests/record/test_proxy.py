"""A client works through the recorder as it would with the application."""

import gzip
import json
import socket
import threading
import time

import httpx
import pytest

from rea_sim.record.proxy import HOLD_SECONDS
from support.recording import Handler, Recording, application, request_lines


def raw(recording, data):
    with socket.create_connection(("127.0.0.1", recording.port), 30) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()


def test_a_call_passes_unchanged_and_is_recorded_under_the_applications_origin(behind):
    recording = behind(lambda call: call.reply({"gone": 2}, 202, [("X-Total", "7")]))

    answer = recording.client.request("DELETE", "/api/a%2Fb?tag=x+y&tag=%C3%A9", json={"ids": [1, 2]})

    (call,), (entry,) = recording.app.calls, recording.new()
    assert (answer.status_code, answer.json(), answer.headers["x-total"]) == (202, {"gone": 2}, "7")
    assert (call.target, json.loads(call.body)) == ("/api/a%2Fb?tag=x+y&tag=%C3%A9", {"ids": [1, 2]})
    assert "http://" + call.headers["Host"] == recording.app.url
    assert entry["request"]["url"] == recording.app.url + call.target
    assert json.loads(entry["request"]["postData"]["text"]) == {"ids": [1, 2]}


def test_a_login_keeps_its_cookies_and_its_redirect_stays_on_the_recorder(behind):
    def respond(call):
        if call.path == "/enter":
            cookies = [("Set-Cookie", "a=1; Domain=app.example; Secure; SameSite=None"), ("Set-Cookie", "b=2")]
            return call.reply(status=303, headers=[("Location", f"{call.server.url}/home"), *cookies])
        return call.reply({"jar": call.headers["Cookie"]})

    recording = behind(respond)

    answer = recording.client.post("/enter", follow_redirects=True)

    assert (str(answer.url), answer.json()) == (f"{recording.url}/home", {"jar": "a=1; b=2"})
    assert request_lines(recording.new()) == ["POST /enter", "GET /home"]


def test_a_redirect_to_another_site_is_left_to_the_client(behind):
    recording = behind(lambda call: call.reply(status=302, headers=[("Location", "https://login.example/")]))

    assert recording.client.get("/away").headers["location"] == "https://login.example/"


def test_links_lead_to_the_recorder_while_the_capture_keeps_the_real_ones(behind):
    recording = behind(lambda call: call.reply({"next": f"{call.server.url}/api/books?page=2"}))
    real = f"{recording.app.url}/api/books?page=2"

    link = recording.client.get("/api/books").json()["next"]
    recording.client.post("/api/marks", json={"link": link}, headers={"Origin": recording.url})

    assert link == f"{recording.url}/api/books?page=2"
    assert json.loads(recording.new()[0]["response"]["content"]["text"]) == {"next": real}
    assert json.loads(recording.app.calls[1].body) == {"link": real}
    assert recording.app.calls[1].headers["Origin"] == recording.app.url


def test_another_sites_origin_reaches_the_application_as_it_is(behind):
    recording = behind(lambda call: call.reply({}))

    recording.client.post("/api/books", json={}, headers={"Origin": "https://other.example"})

    assert recording.app.calls[0].headers["Origin"] == "https://other.example"


def test_a_compressed_answer_passes_compressed_and_is_recorded_as_text(behind):
    recording = behind(lambda call: call.reply(gzip.compress(b'{"a":1}'), headers=[("Content-Encoding", "gzip")]))

    answer = recording.client.get("/api/packed", headers={"Accept-Encoding": "br, gzip, zstd"})

    assert (answer.headers["content-encoding"], answer.json()) == ("gzip", {"a": 1})
    assert recording.app.calls[0].headers["Accept-Encoding"] == "gzip"
    assert recording.new()[0]["response"]["content"]["text"] == '{"a":1}'


@pytest.mark.parametrize("media_type", ["text/event-stream", "application/json"])
def test_a_stream_reaches_the_client_before_it_ends(behind, media_type):
    seen = threading.Event()

    def respond(call):
        call.begin(200, [("Content-Type", media_type), ("Transfer-Encoding", "chunked")])
        call.chunk(b"[1,\n")
        call.chunk(b"2]\n" if seen.wait(30) else b"late\n")
        call.chunk(b"")

    recording = behind(respond)

    with recording.client.stream("GET", "/api/feed") as answer:
        lines = answer.iter_lines()
        first = next(lines)
        seen.set()
        assert [first, *lines] == ["[1,", "2]"]
    assert recording.new()[0]["response"]["content"]["text"] == "[1,\n2]\n"


def test_an_answer_that_breaks_off_breaks_off_for_the_client_too(behind):
    def respond(call):
        call.begin(200, [("Content-Type", "text/event-stream"), ("Transfer-Encoding", "chunked")])
        call.chunk(b"data: 1\n\n")
        call.close_connection = True

    with pytest.raises(httpx.RemoteProtocolError):
        behind(respond).client.get("/api/feed")


def test_a_chunked_upload_and_a_head_request_pass(behind):
    recording = behind(lambda call: call.reply({"size": len(call.body)}))

    assert recording.client.put("/api/files/1", content=iter([b"\xff" * 70_000, b"end"])).json() == {"size": 70_003}
    assert recording.client.head("/api/files/1").headers["content-length"] == "11"


def test_a_picture_passes_and_is_recorded_without_its_bytes(behind):
    picture = bytes(range(256)) * 4096
    recording = behind(lambda call: call.reply(picture, media_type="image/png"))

    assert recording.client.get("/cover.png").content == picture
    assert recording.new()[0]["response"]["content"] == {"mimeType": "image/png", "size": len(picture)}


def test_a_websocket_carries_bytes_both_ways(behind):
    def respond(call):
        call.begin(101, [("Upgrade", call.headers["Upgrade"]), ("Connection", "Upgrade")])
        call.wfile.write(b"hello ")
        call.wfile.write(call.rfile.read(4).upper())
        call.close_connection = True

    recording = behind(respond)

    answer = raw(
        recording, b"GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nping"
    )

    assert answer.startswith(b"HTTP/1.1 101") and answer.endswith(b"\r\n\r\nhello PING")
    assert recording.new()[0]["response"]["status"] == 101


def test_a_write_that_goes_unanswered_is_a_502_and_is_still_recorded(behind):
    recording = behind(lambda call: setattr(call, "close_connection", True))

    assert recording.client.post("/api/books", json={}).status_code == 502
    assert [entry["response"]["status"] for entry in recording.new()] == [0]
    assert len(recording.app.calls) == 1


def test_it_forwards_to_no_other_application_and_answers_under_no_other_name(behind):
    recording = behind(lambda call: call.reply({}))
    with application(lambda call: call.reply({})) as other:
        host = other.url.removeprefix("http://")
        forwarded = raw(recording, f"GET {other.url}/ HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        tunnelled = raw(recording, f"CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
    renamed = recording.client.get("/", headers={"Host": "rebound.example"})

    assert [forwarded[9:12], tunnelled[9:12], raw(recording, b"nonsense\r\n\r\n")[9:12]] == [b"400"] * 3
    assert renamed.status_code == 421
    assert other.calls == recording.app.calls == []


def test_an_application_that_is_down_is_named_to_the_client_and_the_user(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with Recording(url, tmp_path / "capture.har") as recording:
            answer = recording.client.get("/api/books")

            assert answer.status_code == 502 and f"cannot reach {url}" in answer.text
            assert "start it" in recording.wait_for("cannot reach")
            assert recording.entries() == []


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("lingers", [False, True])
def test_a_refusal_that_comes_before_the_body_is_read_reaches_the_client(behind, monkeypatch, chunked, lingers):
    answered = threading.Event()

    def refuse(call):
        call.reply({"error": "too large"}, 413, [("Connection", "close")])
        answered.wait(30 if lingers else 0)

    def slowly():
        yield b"x"
        time.sleep(HOLD_SECONDS + 0.1)
        yield from [b"x" * (1 << 20)] * 16

    monkeypatch.setattr(Handler, "read_body", lambda call: b"")
    recording = behind(refuse)

    answer = recording.client.post("/api/files", content=slowly() if chunked else b"x" * (16 << 20))
    answered.set()

    assert (answer.status_code, answer.json()) == (413, {"error": "too large"})
    assert [entry["response"]["status"] for entry in recording.new()] == [413]
