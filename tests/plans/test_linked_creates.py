"""A POST whose path names no collection, and whose returned id is then read."""

import pytest

from support.plans import NOTES, Shelf, notes, outcome, refusal, send, serving, token, verdict
from support.story import NOTHING, Story

COMPOSE = "/api/compose"
NEW = {"id": token(3), "title": "Plums"}
ITEM = f"{NOTES}/{token(3)}"


def composed(story=None, answer=None, at=COMPOSE):
    story = story or Shelf(notes(id=token))
    return story.create({"title": "Plums"}, NEW, answer or {"id": token(3)}, at=at, status=200, read=False)


def read_back(story):
    return story.get(ITEM, NEW).read(token(3))


@pytest.mark.parametrize(
    "answer",
    [lambda id: {"id": id}, lambda id: {"ok": True, "note": {"id": id}}, lambda id: id, lambda id: {"made": id}],
    ids=["identity member", "object member", "scalar", "sole member"],
)
def test_it_creates_in_the_type_that_its_id_is_read_under(answer):
    episode = serving(read_back(composed(answer=answer(token(3)))), "POST", COMPOSE)
    answered = episode.request("POST", COMPOSE, {"title": "Figs"})
    assert (answered.state["view"], answered.state["collection"]) == ("create", NOTES)
    assert answered.body == answer(id := answered.state["id"])
    assert send(episode, "GET", f"{NOTES}/{id}") == {"id": id, "title": "Figs"}


def test_a_null_read_is_passed_over():
    assert verdict(read_back(composed().get(ITEM, None)).load(), "POST", COMPOSE).effect == "create"


def test_a_list_alone_does_not_link():
    assert outcome(composed().read().read(), "POST", COMPOSE) == "no-state-target"


def test_another_tools_write_before_the_read_breaks_the_link():
    story = read_back(composed().post("/api/publish", {"all": True}, NOTHING, 204))
    assert outcome(story, "POST", COMPOSE) == "no-state-target"


EARLIER = {
    "item": (ITEM, NEW),
    "list": (NOTES, [*notes(id=token), NEW]),
    "filtered list": (f"{NOTES}?shelf=top", {"hits": [{"uid": token(3)}]}),
    "no list": (f"{NOTES}?latest=1", {"latest": {"note": {"id": token(3)}}}),
}


@pytest.mark.parametrize("read", EARLIER)
def test_an_id_that_was_read_before_is_not_new(read):
    story = Shelf(notes(id=token)).delete("/api/cache").get(*EARLIER[read])
    assert outcome(read_back(composed(story)), "POST", COMPOSE) == "no-state-target"


def test_an_earlier_null_read_is_an_absence():
    assert outcome(read_back(composed(Shelf(notes(id=token)).get(ITEM, None))), "POST", COMPOSE) == "served"


def test_a_read_still_running_may_show_what_the_call_made():
    story = Shelf(notes(id=token)).get(ITEM, NEW, takes=8)
    assert verdict(read_back(composed(story)).load(), "POST", COMPOSE).effect == "create"


def test_a_short_id_links_to_a_type_that_was_read_before():
    plums = {"id": 14, "title": "Plums"}
    assert outcome(Shelf().create({"title": "Plums"}, plums, at=COMPOSE), "POST", COMPOSE) == "served"
    unseen = Story().post(COMPOSE, {"title": "Plums"}, plums).get(f"{NOTES}/14", plums).get(NOTES, [plums])
    assert outcome(unseen, "POST", COMPOSE) == "no-state-target"


def test_a_short_scalar_names_no_id():
    story = Shelf().create({"title": "Plums"}, {"id": 14, "title": "Plums"}, {"made": 14}, at=COMPOSE).read(14)
    assert outcome(story, "POST", COMPOSE) == "no-state-target"


def test_it_is_served_only_with_the_recorded_path_arguments():
    episode = serving(read_back(composed(at="/api/desks/41/compose")), "POST", "/api/desks/41/compose")
    refusal(episode, "POST", "/api/desks/42/compose", {"title": "Figs"})
    assert episode.request("POST", "/api/desks/%341/compose", {"title": "Figs"}).state["collection"] == NOTES


def test_its_path_fields_take_the_decoded_path_value():
    story = Shelf(notes(id=token, desk="17"))
    story.create({"title": "Plums"}, {**NEW, "desk": "41"}, at="/api/desks/41/compose")
    episode = serving(story, "POST", "/api/desks/41/compose")
    assert send(episode, "POST", "/api/desks/%341/compose", {"title": "Figs"})["desk"] == "41"


def test_a_recorded_call_with_other_path_arguments_confirms_nothing():
    story = composed(at="/api/desks/41/compose").get(ITEM, NEW)
    story.create(
        {"title": "Figs"}, {"id": token(4), "title": "Figs"}, {"id": token(4)}, at="/api/desks/42/compose", read=False
    )
    story.get(f"{NOTES}/{token(4)}", story.held[token(4)]).get(f"{NOTES}/{token(4)}", story.held[token(4)])
    assert outcome(story, "POST", "/api/desks/41/compose") == "unconfirmed"


def test_another_unseen_entity_is_not_taken_for_the_one_made():
    story = composed().get(f"{NOTES}/{token(9)}", {"id": token(9), "title": "Stray"}).get(ITEM, NEW).get(ITEM, NEW)
    episode = serving(story, "POST", COMPOSE)
    made = send(episode, "POST", COMPOSE, {"title": "Figs"})
    assert send(episode, "GET", f"{NOTES}/{made['id']}")["title"] == "Figs"
