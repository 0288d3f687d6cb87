import gzip

import attrs
import pytest
from attrs import evolve

from rea_sim.capture import read_capture
from rea_sim.capture.evidence import evidence_id
from rea_sim.capture.stored import write_capture
from rea_sim.errors import CaptureError
from rea_sim.model.options import Options
from rea_sim.values.json import dumps
from support.hars import entry, typed
from support.story import CORPUS

AWKWARD = '[0.1234567890123456789,123456789012345678901234567890,"\\ud800\u2028",1.0,false]'
ENTRIES = (
    entry("/api/a?x=1&x=2", content=typed("application/json", AWKWARD)),
    entry("/api/b", 0, method="POST", sent={"password": "sesame"}),
    entry("/api/c", content={"mimeType": "application/json", "size": 5}),
    entry("/", content=typed("text/html", "<p>")),
)


def described(capture):
    events = [(type(event), repr(event)) for event in capture.timeline]
    return attrs.asdict(capture, recurse=False) | {"timeline": events}


@pytest.fixture
def stored(read, tmp_path):
    write_capture(read(*ENTRIES), tmp_path / "stored.gz")
    return tmp_path / "stored.gz"


def test_a_stored_capture_opens_as_it_was_with_its_options(read, tmp_path):
    capture = read(*ENTRIES, origin="app.example", volatile={"/api/a": ("views",)}, keep=("token",))
    write_capture(capture, tmp_path / "stored")

    opened = read_capture(tmp_path / "stored")

    assert described(opened) == described(capture)
    assert dumps(opened.timeline.records()[0].response.value).decode() == AWKWARD


def test_a_real_capture_stores_to_the_same_bytes_again(tmp_path):
    capture = read_capture(CORPUS.parent / "browser" / "prefect.har.gz")
    write_capture(capture, tmp_path / "once")
    write_capture(read_capture(tmp_path / "once"), tmp_path / "twice")

    assert described(read_capture(tmp_path / "twice")) == described(capture)
    assert (tmp_path / "once").read_bytes() == (tmp_path / "twice").read_bytes()


def test_corrections_apply_to_a_stored_capture_as_to_its_har(read, stored):
    corrections = {"ignore": ("/api/c",), "names": {"GET /api/a": "first"}}

    assert read_capture(stored, Options(**corrections)).evidence_id == read(*ENTRIES, **corrections).evidence_id


@pytest.mark.parametrize("options", [Options(origin="https://other.example"), Options(keep=("password",))])
def test_what_storing_left_out_cannot_be_asked_for(stored, options):
    with pytest.raises(CaptureError, match="Read the original HAR"):
        read_capture(stored, options)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [(b'capture":1', b'capture":2', "another version"), (b"/api/a", b"/api/z", "edited"), (b'"read"', b"7", "edited")],
)
def test_a_changed_file_is_refused(stored, old, new, said):
    stored.write_bytes(gzip.compress(gzip.decompress(stored.read_bytes()).replace(old, new)))

    with pytest.raises(CaptureError, match=said):
        read_capture(stored)


def test_an_unwritable_place_is_named(read, tmp_path):
    with pytest.raises(CaptureError, match="cannot be written"):
        write_capture(read(*ENTRIES), tmp_path / "absent" / "stored")


@pytest.mark.parametrize("plus", [b"+", b""])
def test_a_capture_stored_under_either_spelling_of_an_exponent_keeps_its_id(read, tmp_path, plus):
    capture = read(entry(answer={"mass": 1e21, "text": "1e21,"}))
    earlier = evidence_id(capture.timeline, capture.origin, capture.options, plus)
    write_capture(evolve(capture, evidence_id=earlier), tmp_path / "stored")

    assert read_capture(tmp_path / "stored").evidence_id == earlier
    assert (earlier == capture.evidence_id) == bool(plus)
