"""Writes to a value that is no entity."""

import pytest

from support.plans import outcome, refusal, send, serving, verdict
from support.story import NOTHING, Story

PATH = "/api/preferences"
HELD = {"theme": "light", "rows": 20, "zone": "utc"}


def writing(method, sent, after, before=HELD, answer=NOTHING, path=PATH):
    return Story().get(path, before).call(method, path, sent, answer, 200).get(path, after)


@pytest.mark.parametrize("method", ["PATCH", "POST"])
def test_members_are_merged(method):
    episode = serving(writing(method, {"theme": "dark"}, {**HELD, "theme": "dark"}), method, PATH)
    answer = episode.request(method, PATH, {"theme": "sepia"})
    assert answer.state == {"source": "state", "view": "document-write", "path": PATH}
    assert send(episode, "GET", PATH) == {**HELD, "theme": "sepia"}


def test_a_put_replaces():
    episode = serving(writing("PUT", {"theme": "dark"}, {"theme": "dark"}), "PUT", PATH)
    send(episode, "PUT", PATH, {"theme": "sepia"})
    assert send(episode, "GET", PATH) == {"theme": "sepia"}


def test_a_put_that_kept_what_it_left_out_is_contradicted():
    story = writing("PUT", {"theme": "dark"}, {**HELD, "theme": "dark"})
    assert verdict(story.load(), "PUT", PATH).contradicted_by == story.last


@pytest.mark.parametrize(("method", "kept"), [("PATCH", HELD), ("PUT", {})])
def test_the_object_that_holds_most_of_the_members_is_the_one_written(method, kept):
    def document(inner):
        return {"theme": "system", "user": inner}

    sent = {"theme": "dark", "rows": 5}
    episode = serving(writing(method, sent, document({**kept, **sent}), document(HELD)), method, PATH)
    send(episode, method, PATH, {"theme": "sepia", "rows": 9})
    assert send(episode, "GET", PATH) == document({**kept, "theme": "sepia", "rows": 9})


def test_later_calls_write_at_the_first_calls_object():
    before = {"theme": "system", "user": HELD}
    story = writing(
        "PATCH", {"theme": "dark", "rows": 5}, {**before, "user": {**HELD, "theme": "dark", "rows": 5}}, before
    )
    episode = serving(story, "PATCH", PATH)
    send(episode, "PATCH", PATH, {"theme": "sepia"})
    assert send(episode, "GET", PATH) == {**before, "user": {**HELD, "theme": "sepia"}}


@pytest.mark.parametrize("body", [{"rows": "9"}, {"colour": "red"}, {}, [1]], ids=str)
def test_another_type_or_member_is_refused(body):
    refusal(serving(writing("PATCH", {"rows": 5}, {**HELD, "rows": 5}), "PATCH", PATH), "PATCH", PATH, body)


def test_a_recorded_member_of_another_type_is_unexplained():
    assert outcome(writing("PATCH", {"rows": "5"}, {**HELD, "rows": "5"}), "PATCH", PATH) == "unexplained-change"


def test_a_write_that_answered_with_the_document_answers_with_the_updated_one():
    after = {**HELD, "rows": 5}
    episode = serving(writing("PATCH", {"rows": 5}, after, answer=after), "PATCH", PATH)
    assert send(episode, "PATCH", PATH, {"rows": 9}) == {**HELD, "rows": 9}


def test_another_answer_is_repeated():
    episode = serving(writing("PATCH", {"rows": 5}, {**HELD, "rows": 5}, answer={"message": "saved"}), "PATCH", PATH)
    assert send(episode, "PATCH", PATH, {"rows": 9}) == {"message": "saved"}


def test_a_write_that_is_not_read_back_is_unconfirmed():
    assert outcome(Story().get(PATH, HELD).patch(PATH, {"rows": 5}), "PATCH", PATH) == "unconfirmed"


OWN, OTHER = "/api/desks/41/preferences", "/api/desks/42/preferences"


def test_it_is_served_only_at_the_held_path_in_either_spelling():
    episode = serving(writing("PATCH", {"rows": 5}, {**HELD, "rows": 5}, path=OWN), "PATCH", OWN)
    refusal(episode, "PATCH", OTHER, {"rows": 9})
    send(episode, "PATCH", "/api/desks/%341/preferences", {"rows": 9})
    assert send(episode, "GET", OWN)["rows"] == 9


def test_a_recorded_write_at_another_path_is_not_applied():
    story = writing("PATCH", {"rows": 5}, {**HELD, "rows": 5}, path=OWN).patch(OTHER, {"rows": 7})
    assert outcome(story.get(OWN, {**HELD, "rows": 5}), "PATCH", OWN) == "served"


def test_a_path_that_fits_a_document_and_an_action_is_a_document():
    story = Story().get("/api/desks/41", {"id": 41, "name": "Oak"}).get(OWN, HELD).put(OWN, {**HELD, "rows": 5})
    found = verdict(story.get(OWN, {**HELD, "rows": 5}).load(), "PUT", OWN)
    assert (found.effect, found.served) == ("document", True)
