"""How the gate applies recorded writes, and what a write that it cannot model puts in doubt."""

import pytest

from support.gate import GONE, NOTES, call, note, notes, reason, uid, verdict
from support.story import Story

ONE, TWO, THREE = (f"{NOTES}/{n}" for n in (1, 2, 3))
CREATE, UPDATE, DELETE = f"POST {NOTES}", f"PATCH {ONE}", f"DELETE {ONE}"


def edit(story, id, title):
    return story.patch(f"{NOTES}/{id}", {"title": title}, note(id, title))


def confirmed():
    return edit(notes(), 1, "Edited").get(ONE, note(1, "Edited"))


@pytest.mark.parametrize("status", [400, 409, 500])
def test_a_failed_write_changes_nothing(status):
    story = confirmed().patch(ONE, {"title": "Refused"}, GONE, status).get(ONE, note(1, "Edited"))
    assert reason(story.load(), UPDATE) == "served"


def test_a_failed_write_excuses_nothing():
    story = edit(notes(), 1, "Edited").post(f"{ONE}/comments", {"text": "Hi"}, GONE, 400)
    assert reason(story.get(ONE, note(1, "Edited", done=True)).load(), UPDATE) == "contradicted"


def test_a_create_is_checked_under_the_identity_that_it_recorded():
    story = notes().post(NOTES, {"title": "Third"}, note(3, "Third")).post(NOTES, {"title": "Far"}, note(40, "Far"))
    found = verdict(story.get(f"{NOTES}/40", note(40, "Far")).load(), CREATE)
    assert (found.served, found.checked_record_ordinals) == (True, (story.last,))


def test_an_update_is_checked_on_the_value_that_the_application_stored():
    story = notes().patch(ONE, {"title": " Padded "}, note(1, "Padded")).get(ONE, note(1, "Padded"))
    assert reason(story.load(), UPDATE) == "served"


def test_a_call_with_another_query_reaches_its_outcome_without_attribution():
    story = confirmed()
    first = story.last
    story.patch(f"{TWO}?close=1", {"title": "Shut"}, note(2, "Shut", done=True)).get(TWO, note(2, "Shut", done=True))
    found = verdict(story.load(), UPDATE)
    assert (found.served, found.checked_record_ordinals) == (True, (first,))


def test_an_update_of_an_unknown_entity_adds_nothing_to_a_built_plan():
    story = confirmed().post(f"{TWO}/comments", {"text": "Hi"}, {"ok": True})
    story.patch(TWO, {"title": "Later"}, note(2, "Later", done=True)).get(TWO, note(2, "Later", done=True))
    env = story.load()
    assert verdict(env, UPDATE).checked_record_ordinals == (4,)
    assert call(env.episode(), f"PATCH {TWO}", {"title": "Mine"}).body == note(2, "Mine")


@pytest.mark.parametrize("odd", ["sequence", "clock", "unique", None])
def test_a_later_create_must_generate_values_in_the_same_form(odd):
    def made(id, at, **odds):
        return note(id, **{"number": 100 + id, "made_at": at, "ref": uid(id), **odds})

    story = Story().get(NOTES, held := [made(1, "2020-01-01T00:00:00Z"), made(2, "2020-01-02T00:00:00Z")])
    third = made(3, story.clock())
    story.post(NOTES, {"title": "Note 3"}, third).get(NOTES, [*held, third])
    odds = {"sequence": {"number": 57}, "clock": {"made_at": story.clock(3)}, "unique": {"ref": "plain"}, None: {}}
    fourth = {**made(4, story.clock()), **odds[odd]}
    story.post(NOTES, {"title": "Note 4"}, fourth).get(NOTES, [*held, third, fourth])
    assert reason(story.load(), CREATE) == ("unexplained-change" if odd else "served")


@pytest.mark.parametrize("read_back", [False, True])
def test_a_create_outside_its_tied_collection_neither_confirms_nor_contradicts_it(read_back):
    ours, theirs = "/api/teams/11/notes", "/api/teams/22/notes"
    a, b, c, d = (note(id, home=f"/teams/{'11/board' if id % 2 else '22/wall'}") for id in (1, 2, 3, 4))
    story = Story().get(ours, [a]).get(theirs, [b]).post(ours, {"title": "Note 3"}, c)
    story = story.get(ours, [a, c]) if read_back else story
    story.post(theirs, {"title": "Note 4"}, d).get(f"{theirs}/4", d)
    assert reason(story.load(), f"POST {ours}") == ("served" if read_back else "unconfirmed")


