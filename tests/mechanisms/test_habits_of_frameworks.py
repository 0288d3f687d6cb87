"""Ways of writing calls and answers that change nothing of what an application does."""

import pytest

from support.plans import NOTES, Shelf, ids, notes, refusal, send, serving
from support.story import START, Story, iso

FIGS, LIMES = {"id": 14, "title": "Figs"}, {"id": 15, "title": "Limes"}


def with_two_creates(story):
    return story.create({"title": "Figs"}, FIGS).create({"title": "Limes"}, LIMES)


@pytest.mark.parametrize(
    ("success", "failure"),
    [
        ({"code": 0, "msg": "fine"}, {"code": 70012, "msg": "no such note", "data": None}),
        ({"ok": True}, {"ok": False, "reason": "no such note"}),
        ({"status": "success"}, {"status": "error", "message": "no such note"}),
        ({}, {"error": "no such note"}),
    ],
)
def test_a_refusal_under_status_200_answers_for_any_missing_entity(success, failure):
    story = Shelf(wrap=lambda body: {**success, "data": body}).get(f"{NOTES}/99", failure)
    answer = serving(with_two_creates(story), "POST", NOTES).request("GET", f"{NOTES}/77")
    assert (answer.status, answer.body) == (200, failure)


def test_a_success_with_a_code_of_its_own_is_no_refusal():
    story = Shelf(wrap=lambda body: {"code": 200, "data": body})
    for entity in FIGS, LIMES:
        story.create({"title": entity["title"]}, entity, {"code": 201, "msg": "created", "data": None}, status=200)
    assert send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Sloes"})["code"] == 201


@pytest.mark.parametrize("missing", [{}, {"data": None}])
def test_an_answer_that_holds_nothing_says_that_the_entity_is_missing(missing):
    story = Shelf(wrap=(lambda body: {"data": body}) if missing else None).get(f"{NOTES}/99", missing)
    assert serving(with_two_creates(story), "POST", NOTES).request("GET", f"{NOTES}/77").body == missing


def test_a_server_error_that_follows_deletes_is_how_the_application_says_missing():
    story = Shelf()
    for id in 11, 12:
        story.delete(f"{NOTES}/{id}").remove(id).get(f"{NOTES}/{id}", {"error": "no rows"}, 500).read()
    episode = serving(story, "DELETE", f"{NOTES}/11")
    send(episode, "DELETE", f"{NOTES}/13")
    assert episode.request("GET", f"{NOTES}/13").status == 500


def sparse_tasks():
    """`closed_at` is left out while a task is open, and `votes` while it is 0."""
    story = Shelf(notes(state="open", votes=lambda n: n))
    story.entries.clear()
    del story.held[11]["votes"]
    story.read(*story.held)
    for id, state in (11, "closed"), (12, "closed"), (11, "open"), (12, "open"):
        story.held[id].pop("closed_at", None)
        story.update(
            id, {"state": state}, {"state": state} | ({"closed_at": story.clock()} if state == "closed" else {})
        )
    for id, votes in (12, 5), (13, 6):
        story.update(id, {"votes": votes})
    return serving(story, "PATCH", f"{NOTES}/11")


def test_a_field_that_is_left_out_while_unset_comes_and_goes_with_its_cause():
    episode = sparse_tasks()
    assert "closed_at" in send(episode, "PATCH", f"{NOTES}/13", {"state": "closed"})
    assert "closed_at" not in send(episode, "PATCH", f"{NOTES}/13", {"state": "open"})


def test_a_number_that_is_never_shown_as_zero_is_left_out_when_it_becomes_zero():
    assert send(sparse_tasks(), "PATCH", f"{NOTES}/13", {"votes": 0}) == {"id": 13, "title": "Quinces", "state": "open"}


def test_a_list_that_is_null_when_empty_fills_and_empties_again():
    story = with_two_creates(Shelf([], wrap=lambda body: body or None))
    for id in 14, 15:
        story.delete(f"{NOTES}/{id}").remove(id).read(id)
    episode = serving(story, "POST", NOTES)
    made = send(episode, "POST", NOTES, {"title": "Sloes"})
    assert ids(episode) == [made["id"]]
    send(episode, "DELETE", f"{NOTES}/{made['id']}")
    assert send(episode, "GET", NOTES) is None


def counted_in_the_query():
    story = Shelf(notes(size=lambda n: n + 1))
    for id, title, size in (14, "Figs", 7), (15, "Limes", 4):
        story.held[id] = {"id": id, "title": title, "size": size}
        story.post(f"{NOTES}?title={title}&size={size}", answer=story.held[id]).read(id)
    return serving(story, "POST", NOTES)


def test_a_write_may_send_its_members_in_the_query():
    made = send(counted_in_the_query(), "POST", f"{NOTES}?size=9&title=Wild+sloes")
    assert made == {"id": 14, "title": "Wild sloes", "size": 9}


def test_a_text_that_is_no_number_is_declined_where_one_is_read_from_it():
    assert "a number" in refusal(counted_in_the_query(), "POST", f"{NOTES}?size=plenty&title=Sloes")


