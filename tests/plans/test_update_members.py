"""The members that an update accepts, and what it stores of them."""

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, outcome, refusal, send, serving, uuid
from support.story import START, iso

ONE, TWO = f"{NOTES}/11", f"{NOTES}/12"
FIGS = {"title": "Figs"}
CALLED = iso(START + 20)


def test_a_put_requires_every_recorded_member():
    episode = serving(Shelf(notes(size=1)).update(11, {**FIGS, "size": 5}, method="PUT"), "PUT", ONE)
    assert "size" in refusal(episode, "PUT", TWO, FIGS)


@pytest.mark.parametrize("method", ["PATCH", "POST"])
def test_a_patch_or_post_requires_one_member_and_keeps_the_rest(method):
    episode = serving(Shelf(notes(size=1)).update(11, {**FIGS, "size": 5}, method=method), method, ONE)
    refusal(episode, method, TWO, {})
    assert send(episode, method, TWO, {"size": 9}) == {"id": 12, "title": "Apples", "size": 9}


@pytest.mark.parametrize("body", [{"notify": True}, {"size": 2}, {"title": 7}, {"title": None}, ["Figs"]], ids=str)
def test_a_member_unshown_unsent_or_of_another_type_is_refused(body):
    story = Shelf(notes(size=1)).update(11, {**FIGS, "notify": True}, FIGS)
    refusal(serving(story, "PATCH", ONE), "PATCH", TWO, body)


def test_a_member_stored_differently_is_taken_as_recorded_and_stores_what_was_recorded():
    episode = serving(Shelf(notes(colour="000")).update(11, {"colour": "#A0F"}, {"colour": "a0f"}), "PATCH", ONE)
    assert send(episode, "PATCH", TWO, {"colour": "#A0F"})["colour"] == "a0f"
    assert "#A0F" in refusal(episode, "PATCH", TWO, {"colour": "#FFF"})


def test_a_member_that_names_a_nested_object_is_taken_only_as_recorded():
    story = Shelf(notes(bed_id=3, bed={"id": 3, "name": "North"})).update(11, {**FIGS, "bed_id": 3})
    episode = serving(story, "PATCH", ONE)
    refusal(episode, "PATCH", TWO, {"bed_id": 4})
    assert send(episode, "PATCH", TWO, {**FIGS, "bed_id": 3})["title"] == "Figs"


def test_the_identity_member_must_be_the_id_in_the_path():
    episode = serving(Shelf().update(11, {"id": 11, **FIGS}, method="PUT"), "PUT", ONE)
    assert send(episode, "PUT", TWO, {"id": 12, **FIGS}) == {"id": 12, **FIGS}
    refusal(episode, "PUT", TWO, {"id": 11, **FIGS})


def test_an_ignored_identity_is_taken_as_recorded_and_stores_nothing():
    episode = serving(Shelf().update(11, {"id": 0, **FIGS}, FIGS), "PATCH", ONE)
    assert send(episode, "PATCH", TWO, {"id": 0, **FIGS}) == {"id": 12, **FIGS}
    refusal(episode, "PATCH", TWO, {"id": 5, **FIGS})


def test_a_stored_id_that_changed_is_unexplained():
    story = Shelf().patch(ONE, {"id": 70, **FIGS}, {"id": 70, **FIGS}).get(f"{NOTES}/70", {"id": 70, **FIGS})
    assert outcome(story, "PATCH", ONE) == "unexplained-change"


@pytest.mark.parametrize(("first", "second"), [(11, 0), (0, 12), (0, -1)])
def test_calls_that_use_the_identity_member_in_two_ways_are_unexplained(first, second):
    story = Shelf().update(11, {"id": first, **FIGS}, FIGS).update(12, {"id": second, **FIGS}, FIGS)
    assert outcome(story, "PATCH", ONE) == "unexplained-change"


@pytest.mark.parametrize(("first", "second"), [("Figs", "something else"), ("something else", "Dates")])
def test_a_member_echoed_once_and_stored_otherwise_once_is_unexplained(first, second):
    story = Shelf().update(11, FIGS, {"title": first}).update(12, {"title": "Dates"}, {"title": second})
    assert outcome(story, "PATCH", ONE) == "unexplained-change"


