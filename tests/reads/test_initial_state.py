"""The types and entities that a capture starts from."""

import pytest

from support.gate import NOTES, call, entities, ids, note, notes, types, uid, view
from support.story import Story

ONE, TWO, THINGS = f"{NOTES}/1", f"{NOTES}/2", "/api/things"


def identity(*bodies):
    story = Story()
    for body in bodies:
        story.get(THINGS, body)
    return types(story.load()).get(THINGS)


def held(story):
    return {entity["id"]: entity["fields"] for entity in entities(story.load().episode())}


def test_an_entity_has_a_type_a_collection_and_its_citations():
    path = "/api/teams/11/notes"
    (entity,) = entities(Story().get(path, [note(1)]).get(f"{path}/1", note(1, text="Long")).load().episode())
    assert entity.pop("type").startswith("/api/teams/{")
    assert entity == {"collection": path, "id": "1", "fields": note(1, text="Long"), "record_ordinals": [0, 1]}


def test_the_identity_is_the_field_that_repeats_the_path():
    story = Story().get(THINGS, listed := [{"id": 1, "number": 70}, {"id": 2, "number": 80}])
    assert types(story.get(f"{THINGS}/70", listed[0]).load()) == {THINGS: "number"}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([{"name": "a", "uid": "x", "id": 1}, {"name": "b", "uid": "y", "id": 2}], "id"),
        ([{"name": "a", "slug": "x", "id": 1}, {"name": "b", "slug": "y", "id": 1}], "slug"),
        ([{"thingId": 1, "name": "a"}, {"thingId": 2, "name": "b"}], "name"),
        ([{"z_id": 1, "aId": 5}, {"aId": 6, "z_id": 2}], "z_id"),
        ([{"orgId": 1, "userId": 5}, {"orgId": 1, "userId": 6}], "userId"),
        ([{"aId": 1, "bId": "x"}, {"aId": None, "bId": "y"}], "bId"),
        ([{"aId": 1, "bId": "x"}, {"bId": "y"}], "bId"),
        ([{"userId": 5, "role": "admin"}], None),
        ([{"paid": 5}, {"paid": 6}], None),
    ],
)
def test_listed_items_are_identified_by_a_usual_name_and_else_by_a_suffix(items, expected):
    assert identity(items) == expected


def test_an_empty_recording_constrains_no_identity():
    story = Story().get("/api/teams/11/members", []).get("/api/teams/22/members", [{"userId": 5}, {"userId": 6}])
    assert list(types(story.load()).values()) == ["userId"]


def test_lone_items_of_several_recordings_prove_no_suffix():
    story = Story().get("/api/teams/11/members", [{"userId": 5}]).get("/api/teams/22/members", [{"userId": 6}])
    assert view(story.load(), "GET /api/teams/11/members") == "path-varies"


def test_a_usual_name_chooses_among_the_arrays_of_an_envelope():
    assert identity({"links": [{"linkId": 1}, {"linkId": 2}], "things": [{"id": 7}]}) == "id"
    assert identity({"owners": [{"ownerId": 1}], "things": [{"thingId": 7}, {"thingId": 8}]}) == "thingId"


@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: {"posts": items}])
@pytest.mark.parametrize("slash", ["", "/"])
def test_an_item_in_a_one_element_array_merges_with_its_list(wrap, slash):
    a, b = uid(1), uid(2)
    story = Story().get(f"/api/posts{slash}", wrap([note(a), note(b)]))
    episode = story.get(f"/api/posts/{a}{slash}", wrap([note(a)])).load().episode()
    assert [entity["record_ordinals"] for entity in entities(episode)] == [[0, 1], [0]]
    assert call(episode, f"GET /api/posts/{b}{slash}").body == wrap([note(b)])


def test_an_object_comes_before_a_one_element_array():
    assert held(Story().get(ONE, {"history": [{"id": 1, "was": "x"}], "note": note(1)})) == {"1": note(1)}


def test_a_one_element_array_that_does_not_repeat_the_path_under_a_usual_name_is_no_item():
    assert view(Story().get(f"{THINGS}/5", [{"id": 9, "owner": 5}]).load(), f"GET {THINGS}/5") != "item"


