"""Which writes a check confirms or contradicts, and the verdict that follows."""

import pytest

from support.gate import GONE, NOTES, call, ids, note, notes, reason, refusal, verdict
from support.story import Story

ONE, TWO, THREE = (f"{NOTES}/{n}" for n in (1, 2, 3))
CREATE, UPDATE, REPLACE, DELETE = f"POST {NOTES}", f"PATCH {ONE}", f"PUT {ONE}", f"DELETE {ONE}"
SETTINGS = "/api/settings"


def create(story):
    return story.post(NOTES, {"title": "Note 3"}, note(3))


def edit(story, id=1, title="Edited"):
    return story.patch(f"{NOTES}/{id}", {"title": title}, note(id, title))


def comment(story, id):
    return story.post(f"{NOTES}/{id}/comments", {"text": "Hi"}, {"ok": True})


def reasons(story, *lines):
    env = story.load()
    return tuple(reason(env, line) for line in lines)


def test_one_read_confirms_every_write_that_it_shows():
    story = edit(create(notes())).delete(TWO).get(NOTES, [note(1, "Edited"), note(3)])
    assert reasons(story, CREATE, UPDATE, DELETE) == ("served",) * 3


def test_a_failed_list_contradicts_every_write_that_it_exercises():
    story = edit(create(notes())).get(NOTES, [note(1), note(2), note(3)])
    assert reasons(story, CREATE, UPDATE) == ("contradicted",) * 2


def test_a_write_is_exercised_only_up_to_the_next_check():
    story = edit(create(notes()).get(THREE, note(3)), 3).get(THREE, note(3))
    assert reasons(story, CREATE, UPDATE) == ("served", "contradicted")


@pytest.mark.parametrize(("shown", "expected"), [("Second", "served"), ("Other", "contradicted")])
def test_an_overwritten_update_is_not_exercised(shown, expected):
    story = edit(notes()).put(ONE, {"title": "Second"}, note(1, "Second")).get(ONE, note(1, shown))
    assert reasons(story, UPDATE, REPLACE) == ("unconfirmed", expected)


def test_an_update_of_another_field_erases_nothing():
    story = edit(notes()).put(ONE, {"done": True}, note(1, "Edited", done=True))
    assert reasons(story.get(ONE, note(1, "Edited", done=True)), UPDATE, REPLACE) == ("served", "served")


def test_an_increment_adds_to_its_field_and_erases_nothing():
    story = Story().get(ONE, note(1, version=4)).patch(ONE, {"title": "Edited"}, note(1, "Edited", version=5))
    story.put(ONE, {"title": "Second"}, note(1, "Second", version=6)).get(ONE, note(1, "Second", version=6))
    assert reasons(story, UPDATE, REPLACE) == ("served", "served")


@pytest.mark.parametrize(("path", "body", "status"), [(THREE, GONE, 404), (NOTES, [note(1), note(2)], 200)])
def test_a_delete_erases_the_create_and_the_update_before_it(path, body, status):
    story = edit(create(notes()), 3).delete(THREE).get(path, body, status)
    assert reasons(story, CREATE, UPDATE, DELETE) == ("unconfirmed", "unconfirmed", "served")


def test_a_recorded_outcome_erases_every_field():
    story = notes().put(ONE, {"done": True}, note(1, done=True)).patch(TWO, {"title": "Edited"}, note(2, "Edited"))
    story.patch(f"{ONE}?force=1", {"title": "Forced"}, note(1, "Forced", done=True))
    assert reasons(story.get(ONE, note(1, "Forced", done=True)), REPLACE) == ("unconfirmed",)


def test_fields_match_by_name_whatever_the_name_looks_like():
    first = {"id": 1, "a": "x", "a/b": "x", "*": "x"}
    story = Story().get(ONE, first).patch(ONE, {"a/b": "y"}, {**first, "a/b": "y"})
    last = {"id": 1, "a": "z", "a/b": "y", "*": "z"}
    story.put(ONE, {"a": "z", "*": "z"}, last).get(ONE, last)
    assert reasons(story, UPDATE, REPLACE) == ("served", "served")


