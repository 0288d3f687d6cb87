"""A real browser, working through the recorder."""

import base64
import gzip
import hashlib

import pytest

import rea_sim
from support.interop import chromium
from support.recording import Library, Recording, application, request_lines

pytestmark = pytest.mark.interop

SESSION, PASSWORD = "s3ss10n4f9a1b2c3d4e5f", "plum-Tree-4711"
SIGN_IN = b'<form method="post" action="/login"><input name="password"><button>Sign in</button></form>'
DESK = """<p id="event"></p><p id="echo"></p><p id="made"></p><button onclick="add()">Add</button><script>
const show = (id, text) => document.getElementById(id).textContent = text;
new EventSource("/events").onmessage = event => show("event", event.data);
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => socket.send("ping");
socket.onmessage = event => show("echo", event.data);
async function add() {
  const body = JSON.stringify({title: "Dunes", pages: 200});
  const answer = await fetch("ORIGIN/api/books", {method: "POST", headers: {"Content-Type": "application/json"}, body});
  show("made", `book ${(await answer.json()).id}`);
}
</script>"""


class Site(Library):
    def __call__(self, call):
        origin = call.server.url
        if call.path == "/login":
            headers = [("Location", f"{origin}/desk"), ("Set-Cookie", f"session={SESSION}; HttpOnly; Secure")]
            call.reply(status=303, headers=headers)
        elif call.headers["Cookie"] != f"session={SESSION}":
            call.reply(SIGN_IN, 200 if call.path == "/" else 401, media_type="text/html")
        elif call.path == "/desk":
            page = gzip.compress(DESK.replace("ORIGIN", origin).encode())
            call.reply(page, headers=[("Content-Encoding", "gzip")], media_type="text/html")
        elif call.path == "/events":
            call.begin(200, [("Content-Type", "text/event-stream"), ("Transfer-Encoding", "chunked")])
            call.chunk(b"data: open for loans\n\n")
        elif call.path == "/socket":
            shout_back(call)
        else:
            super().__call__(call)


def shout_back(call):
    """The handshake of RFC 6455, and one short text frame each way."""
    digest = hashlib.sha1(f"{call.headers['Sec-WebSocket-Key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
    accept = "Sec-WebSocket-Accept", base64.b64encode(digest).decode()
    call.begin(101, [("Upgrade", "websocket"), ("Connection", "Upgrade"), accept])
    length, mask = call.rfile.read(2)[1] & 127, call.rfile.read(4)
    text = bytes(byte ^ mask[index % 4] for index, byte in enumerate(call.rfile.read(length)))
    call.wfile.write(bytes([0x81, length]) + text.upper())
    call.close_connection = True


@pytest.fixture
def page():
    with chromium() as page:
        yield page


def test_chromium_signs_in_listens_and_writes_through_the_recorder(page, tmp_path):
    with application(Site()) as app, Recording(app.url, tmp_path / "capture.har", "--read-back") as recording:
        page.goto(recording.url)
        page.fill("input", PASSWORD)
        page.click("text=Sign in")
        page.click("text=Add")
        for text in "open for loans", "PING", "book 3":
            page.wait_for_selector(f"text='{text}'")
        assert page.url == f"{recording.url}/desk"
        output = recording.stop()

    lines = request_lines(recording.entries())
    assert {"POST /login", "GET /events", "GET /socket", "POST /api/books", "(GET /api/books/3)"} <= set(lines)
    assert [secret for secret in (SESSION, PASSWORD) if secret in recording.path.read_text() + output] == []
    episode = rea_sim.load(recording.path).episode()
    assert episode.request("POST", "/api/books", {"title": "Caves", "pages": 9}).status == 201
    assert [book["title"] for book in episode.request("GET", "/api/books").body] == ["Tides", "Reefs", "Caves"]
