import resource
import threading
from pathlib import Path

import httpx
import pytest

from rea_sim import ReaSimError
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.serve.journal import read_journal
from support.serving import InProcess, run_serve, running
from support.story import Story


def titles_in(segment):
    return [entity.fields["title"] for entity in Store.folding(Base(segment.start), segment.commits).everything()]


def test_a_restart_resumes_every_episode_and_its_generators(shop, tmp_path):
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Before the reset")
        server.data("reset")
        server.create("Kelp")
        server.request("DELETE", server.create("Coral").headers["location"])
        server.request("PATCH", "/api/settings", json={"theme": "sepia"})
        fork = server.episode("/_rea/episodes/default/fork", {"step": 2})
        seeded, dropped = server.episode(body={"state": server.state()}), server.episode()
        server.request("PATCH", seeded + "/api/books/1", json={"title": "Ebbs"})
        server.request("DELETE", dropped.replace("/e/", "/episodes/"))
        states = {under: server.state(under) for under in ("", fork, seeded)}

    with InProcess(shop, journal=tmp_path) as server:
        assert {under: server.state(under) for under in states} == states
        assert server.request("GET", dropped + "/api/books").status_code == 404
        assert server.create("Sand").json()["id"] == 5


def test_a_journal_is_read_and_folded_without_its_capture(shop, tmp_path):
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Kelp")
        server.create([])
        segment = read_journal(tmp_path).episodes["default"]
    assert titles_in(segment) == ["Tides", "Reefs", "Kelp"]
    assert [(e.commit.tool, e.method, e.path, e.body) for e in segment.entries] == [
        ("post_books", "POST", "/api/books", {"title": "Kelp", "pages": 1})
    ]


def test_a_journal_of_version_1_still_opens():
    journal = read_journal(Path(__file__).with_name("journal-v1.jsonl"))
    assert {id: titles_in(segment) for id, segment in journal.episodes.items()} == {
        "default": ["Ebbs", "Kelp"],
        "twin": ["Tides", "Kelp"],
    }


def test_no_answered_write_is_lost_to_kill_9(shop, shop_capture, tmp_path):
    answered, enough = [], threading.Event()

    def write(server):
        try:
            while True:
                answered.append(server.create(f"Book {len(answered)}").json()["title"])
                if len(answered) == 40:
                    enough.set()
        except httpx.TransportError:
            enough.set()

    with running(shop_capture, "--journal", tmp_path) as server:
        writer = threading.Thread(target=write, args=(server,))
        writer.start()
        enough.wait(30)
        server.process.kill()
        writer.join()
        server.process.wait()

    with InProcess(shop, journal=tmp_path) as server:
        assert len(answered) >= 40
        assert server.titles()[2:] in (answered, [*answered, f"Book {len(answered)}"])


def test_a_journal_cut_at_any_byte_holds_whole_writes_only(tmp_path):
    whole = Path(__file__).with_name("journal-v1.jsonl").read_bytes()
    bulk = whole.index(b'{"event":"committed","episode":"default","commit":{"tool":"delete_books"')
    end, cut, seen = whole.index(b"\n", bulk) + 1, tmp_path / "cut.jsonl", set()
    for size in range(bulk, end + 1):
        cut.write_bytes(whole[:size])
        seen.add(tuple(titles_in(read_journal(cut).episodes["default"])))
    assert seen == {("Tides", "Reefs", "Dunes", "Kelp"), ("Tides", "Kelp")}


def test_a_torn_last_line_is_dropped_with_a_warning(shop, shop_capture, tmp_path):
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Kelp")
        server.create("Torn")
    file = tmp_path / "journal.jsonl"
    file.write_bytes(file.read_bytes()[:-9])

    with running(shop_capture, "--journal", tmp_path) as server:
        assert "line 5 was cut short" in server.banner
        server.create("Coral")
    journal = read_journal(tmp_path)
    assert (titles_in(journal.episodes["default"])[2:], journal.warnings) == (["Kelp", "Coral"], [])


def test_a_full_disk_refuses_the_write_and_leaves_the_journal_whole(shop_capture, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    with running(shop_capture, "--journal", tmp_path, env={"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=small_disk) as s:
        refused = s.create("x" * 4096)
        assert (refused.status_code, refused.json()["code"]) == (501, "resource_constraint")
        assert s.create("Kelp").json()["id"] == 3
        assert s.titles() == titles_in(read_journal(tmp_path).episodes["default"]) == ["Tides", "Reefs", "Kelp"]


def test_a_second_server_on_one_journal_is_refused(shop, shop_capture, tmp_path):
    with InProcess(shop, journal=tmp_path):
        second = run_serve(shop_capture, "--port", 0, "--journal", tmp_path)
    assert second.returncode == 2 and "another server is writing" in second.stderr


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda text: text.replace(b'"ev_', b'"ev_0', 1), "another capture"),
        (lambda text: text.replace(b'"rea_journal":1', b'"rea_journal":2'), "upgrade"),
        (lambda text: text.replace(b'"started"', b'"start'), "line 3 is damaged"),
        (lambda text: text.replace(b'"rank":', b'"ranks":'), "line 2 is damaged"),
        (lambda text: b"my notes\n", "not a journal"),
    ],
)
def test_a_journal_that_cannot_be_resumed_is_refused_and_left_alone(shop, tmp_path, spoil, says):
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Kelp")
    file = tmp_path / "journal.jsonl"
    file.write_bytes(spoilt := spoil(file.read_bytes()))
    with pytest.raises(ReaSimError, match=says):
        InProcess(shop, journal=tmp_path)
    assert file.read_bytes() == spoilt


def test_another_captures_journal_is_refused(shop, tmp_path):
    InProcess(shop, journal=tmp_path).app.close()
    with pytest.raises(ReaSimError, match="another capture"):
        InProcess(Story().get("/api/me", {"name": "Ada"}).load(), journal=tmp_path)


def test_a_journal_from_an_earlier_reading_of_the_same_har_is_resumed_and_no_other(shop, tmp_path):
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Kelp")
    file = tmp_path / "journal.jsonl"
    file.write_bytes(file.read_bytes().replace(b',"reading":2', b"").replace(shop.evidence_id.encode(), b"ev_earlier"))
    other = Story().get("/api/books", [{"id": 1, "title": "Moss"}]).get("/api/books/1", {"id": 1, "title": "Moss"})

    with pytest.raises(ReaSimError, match="another capture"):
        InProcess(other.load(), journal=tmp_path)
    for title in "Coral", "Sand":
        with InProcess(shop, journal=tmp_path) as server:
            server.create(title)
            titles = server.titles()

    assert titles == ["Tides", "Reefs", "Kelp", "Coral", "Sand"]


def test_resets_free_their_lines_and_forks_outlive_them(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("rea_sim.episodes.journal_writer.COMPACT_FROM", 8000)
    with InProcess(shop, journal=tmp_path) as server:
        server.create("Kelp")
        forks = [server.episode("/_rea/episodes/default/fork") for _ in range(2)]
        server.create("Coral", forks[1])
        for _ in range(30):
            server.create("x" * 500)
            server.data("reset")
        server.create("Sand")
    # Whatever was written while the first compaction ran stays until the next.
    with InProcess(shop, journal=tmp_path) as server:
        server.episode()
        server.create("Silt", forks[0])
    assert (tmp_path / "journal.jsonl").stat().st_size < 8000
    with InProcess(shop, journal=tmp_path) as server:
        assert [server.titles(under)[2:] for under in ("", *forks)] == [["Sand"], ["Kelp", "Silt"], ["Kelp", "Coral"]]