def test_a_silent_later_update_is_not_observed_by_a_view_without_its_clock():
    old = "2020-01-01T00:00:00Z"
    story = Story().get(NOTES, [note(1), note(2)]).get(ONE, note(1, updated_at=old)).get(TWO, note(2, updated_at=old))
    edited = note(1, "Edited", updated_at=story.clock())
    story.patch(ONE, {"title": "Edited"}, edited).get(ONE, edited)
    story.patch(TWO, {"title": "Quiet"}, status=204).get(NOTES, [note(1, "Edited"), note(2, "Quiet")])
    assert reason(story.load(), UPDATE) == "served"


UNMODELLED = {
    "below the item": lambda story: story.post(f"{ONE}/comments", {"text": "Hi"}, {"ok": True}),
    "below an item not held": lambda story: story.post(f"{NOTES}/77/comments", {"text": "Hi"}, {"ok": True}),
    "redirected": lambda story: story.put(ONE, {"done": True}, status=303),
    "unanswered": lambda story: story.put(ONE, {"done": True}, status=0),
    "at the collection": lambda story: story.put(NOTES, {"done": True}, {"ok": True}),
    "above the collection": lambda story: story.post("/api", {"done": True}, {"ok": True}, 200),
}


@pytest.mark.parametrize("where", UNMODELLED)
def test_an_unmodelled_write_excuses_what_it_may_have_changed(where):
    story = UNMODELLED[where](edit(confirmed(), 1, "Again")).get(ONE, note(1, "Again", done=True))
    assert reason(story.load(), UPDATE) == "served"


@pytest.mark.parametrize("path", [f"{TWO}/comments", "/api/mail/send"])
def test_an_unmodelled_write_elsewhere_excuses_nothing(path):
    story = edit(confirmed(), 1, "Again").post(path, {"text": "Hi"}, {"ok": True})
    found = verdict(story.get(ONE, note(1, "Again", done=True)).load(), UPDATE)
    assert (found.reason, found.contradicted_by) == ("contradicted", story.last)


@pytest.mark.parametrize("where", ["at the collection", "above the collection"])
def test_a_collection_is_checked_again_after_an_unmodelled_write_to_it(where):
    story = UNMODELLED[where](notes()).get(NOTES, [note(1), note(2)])
    story.post(NOTES, {"title": "Note 3"}, note(3)).get(NOTES, [note(1), note(2), note(3)])
    assert reason(story.load(), CREATE) == "served"


def test_an_unmodelled_write_at_one_collection_leaves_its_sibling_checked():
    ours, theirs = "/api/teams/11/notes", "/api/teams/22/notes"
    story = Story().get(ours, [note(1)]).get(theirs, [note(2)]).put(theirs, {"done": True}, {"ok": True})
    story.post(ours, {"title": "Note 3"}, note(3)).get(ours, [note(1), note(3)])
    assert reason(story.load(), f"POST {ours}") == "served"


@pytest.mark.parametrize("path", ["/api/teams/a:1/notes", "/api/teams/a:1"])
def test_an_unmodelled_write_reaches_a_collection_under_its_other_spelling(path):
    held = "/api/teams/a%3A1/notes"
    story = Story().get(held, [note(1)]).get("/api/teams/b%3A2/notes", [note(2)])
    story.put(path, {"done": True}, {"ok": True}).post(held, {"title": "Note 3"}, note(3))
    assert reason(story.get(held, [note(1, done=True), note(3)]).load(), f"POST {held}") == "served"


def test_an_item_read_shows_an_unknown_entity_again():
    story = UNMODELLED["below the item"](notes()).get(ONE, note(1, done=True))
    story.patch(ONE, {"title": "Edited"}, note(1, "Edited", done=True)).get(ONE, note(1, "Edited", done=True))
    env = story.load()
    assert call(env.episode(), f"PATCH {TWO}", {"title": "Mine"}).body == note(2, "Mine")


def test_a_failed_read_leaves_an_entity_unknown():
    story = UNMODELLED["below the item"](edit(notes(), 1, "Edited")).get(ONE, GONE, 500)
    found = verdict(story.get(ONE, note(1, "Edited", done=True)).load(), UPDATE)
    assert (found.served, found.checked_record_ordinals) == (True, (story.last,))


