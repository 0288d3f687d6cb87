"""Whatever the input, the reader gives a capture or one line."""

import gzip
import io
import json
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rea_sim.capture import read_capture
from rea_sim.capture.secrets import Secrets
from rea_sim.capture.stored import write_capture
from rea_sim.errors import CaptureError
from rea_sim.values.pointers import replace_at, walk
from support.hars import entry, har, typed

seeded = settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

PIECES = [
    *(
        "password",
        "token",
        "value",
        "name",
        "next",
        "id",
        "base64",
        "gzip",
        "GET",
        "Zq7xK2mVw9Rt4LpY",
        "Bearer ",
        "Basic ",
    ),
    *(
        "https://",
        "a:b@",
        "[::",
        "/",
        "?",
        "&",
        "=",
        "%",
        "%3D",
        '"',
        "\\",
        "\n",
        "\0",
        "\ud800",
        "²",
        "1e999",
        "{",
        "[",
        "]",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
ENTRY = har(
    entry(
        "/api/things?token=abc123def456",
        method="POST",
        post=typed("application/json", '{"password": "sesame"}', params=[{"name": "a", "value": "b"}], _file=""),
        content=typed("application/json", "e30=", encoding="base64", size=2),
        asked={"Authorization": "Basic YTpi", "Cookie": "a=b", "Content-Type": "multipart/form-data; boundary=x"},
        headers={"Content-Encoding": "gzip", "Location": "/a", "Content-Length": "2"},
    )
)["log"]["entries"][0]
PLACES = [pointer for pointer, _ in walk(ENTRY) if pointer]
TEXT = json.dumps(har(ENTRY, entry())).encode()


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.har"), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "capture.har"


def check_whole(path, one):
    path.write_text(json.dumps(har(one, entry(), entry())))
    capture = read_capture(path)
    write_capture(capture, path)
    assert len(capture.timeline) == 3
    assert read_capture(path).evidence_id == capture.evidence_id
    assert all(line.isprintable() for line in capture.warnings + capture.replaced)
    assert json.dumps(Secrets().scrub_entry(one))


@seeded
@given(st.dictionaries(st.sampled_from(PLACES), texts | values, min_size=1, max_size=4))
def test_one_bad_entry_never_fails_a_file(path, changes):
    broken = ENTRY
    for place in sorted(changes, key=len, reverse=True):
        broken = replace_at(broken, place, changes[place])

    check_whole(path, broken)


@seeded
@given(texts, values, texts)
def test_any_call_can_be_scrubbed_and_stored(path, target, answer, form):
    check_whole(path, entry("/" + target, answer, method="POST", post=typed("application/x-www-form-urlencoded", form)))


@seeded
@given(
    st.sampled_from([TEXT, gzip.compress(TEXT, mtime=0), zipped(TEXT), TEXT.decode().encode("utf-16")]),
    st.floats(0, 1),
    st.integers(0, 4),
    st.binary(max_size=4),
)
def test_damaged_bytes_give_a_capture_or_one_line(path, data, share, removed, added):
    at = int(share * len(data))
    path.write_bytes(data[:at] + added + data[at + removed :])

    try:
        assert read_capture(path).timeline.records()
    except CaptureError as error:
        assert str(error).isprintable()