def test_state_order_is_that_of_first_sighting_and_citations_follow_the_timeline():
    story = Story().get(TWO, note(2)).get(f"{NOTES}?mine=1", [note(1), note(2)]).get(f"{NOTES}/3", note(3))
    story.get(TWO, note(2), at=story.now - 60)
    found = entities(story.load().episode())
    assert [(entity["id"], entity["record_ordinals"]) for entity in found] == [("2", [3, 0, 1]), ("1", [1]), ("3", [2])]


def test_a_whole_line_that_asks_for_no_order_orders_its_collection():
    story = Story().get(TWO, note(2)).get(f"{NOTES}?sort=-id", [note(3), note(2), note(1)])
    episode = story.get(NOTES, [note(1), note(3), note(2)]).load().episode()
    answer = call(episode, f"GET {NOTES}")
    assert (ids(answer), answer.state["source"]) == ([1, 3, 2], "state")


def test_an_entity_is_initial_unless_an_earlier_write_could_have_reached_it():
    story = Story().get(ONE, note(1)).post(f"{ONE}/comments", {"text": "Hi"}, {"ok": True}).get(TWO, note(2))
    story.post(f"{NOTES}/3/comments", {"text": "Ho"}, {"ok": True}).get(f"{NOTES}/3", note(3))
    assert list(held(story)) == ["1", "2"]


def test_nothing_first_seen_after_a_write_that_names_no_entity_is_initial():
    story = Story().get(ONE, note(1)).post(f"{NOTES}/import", {"file": "a.csv"}, {"ok": True}).get(TWO, note(2))
    assert list(held(story)) == ["1"]


def test_a_capture_that_begins_with_a_create_starts_from_what_it_did_not_make():
    story = Story().post(NOTES, {"title": "Note 3"}, note(3)).get(NOTES, [note(1), note(2), note(3)])
    assert list(held(story)) == ["1", "2"]


def test_a_read_that_had_not_ended_when_a_write_began_is_not_initial():
    story = Story().get(ONE, note(1)).get(TWO, note(2, "Edited"), takes=8)
    assert list(held(story.patch(TWO, {"title": "Edited"}, note(2, "Edited")))) == ["1"]


@pytest.mark.parametrize(("path", "status"), [("/api/mail/send", 200), (NOTES, 422), (f"{NOTES}/search", 200)])
def test_a_write_elsewhere_a_failed_one_and_a_query_leave_reads_initial(path, status):
    assert list(held(Story().post(path, {"q": "a"}, {"ok": True}, status).get(ONE, note(1)))) == ["1"]


def test_a_create_elsewhere_ends_the_initial_reads_that_show_its_id():
    story = Story().get(f"{NOTES}/{uid(1)}", note(uid(1))).post("/api/drafts", {"title": "A"}, {"id": uid(2)})
    assert list(held(story.get(f"{NOTES}/{uid(2)}", note(uid(2))))) == [uid(1)]


def test_any_write_across_which_reads_differ_ends_the_initial_reads():
    story = Story().get(ONE, note(1)).post("/api/mail/send", {"to": "ada"}, {"ok": True}).get(ONE, note(1, done=True))
    assert held(story) == {"1": note(1)}


def test_an_item_value_wins_and_a_list_keeps_its_own():
    episode = Story().get(ONE, note(1, "In full")).get(NOTES, [note(1, "In…"), note(2)]).load().episode()
    assert entities(episode)[0]["fields"]["title"] == "In full"
    answer = call(episode, f"GET {NOTES}")
    assert (answer.body, answer.state["source"]) == ([note(1, "In…"), note(2)], "state")


def test_a_field_that_changes_with_no_write_is_volatile():
    episode = Story().get(ONE, note(1, heat=3)).get(ONE, note(1, heat=8)).load().episode()
    assert episode.state()["rea_state"]["types"][0]["volatile_fields"] == ["heat"]
    assert call(episode, f"GET {ONE}").state["view"] == "item"


def test_the_evidence_id_follows_the_records():
    assert notes().load().evidence_id == notes().load().evidence_id != notes().get(ONE, note(1)).load().evidence_id
