"""What `rea-sim compare` counts, prints and exits with."""

import json

import pytest
from click.testing import CliRunner

from rea_sim.capture import read_capture
from rea_sim.cli import main
from rea_sim.compare.probes import read_probe
from support.probing import REEFS, TIDES, library_capture, probe
from support.recording import Library, application
from support.story import ORIGIN

CAVES = {"title": "Caves", "pages": 9}


def counts(tally):
    return [tally[outcome] for outcome in ("agree", "declined", "downstream", "wrong")]


def mixed():
    story = probe().get("/api/books/1", TIDES).get("/api/books/2", {"id": 2, "title": "Reefs \x1b[2J", "isbn": "7"})
    story.post("/api/books", CAVES, {"id": 3, **CAVES}).get("/api/books/3", {"id": 3, **CAVES})
    return story.post("/api/shredder", {"all": "/api/books"}, {}).get("/api/books", [])


def creating(id=3):
    made = {"id": id, **CAVES}
    return probe().post("/api/books", CAVES, made).get(f"/api/books/{id}", made).get("/api/books", [TIDES, REEFS, made])


def test_answers_are_counted_overall_by_tool_and_by_kind_of_call(report):
    found = report(library_capture(), mixed())

    assert (found["agreement"], found["steps"], counts(found)) == (0.5, 6, [3, 1, 1, 1])
    assert {name: counts(tally) for name, tally in found["groups"].items()} == {
        "writes": [1, 1, 0, 0],
        "reads_after_writes": [1, 0, 1, 0],
        "reads_before_writes": [1, 0, 0, 1],
    }
    assert counts(found["tools"]["get_books_by_id"]) == [2, 0, 0, 1]
    assert counts(found["tools"]["POST /api/shredder"]) == [0, 1, 0, 0]


def test_each_difference_has_its_pointer_and_both_values(report):
    wrong, declined, _ = report(library_capture(), mixed())["disagreements"]

    assert (wrong["request"], wrong["ordinal"]) == ("GET /api/books/2", 1)
    assert wrong["differences"] == [
        {"pointer": "/title", "expected": "Reefs \x1b[2J", "got": "Reefs"},
        {"pointer": "/isbn", "expected": "7"},
        {"pointer": "/pages", "got": 80},
    ]
    assert "no tool answers" in declined["reason"]


def test_a_declined_write_excuses_only_what_it_was_about(report):
    story = probe().post("/api/reviews", {"text": "A slow start"}, {"id": 1}).get("/api/books/1", REEFS)
    story.get("/api/books/1", {**TIDES, "review_count": 1}).get("/api/books/1", {**TIDES, "quote": "A slow start"})

    found = report(library_capture(), story)["disagreements"]

    assert [step["outcome"] for step in found] == ["declined", "wrong", "downstream", "downstream"]


@pytest.mark.parametrize(
    ("target", "sent", "answer"),
    [
        ("/api/reviews/search", {"stars": 5}, []),
        ("/graphql", {"query": "{ reviews { id } }"}, {"data": {"reviews": []}}),
        ("/graphql", {"query": "mutation { addReview { id } }"}, {"errors": [{"message": "no"}]}),
        ("/rpc", {"jsonrpc": "2.0", "id": 1, "method": "review.create"}, {"id": 1, "error": {"code": -32602}}),
    ],
)
def test_a_declined_call_that_changed_nothing_excuses_nothing(report, target, sent, answer):
    story = probe().post(target, sent, answer, 200).get("/api/books/1", {**TIDES, "review_count": 1})

    assert counts(report(library_capture(), story)) == [0, 1, 0, 1]


def test_an_error_under_status_200_agrees_with_any_error_and_with_no_result(report):
    open, closed = ({"query": f"{{ tide(port: {port}) {{ height }} }}"} for port in (1, 2))
    capture = library_capture().post("/graphql", open, {"data": {"tide": {"height": 3}}}, 200)
    capture.post("/graphql", closed, {"errors": [{"message": "closed"}]}, 200)
    story = probe().post("/graphql", closed, {"errors": [{"message": "shut"}]}, 200)
    story.post("/graphql", open, {"errors": [{"message": "shut"}]}, 200)

    assert counts(report(capture, story)) == [1, 0, 0, 1]


def test_a_probe_does_not_know_the_stand_ins_of_the_capture(tmp_path):
    story = library_capture().post("/api/login", {"password": "made-up-Pw-1"}, {"ok": True}, 200)
    capture = read_capture(story.write(tmp_path / "capture.har"))

    probed = read_probe(tmp_path / "capture.har", capture)

    assert probed.steps[-1].request.value != capture.timeline.records()[-1].request.value


