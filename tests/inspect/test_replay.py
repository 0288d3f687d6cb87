import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rea_sim
from rea_sim.inspect import replay, replay_journal
from rea_sim.projections.base import Base
from rea_sim.projections.world import World
from support.inspecting import book, run
from support.serving import InProcess
from support.story import Story


def lines(*arguments):
    return [json.loads(line) for line in run("replay", *arguments, "--json").stdout.splitlines()]


def assert_equals_a_fresh_fold(step, log):
    world = World(Base(log.initial))
    for entry in log.entries[: step.position + 1]:
        for event in entry.events:
            world.fold(event)
    taint, ledger = world.taint, world.ledger

    assert step.state() == world.store.state_document()
    assert {tool: found.reason for tool, found in step.verdicts().items()} == {
        tool: found.reason for tool, found in world.verdicts.all().items()
    }
    assert {mark.subject for mark in step.taint()} == set(taint.open)
    tables = [("item", ledger.by_subject), *(("list", waiting) for waiting in ledger.by_collection.values())]
    assert set(step.ledger()) == {
        (subject, pending.write, by)
        for by, table in tables
        for subject, waiting in table.items()
        for pending in waiting
    }


ACTS = ["create", "update", "delete", "item", "list", "drift", "action", "import", "reset", "theme", "settings"]


@st.composite
def stories(draw):
    """An application that is mostly orderly, and sometimes changes behind the capture's back."""
    held, theme = {1: book(1, "Tides"), 2: book(2, "Reefs")}, {"theme": "dark", "rows": 20}
    story = Story().get("/api/books", [*held.values()]).get("/api/books/1", held[1]).get("/api/settings", theme)
    for number, (act, pick) in enumerate(
        draw(st.lists(st.tuples(st.sampled_from(ACTS), st.integers(0, 9)), max_size=25))
    ):
        id, title = [*held][pick % len(held)], f"Title {number}"
        if act == "create":
            held[id := number + 10] = book(id, title)
            story.post("/api/books", {"title": title}, held[id])
        elif act in ("update", "drift"):
            held[id] = book(id, title)
            if act == "update":
                story.patch(f"/api/books/{id}", {"title": title}, held[id])
        elif act == "delete" and len(held) > 1:
            story.delete(f"/api/books/{held.pop(id)['id']}")
        elif act == "item":
            story.get(f"/api/books/{id}", held[id])
        elif act == "list":
            story.get("/api/books", [*held.values()])
        elif act == "theme":
            story.patch("/api/settings", {"theme": title}, theme := {**theme, "theme": title})
        elif act == "settings":
            story.get("/api/settings", theme)
        else:
            target = {"action": f"/api/books/{id}/loans", "import": "/api/books"}.get(act, "/api")
            story.post(target, {"source": title}, status=302)
    return story


def test_an_entity_taken_again_as_it_stood_is_in_the_state_as_a_fresh_fold_has_it():
    story = Story().get("/api/books", [book(1, "Tides"), book(2, "Reefs")]).get("/api/books/1", book(1, "Tides"))
    environment = story.post("/api/books/1/loans", {}, status=302).get("/api/books/1", book(1, "Tides")).load()
    last = replay(environment)[-1]

    assert last.changes == ()
    assert_equals_a_fresh_fold(last, environment.study.log)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(stories(), st.data())
def test_the_state_at_any_step_equals_a_fresh_fold_of_the_records_up_to_it(story, data):
    environment = story.load()
    steps = replay(environment)
    for position in [*data.draw(st.lists(st.integers(0, len(steps) - 1), max_size=6)), -1]:
        assert_equals_a_fresh_fold(steps[position], environment.study.log)


def test_the_same_holds_along_a_real_capture_which_ends_at_its_verdicts(example):
    steps = replay(example)
    for step in [*steps][::-23]:
        assert_equals_a_fresh_fold(step, example.study.log)

    final = {verdict.tool: verdict.reason for step in steps for verdict in step.judged}
    assert final == {tool: verdict.reason for tool, verdict in example.study.verdicts.items()}
    assert "\\u0000" not in json.dumps([step.to_json() for step in steps])


