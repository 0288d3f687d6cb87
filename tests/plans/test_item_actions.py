"""A write to an item's path and one more word."""

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, outcome, refusal, send, serving, verdict
from support.story import NOTHING

ARCHIVE = f"{NOTES}/11/archive"
SET = {"archived": True}


def shelf(**fields):
    return Shelf(notes(archived=lambda n: n == 2, **fields))


@pytest.mark.parametrize("answer", [None, NOTHING], ids=["entity", "nothing"])
@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH"])
def test_an_action_that_once_found_its_value_set_is_served(method, answer):
    story = shelf().act(11, "archive", SET, answer, method=method).act(11, "archive", SET, answer, method=method)
    assert verdict(story.load(), method, ARCHIVE).effect == "update"
    episode = serving(story, method, ARCHIVE)
    send(episode, method, f"{NOTES}/12/archive")
    send(episode, method, f"{NOTES}/12/archive")
    assert [note["archived"] for note in send(episode, "GET", NOTES)] == [False, True, True]


def test_the_call_that_finds_the_value_set_may_come_first():
    episode = serving(shelf().act(13, "archive", SET).act(11, "archive", SET), "POST", ARCHIVE)
    assert send(episode, "POST", f"{NOTES}/12/archive")["archived"] is True


def test_one_change_cannot_tell_a_set_from_a_toggle():
    assert outcome(shelf().act(11, "archive", SET), "POST", ARCHIVE) == "unconfirmed"


def test_two_changes_from_one_value_do_not_show_what_a_repeat_does():
    env = shelf().act(11, "archive", SET).act(12, "archive", SET).load()
    refusal(env.episode(), "POST", f"{NOTES}/13/archive")


def test_an_action_that_sets_nothing_is_unconfirmed():
    assert outcome(shelf().act(11, "archive", {}).act(11, "archive", {}), "POST", ARCHIVE) == "unconfirmed"


def test_an_action_that_only_stamps_a_clock_is_unconfirmed():
    story = shelf(updated=LONG_AGO)
    story.act(11, "archive", {"updated": story.clock()}).act(11, "archive", {"updated": story.clock()})
    assert outcome(story, "POST", ARCHIVE) == "unconfirmed"


def test_an_action_stamps_clocks_beside_what_it_sets():
    story = shelf(updated=LONG_AGO)
    story.act(11, "archive", {**SET, "updated": story.clock()}).act(11, "archive", {"updated": story.clock()})
    assert send(serving(story, "POST", ARCHIVE), "POST", f"{NOTES}/12/archive")["updated"] > story.clock()[:16]


@pytest.mark.parametrize(
    ("old", "new"), [({"a": 1}, {"a": 5}), ([], ["old"]), (LONG_AGO, "2031-05-05T00:00:00Z")], ids=str
)
def test_a_changed_object_list_or_instant_has_no_rule(old, new):
    story = shelf(extra=old).act(11, "archive", {**SET, "extra": new}).act(11, "archive", {})
    assert outcome(story, "POST", ARCHIVE) == "unexplained-change"


@pytest.mark.parametrize(
    "more",
    [
        {"status": 201},
        {"answer": {"id": 70, "text": "A remark"}},
        {"answer": {"id": 11, "archived": True}},
        {"answer": {"ok": True}},
        {"answer": {"note": {"id": 11, "title": "Pears", "archived": True}}},
    ],
    ids=["201", "another entity", "some fields", "an acknowledgement", "another place"],
)
def test_a_call_that_answers_anything_else_is_no_action(more):
    found = verdict(shelf().act(11, "archive", SET, **more).load(), "POST", ARCHIVE)
    assert (found.effect, found.reason) == ("none", "no-state-target")


@pytest.mark.parametrize("word", ["delete", "remove", "destroy"])
def test_a_deleting_word_is_no_action(word):
    story = shelf().post(f"{NOTES}/11/{word}", NOTHING, NOTHING, 204).remove(11).read(11)
    assert verdict(story.load(), "POST", f"{NOTES}/11/{word}").effect == "delete"


def test_a_word_that_names_a_collection_is_no_action():
    story = shelf().get("/api/tags", [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}])
    assert verdict(story.act(11, "tags", SET).act(11, "tags", SET).load(), "POST", f"{NOTES}/11/tags").effect == "none"


def test_an_action_is_not_observed_in_a_read_that_another_write_awaits():
    story = shelf().update(11, {"title": "Figs"}, read=False).act(11, "archive", SET, NOTHING, status=204, read=False)
    env = story.get(f"{NOTES}/11", story.held[11]).load()
    assert verdict(env, "PATCH", f"{NOTES}/11").served
    assert verdict(env, "POST", ARCHIVE).reason == "no-observation"


def test_an_action_is_not_observed_in_a_list():
    story = shelf().act(11, "archive", SET, NOTHING, status=204, read=False).read().read()
    assert outcome(story, "POST", ARCHIVE) == "no-observation"
