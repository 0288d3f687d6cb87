"""The forms that producers give an entry."""

import base64
import gzip
import json
import sys
import zlib

import brotli
import pytest

from rea_sim.capture import limits
from rea_sim.errors import CaptureError
from rea_sim.events.recorded import ReadRecorded, WriteRecorded
from rea_sim.model.operations import Body
from rea_sim.values.json import dumps
from support.hars import entry, typed
from support.story import ORIGIN, START

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

JSON, HTML, FORM = "application/json", "text/html", "application/x-www-form-urlencoded"
BODY = b'{"id": 1}'
PACKED = gzip.compress(BODY, mtime=0)
GZIPPED = {"Content-Encoding": "gzip"}


def b64(data):
    return base64.b64encode(data).decode()


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (typed(JSON, b64(BODY), encoding="base64"), {}),
        (typed(JSON, BODY.decode(), encoding="base64"), GZIPPED),
        (typed(JSON, BODY.decode(), encoding="utf-8"), {}),
        (typed(JSON, BODY.decode()), GZIPPED),
        (typed(JSON, b64(BODY), encoding="base64"), {"Content-Encoding": "deflate"}),
        (typed(JSON, b64(PACKED), encoding="base64"), GZIPPED),
        (typed(JSON, b64(zlib.compress(BODY)), encoding="base64"), {"Content-Encoding": "deflate"}),
        (typed(JSON, json.dumps([PACKED[:9].hex(), PACKED[9:].hex()])), GZIPPED),
        (typed(JSON, json.dumps([b64(PACKED[:10]), b64(PACKED[10:])]), encoding="base64"), GZIPPED),
        (typed(JSON, "\ufeff" + BODY.decode()), {}),
        (typed(JSON, b64(BODY.decode().encode("utf-16")), encoding="base64"), {}),
        (typed("text/plain", BODY.decode()), {}),
        (typed("text/javascript", BODY.decode()), {}),
        (typed(HTML, BODY.decode()), {}),
        (typed(JSON, '{"id": 0, "id": 1}'), {}),
    ],
)
def test_json_is_found_however_it_is_kept(event, content, headers):
    record = event(entry(content=content, headers=headers))

    assert (record.response.value, record.response.size, record.headers) == ({"id": 1}, 8, {})


def test_an_array_of_hex_ids_is_not_taken_for_chunks(event):
    assert event(entry(answer=["c0ffee", "beef"], headers=GZIPPED)).response.value == ["c0ffee", "beef"]


def test_the_media_type_comes_from_the_header(event):
    viewed = typed("application/vnd.mozilla.json.view", "[]")

    record = event(entry(content=viewed, headers={"CONTENT-type": "application/hal+json; charset=utf-8"}))

    assert record.response.media_type == "application/hal+json; charset=utf-8"


@pytest.mark.parametrize("prefix", [")]}'\n", ")]}',\n", "while(1);", "for(;;);"])
def test_an_anti_hijacking_prefix_is_kept_apart(event, prefix):
    body = event(entry(content=typed(JSON, prefix + "[1]"))).response

    assert (body.prefix, body.value) == (prefix, [1])


@pytest.mark.parametrize(
    ("text", "usable"),
    [("[123456789012345678901234567890]", True), ('["\\ud800"]', True), ("[0.1234567890123456789]", False)],
)
def test_awkward_json_is_written_back_as_it_came(event, text, usable):
    body = event(entry(content=typed(JSON, text))).response

    assert (dumps(body.value).decode(), body.usable) == (text, usable)


def test_nan_is_text_not_json(event):
    assert event(entry(content=typed(JSON, '{"a": NaN}'))).response.kind == "text"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"mimeType": JSON, "size": 600_000}, "left it out"),
        ({"mimeType": JSON, "size": 0}, "left it out"),
        (typed(JSON, '[{"id": 1}, {"i', size=2_000_000), "cut it short"),
        (typed(JSON, json.dumps([PACKED[:14].hex()])), "damaged"),
        (typed(JSON, b64(b"\x8b\x04\x80\xff\xfe"), encoding="base64"), "still compressed"),
        (typed(JSON, "[" * 300 + "]" * 300), "nests deeper"),
        (typed(JSON, "[" * 5000 + "]" * 5000), "nests deeper"),
    ],
)
def test_a_lost_response_body_is_unknown_and_reported(read, content, cause):
    capture = read(entry(content=content, headers=GZIPPED))

    assert capture.timeline.records()[0].response.kind == "missing"
    assert cause in capture.warnings[0] and "GET /api/things" in capture.warnings[0]


