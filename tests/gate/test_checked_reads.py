"""Which reads check a write, and how they are compared."""

import pytest

from support.gate import GONE, NOTES, call, note, notes, reason, uid, verdict
from support.story import Story

ONE, TWO, THREE = (f"{NOTES}/{n}" for n in (1, 2, 3))
CREATE, UPDATE, DELETE = f"POST {NOTES}", f"PATCH {ONE}", f"DELETE {ONE}"
ALL = [note(1), note(2), note(3)]


def create(story, path=NOTES, **more):
    return story.post(path, {"title": "Note 3"}, note(3), **more)


def edit(story, **more):
    return story.patch(ONE, {"title": "Edited"}, note(1, "Edited"), **more)


@pytest.mark.parametrize("style", [int, str, uid, lambda n: f"nt_{uid(n)[:8]}{uid(n)[-12:]}"])
@pytest.mark.parametrize("reads", ["list", "item"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_one_read_after_each_write_confirms_it(style, reads, wrapped):
    def wrap(value):
        return {"ok": True, "data": value} if wrapped else value

    def show(held, id):
        if reads == "list":
            story.get(NOTES, wrap(list(held.values())))
        else:
            story.get(f"{NOTES}/{id}", *((wrap(held[id]),) if id in held else (GONE, 404)))
        return (story.last,)

    a, b, c = map(style, (1, 2, 3))
    story, held = Story(), {a: note(a, "First"), b: note(b, "Second")}
    show(held, a), show(held, b)
    held[c] = note(c, "Third")
    story.post(NOTES, {"title": "Third"}, wrap(held[c]))
    checks = {CREATE: show(held, c)}
    held[a] = note(a, "Edited")
    story.patch(f"{NOTES}/{a}", {"title": "Edited"}, wrap(held[a]))
    checks[UPDATE] = show(held, a)
    del held[b]
    story.delete(f"{NOTES}/{b}")
    checks[DELETE] = show(held, b)
    env = story.load()
    found = {line: verdict(env, line) for line in checks}
    assert {line: v.reason or v.checked_record_ordinals for line, v in found.items()} == checks


def test_members_minted_on_every_response_are_not_compared():
    def shown(n, value):
        return {"request_id": uid(n), "data": value}

    story = Story().get(ONE, shown(1, note(1))).get(ONE, shown(2, note(1)))
    story.get(NOTES, shown(3, ALL[:2])).get(NOTES, shown(4, ALL[:2]))
    story.post(NOTES, {"title": "Note 3"}, shown(5, note(3))).get(NOTES, shown(6, ALL)).get(THREE, shown(7, note(3)))
    found = verdict(story.load(), CREATE)
    assert (found.served, found.checked_record_ordinals) == (True, (5, 6))


def test_volatile_fields_take_the_observed_values():
    story = Story().get(ONE, note(1, heat=3)).get(ONE, note(1, heat=8))
    story.patch(ONE, {"title": "Edited"}, note(1, "Edited", heat=5)).get(ONE, note(1, "Edited", heat=31))
    assert reason(story.load(), UPDATE) == "served"


def test_the_envelope_is_compared_too():
    story = Story().get(ONE, {"data": note(1), "mode": "calm"})
    story.patch(ONE, {"title": "Edited"}, {"data": note(1, "Edited")})
    assert reason(story.get(ONE, {"data": note(1, "Edited"), "mode": "busy"}).load(), UPDATE) == "contradicted"


def test_an_item_read_names_its_entity_in_either_spelling():
    story = Story().get("/api/tags/a%3A1", note("a:1", "First")).get("/api/tags/b%3A2", note("b:2", "Second"))
    story.patch("/api/tags/a%3A1", {"title": "Edited"}, note("a:1", "Edited"))
    assert reason(story.get("/api/tags/a:1", note("a:1", "Edited")).load(), "PATCH /api/tags/a:1") == "served"


def test_a_list_read_finds_its_line_in_either_spelling():
    held = "/api/teams/a%3A1/notes"
    story = create(Story().get(held, ALL[:2]).get("/api/teams/b%3A2/notes", []), held)
    assert reason(story.get("/api/teams/a:1/notes", ALL).load(), f"POST {held}") == "served"


@pytest.mark.parametrize(
    ("first", "later"), [("a=x%20y&b=2", "b=2&a=x+y"), ("a=1&a=1", "a=1"), ("a=1&a=2", "a=1&a=2"), ("a=1", "a=2")]
)
@pytest.mark.parametrize(("title", "expected"), [("Edited", "served"), ("Note 1", "contradicted")])
def test_a_list_checks_the_entities_that_it_shows_on_any_line(first, later, title, expected):
    story = edit(Story().get(f"{NOTES}?{first}", ALL)).get(f"{NOTES}?{later}", [note(1, title), *ALL[1:]])
    assert reason(story.load(), UPDATE) == expected


def test_a_read_with_no_query_falls_back_on_a_line_that_only_pages():
    story = create(Story().get(f"{NOTES}?limit=50", ALL[:2])).get(NOTES, ALL)
    assert reason(story.load(), CREATE) == "served"


@pytest.mark.parametrize("page", ["limit=3", "per_page=3", "size=3", "_start=0&_end=3"])
def test_a_page_checks_nothing_once_the_collection_outgrows_it(page):
    story = create(Story().get(f"{NOTES}?{page}", ALL[:2])).get(f"{NOTES}?{page}", ALL)
    story.post(NOTES, {"title": "Note 4"}, note(4)).get(f"{NOTES}?{page}", [note(4), *ALL[:2]])
    found = verdict(story.load(), CREATE)
    assert (found.served, found.checked_record_ordinals) == (True, (2,))


def test_a_size_of_zero_that_listed_items_is_no_bound():
    story = create(Story().get(f"{NOTES}?limit=0", ALL[:2])).get(f"{NOTES}?limit=0", ALL)
    assert reason(story.load(), CREATE) == "served"


def test_an_empty_later_page_does_not_contradict_a_create():
    story = create(notes().get(f"{NOTES}?page=2", [])).get(f"{NOTES}?page=2", []).get(THREE, note(3))
    found = verdict(story.load(), CREATE)
    assert (found.served, found.checked_record_ordinals) == (True, (story.last,))


def test_a_filtered_line_neither_confirms_nor_contradicts_a_create_that_it_does_not_list():
    story = create(Story().get(f"{NOTES}?mine=1", ALL[:2])).get(f"{NOTES}?mine=1", ALL[:2])
    assert reason(story.load(), CREATE) == "unconfirmed"


def test_a_filtered_line_confirms_the_delete_of_a_member():
    story = Story().get(f"{NOTES}?mine=1", ALL[:2]).delete(ONE).get(f"{NOTES}?mine=1", [note(2)])
    assert reason(story.load(), DELETE) == "served"


@pytest.mark.parametrize("title", ["Note 1", "Edited"])
@pytest.mark.parametrize("path", [ONE, NOTES])
def test_a_read_that_overlaps_a_write_checks_nothing(title, path):
    story = edit(notes(), takes=8).get(path, note(1, title) if path == ONE else [note(1, title), note(2)])
    assert reason(story.load(), UPDATE) == "unconfirmed"
    assert verdict(story.get(ONE, note(1, "Edited")).load(), UPDATE).checked_record_ordinals == (story.last,)


def test_a_read_that_overlaps_a_write_to_another_entity_checks():
    story = edit(notes()).delete(TWO, takes=8).get(ONE, note(1, "Edited"))
    assert reason(story.load(), UPDATE) == "served"


def test_a_read_that_overlaps_a_write_does_not_show_an_unknown_entity_again():
    story = edit(notes()).get(ONE, note(1, "Edited")).post(f"{ONE}/comments", {"text": "Hi"}, {"ok": True})
    story.patch(ONE, {"title": "Again"}, note(1, "Again", done=True), takes=8).get(ONE, note(1, "Edited"))
    assert reason(story.get(ONE, note(1, "Again", done=True)).load(), UPDATE) == "served"


def test_the_read_that_showed_an_update_does_not_check_it():
    story = notes().patch(ONE, {"title": "Edited"}, status=204).get(ONE, note(1, "Edited"))
    assert reason(story.load(), UPDATE) == "unconfirmed"
    found = verdict(story.get(NOTES, [note(1, "Edited"), note(2)]).load(), UPDATE)
    assert (found.served, found.checked_record_ordinals) == (True, (story.last,))


def test_the_read_that_showed_a_create_checks_the_other_writes():
    story = notes().delete(ONE).post(NOTES, {"title": "Note 3"}, {"ok": True}).get(NOTES, ALL[1:])
    env = story.load()
    assert (reason(env, CREATE), reason(env, DELETE)) == ("unconfirmed", "served")


def test_the_read_that_showed_a_create_contradicts_the_other_writes():
    story = edit(notes()).post(NOTES, {"title": "Note 3"}, {"id": 3}).get(THREE, note(3))
    assert reason(story.load(), CREATE) == "unconfirmed"
    story = edit(notes()).post(NOTES, {"title": "Note 3"}, {"ok": True}).get(NOTES, ALL)
    assert reason(story.load(), UPDATE) == "contradicted"


@pytest.mark.parametrize(("body", "status"), [(GONE, 400), (GONE, 404), (GONE, 410), (None, 200)])
def test_an_absence_confirms_a_delete_and_contradicts_a_create(body, status):
    env = create(notes().delete(ONE).get(ONE, body, status)).get(THREE, body, status).load()
    assert (reason(env, DELETE), reason(env, CREATE)) == ("served", "contradicted")
    answer = call(env.episode(), f"GET {NOTES}/77")
    assert (answer.status, answer.body, answer.state["view"]) == (status, body, "missing")


@pytest.mark.parametrize("status", [401, 403, 500])
def test_another_failure_is_no_absence(status):
    env = create(notes().delete(ONE).get(ONE, GONE, status)).get(THREE, GONE, status).load()
    assert (reason(env, DELETE), reason(env, CREATE)) == ("unconfirmed", "unconfirmed")


@pytest.mark.parametrize(("path", "body"), [(ONE, note(1)), (NOTES, ALL[:2])])
def test_a_read_that_still_shows_a_deleted_entity_contradicts_the_delete(path, body):
    assert reason(notes().delete(ONE).get(path, body).load(), DELETE) == "contradicted"


@pytest.mark.parametrize("path", [ONE, NOTES])
def test_a_body_that_no_longer_holds_the_entity_or_the_list_fails(path):
    assert reason(edit(notes()).get(path, {"message": "moved"}).load(), UPDATE) == "contradicted"


def test_an_entity_without_a_field_that_its_view_requires_fails():
    story = notes().post(NOTES, {"title": "Note 3"}, {"id": 3, "title": "Note 3"})
    assert reason(story.get(THREE, {"id": 3, "title": "Note 3"}).load(), CREATE) == "contradicted"


def test_a_counter_is_compared():
    story = create(Story().get(NOTES, {"items": ALL[:2], "total": 2}))
    assert reason(story.get(NOTES, {"items": ALL, "total": 2}).load(), CREATE) == "contradicted"


def test_a_read_with_a_field_that_the_answer_of_the_create_lacked_contradicts_it():
    story = notes().post(NOTES, {"title": "Note 3"}, {"id": 3, "title": "Note 3"})
    assert reason(story.get(THREE, note(3)).load(), CREATE) == "contradicted"
