"""The members that a create accepts freely, only as recorded, or not at all."""

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, refusal, send, serving, uuid


def creating(story, sent, **fields):
    story.create({"title": "Plums", **sent}, {"id": 14, "title": "Plums", **fields})
    return serving(story, "POST", NOTES)


def takes(episode, **members):
    return episode.request("POST", NOTES, {"title": "Figs", **members}).state["source"] == "state"


def test_every_accepted_member_is_required_in_its_json_type():
    episode = creating(Shelf(notes(size=lambda n: n or None)), {"size": 8}, size=8)
    assert "size" in refusal(episode, "POST", NOTES, {"title": "Figs"})
    assert "size" in refusal(episode, "POST", NOTES, {"title": "Figs", "size": "8"})
    assert takes(episode, size=2.5)


@pytest.mark.parametrize("member", [{"colour": "#AA00FF"}, {"notify": True}, {"never": 1}], ids=str)
def test_a_transformed_unshown_or_unsent_member_is_refused_by_naming_those_accepted(member):
    episode = creating(Shelf(notes(colour="000000")), {"colour": "#AA00FF", "notify": True}, colour="aa00ff!")
    assert "title" in refusal(episode, "POST", NOTES, {"title": "Figs", **member})
    assert send(episode, "POST", NOTES, {"title": "Figs"})["colour"] == "aa00ff!"


def test_a_member_that_two_calls_show_transformed_does_not_withhold_the_plan():
    story = Shelf(notes(colour="000000"))
    story.create({"title": "Plums", "colour": "teal"}, {"id": 14, "title": "Plums", "colour": "008080"})
    story.create({"title": "Kale", "colour": "navy"}, {"id": 15, "title": "Kale", "colour": "000080"})
    assert not takes(serving(story, "POST", NOTES), colour="red")


def test_a_member_that_is_copied_and_also_stored_otherwise_is_not_accepted():
    story = Shelf(notes(name="", label=""))
    assert not takes(creating(story, {"name": "plum tree"}, name="PT", label="plum tree"), name="fig tree")


def test_a_member_that_names_a_nested_object_is_taken_only_as_recorded():
    bed = {"id": 3, "name": "North"}
    episode = creating(Shelf(notes(bed_id=3, bed=bed)), {"bed_id": 3}, bed_id=3, bed=bed)
    assert (takes(episode, bed_id=3), takes(episode, bed_id=4)) == (True, False)


def staged(shown_at):
    return Shelf(notes(stage=lambda n: "live" if n else "draft", shown_at=shown_at))


def test_a_state_word_that_other_fields_go_with_is_taken_only_as_recorded():
    episode = creating(staged(lambda n: LONG_AGO if n else None), {"stage": "draft"}, stage="draft", shown_at=None)
    assert (takes(episode, stage="draft"), takes(episode, stage="live")) == (True, False)


def test_a_state_word_is_held_too_when_it_is_the_other_states_that_leave_the_field_null():
    story = staged(lambda n: None if n else LONG_AGO)
    assert not takes(creating(story, {"stage": "draft"}, stage="draft", shown_at=LONG_AGO), stage="live")


def test_a_word_that_no_field_goes_with_is_free():
    episode = creating(staged(lambda n: LONG_AGO if n == 1 else None), {"stage": "draft"}, stage="draft", shown_at=None)
    assert takes(episode, stage="live")


def test_a_word_that_no_entities_share_is_free():
    story = Shelf(notes(stage=lambda n: "abc"[n] * 4, shown_at=LONG_AGO))
    assert takes(creating(story, {"stage": "draft"}, stage="draft", shown_at=None), stage="live")


def test_a_state_word_is_free_once_the_calls_have_sent_another():
    story = staged(lambda n: LONG_AGO if n else None)
    story.create({"title": "Plums", "stage": "draft"}, {"id": 14, "title": "Plums", "stage": "draft", "shown_at": None})
    story.create({"title": "Kale", "stage": "held"}, {"id": 15, "title": "Kale", "stage": "held", "shown_at": None})
    assert takes(serving(story, "POST", NOTES), stage="held")


@pytest.mark.parametrize(
    ("member", "id", "field", "name", "held"),
    [
        ("bedId", lambda n: n + 1, "bedName", "North terrace", True),
        ("bed_id", lambda n: n + 1, "bed_title", "North terrace", True),
        ("bed", uuid, "bedName", "North terrace", True),
        ("bed", lambda n: n + 1, "bedName", "North terrace", False),
        ("bedId", lambda n: n + 1, "bedName", "North", False),
        ("bedId", lambda n: n + 1, "place", "North terrace", False),
    ],
    ids=["Id", "_id", "long id", "short id, no reference", "short name", "unrelated name"],
)
def test_a_member_whose_entity_a_constant_names_is_taken_only_as_recorded(member, id, field, name, held):
    story = Shelf(notes(**{member: id(1), field: "Elsewhere"}))
    story.get("/api/beds", [{"id": id(0), "name": name}, {"id": id(1), "name": "South terrace"}])
    episode = creating(story, {member: id(0)}, **{member: id(0), field: name})
    assert (takes(episode, **{member: id(0)}), takes(episode, **{member: id(1)})) == (True, not held)


@pytest.mark.parametrize(("stored", "held"), [("2031-05-04T22:00:00Z", True), ("2031-05-09T22:00:00Z", False)])
def test_a_date_that_a_constant_lies_close_to_is_taken_only_as_recorded(stored, held):
    story = Shelf(notes(dueDate="2029-01-01", due=LONG_AGO))
    episode = creating(story, {"dueDate": "2031-05-05"}, dueDate="2031-05-05", due=stored)
    assert (takes(episode, dueDate="2031-05-05"), takes(episode, dueDate="2032-01-01")) == (True, not held)