def test_a_write_before_an_unmodelled_one_is_not_confirmed_by_a_read_without_what_it_sent():
    story = UNMODELLED["below the item"](edit(notes(), 1, "Edited")).get(ONE, note(1, "Other"))
    assert reason(story.load(), UPDATE) in ("unconfirmed", "contradicted")


def test_a_volatile_member_shows_nothing_of_a_write_before_an_unmodelled_one():
    story = Story().get(ONE, note(1, heat=3)).get(ONE, note(1, heat=8)).patch(ONE, {"heat": 20}, note(1, heat=20))
    story = UNMODELLED["below the item"](story).get(ONE, note(1, heat=20))
    assert reason(story.load(), UPDATE) == "unconfirmed"


@pytest.mark.parametrize(("path", "status"), [("/api/import", 200), (f"{ONE}/copies", 201), ("/api/upload", 302)])
def test_an_entity_that_an_unmodelled_write_made_is_adopted(path, status):
    story = notes().post(path, {"file": "a.csv"}, {"ok": True}, status).get(f"{NOTES}/9", note(9))
    env = edit(story, 9, "Edited").get(f"{NOTES}/9", note(9, "Edited")).load()
    assert verdict(env, UPDATE).checked_record_ordinals == (story.last,)
    assert reason(env, UPDATE) == "served"
    assert [item["id"] for item in call(env.episode(), f"GET {NOTES}").body] == [1, 2]


def test_an_entity_is_not_adopted_without_an_unmodelled_write():
    story = confirmed()
    edit(story, 2, "Also").get(TWO, note(2, "Also")).post(NOTES, {"title": "Note 3"}, note(3))
    story.get(THREE, note(3)).get(f"{NOTES}/9", note(9))
    assert reason(story.load(), CREATE) == "side-effect"


def test_a_deleted_entity_is_never_adopted_back():
    story = notes().delete(ONE).post("/api/import", {"file": "a.csv"}, {"ok": True}, 200).get(ONE, note(1))
    assert reason(story.load(), DELETE) == "contradicted"


def test_a_capture_without_times_is_gated_in_the_order_of_its_file():
    story = confirmed()
    story.post(NOTES, {"title": "Note 3"}, note(3)).get(THREE, note(3))
    for entry in story.entries:
        del entry["startedDateTime"]
    env = story.load()
    assert (reason(env, UPDATE), reason(env, CREATE)) == ("served", "served")


def test_records_are_gated_in_the_order_of_their_starts():
    story = confirmed()
    story.entries.reverse()
    assert verdict(story.load(), UPDATE).checked_record_ordinals == (0,)


def test_an_unmodelled_write_at_the_collection_does_not_excuse_an_update_after_it():
    story = edit(UNMODELLED["at the collection"](notes()), 1, "Edited").get(ONE, note(1, "Edited", done=True))
    assert reason(story.load(), UPDATE) in ("contradicted", "unconfirmed")


def test_a_delete_of_an_entity_not_held_is_not_confirmed_by_its_absence():
    assert reason(notes().delete(f"{NOTES}/77").get(f"{NOTES}/77", GONE, 404).load(), DELETE) != "served"


def test_a_document_write_at_another_path_neither_confirms_nor_contradicts():
    ours, theirs = "/api/users/7/prefs", "/api/users/8/prefs"
    story = Story().get(ours, {"theme": "light"}).patch(ours, {"theme": "dark"}, status=204)
    story.patch(theirs, {"theme": "blue"}, status=204).get(ours, {"theme": "dark"})
    assert reason(story.load(), f"PATCH {ours}") == "served"


def test_an_outcome_that_leaves_an_entity_incomplete_contradicts_its_create():
    story = Story().get(NOTES, [note(1), note(2)]).get(ONE, note(1, text="Long"))
    story.patch(ONE, {"title": "Edited"}, note(1, "Edited")).get(ONE, note(1, "Edited", text="Long"))
    story.post(NOTES, {"title": "Note 3"}, note(3)).get(NOTES, [note(1, "Edited"), note(2), note(3)])
    story.patch(f"{THREE}?force=1", {"title": "Forced"}, note(3, "Forced")).get(THREE, note(3, "Forced", text=""))
    assert reason(story.load(), CREATE) == "contradicted"
