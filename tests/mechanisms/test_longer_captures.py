"""More calls must not cost a write what fewer calls had taught."""

from support.plans import NOTES, Shelf, notes, send, serving
from support.story import Story

WORDS = ("Fig", "Lime", "Plum")


def test_a_member_that_every_call_leaves_as_a_mask_takes_any_value():
    story = Shelf(notes(pin="***"))
    for id, word in enumerate(WORDS, 14):
        story.create({"title": word, "pin": f"{word} {id}"}, {"id": id, "title": word, "pin": "***"})
    for id, word in enumerate(("Oak", "Elm"), 17):
        story.create({"title": word}, {"id": id, "title": word, "pin": None})
    assert send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Yew", "pin": "Other"})["pin"] == "***"


def test_a_refusal_that_lists_the_words_answers_for_any_word_outside_them():
    story = Shelf(notes(status=lambda n: ("draft", "final", "draft")[n]))
    for id, word in (11, "final"), (12, "draft"):
        story.update(id, {"status": word})
    story.patch(f"{NOTES}/13", {"status": "torn"}, {"error": "status must be draft, final or void"}, 422)
    episode = serving(story, "PATCH", f"{NOTES}/11")
    assert episode.request("PATCH", f"{NOTES}/11", {"status": "lost"}).status == 422
    assert episode.request("PATCH", f"{NOTES}/11", {"status": "void"}).status != 422


def test_a_member_that_an_update_was_refused_for_is_not_borrowed_from_the_create():
    story = Shelf(notes(body="On fruit", shelf="Top"))
    story.create(
        {"title": "Fig", "body": "Soft", "shelf": "Low"}, {"id": 14, "title": "Fig", "body": "Soft", "shelf": "Low"}
    )
    story.create({"title": "Yew", "shelf": "Mid"}, {"id": 15, "title": "Yew", "body": "", "shelf": "Mid"})
    story.update(11, {"title": "Sloes"}).update(12, {"body": "Sharp"})
    story.patch(f"{NOTES}/13", {"shelf": "Low"}, {"error": "shelf is not permitted"}, 422)
    assert serving(story, "PATCH", f"{NOTES}/11").request("PATCH", f"{NOTES}/12", {"shelf": "Mid"}).status != 200


def test_a_stamp_may_lose_all_of_its_fraction():
    story = Shelf(notes(made="2029-03-04T05:06:07.123000Z"))
    for id, word in enumerate(WORDS, 14):
        story.create({"title": word}, {"id": id, "title": word, "made": story.clock(0 if id == 15 else 6)})
    assert "." in send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Yew"})["made"]


def test_a_sent_field_that_only_another_view_shows_is_stored():
    story = Shelf()
    for id, word in enumerate(WORDS, 14):
        story.create({"title": word, "source": f"# {word}"}, {"id": id, "title": word})
    story.get(f"{NOTES}/14?expand=source", {"id": 14, "title": "Fig", "source": "# Fig"})
    episode = serving(story, "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Yew", "source": "# Yew"}) == {"id": 14, "title": "Yew"}
    assert send(episode, "GET", f"{NOTES}/14?expand=source")["source"] == "# Yew"


def test_a_delete_that_only_marks_stays_so_where_just_the_list_was_read_back():
    story, rows = Story(), [{"id": 11 + n, "title": f"Note {'abcdefg'[n]}", "stage": "active"} for n in range(7)]
    story.get(NOTES, [dict(row) for row in rows])
    for row in rows[:6]:
        row["stage"] = "deleted"
        story.post("/api/notes/delete", {"id": row["id"]}, {}, 200)
        if row["id"] < 13:
            story.get(f"{NOTES}/{row['id']}", dict(row))
        story.get(NOTES, [dict(each) for each in rows if each["stage"] == "active"])
    episode = serving(story, "POST", "/api/notes/delete")
    send(episode, "POST", "/api/notes/delete", {"id": 17})
    assert send(episode, "GET", f"{NOTES}/17")["stage"] == "deleted"


def test_a_clock_that_two_updates_left_alone_is_not_stamped_by_the_next():
    story = Shelf(notes(done=False, closed="2029-03-04T05:06:07Z"))
    story.update(11, {"done": True}, {"done": True, "closed": story.clock()})
    story.update(12, {"title": "Sloes"}).update(13, {"title": "Figs"})
    episode = serving(story, "PATCH", f"{NOTES}/11")
    assert send(episode, "PATCH", f"{NOTES}/12", {"title": "Yews"})["closed"] == "2029-03-04T05:06:07Z"


def test_a_cascade_is_learned_after_many_childless_deletes_and_though_the_id_is_given_out_again():
    story, remarks = Shelf(), "/api/remarks"
    rows = [{"id": 1 + n, "text": f"Remark {word}", "noteId": 11 + n} for n, word in enumerate(WORDS)]
    story.get(remarks, rows)
    for id in range(14, 34):
        story.create({"title": f"Draft {id}"}, {"id": id, "title": f"Draft {id}"})
        story.delete(f"{NOTES}/{id}").remove(id).read(id)
    story.delete(f"{NOTES}/13").remove(13).read(13).get(remarks, rows[:2]).get(f"{remarks}/3", {"error": "none"}, 404)
    again = {"id": 3, "text": "Once more", "noteId": 11}
    story.post(remarks, {"text": "Once more", "noteId": 11}, again).get(f"{remarks}/3", again)
    episode = serving(story, "DELETE", f"{NOTES}/11")
    send(episode, "DELETE", f"{NOTES}/12")
    assert [row["id"] for row in send(episode, "GET", remarks)] == [1, 3]
