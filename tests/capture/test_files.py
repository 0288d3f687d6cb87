"""The forms that a capture takes on disk."""

import gzip
import json
import zipfile
import zlib

import pytest

from rea_sim.capture import limits, read_capture
from rea_sim.errors import CaptureError
from rea_sim.model.options import Options
from rea_sim.values import pointers
from support.hars import entry, har, typed
from support.story import APPLICATIONS, CORPUS, ORIGIN

HAR = har(entry("/api/things", content=typed("application/json", '[{"name": "Café"}]')), entry("/api/things/1", {}))
TEXT = json.dumps(HAR, indent=2, ensure_ascii=False)


def saved(folder, data, name="capture.har"):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


def refusal(path):
    with pytest.raises(CaptureError) as raised:
        read_capture(path)
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        TEXT.replace("\n", "\r\n"),
        json.dumps(HAR, sort_keys=True, separators=(",", ":")),
        gzip.compress(TEXT.encode("utf-16")),
    ],
    ids=["bom", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "crlf", "sorted", "gzip"],
)
def test_saving_a_har_another_way_keeps_its_evidence(tmp_path, data):
    capture = read_capture(saved(tmp_path, data, "renamed.bin"))

    assert capture.timeline.records()[0].response.value == [{"name": "Café"}]
    assert capture.evidence_id == read_capture(saved(tmp_path, TEXT)).evidence_id


def test_bytes_that_are_not_utf_8_are_reported(tmp_path):
    assert "Windows-1252" in read_capture(saved(tmp_path, TEXT.encode("cp1252"))).warnings[0]


def test_evidence_follows_records_and_options_but_not_the_default_origin(read):
    entries = entry("/api/things", [1]), entry("/api/more", [2])
    plain = read(*entries).evidence_id
    others = [
        read(entries[0], entry("/api/more", [3])),
        read(*entries, ignore=("/api/more",)),
        read(*entries, templates=("/api/{name}",)),
        read(*entries, identity={"/api/things": "code"}),
        read(*entries, volatile={"/api/things": ("views",)}),
        read(*entries, names={"GET /api/things": "things"}),
    ]

    assert read(*entries, origin=ORIGIN + ":443/").evidence_id == plain
    assert len({plain, *(capture.evidence_id for capture in others)}) == 7


def test_a_zip_is_read_with_its_attached_bodies(tmp_path):
    attached = entry(method="POST", post={"_file": "sent.json"}, content={"_file": "answer.json"})
    with zipfile.ZipFile(tmp_path / "capture.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run/har.har", json.dumps(har(attached, entry(content={"_file": "gone.json"}))))
        archive.writestr("__MACOSX/run/._har.har", "")
        archive.writestr("run/sent.json", '{"a": 1}')
        archive.writestr("run/answer.json", '{"id": 2}')

    write, lost = read_capture(tmp_path / "capture.zip").timeline

    assert (write.request.value, write.response.value, lost.response.kind) == ({"a": 1}, {"id": 2}, "missing")