def test_json_has_a_line_for_each_record_with_what_it_changed(capture):
    found = lines(capture)

    assert found == [step.to_json() for step in replay(rea_sim.load(capture))]
    assert [line["ordinal"] for line in found] == list(range(11))
    assert found[3]["changes"] == [{"path": "/api/books/3", "change": "created", "after": book(3, "Dunes")}]
    assert [line["awaits"] for line in found[3]["ledger"]["added"]] == ["item", "list"]
    assert found[7]["events"][0]["differences"] == [{"pointer": "/title", "expected": "Dunes II", "recorded": "Tides"}]
    assert found[8]["taint"]["added"] == found[9]["taint"]["removed"] == [{"scope": "unknown", "path": "/api/books/2"}]


def test_until_ends_with_the_state_and_the_verdicts_as_of_that_record(capture):
    *steps, end = lines(capture, "--until", 6)

    assert [step["ordinal"] for step in steps] == list(range(7))
    held = end["state"]["rea_state"]["entities"]
    assert [entity["fields"]["title"] for entity in held] == ["Dunes II", "Reefs", "Dunes"]
    assert {v["tool"]: v["reason"] for v in end["verdicts"]} == {"post_books": None, "patch_books_by_id": "unconfirmed"}
    text = run("replay", capture, "--until", 6).stdout
    assert "patch_books_by_id  withheld, unconfirmed" in text.partition("Verdicts as of record 6")[2]


def test_until_counts_in_the_order_in_which_records_began(tmp_path):
    story = Story().get("/api/books", [book(1, "Tides")])
    story.get("/api/books/1", book(1, "Tides"), at=story.now - 60)

    assert [line.get("ordinal") for line in lines(story.write(tmp_path / "c.har"), "--until", 1)] == [1, None]


@pytest.mark.parametrize(
    ("option", "value", "ordinals"),
    [
        ("--tool", "post_books", [3, 4, 5]),
        ("--entity", "/api/books/2", [2, 8, 9]),
        ("--entity", "/api/books/1", [1, 6, 7]),
    ],
)
def test_a_filter_keeps_the_records_that_bear_on_it(capture, option, value, ordinals):
    assert [line["ordinal"] for line in lines(capture, option, value)] == ordinals


def test_stepping_moves_both_ways_and_shows_an_entity_as_of_each_record(capture):
    typed = ["", "f", "e /api/books/1", "b", "e /api/books/1", "g 99", "g 10", "n", "s", "q", "b"]
    result = run("replay", capture, "--step", input="\n".join(typed))

    replies = dict(enumerate(result.stdout.split("\n[")[1:]))
    assert [reply.partition("]")[0] for reply in replies.values()] == [
        "0",
        "1",
        "7",
        "7",
        "6",
        "6",
        "6",
        "10",
        "10",
        "10",
    ]
    assert 'title  "Tides"' in replies[2]
    assert 'title  "Dunes II"' in replies[4]
    assert "no record 99" in replies[5]
    assert "last record" in replies[7]
    assert "Verdicts as of record 10" in replies[8]
    assert result.exit_code == 0


def test_a_journal_replays_to_the_served_state_without_its_capture(capture, tmp_path):
    with InProcess(rea_sim.load(capture), journal=tmp_path) as server:
        other = server.episode()
        for title, under in ("Kelp", ""), ("Moss", other), ("Fern", ""):
            server.request("POST", f"{under}/api/books", json={"title": title})
        served = server.state()
    del served["rea_state"]["progress"]

    assert replay_journal(tmp_path)[-1].state() == served
    made = [(line["ordinal"], line["changes"][0]["after"]["title"]) for line in lines(tmp_path)]
    assert made == [
        (1, "Kelp"),
        (2, "Fern"),
    ]
    text = run("replay", tmp_path / "journal.jsonl", "--episode", other.rpartition("/")[2]).stdout
    assert "Moss" in text
    assert "Kelp" not in text
    assert "it holds default and " in run("replay", tmp_path, "--episode", "absent").stderr