def test_a_body_that_inflates_past_the_limit_is_unknown(event, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 1000)
    content = typed(JSON, b64(gzip.compress(b"[" + b" " * 5000 + b"]")), encoding="base64")

    assert event(entry(content=content)).response.kind == "missing"


def test_a_dropped_request_body_is_unknown_and_reported(read):
    capture = read(entry(method="DELETE", request={"bodySize": 20}), entry(method="DELETE", request={"bodySize": 0}))

    assert [record.request.kind for record in capture.timeline] == ["missing", "none"]
    assert capture.warnings == (
        "The request body is unknown, because the producer left it out: entry 0 (DELETE /api/things).",
    )


@pytest.mark.parametrize(
    ("post", "body"),
    [
        (typed("text/plain", "[1]"), Body("json", "text/plain", [1], size=3)),
        (typed(JSON, b64(b"[1]"), encoding="base64"), Body("json", JSON, [1], size=3)),
        (typed(FORM, "1"), Body("text", FORM, text="1", size=1)),
        (typed(FORM, "", params=[{"name": "a", "value": "b c"}]), Body("text", FORM, text="a=b+c", size=5)),
        (typed(FORM, "a=1", params=[{"name": "a", "value": "2"}]), Body("text", FORM, text="a=1", size=3)),
        (typed("", "", params=[]), Body()),
    ],
)
def test_request_bodies(event, post, body):
    assert event(entry(method="POST", post=post)).request == body


def test_a_multipart_boundary_makes_no_difference(event):
    def form(mark):
        text = f'--{mark}\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--{mark}--\r\n'
        return event(entry(method="POST", post=typed(f"multipart/form-data; boundary={mark}", text))).request

    params = {"mimeType": "multipart/form-data", "params": [{"name": "a", "value": "1"}]}

    assert form("x1") == form("----y2") == event(entry(method="POST", post=params)).request


@pytest.mark.parametrize(
    ("one", "reason"),
    [
        (None, "malformed"),
        (entry("no url"), "malformed"),
        (entry("https://app.example:port/"), "malformed"),
        ({"request": entry()["request"], "response": None}, "no-response"),
        (entry(status=0), "unanswered"),
        (entry(status=-1), "unanswered"),
        (entry(content={}, response={"_failureText": "net::ERR_FAILED"}), "unanswered"),
        (entry("data:application/json,[]"), "not-http"),
        (entry("blob:https://app.example/1"), "not-http"),
        (entry("chrome-extension://abc/a.json"), "not-http"),
        (entry("app.example:443", method="CONNECT"), "tunnel"),
        (entry("wss://app.example/live"), "websocket"),
        (entry(status=101), "websocket"),
        (entry(content=typed("text/event-stream", "")), "event-stream"),
        (entry(method="OPTIONS", asked={"Access-Control-Request-Method": "PUT"}), "preflight"),
        (entry("/things", content=typed(HTML, "<p>")), "page"),
        (entry("/", status=302, content={}), "page"),
        (entry("/nowhere", status=404, content=typed(HTML, "<p>")), "page"),
        (entry("/app.js", content=typed("text/javascript", "f()")), "static"),
        (entry("/app.js.map", {"version": 3}), "static"),
        (entry("/favicon.ico", status=404, content=typed("text/plain", "no")), "static"),
        (entry("/site.json", {}, _resourceType="manifest"), "static"),
        (entry("/setup.bin", content=typed("", b64(b"\xff\0"), encoding="base64")), "static"),
        (entry("https://tracker.example/api/things"), "other-origin"),
    ],
)
def test_an_entry_that_is_no_call_is_skipped_with_its_reason(event, one, reason):
    assert event(one).reason == reason