def test_attachments_are_read_only_from_the_folder_of_the_har(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    outside = saved(tmp_path, "[1]", "outside.json")
    saved(folder, "[2]", "inside.json")
    (folder / "link.json").symlink_to(outside)
    names = ["inside.json", "../outside.json", str(outside), "link.json"]

    capture = read_capture(saved(folder, json.dumps(har(*(entry(content={"_file": name}) for name in names)))))

    assert [record.response.kind for record in capture.timeline] == ["json", "missing", "missing", "missing"]


def test_a_folder_of_hars_is_one_capture_in_natural_order(tmp_path):
    whole = har(*(entry(f"/api/things/{n}", {"id": n}) for n in range(3)))
    (tmp_path / "parts").mkdir()
    for name, one in zip(["run.har", "run-2.har", "run-10.har"], whole["log"]["entries"], strict=True):
        saved(tmp_path / "parts", json.dumps(har(one)), name)
    saved(tmp_path / "parts", "notes", "README.txt")

    capture = read_capture(tmp_path / "parts")

    assert [(record.ordinal, record.response.value["id"]) for record in capture.timeline] == [(0, 0), (1, 1), (2, 2)]
    assert capture.evidence_id == read_capture(saved(tmp_path, json.dumps(whole))).evidence_id


def test_entries_longer_than_the_reading_window_are_whole_and_progress_rises(tmp_path):
    answers = [{"text": "é" * (700_000 if n % 50 == 0 else n)} for n in range(200)]
    text = json.dumps(har(*(entry(answer=answer) for answer in answers[:130])), ensure_ascii=False)
    shares = []

    capture = read_capture(saved(tmp_path, text), Options(), shares.append)

    assert [record.response.value for record in capture.timeline] == answers[:130]
    assert shares == sorted(shares) and 0 < shares[0] < shares[-1] == 1


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("", "is empty"),
        ("<html></html>", "is not a HAR"),
        (b"2410:4:type;4:http;\x80\x00", "is not a HAR"),
        ('{"log": {"entries": {}}}', "no log.entries"),
        ('{"log": {"entries": []}}', "has no entries"),
        ('{"log": {"entries": [\n  {"a": nope, "padding": "................"}]}}', "at line 2, column 9"),
        (TEXT + TEXT, "more text follows"),
        (gzip.compress(TEXT.encode())[:-20], "is cut off"),
        (gzip.compress(TEXT.encode())[:-8] + bytes(8), "is damaged"),
        (b"PK\x03\x04 and no more", "zip file that is cut off"),
        ('{"log": {"entries": [' + "[" * 100_000, "nests deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_file_that_is_no_whole_har_is_refused_in_one_line(tmp_path, data, said):
    assert said in refusal(saved(tmp_path, data))


def test_a_har_cut_anywhere_is_never_read_as_whole(tmp_path):
    for length in range(1, len(TEXT), 3):
        assert "is cut off" in refusal(saved(tmp_path, TEXT[:length]))


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    assert "does not exist" in refusal(tmp_path / "no\nsuch.har")
    assert "holds no .har" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("limit", "said"),
    [("FILE_BYTES", "is more than"), ("INFLATED_BYTES", "inflates to"), ("ENTRIES", "more than 1 entries")],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, said):
    monkeypatch.setattr(limits, limit, 1)

    assert said in refusal(saved(tmp_path, gzip.compress(TEXT.encode())))


@pytest.mark.parametrize("path", [app / "capture.har.gz" for app in APPLICATIONS], ids=lambda path: path.parent.name)
def test_every_call_of_a_scripted_capture_is_a_record_with_its_answer_unchanged(path):
    entries = json.loads(gzip.decompress(path.read_bytes()))["log"]["entries"]

    capture = read_capture(path)

    records, changed = capture.timeline.records(), set()
    assert len(records) == len(entries)
    for record in records:
        if record.response.kind == "json":
            recorded = json.loads(entries[record.ordinal]["response"]["content"]["text"])
            for pointer, value in pointers.leaves(record.response.value):
                if value != pointers.at(recorded, pointer):
                    changed.add(pointers.spell(pointers.generalised(pointer)))
                    recorded = pointers.replace_at(recorded, pointer, value)
            assert record.response.value == recorded
    secret = {"redmine": ["/user/api_key"], "jupyterhub": ["/token"]}
    said = {place.split()[2] for place in capture.replaced if place.startswith("response body")}
    assert changed == said == set(secret.get(path.parent.name, ()))


def test_a_browser_session_keeps_its_calls_and_counts_the_rest():
    timeline = read_capture(CORPUS.parent / "browser" / "mailpit.har.gz").timeline

    assert (len(timeline.records()), timeline.skipped()) == (49, {"page": 4, "static": 31, "websocket": 4})


def test_a_folder_of_folders_is_read_whole_and_a_long_silence_begins_a_session(tmp_path):
    for name, day in ("b/10", "2030-05-01"), ("b/2", "2030-01-01"), ("a", "2030-01-01"), (".cache", "2031-01-01"):
        (tmp_path / name).mkdir(parents=True)
        saved(tmp_path / name, json.dumps(har(entry(f"/api/{name}", startedDateTime=f"{day}T09:00:00Z"))))

    records = read_capture(tmp_path).timeline.records()

    assert [(r.ordinal, r.path, r.session) for r in records] == [
        (0, "/api/a", 0),
        (1, "/api/b/2", 0),
        (2, "/api/b/10", 1),
    ]


def test_a_folder_with_hars_of_its_own_is_not_entered_further_and_says_so(tmp_path):
    (tmp_path / "probes").mkdir()
    saved(tmp_path, json.dumps(har(entry("/api/own"))))
    saved(tmp_path / "probes", json.dumps(har(entry("/api/probed"))), "one.har")

    capture = read_capture(tmp_path)

    assert [record.path for record in capture.timeline] == ["/api/own"]
    assert "one.har was not read" in capture.warnings[0]


def test_a_zhar_is_read_and_a_cut_one_refused(tmp_path):
    packed = zlib.compress(TEXT.encode())
    saved(tmp_path, packed, "flows.zhar")

    assert read_capture(tmp_path).evidence_id == read_capture(saved(tmp_path, TEXT)).evidence_id
    assert "cut off" in refusal(saved(tmp_path, packed[:-9], "cut.zhar"))