def test_the_text_shows_wrong_steps_and_obeys_nothing_in_them(run):
    output = run(library_capture(), [mixed()]).output

    assert '/title: expected "Reefs \\u001b[2J", got "Reefs"' in output
    assert "6 steps: 50.0% agree, 16.7% declined, 16.7% downstream, 16.7% wrong." in output
    assert "no tool answers" not in output
    assert "no tool answers" in run(library_capture(), [mixed()], "--verbose").output


@pytest.mark.parametrize(("least", "code"), [("0.5", 0), ("0.51", 1), ("80", 2), ("nan", 2)])
def test_min_sets_the_exit_code(run, least, code):
    assert run(library_capture(), [mixed()], "--min", least).exit_code == code


def test_each_probe_starts_from_the_initial_state_however_the_flags_are_given(report, tmp_path):
    third = creating().write(tmp_path / "third.har")

    found = report(library_capture(), creating(), creating(), flags=["--probe", str(third)])

    assert [counts(tally) for tally in found["probes"].values()] == [[3, 0, 0, 0]] * 3


def test_a_bulk_delete_is_sent_with_its_body_and_the_simulators_ids(report):
    story = creating(41).delete("/api/books", {"ids": [41, 1]}).get("/api/books", [REEFS])

    assert counts(report(library_capture(), story)) == [5, 0, 0, 0]


def test_errors_are_compared_by_status(report):
    story = probe().get("/api/books/77", {"error": "other words"}, 404).get("/api/books/1", {}, 403)

    found = report(library_capture(), story)

    assert counts(found) == [1, 0, 0, 1]
    assert found["disagreements"][0]["status"] == {"expected": 403, "got": 200}


def test_a_step_whose_answer_the_probe_lost_is_sent_but_not_counted(report):
    story = creating()
    del story.entries[0]["response"]["content"]["text"]

    found = report(library_capture(), story)

    assert (counts(found), found["uncompared"]) == ([2, 0, 0, 0], 1)


def test_a_probe_of_another_deployment_is_compared_as_if_it_were_this_one(report):
    def shown(origin):
        return {"docs": f"{origin}/docs"}

    story = probe().get("/api/about", shown("http://localhost:9"))
    story.entries[0]["request"]["url"] = "http://localhost:9/api/about"

    assert report(probe().get("/api/about", shown(ORIGIN)), story)["agreement"] == 1


@pytest.mark.parametrize(("flags", "said"), [([], "--probe"), (["--probe", "absent.har"], "absent.har does not exist")])
def test_a_missing_probe_is_one_clear_line(tmp_path, flags, said):
    result = CliRunner().invoke(main, ["compare", str(library_capture().write(tmp_path / "capture.har")), *flags])

    assert result.exit_code == 2 and said in result.output and result.output.count("\n") == 1


def test_live_says_that_it_writes_and_sends_nothing_without_yes(run):
    with application(Library()) as app:
        result = run(library_capture(), [creating()], "--live", app.url)

    assert result.exit_code == 2 and f"writes to {app.url}" in result.output and "--yes" in result.output
    assert app.calls == []


def test_live_compares_with_the_running_application_under_its_own_ids(run):
    library = Library(next_id=70)
    library.books[2]["pages"] = 81
    story = creating(41).delete("/api/books", {"ids": [41]})

    with application(library) as app:
        result = run(library_capture(), [story], "--live", app.url, "--yes", "--json", "--header", "X-Key: open")

    (wrong,) = json.loads(result.stdout)["disagreements"]
    assert wrong["differences"] == [{"pointer": "/1/pages", "expected": 81, "got": 80}]
    assert (app.calls[1].target, json.loads(app.calls[3].body)) == ("/api/books/70", {"ids": [70]})
    assert {call.headers["X-Key"] for call in app.calls} == {"open"}
    assert "2 of them writes" in result.stderr


def test_live_keeps_the_simulator_in_step_with_an_application_that_nobody_resets(report):
    with application(Library()) as app:
        found = report(library_capture(), creating(), creating(), flags=["--live", app.url, "--yes"])

    assert counts(found) == [6, 0, 0, 0]


def test_live_prints_no_secret_that_the_application_answers_with(run):
    with application(lambda call: call.reply({**TIDES, "password": "plum-Tree-4711"})) as app:
        output = run(library_capture(), [probe().get("/api/books/1", TIDES)], "--live", app.url, "--yes").output

    assert "/password" in output and "plum-Tree-4711" not in output