def test_a_member_fixed_at_two_values_is_unexplained():
    story = Shelf().update(11, FIGS, {"title": "One"}).update(12, {"title": "Dates"}, {"title": "Another"})
    assert outcome(story, "PATCH", ONE) == "unexplained-change"


def test_an_update_that_a_read_shows_dropped_a_field_is_unexplained():
    story = Shelf(notes(size=1))
    story.held[11] = {"id": 11}
    assert outcome(story.update(11, FIGS, method="PUT"), "PUT", ONE) == "unexplained-change"


def test_a_member_replaced_by_a_fresh_uuid_takes_any_value():
    story = Shelf(notes(version=uuid)).update(11, {**FIGS, "version": uuid(0)}, {**FIGS, "version": uuid("new")})
    version = send(serving(story, "PATCH", ONE), "PATCH", TWO, {**FIGS, "version": "whatever"})["version"]
    assert len(version) == 36
    assert version not in (uuid(1), uuid("new"))


def test_a_uuid_stored_in_another_case_is_not_fresh():
    story = Shelf(notes(ref=uuid)).update(11, {"ref": uuid("new").upper()}, {"ref": uuid("new")})
    assert send(serving(story, "PATCH", ONE), "PATCH", TWO, {"ref": uuid("new").upper()})["ref"] == uuid("new")


def test_a_member_that_a_later_call_first_stores_keeps_that_type():
    story = Shelf().update(11, FIGS).update(12, {"size": 4})
    episode = serving(story, "PATCH", ONE)
    send(episode, "PATCH", ONE, {"size": 9})
    refusal(episode, "PATCH", ONE, {"size": "9"})


def same_second(**fields):
    """The first note's clocks name the second in which the update runs."""
    return Shelf(notes(**{name: lambda n, at=at: LONG_AGO if n else at for name, at in fields.items()}))


def test_a_held_clock_must_be_sent_as_held_and_is_stamped():
    episode = serving(same_second(saved=CALLED).update(11, {**FIGS, "saved": CALLED}), "PATCH", ONE)
    refusal(episode, "PATCH", TWO, {**FIGS, "saved": CALLED})
    refusal(episode, "PATCH", TWO, FIGS)
    assert send(episode, "PATCH", TWO, {**FIGS, "saved": LONG_AGO})["saved"] == iso(START + 32)


def test_two_such_clocks_are_both_echoes():
    story = same_second(saved=CALLED, due=CALLED).update(11, {**FIGS, "saved": CALLED, "due": CALLED})
    note = send(serving(story, "PATCH", ONE), "PATCH", TWO, {"saved": CALLED, "due": CALLED})
    assert (note["saved"], note["due"]) == (CALLED, CALLED)


def test_a_sent_clock_of_another_second_is_an_echo():
    story = Shelf(notes(saved=LONG_AGO)).update(11, {**FIGS, "saved": LONG_AGO})
    assert send(serving(story, "PATCH", ONE), "PATCH", TWO, {"saved": CALLED})["saved"] == CALLED


def test_an_unsent_clock_of_the_same_second_leaves_the_plan_unconfirmed():
    assert outcome(same_second(saved=CALLED).update(11, FIGS), "PATCH", ONE) == "unconfirmed"


@pytest.mark.parametrize("name", ["createdAt", "row_created_timestamp"])
def test_a_creation_clock_of_the_same_second_raises_no_doubt(name):
    episode = serving(same_second(**{name: CALLED}).update(11, FIGS), "PATCH", ONE)
    assert send(episode, "PATCH", TWO, FIGS)[name] == LONG_AGO


def test_another_call_that_shows_the_stamp_settles_it():
    story = same_second(saved=CALLED).update(11, FIGS)
    story.update(12, {"title": "Dates"}, {"title": "Dates", "saved": story.clock()})
    assert send(serving(story, "PATCH", ONE), "PATCH", f"{NOTES}/13", FIGS)["saved"] == iso(START + 47)