@pytest.mark.parametrize("joint", [".", "?action="])
def test_a_verb_may_follow_a_dot_or_stand_in_the_query(joint):
    story, held = Story(), {note["id"]: note for note in notes()}

    def call(verb, sent, answer, status=200):
        story.post(NOTES + joint + verb, sent, answer, status)

    call("list", {}, list(held.values()))
    for entity in FIGS, LIMES:
        held[entity["id"]] = entity
        call("create", {"title": entity["title"]}, entity)
        call("get", {"id": entity["id"]}, entity)
        call("list", {}, list(held.values()))
    for id in 11, 12:
        call("get", {"id": id}, held.pop(id))
        call("delete", {"id": id}, {"done": True})
        call("list", {}, list(held.values()))
    environment = story.load()
    assert f"{NOTES}{joint}create" in [tool.path_template for tool in environment.model.tools.values()]
    episode = environment.episode()
    send(episode, "POST", f"{NOTES}{joint}delete", {"id": 13})
    made = send(episode, "POST", f"{NOTES}{joint}create", {"title": "Sloes"})
    assert send(episode, "POST", f"{NOTES}{joint}get", {"id": made["id"]}) == made
    assert [row["id"] for row in send(episode, "POST", f"{NOTES}{joint}list", {})] == [11, 12, made["id"]]
    assert episode.request("POST", f"{NOTES}/list", {}).status == 501
    former = ("post_notes_list", {}) if joint == "." else ("post_notes", {"action": "list"})
    assert len(episode.call(former[0], body={}, **former[1]).body) == 3


def test_a_body_may_choose_the_fields_that_a_list_shows():
    full = notes(body=lambda n: f"About {n}")
    story = Story().post(f"{NOTES}/search", {}, notes(), 200).post(f"{NOTES}/search", {"include": "body"}, full, 200)
    story.get(f"{NOTES}/11", full[0]).post(NOTES, {"title": "Figs", "body": "Ripe"}, FIGS | {"body": "Ripe"})
    episode = serving(story.post(f"{NOTES}/search", {}, [*notes(), FIGS], 200), "POST", NOTES)
    send(episode, "POST", NOTES, {"title": "Limes", "body": "Sour"})
    assert send(episode, "POST", f"{NOTES}/search", {})[-1] == {"id": 14, "title": "Limes"}
    assert send(episode, "POST", f"{NOTES}/search", {"include": "body"})[-1]["body"] == "Sour"


def test_one_call_with_a_word_for_deleting_is_served_once_a_read_confirms_it():
    story = Shelf().post(f"{NOTES}/12/delete", status=204).remove(12).read()
    episode = serving(story, "POST", f"{NOTES}/12/delete")
    send(episode, "POST", f"{NOTES}/11/delete")
    assert ids(episode) == [12, 13]


def test_an_answer_that_shows_only_what_was_sent_leaves_out_the_defaults():
    story = Shelf(notes(colour="red"))
    for id, sent in (14, {"title": "Figs", "colour": "blue"}), (15, {"title": "Limes"}):
        story.create(sent, {"id": id, "colour": "grey", **sent}, {"id": id, **sent})
    episode = serving(story, "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Sloes"}) == {"id": 14, "title": "Sloes"}
    assert send(episode, "GET", f"{NOTES}/14")["colour"] == "grey"


def test_a_mask_is_passed_over_when_it_names_the_members_and_declined_when_it_names_others():
    story = Shelf(notes(colour="red"))
    for id, sent in (11, {"title": "Figs"}), (12, {"title": "Limes", "colour": "green"}):
        story.update(id, sent, suffix=f"?update_mask={','.join(sent)}")
    episode = serving(story, "PATCH", f"{NOTES}/11")
    assert send(episode, "PATCH", f"{NOTES}/13?update_mask=colour", {"colour": "gold"})["colour"] == "gold"
    assert "update_mask" in refusal(episode, "PATCH", f"{NOTES}/13?update_mask=title", {"colour": "teal"})


CLOCKS = {
    "a count as text": lambda instant: str(int(instant * 1000)),
    "nanoseconds": lambda instant: int(instant) * 10**9,
    "a named zone": lambda instant: iso(instant)[:-1].replace("T", " ") + " +0000 UTC",
    "local time, east": lambda instant: iso(instant + 5.5 * 3600)[:-1],
    "local time, west": lambda instant: iso(instant - 8 * 3600)[:-1],
}


@pytest.mark.parametrize("written", CLOCKS.values(), ids=CLOCKS)
def test_an_update_stamps_the_time_as_the_application_writes_it(written):
    story = Shelf(notes(changed=lambda n: written(START - 10**6 - n)))
    for id, title in (11, "Figs"), (12, "Limes"):
        story.update(id, {"title": title}, {"title": title, "changed": written(story.now)})
    stamp = send(serving(story, "PATCH", f"{NOTES}/11"), "PATCH", f"{NOTES}/13", {"title": "Sloes"})["changed"]
    assert stamp == written(story.now - 3)


def test_a_field_that_only_one_kind_has_follows_the_kind_that_is_sent():
    story = Shelf([{"id": 11 + n, "title": f"Note {n}", "form": "list", "ticks": n} for n in range(2)])
    story.create({"title": "Figs", "form": "prose"}, FIGS | {"form": "prose"})
    story.create({"title": "Limes", "form": "list"}, LIMES | {"form": "list", "ticks": 7})
    episode = serving(story, "POST", NOTES)
    assert "ticks" not in send(episode, "POST", NOTES, {"title": "Sloes", "form": "prose"})
    assert send(episode, "POST", NOTES, {"title": "Dates", "form": "list"})["ticks"] == 7
    assert "sketch" in refusal(episode, "POST", NOTES, {"title": "Plums", "form": "sketch"})


def test_a_text_that_is_shown_inside_an_object_may_be_any_text():
    story = Shelf(notes(body=lambda n: {"raw": f"About {n}", "format": "plain"}))
    for id, text in (11, "Ripe now"), (12, "Not yet"):
        story.update(id, {"body": text}, {"body": {"raw": text, "format": "plain"}})
    shown = send(serving(story, "PATCH", f"{NOTES}/11"), "PATCH", f"{NOTES}/13", {"body": "Gone over"})
    assert shown["body"] == {"raw": "Gone over", "format": "plain"}
