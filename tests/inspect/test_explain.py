import re

import pytest

from rea_sim.inspect import explain
from support.inspecting import book, library, run
from support.story import Story

TIDES, REEFS = book(1, "Tides"), book(2, "Reefs")


@pytest.fixture(scope="module")
def environment():
    return library().load()


def shelf():
    return Story().get("/api/books", [TIDES, REEFS]).get("/api/books/1", TIDES)


def part(text, title):
    """The lines under one heading, with their alignment removed."""
    body = text.partition(f"\n\n{title}\n")[2].partition("\n\n")[0]
    return [re.sub(" +", " ", line.strip()) for line in body.splitlines()]


def test_a_served_write_shows_its_exemplar_rules_members_and_confirming_reads(environment):
    text = explain(environment, "post_books")

    assert text.splitlines()[1].startswith("Served: create, confirmed by 2 reads")
    assert part(text, "Plan")[0] == "exemplar record 3 (POST /api/books)"
    assert "title echo the sent `title`" in part(text, "Fields")
    assert part(text, "Body")[0].startswith("title required any string")
    assert part(text, "Confirming reads") == ["record 4 (GET /api/books/3)", "record 5 (GET /api/books)"]
    assert not part(text, "Record next")


def test_a_contradiction_sets_expected_against_recorded_and_lists_the_calls_to_record(environment):
    text = explain(environment, "patch_books_by_id")

    assert part(text, "Why")[2:] == ["At /title", 'expected "Dunes II"', 'recorded "Tides"']
    calls = [line.partition(". ")[2] for line in part(text, "Record next") if line[0].isdigit()]
    assert [call.partition(" {")[0] for call in calls[-3:]] == [
        "PATCH /api/books/1",
        "GET /api/books/1",
        "GET /api/books",
    ]
    assert len({call for call in calls if call.startswith("PATCH")}) == 2


def test_two_lists_are_told_apart_by_their_members():
    story = shelf().delete("/api/books/2").get("/api/books", [TIDES, REEFS])

    assert "Then record 3 (GET /api/books) also lists id 2." in explain(story.load(), "delete_books_by_id")


def test_long_values_are_cut_to_where_they_differ():
    sent = "word " * 100
    story = shelf().patch("/api/books/1", {"title": sent + "end"}, book(1, sent + "end"))
    story.get("/api/books/1", book(1, sent + "END"))

    why = part(explain(story.load(), "patch_books_by_id"), "Why")
    assert [line[-9:] for line in why[-2:]] == ['word end"', 'word END"']


def test_an_unconfirmed_write_names_the_write_that_erased_it():
    story = shelf().patch("/api/books/1", {"title": "Ebb"}, book(1, "Ebb")).delete("/api/books/1")
    story.get("/api/books", [REEFS])

    why = part(explain(story.load(), "patch_books_by_id"), "Why")
    assert why[-1] == "Record 3 (DELETE /api/books/1) overwrote it before any read."


def test_an_unconfirmed_write_names_the_read_that_could_not_check_it():
    story = shelf().patch("/api/books/1", {"title": "Ebb"}, book(1, "Ebb"), takes=30).get("/api/books/1", TIDES)

    why = part(explain(story.load(), "patch_books_by_id"), "Why")
    assert why[-1] == "Record 3 (GET /api/books/1) was not checked, since a write to its entity was still running."


def test_a_write_with_no_target_names_the_read_beside_it():
    story = shelf().get("/api/jobs/status?of=a", {"busy": True}).get("/api/jobs/status?of=b", {"busy": False})
    story.post("/api/jobs/pause", {"of": "a"}, {}, 200)

    why = part(explain(story.load(), "post_jobs_pause"), "Why")
    assert why[-1].startswith("Near its path, GET /api/jobs/status is answered from recordings (query-varies)")


def test_a_write_that_never_succeeded_shows_what_it_answered():
    story = shelf().post("/api/books", {"title": ""}, {"error": "empty"}, 422)

    assert "Its calls answered 422." in part(explain(story.load(), "post_books"), "Why")


def test_the_advice_for_leaving_a_write_out_works(capture, tmp_path):
    (pattern,) = re.findall(r'add (".*") to `ignore`', run("explain", capture, "post_books_imports").stdout)
    (config := tmp_path / "rea-sim.toml").write_text(f"ignore = [{pattern}]")

    assert "1 of 3 writes served" in run("state", capture, "--config", config).stdout


def test_a_read_shows_its_view_and_its_checks(environment):
    text = explain(environment, "get_books_by_id")

    assert "Answered from the state: item view" in text
    assert part(text, "Checks")[:2] == ["Part of the initial state: records 1 and 2.", "Passed: records 4 and 9."]


def test_a_replayed_read_says_why_and_what_to_record():
    text = explain(shelf().delete("/api/books/1").get("/api/books/stats", {"total": "one"}).load(), "get_books_stats")

    assert "Answered from recordings: no-init-recording" in text
    assert part(text, "Record next") == ["Record GET /api/books/stats before any write."]


def test_a_call_names_its_tool(environment, capture):
    assert run("explain", capture, "patch /api/books/7").stdout == explain(environment, "patch_books_by_id") + "\n"


def test_every_tool_of_a_real_capture_is_explained(example):
    for name in example.model.tools:
        text = explain(example, name)
        assert not re.search(r"\\x00|\\u0000|<absent>", text), name
        if name in example.withheld:
            assert part(text, "Record next"), name
            assert re.search(r"\n\nWhy.*\n(.+\n)*.*([Rr]ecord \d|answered)", text), name
