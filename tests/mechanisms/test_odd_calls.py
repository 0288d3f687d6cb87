"""A few calls that the application treats in a way of its own are declined, and do not spoil the others."""

from support.plans import NOTES, Shelf, notes, outcome, refusal, send, serving

WORDS = ("Fig", "Lime", "Plum", "Sloe", "Date", "Kiwi")


def with_usual_creates():
    story = Shelf(notes(body=lambda n: f"About {n}"))
    for id, word in enumerate(WORDS, 14):
        sent = {"title": word, "body": f"A {word.lower()} tree"}
        story.create(sent, {"id": id, **sent})
    return story


def test_a_blank_member_that_the_application_fills_in_is_declined_and_other_values_are_stored():
    story = with_usual_creates()
    story.create({"title": "", "body": "Bare"}, {"id": 20, "title": "Untitled 7f3", "body": "Bare"})
    episode = serving(story, "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Pear", "body": "Ripe"})["title"] == "Pear"
    assert "blank" in refusal(episode, "POST", NOTES, {"title": "", "body": "Ripe"})


def test_a_create_that_found_its_entity_there_is_declined_for_a_repeat_and_served_for_a_new_one():
    story = with_usual_creates()
    story.post(NOTES, {"title": "Fig", "body": "Again"}, story.held[14], 200).read(14)
    episode = serving(story, "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Pear", "body": "Ripe"})["id"] == 14
    assert "title" in refusal(episode, "POST", NOTES, {"title": "Pear", "body": "Hard"})


def test_a_repeated_name_that_gets_a_numbered_slug_is_declined_and_new_names_are_served():
    story = Shelf(notes(slug=lambda n: ("pears", "apples", "quinces")[n]))
    for id, word in enumerate(WORDS, 14):
        story.create({"title": f"Ripe {word}"}, {"id": id, "title": f"Ripe {word}", "slug": f"ripe-{word.lower()}"})
    story.create({"title": "Pears"}, {"id": 20, "title": "Pears", "slug": "pears-2"})
    episode = serving(story, "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Old Vine"})["slug"] == "old-vine"
    assert "already has" in refusal(episode, "POST", NOTES, {"title": "Apples"})


def test_a_word_that_an_update_passed_over_is_declined_and_the_usual_words_are_stored():
    story = Shelf(notes(status="open"))
    for id, word in zip((11, 12, 13, 11, 12), ("shut", "shut", "shut", "open", "open"), strict=True):
        story.update(id, {"status": word})
    story.update(13, {"status": "not a status"}, {})
    episode = serving(story, "PATCH", f"{NOTES}/11")
    assert send(episode, "PATCH", f"{NOTES}/12", {"status": "shut"})["status"] == "shut"
    assert "spaces" in refusal(episode, "PATCH", f"{NOTES}/12", {"status": "half open"})


def test_the_only_call_with_another_value_is_not_set_aside_to_make_a_constant():
    story = Shelf(notes(body="On fruit", query="pears", hits=[3]))
    for id, word in enumerate(WORDS, 14):
        sent = {"title": word, "body": f"A {word.lower()} tree", "query": "pears"}
        story.create(sent, {"id": id, **sent, "hits": [3]})
    story.create(
        {"title": "Yew", "query": "yews"}, {"id": 20, "title": "Yew", "body": "", "query": "yews", "hits": [8]}
    )
    assert outcome(story, "POST", NOTES) == "unexplained-change"


def test_a_counter_goes_on_past_the_number_that_an_odd_call_used_up():
    story = Shelf(notes(body=lambda n: f"About {n}", serial=lambda n: 101 + n))
    for n, word in enumerate(WORDS):
        sent, id = {"title": word if n != 3 else "", "body": f"A {word.lower()} tree"}, 14 + n * n
        story.create(sent, {"id": id, **sent, "title": sent["title"] or "Untitled 7f3", "serial": 104 + n})
        if n == 3:
            story.delete(f"{NOTES}/{id}").remove(id).read(id)
    assert send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Pear", "body": "Ripe"})["serial"] == 104
