"""A few calls that the application treats in a way of its own are declined, and do not spoil the others."""

from support.plans import NOTES, Shelf, notes, refusal, send, serving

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
