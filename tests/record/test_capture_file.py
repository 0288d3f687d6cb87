"""What reaches the disk, and what the user is told about it."""

import gzip
import json
import resource
import signal

import pytest
from click.testing import CliRunner

import rea_sim
from rea_sim.capture import read_capture
from rea_sim.cli import main
from support.recording import Library, Recording, application, request_lines
from support.story import Story


def write_only(client):
    made = client.post("/api/books", json={"title": "Dunes", "pages": 200}).json()
    client.patch(f"/api/books/{made['id']}", json={"pages": 210})
    client.delete("/api/books/1")


def refusal(*arguments):
    result = CliRunner().invoke(main, ["record", *map(str, arguments), "--port", "0"])
    assert result.exit_code == 2 and result.output.count("\n") == 1, result.output
    return result.output


def test_read_backs_confirm_the_writes_of_a_script_that_only_writes(recorded):
    recording = recorded(Library(), "--read-back")
    write_only(recording.client)

    recording.wait_for("3 of 3 writes confirmed")
    output = recording.stop()

    assert recording.process.returncode == 0
    assert "confirmed  POST /api/books\n" in output and "Next: rea-sim serve" in output
    episode = rea_sim.load(recording.path).episode()
    made = episode.request("POST", "/api/books", {"title": "Caves", "pages": 9}).body
    assert episode.request("GET", f"/api/books/{made['id']}").body["title"] == "Caves"


def test_unconfirmed_writes_come_with_the_learners_hint(recorded):
    recording = recorded(Library())
    write_only(recording.client)

    output = recording.stop(signal.SIGTERM)

    hints = [verdict.hint for verdict in rea_sim.load(recording.path).study.verdicts.values()]
    assert len(hints) == 3 and all(hint and hint in output for hint in hints)
    assert "0 of 3 writes confirmed" in output and "--append --read-back" in output


def test_appending_read_backs_confirms_what_the_first_recording_left_open(recorded):
    first = recorded(Library())
    for path in "/api/books", "/api/books/1", "/api/books/2":
        first.client.get(path)
    first.client.patch("/api/books/1", json={"pages": 121})
    assert "0 of 1 writes confirmed" in first.stop()

    with Recording(first.app.url, first.path, "--append", "--read-back") as second:
        second.client.patch("/api/books/2", json={"pages": 81})

        assert "1 of 1 writes confirmed" in second.stop()


def test_being_killed_loses_no_exchange_that_a_client_saw_end(recorded):
    recording = recorded(Library())
    for _ in range(20):
        recording.client.get("/api/books")

    recording.stop(signal.SIGKILL)

    assert len(read_capture(recording.path).timeline.records()) == 20


@pytest.mark.parametrize("torn", [b',\n{"startedDateTime":"20', b",]}}\n"])
def test_append_mends_a_file_that_was_cut_within_an_entry(recorded, torn):
    first = recorded(Library())
    first.client.get("/api/books/1")
    first.stop(signal.SIGKILL)
    first.path.write_bytes(first.path.read_bytes().removesuffix(b"\n]}}\n") + torn)

    with Recording(first.app.url, first.path, "--append") as second:
        second.client.get("/api/books/2")

        assert request_lines(second.entries()) == ["GET /api/books/1", "GET /api/books/2"]


def test_append_continues_another_producers_har_and_keeps_all_of_it(recorded, tmp_path):
    entries = Story().get("/api/books", []).entries
    document = {"log": {"entries": entries, "pages": [{"id": "page_1"}]}, "_tool": "browser"}
    (tmp_path / "capture.har").write_text(json.dumps(document, indent=2), "utf-16")

    recording = recorded(Library(), "--append")
    recording.client.get("/api/books/1")

    continued = json.loads(recording.path.read_text())
    assert request_lines([continued["log"]["entries"].pop()]) == ["GET /api/books/1"]
    assert continued == document


def test_a_full_disk_ends_the_recording_and_leaves_a_whole_file(recorded):
    recording = recorded(Library(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))

    assert recording.client.get("/api/books/1").status_code == 200
    assert recording.client.get("/api/books?pad=" + "x" * 2000).status_code == 502

    assert "cannot write" in recording.wait_for("Error")
    assert recording.process.wait() == 2
    assert request_lines(recording.entries()) == ["GET /api/books/1"]


def test_secrets_reach_the_application_and_the_client_but_never_the_disk(recorded):
    planted = ["hunter2-Xq81", "Tk9f8e7d6c5b4a3210", "c00k1e9f8e7d6c5b4a", "qk7777abcd1234", "Zz4f9a1b2c3d4e5f6a7b"]
    password, token, cookie, key, bearer = planted

    def respond(call):
        headers = [("Set-Cookie", f"session={cookie}"), ("Content-Encoding", "gzip")]
        call.reply(gzip.compress(json.dumps({"access_token": token}).encode()), headers=headers)

    recording = recorded(respond, "--read-back")

    answer = recording.client.post(
        f"/api/users?api_key={key}", json={"password": password}, headers={"Authorization": f"Bearer {bearer}"}
    )

    on_disk = recording.path.read_text()
    output = recording.stop()
    assert answer.json() == {"access_token": token} and password.encode() in b"".join(
        c.body for c in recording.app.calls
    )
    assert [secret for secret in planted if secret in on_disk + recording.path.read_text() + output] == []
    assert "request body /password" in output


def test_a_value_that_turns_out_to_be_a_credential_is_taken_out_of_earlier_entries(recorded):
    ticket = "Zz4f9a1b2c3d4e5f6a7b"
    recording = recorded(lambda call: call.reply({"greeting": ticket}))

    recording.client.get("/api/hello")
    recording.client.get("/api/me", headers={"Authorization": f"Bearer {ticket}"})

    assert ticket not in recording.path.read_text()
    assert request_lines(recording.entries()) == ["GET /api/hello", "GET /api/me"]


def test_a_continued_recording_gives_a_secret_the_same_stand_in_and_keep_spares_a_member(tmp_path):
    shown = {"secret": "Tk9f8e7d6c5b4a3210", "board_token": "Bd1a2b3c4d5e6f7a8b"}
    with application(lambda call: call.reply(shown)) as app:
        for _ in range(2):
            with Recording(app.url, tmp_path / "capture.har", "--append", "--keep", "board_token") as recording:
                recording.client.get("/api/hook")

    first, second = (json.loads(entry["response"]["content"]["text"]) for entry in recording.entries())
    assert first == second
    assert first["secret"] != shown["secret"] and first["board_token"] == shown["board_token"]


def test_a_file_in_use_or_of_another_kind_is_left_as_it_is(recorded, tmp_path):
    recording = recorded(Library())
    url, notes = recording.app.url, tmp_path / "notes.har"
    notes.write_text("my notes")

    assert "--append" in refusal(url, "-o", notes)
    assert "not a plain HAR" in refusal(url, "-o", notes, "--append")
    assert "another recorder" in refusal(url, "-o", recording.path, "--append")
    assert "plain .har" in refusal(url, "-o", tmp_path / "new.har.gz")
    assert "cannot write" in refusal(url, "-o", tmp_path / "missing" / "new.har")
    assert notes.read_text() == "my notes"


@pytest.mark.parametrize("url", ["localhost:3000", "ftp://localhost", "http://", "http://ada:s3cret@localhost"])
def test_a_url_that_will_not_do_is_refused_before_anything_is_written(tmp_path, url):
    message = refusal(url, "-o", tmp_path / "capture.har")

    assert "URL" in message and "s3cret" not in message
    assert list(tmp_path.iterdir()) == []