@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: {"settings": value}])
def test_replacing_a_document_erases_an_earlier_merge(wrap):
    story = Story().get(SETTINGS, wrap({"theme": "light", "rows": 10})).patch(SETTINGS, {"theme": "dark"}, status=204)
    story.put(SETTINGS, last := {"theme": "blue", "rows": 20}, status=204).get(SETTINGS, wrap(last))
    assert reasons(story, f"PATCH {SETTINGS}", f"PUT {SETTINGS}") == ("unconfirmed", "served")


@pytest.mark.parametrize(("sent", "expected"), [({"rows": 20}, "served"), ({"theme": "blue"}, "unconfirmed")])
def test_a_document_merge_erases_only_the_members_that_it_merges(sent, expected):
    story = Story().get(SETTINGS, {"theme": "light", "rows": 10}).patch(SETTINGS, {"theme": "dark"}, status=204)
    story.post(SETTINGS, sent, status=204).get(SETTINGS, {"theme": "dark", "rows": 10, **sent})
    assert reasons(story, f"PATCH {SETTINGS}", f"POST {SETTINGS}") == (expected, "served")


def test_a_document_read_contradicts_a_write():
    story = Story().get(SETTINGS, first := {"theme": "light", "rows": 10})
    story.patch(SETTINGS, {"theme": "dark"}, status=204).get(SETTINGS, first)
    assert verdict(story.load(), f"PATCH {SETTINGS}").contradicted_by == story.last


def test_a_read_that_shows_none_of_an_update_leaves_it_for_a_later_one():
    story = Story().get(NOTES, [note(1), note(2)]).get(ONE, note(1, text="Old"))
    story.patch(ONE, {"text": "New"}, note(1, text="New")).get(NOTES, [note(1), note(2)])
    assert reasons(story, UPDATE) == ("unconfirmed",)
    assert verdict(story.get(ONE, note(1, text="New")).load(), UPDATE).checked_record_ordinals == (story.last,)


def test_an_update_that_changed_nothing_is_not_confirmed():
    assert reasons(edit(notes(), 1, "Note 1").get(ONE, note(1)), UPDATE) == ("unconfirmed",)


def test_a_volatile_field_confirms_nothing():
    story = Story().get(ONE, note(1, heat=3)).get(ONE, note(1, heat=8)).patch(ONE, {"heat": 20}, note(1, heat=20))
    assert reasons(story.get(ONE, note(1, heat=20)), UPDATE) == ("unconfirmed",)


def test_an_unmodelled_write_does_not_excuse_a_write_after_it():
    story = comment(edit(notes()), 1).delete(ONE).get(ONE, note(1, "Edited"))
    assert reasons(story, DELETE) == ("contradicted",)


def test_an_older_change_elsewhere_does_not_excuse_a_write_that_a_list_shows_undone():
    story = edit(comment(notes(), 2)).get(NOTES, [note(1), note(2)])
    assert reasons(story, UPDATE) == ("contradicted",)


def test_a_later_change_of_another_member_does_not_excuse_it_either():
    story = comment(edit(notes()), 2).get(NOTES, [note(1), note(2)])
    assert reasons(story, UPDATE) == ("contradicted",)


def test_a_list_that_an_unmodelled_write_may_explain_contradicts_nothing_and_is_checked_again():
    story = comment(edit(notes()), 1).get(NOTES, held := [note(1, "Edited", done=True), note(2)])
    story = create(story).get(NOTES, [*held, note(3)])
    assert reasons(story, UPDATE, CREATE) == ("served", "served")


