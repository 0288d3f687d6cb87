"""Clients as they come, on a real socket."""

import gzip
import json
import signal
import socket
import struct
import zlib
from contextlib import suppress

import pytest

from support.serving import running

BOOK = b'{"title":"Kelp","pages":1}'
READ = b"GET /api/books/1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


def post(path=b"/api/books", body=BOOK, more=b""):
    return b"POST %b HTTP/1.1\r\nHost: localhost\r\n%bContent-Length: %d\r\n\r\n%b" % (path, more, len(body), body)


def connected(server, timeout=30):
    return socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout)


def exchange(server, *parts):
    with connected(server) as raw:
        for part in parts:
            raw.sendall(part)
        raw.shutdown(socket.SHUT_WR)
        return raw.makefile("rb").read()


@pytest.fixture(scope="module")
def served(shop_capture):
    with running(shop_capture) as server:
        yield server


def test_an_offer_of_http_2_is_passed_over_and_the_body_is_kept(served):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_settings"}}
    chunked = b"POST /api/books HTTP/1.1\r\nHost: localhost\r\n%bTransfer-Encoding: chunked\r\n\r\n" % UPGRADE
    heard = exchange(
        served,
        post(more=UPGRADE) + post(b"/mcp", json.dumps(call).encode(), UPGRADE) + chunked,
        b"1a\r\n%b\r\n0\r\n\r\n" % BOOK + READ,
    )
    assert (heard.count(b'"title":"Kelp"'), b'"theme":"dark"' in heard, b"Tides" in heard) == (2, True, True)


def test_head_is_answered_as_get_is_without_the_body(served):
    path = served.create("Moss").headers["location"]
    head, get = served.request("HEAD", path), served.request("GET", path)
    assert (head.status_code, head.content, head.headers) == (200, b"", get.headers)
    served.request("DELETE", path)
    assert served.request("HEAD", path).status_code == 404


@pytest.mark.parametrize(
    ("coding", "body", "status"),
    [
        ("gzip", gzip.compress(BOOK), 201),
        ("deflate", zlib.compress(BOOK), 201),
        ("deflate", zlib.compress(BOOK, wbits=-15), 201),
        ("gzip", gzip.compress(BOOK)[:-9], 400),
        ("gzip", gzip.compress(bytes(5 << 20)), 413),
        ("compress", BOOK, 415),
    ],
    ids=["gzip", "zlib", "bare", "cut", "too large", "unknown"],
)
def test_a_compressed_body_is_read_within_the_limit(served, coding, body, status):
    headers = {"content-encoding": coding, "content-type": "application/json"}
    assert served.request("POST", "/api/books", content=body, headers=headers).status_code == status


def test_a_client_that_asks_leave_to_send_is_given_it(served):
    head, _, body = post(more=b"Expect: 100-continue\r\n").partition(b"\r\n\r\n")
    with connected(served) as raw:
        raw.sendall(head + b"\r\n\r\n")
        assert raw.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        raw.sendall(body)
        assert raw.recv(100).startswith(b"HTTP/1.1 201")


def test_a_refusal_reaches_a_client_that_is_still_sending(served):
    assert exchange(served, post(body=bytes(9 << 20))).startswith(b"HTTP/1.1 413")
    assert exchange(served, b"GET / HTTP/1.1\r\nX: " + b"x" * 600_000).startswith(b"HTTP/1.1 431")


def test_the_requests_before_a_malformed_one_are_answered(served):
    heard = exchange(served, READ + post(b"/ready") + READ + b"CONNECT localhost:1 HTTP/1.1\r\n\r\n")
    assert [part[:3] for part in heard.split(b"HTTP/1.1 ")[1:5]] == [b"200", b"405", b"200", b"400"]


def test_a_client_that_pipelines_without_reading_is_held_back_and_others_are_served(served):
    with connected(served, 0.5) as raw, pytest.raises(TimeoutError):
        for _ in range(200):
            raw.sendall(b"GET /.well-known/agent-env.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 5000)
    assert "Tides" in served.titles()


def test_a_client_that_pipelines_writes_and_vanishes_leaves_no_traceback(shop_capture):
    with running(shop_capture) as server:
        for _ in range(5):
            with connected(server) as raw, suppress(ConnectionError):
                raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                raw.sendall(post() * 300)
                raw.recv(1)
        assert "Kelp" in server.titles()
        server.process.send_signal(signal.SIGTERM)
        assert (server.process.wait(30), server.process.stdout.read()) == (0, "")