@pytest.mark.parametrize(
    ("one", "sort", "status", "kind"),
    [
        (entry(status=204, content={}, _error="net::ERR_ABORTED"), ReadRecorded, 204, "none"),
        (entry(method="HEAD", content={"size": 90, "mimeType": JSON}), ReadRecorded, 200, "none"),
        (entry(method="OPTIONS"), ReadRecorded, 200, "json"),
        (entry(_webSocketMessages=None), ReadRecorded, 200, "json"),
        (entry("/api/things/1.json"), ReadRecorded, 200, "json"),
        (entry("/health", content=typed("text/plain", "ok")), ReadRecorded, 200, "text"),
        (entry("/api/things/9", status=404, content=typed(HTML, "<p>No")), ReadRecorded, 404, "text"),
        (entry("/api/things/", status=308, content={}), ReadRecorded, 308, "none"),
        (entry(method="POST", sent={}, content=typed(HTML, "<p>")), WriteRecorded, 200, "text"),
        (entry("/new", method="POST", status=303, content={}, _resourceType="document"), WriteRecorded, 303, "none"),
        (entry(method="put", status=-1, content={}), WriteRecorded, 0, "none"),
    ],
)
def test_a_call_stays_whatever_it_answered(event, one, sort, status, kind):
    record = event(one)

    assert (type(record), record.status, record.response.kind) == (sort, status, kind)


def test_a_304_is_the_200_that_the_client_saw(read):
    def unchanged(target, tag):
        return entry(target, status=304, content={}, headers={"ETag": tag})

    first = entry("/api/a", [1], headers={"ETag": "v1", "X-Total": "1"})
    _, same, other, unseen, own = read(
        first,
        unchanged("/api/a", "v1"),
        unchanged("/api/a", "v2"),
        unchanged("/api/b", "v1"),
        entry("/api/c", [3], status=304),
    ).timeline

    assert (same.status, same.response.value, same.headers["x-total"], same.cached) == (200, [1], "1", False)
    assert (other.response.kind, unseen.response.kind) == ("missing", "missing")
    assert (own.status, own.response.value, own.cached) == (200, [3], True)


@pytest.mark.parametrize("mark", [{"_fromCache": "disk"}, {"_fetchType": "Memory Cache"}])
def test_a_cached_answer_is_marked(event, mark):
    assert event(entry(**mark)).cached


def test_the_url_is_parsed_once(event):
    record = event(entry("HTTPS://App.Example:443/api/a+b%2F/?t=1&t=%252B&f%5Bx%5D=a+b&empty#part"))

    assert record.path == "/api/a+b%2F/"
    assert record.query == (("t", "1"), ("t", "%2B"), ("f[x]", "a b"), ("empty", ""))


def test_headers_lose_their_case_and_pseudo_names(event):
    assert event(entry(headers={":status": "200", "Vary": ["A", "B"]})).headers == {"vary": "A, B"}


def test_entries_are_ordered_as_instants_and_ties_by_ordinal(read):
    times = ["2030-01-01T12:00:01Z", "2030-01-01T14:00:00.0000000+02:00", "2030-01-01T12:00:00.000Z"]

    records = read(*(entry(startedDateTime=time) for time in times)).timeline.records()

    assert [record.ordinal for record in records] == [1, 2, 0]
    assert (records[0].start, records[0].end) == (START, START + 0.05)


def test_one_unusable_time_means_file_order(read):
    capture = read(entry(startedDateTime="2031-01-01T00:00:00Z"), entry(), entry(startedDateTime="noon"))

    assert [(record.ordinal, record.start) for record in capture.timeline] == [(0, None), (1, None), (2, None)]
    assert "file order" in capture.warnings[0]


def test_the_origin_with_most_json_wins_unless_another_is_named(read):
    entries = entry("http://other.example:81/a"), entry(), entry()

    assert read(*entries).origin == ORIGIN
    assert "http://other.example:81" in read(*entries).warnings[0]
    assert read(*entries, origin="other.example:81").timeline.skipped() == {"other-origin": 2}
    with pytest.raises(CaptureError, match=f"Choose one of: {ORIGIN}, http://other"):
        read(*entries, origin="https://typo.example")


def test_a_capture_without_json_lists_its_origins_and_skips(read):
    with pytest.raises(CaptureError, match=f"origins: {ORIGIN}; skipped: 1 page, 1 unanswered"):
        read(entry(content=typed(HTML, "<p>")), entry(status=0))