def test_an_update_is_checked_on_its_own_fields_when_the_create_is_at_fault():
    story = notes().post(NOTES, {"title": "Note 3"}, note(3))
    story.patch(THREE, {"title": "Edited"}, note(3, "Edited")).get(THREE, note(3, "Edited", done=True))
    assert reasons(story, CREATE, UPDATE) == ("contradicted", "contradicted")


def test_an_update_is_confirmed_though_its_create_lacked_a_field():
    story = Story().get(ONE, note(1, owner=None)).post(NOTES, {"title": "Note 3"}, note(3))
    story.patch(THREE, {"title": "Edited"}, note(3, "Edited")).get(THREE, note(3, "Edited", owner="ada"))
    assert reasons(story, CREATE, UPDATE) == ("contradicted", "served")


def test_an_update_that_its_plan_does_not_explain_does_not_contradict_the_create():
    story = create(notes()).get(NOTES, [note(1), note(2), note(3)])
    edit(story).get(ONE, note(1, "Edited"))
    story.patch(THREE, {"title": "Again"}, note(3, "Again", editor="ada")).get(THREE, note(3, "Again", editor="ada"))
    assert verdict(story.load(), CREATE).served


def test_a_field_that_newly_embeds_a_created_entity_contradicts_its_create():
    tag = {"id": 7, "name": "urgent work"}
    story = Story().get(ONE, note(1, tags=[])).get("/api/tags", held := [{"id": 6, "name": "someday"}])
    story.post("/api/tags", {"name": "urgent work"}, tag).get("/api/tags", [*held, tag]).get(ONE, note(1, tags=[tag]))
    found = verdict(story.load(), "POST /api/tags")
    assert (found.reason, found.contradicted_by) == ("contradicted", story.last)


def test_a_short_id_and_a_short_name_are_no_embedding():
    tag = {"id": 7, "name": "work"}
    story = Story().get(ONE, note(1, tags=[])).get("/api/tags", held := [{"id": 6, "name": "someday"}])
    story.post("/api/tags", {"name": "work"}, tag).get("/api/tags", [*held, tag]).get(ONE, note(1, tags=[tag]))
    assert reasons(story, "POST /api/tags") == ("served",)


def test_a_change_where_nothing_wrote_is_a_side_effect_of_a_related_write():
    story = create(notes()).get(THREE, note(3)).get(ONE, note(1, done=True))
    found = verdict(story.load(), CREATE)
    assert (found.reason, found.contradicted_by) == ("side-effect", None)


def test_a_child_create_that_changes_its_parent_is_a_side_effect():
    path = f"{ONE}/comments"
    story = Story().get(ONE, note(1)).get(path, held := [{"id": 5, "text": "Old"}])
    story.post(path, {"text": "Hi"}, made := {"id": 6, "text": "Hi"}).get(path, [*held, made])
    assert reasons(story.get(ONE, note(1, done=True)), f"POST {path}") == ("side-effect",)


def test_a_change_where_nothing_wrote_spares_a_write_at_an_unrelated_path():
    story = edit(notes()).get(ONE, note(1, "Edited")).get(TWO, note(2, done=True))
    assert reasons(story, UPDATE) == ("served",)


def test_a_change_far_from_every_write_is_unknown_after_the_writes_that_may_have_made_it():
    story = notes().get("/api/boards/1", {"id": 1, "name": "Home", "busy": False})
    story.patch(f"{NOTES}/1", {"title": "Edited"}, note(1, "Edited")).get(f"{NOTES}/1", note(1, "Edited"))
    episode = story.get("/api/boards/1", {"id": 1, "name": "Home", "busy": True}).load().episode()
    assert episode.request("GET", "/api/boards/1").status == 200
    call(episode, f"PATCH {NOTES}/2", {"title": "Mine"})
    assert "/busy of this answer is unknown" in str(refusal(episode, "GET /api/boards/1"))