def test_ignore_patterns_match_paths_with_or_without_a_method(read):
    entries = entry("/ping"), entry("/api/log/1", method="POST"), entry("/api/log/1")

    capture = read(*entries, ignore=("/ping", "POST /api/log/*", "/typo"))

    assert ([record.ordinal for record in capture.timeline.records()], capture.timeline.skipped()) == (
        [2],
        {"ignored": 2},
    )
    assert capture.warnings == ("The ignore pattern '/typo' matches no entry.",)


@pytest.mark.parametrize(
    ("method", "timings", "content", "took"),
    [
        ("PUT", {"wait": 100, "receive": 200}, typed(JSON, "{}"), 0.1),
        ("GET", {"wait": 100, "receive": 200}, typed(JSON, "{}"), 0.3),
        ("PUT", {"wait": 0, "receive": 299}, typed(JSON, "{}"), 0.3),
        ("PUT", {"wait": 100, "receive": 900}, typed(JSON, "{}"), 0.3),
        ("PUT", {"wait": 100, "receive": 200}, typed("text/plain", "working\ndone\n"), 0.3),
    ],
)
def test_a_write_is_over_at_the_first_byte_of_a_whole_answer(event, method, timings, content, took):
    record = event(entry(method=method, content=content, time=300, timings=timings))

    assert record.settled - record.start == pytest.approx(took, abs=1e-5)


def test_a_record_keeps_the_request_headers_that_can_change_its_answer(event):
    asked = {"If-Match": '"3"', "X-Tenant": "acme", "X-Trace": "41", "Cookie": "a=b", "User-Agent": "curl"}

    record = event(entry(asked=asked, headers={"Vary": "X-Tenant, Cookie, User-Agent"}))

    assert record.request_headers == {"if-match": '"3"', "x-tenant": "acme"}


@pytest.mark.parametrize(
    ("coding", "packed"),
    [("br", brotli.compress(BODY)), ("zstd", zstd.compress(BODY)), ("gzip, br", brotli.compress(PACKED)), ("br", BODY)],
)
def test_brotli_and_zstandard_bodies_are_read(event, coding, packed):
    record = event(entry(content=typed(JSON, b64(packed), encoding="base64"), headers={"Content-Encoding": coding}))

    assert record.response.value == {"id": 1}


@pytest.mark.parametrize(("coding", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_neither_inflates_past_the_limit(event, monkeypatch, coding, pack):
    monkeypatch.setattr(limits, "BODY_BYTES", 1000)
    content = typed(JSON, b64(pack(b" " * 100_000)), encoding="base64")

    assert event(entry(content=content, headers={"Content-Encoding": coding})).response.kind == "missing"


def test_a_body_kept_as_its_json_value_is_read(event):
    assert event(entry(content=typed(JSON, {"id": 1}))).response.value == {"id": 1}


@pytest.mark.parametrize("hit", [{"response": {"_transferSize": 0}}, {"response": {"headersSize": 0}, "time": 0}])
def test_an_answer_of_no_bytes_is_a_cache_hit_only_where_bytes_are_counted(read, hit):
    counted = entry(response={"_transferSize": 90, "headersSize": 80})

    assert [record.cached for record in read(counted, entry(**hit)).timeline] == [False, True]
    assert [record.cached for record in read(entry(**hit), entry(**hit)).timeline] == [False, False]


@pytest.mark.parametrize(
    ("page", "worker"),
    [({"_transferSize": 0}, {"_serviceWorkerRef": "w"}), ({"_transferSize": 0, "_fetchedViaServiceWorker": True}, {})],
)
def test_a_call_that_a_service_worker_passed_on_counts_once(read, page, worker):
    def both(second, method, fresh=None):
        at = {"method": method, "startedDateTime": f"2030-01-01T12:00:0{second}Z"}
        passed = entry(answer=fresh or [1], response={"_transferSize": 90}, time=40, **at, **worker)
        return entry(answer=[1], response=page, **at), passed

    timeline = read(*both(0, "GET"), *both(1, "POST"), *both(2, "POST"), *both(3, "GET", fresh=[2])).timeline

    assert [record.ordinal for record in timeline.records()] == [0, 2, 4, 6, 7]
    assert timeline.skipped() == {"duplicate": 3} and not timeline.records()[0].cached