def test_a_recording_that_a_write_elsewhere_changed_is_answered_only_before_that_write():
    story = notes().get("/reports/edits?days=1", {"edits": 0}).get("/reports/edits?days=7", {"edits": 4})
    story.patch(f"{NOTES}/1", {"title": "Edited"}, note(1, "Edited")).get(f"{NOTES}/1", note(1, "Edited"))
    episode = story.get("/reports/edits?days=7", {"edits": 5}).load().episode()
    assert episode.request("GET", "/reports/edits?days=7").body == {"edits": 4}
    call(episode, f"PATCH {NOTES}/2", {"title": "Mine"})
    assert episode.request("GET", "/reports/edits?days=7").status == 501


def test_a_side_effect_spares_the_writes_before_the_previous_check():
    story = create(notes()).get(THREE, note(3)).get(ONE, note(1)).get(ONE, note(1, done=True))
    assert reasons(story, CREATE) == ("served",)


def test_the_copy_takes_the_values_of_a_failed_item_read():
    story = edit(notes()).get(ONE, note(1, "Other")).put(ONE, {"done": True}, note(1, "Other", done=True))
    assert reasons(story.get(ONE, note(1, "Other", done=True)), UPDATE, REPLACE) == ("contradicted", "served")


def test_the_copy_drops_an_entity_that_a_read_found_absent():
    story = create(edit(notes()).get(ONE, GONE, 404)).get(NOTES, [note(2), note(3)])
    assert reasons(story, UPDATE, CREATE)[0] == "contradicted"
    story = edit(notes().get(NOTES, [note(1), note(2)]), 2).get(TWO, note(2, "Edited")).get(ONE, GONE, 404)
    assert reasons(create(story).get(NOTES, [note(2, "Edited"), note(3)]), CREATE) == ("served",)


def test_a_list_that_failed_is_checked_again():
    story = create(edit(notes()).get(NOTES, [note(1), note(2)])).get(NOTES, [note(1, "Edited"), note(2), note(3)])
    assert reasons(story, UPDATE, CREATE) == ("contradicted", "side-effect")
    story = create(edit(notes()).get(NOTES, [note(1), note(2)])).get(NOTES, [note(1), note(2), note(3)])
    assert reasons(story, UPDATE, CREATE) == ("contradicted", "served")


@pytest.mark.parametrize("listed", [False, True])
def test_a_view_may_list_a_string_array_sorted(listed):
    def show(tags):
        return story.get(NOTES, [note(1, tags=tags)]) if listed else story.get(ONE, note(1, tags=tags))

    story = Story()
    show(["m"]).patch(ONE, {"tags": ["z", "a", "m"]}, note(1, tags=["z", "a", "m"]))
    episode = show(["a", "m", "z"]).load().episode()
    call(episode, UPDATE, {"tags": ["y", "b"]})
    body = call(episode, f"GET {NOTES if listed else ONE}").body
    assert (body[0] if listed else body)["tags"] == ["b", "y"]


def test_an_order_in_which_values_were_first_held_is_no_proof_of_sorting():
    story = Story().get(ONE, note(1, tags=["a", "m"])).patch(ONE, {"tags": ["m", "a"]}, note(1, tags=["m", "a"]))
    assert reasons(story.get(ONE, note(1, tags=["a", "m"])), UPDATE) == ("contradicted",)


def test_a_read_that_lists_an_array_unsorted_rules_sorting_out():
    story = Story().get(ONE, note(1, tags=["m"])).patch(ONE, {"tags": ["q", "b"]}, note(1, tags=["q", "b"]))
    story.get(ONE, note(1, tags=["q", "b"])).patch(ONE, {"tags": ["z", "a"]}, note(1, tags=["z", "a"]))
    assert reasons(story.get(ONE, note(1, tags=["a", "z"])), UPDATE) == ("contradicted",)


def test_a_list_revises_an_insert_rule_that_only_an_item_read_confirmed():
    story = create(Story().get(NOTES, [note(1)]).get(ONE, note(1))).get(THREE, note(3))
    story.post(NOTES, {"title": "Note 4"}, note(4)).get(NOTES, [note(4), note(3), note(1)])
    episode = story.load().episode()
    made = call(episode, CREATE, {"title": "Mine"}).body["id"]
    assert ids(call(episode, f"GET {NOTES}")) == [made, 1]


def test_an_insert_rule_that_a_list_relied_on_is_not_revised():
    story = create(notes()).get(NOTES, [note(1), note(2), note(3)]).post(NOTES, {"title": "Note 4"}, note(4))
    story.get(NOTES, [note(4), note(1), note(2), note(3)])
    assert verdict(story.load(), CREATE).contradicted_by == story.last


def test_the_first_contradiction_outweighs_any_confirmation():
    story = edit(edit(notes()).get(ONE, note(1, "Edited")), 2).get(TWO, note(2))
    first = story.last
    found = verdict(edit(story, 1, "Again").get(ONE, note(1, "Edited")).load(), UPDATE)
    assert (found.served, found.reason, found.contradicted_by) == (False, "contradicted", first)


def test_a_build_reason_comes_before_a_contradiction():
    story = edit(notes()).get(ONE, note(1)).patch(TWO, {"title": "Edited"}, note(2, "Edited", done=True))
    assert reasons(story, UPDATE) == ("unexplained-change",)


def test_a_contradiction_comes_before_an_earlier_side_effect():
    story = create(notes()).get(ONE, note(1, done=True))
    assert reasons(story, CREATE) == ("side-effect",)
    assert reasons(story.get(THREE, GONE, 404), CREATE) == ("contradicted",)


def test_an_answer_that_no_initial_entity_could_give_withholds_a_confirmed_delete():
    story = notes().delete(ONE, answer=note(1, secret_notes="x"), status=200)
    assert reasons(story, DELETE) == ("unconfirmed",)
    assert reasons(story.get(ONE, GONE, 404), DELETE) == ("incomplete-entities",)


def test_an_update_that_only_created_entities_could_answer_is_withheld():
    story = Story().get(NOTES, [note(1), note(2)]).post(NOTES, {"title": "Note 3"}, note(3, owner="ada"))
    story.patch(THREE, {"title": "Edited"}, note(3, "Edited", owner="ada"))
    story.get(NOTES, [note(1), note(2), note(3, "Edited")])
    assert reasons(story, CREATE, UPDATE) == ("served", "incomplete-entities")


@pytest.mark.parametrize(("field", "expected"), [("updated_at", "served"), ("version", "incomplete-entities")])
def test_a_field_that_an_update_writes_counts_as_held_unless_it_increments(field, expected):
    def value(version):
        return {field: version if field == "version" else story.clock()}

    story = Story().get(NOTES, [note(1), note(2)])
    story.post(NOTES, {"title": "Note 3"}, note(3, **value(7)))
    story.patch(THREE, {"title": "Edited"}, note(3, "Edited", **value(8)))
    assert reasons(story.get(NOTES, [note(1), note(2), note(3, "Edited")]), UPDATE) == (expected,)


def test_a_write_that_never_succeeded_and_one_with_no_target_are_listed():
    story = notes().patch(ONE, {"title": ""}, GONE, 422).post("/api/mail/send", {"to": "ada"}, {"ok": True}, 200)
    assert reasons(story, UPDATE, "POST /api/mail/send") == ("no-call", "no-state-target")


def test_a_field_that_an_update_brought_does_not_contradict_the_create():
    story = Story().get(NOTES, [note(1), note(2)]).get(ONE, note(1, editor="ada")).get(TWO, note(2))
    story.patch(ONE, {"done": True}, edited := note(1, done=True, editor="ada")).get(ONE, edited)
    create(story).get(NOTES, [note(1, done=True), note(2), note(3)])
    story.patch(THREE, {"done": True}, edited := note(3, done=True, editor="ada")).get(THREE, edited)
    assert reasons(story, CREATE) == ("served",)
