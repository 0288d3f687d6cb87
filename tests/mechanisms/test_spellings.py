"""Calls and answers that are spelled unlike most of REST."""

import pytest

from support.story import Story


@pytest.mark.parametrize("spell", ["/Kilns({})".format, "/Kilns('{}')".format])
def test_a_key_in_brackets_names_an_entity(spell):
    story, rows = Story(), [{"Id": id, "Name": name} for id, name in enumerate(("North", "South"), 1)]
    story.get("/Kilns", {"value": rows}).get(spell(1), rows[0]).get(spell(2), rows[1])
    for id, name in (3, "West"), (4, "Yard"):
        rows.append({"Id": id, "Name": name})
        story.post("/Kilns", {"Name": name}, rows[-1]).get(spell(id), rows[-1]).get("/Kilns", {"value": rows})
    episode = story.load().episode()

    episode.request("POST", "/Kilns", {"Name": "Mine"})

    assert episode.request("GET", spell(3)).body == {"Id": 3, "Name": "Mine"}


@pytest.mark.parametrize(("answers", "status"), [([7, 7], 200), ([7, 8], 501)])
def test_a_post_that_is_named_as_a_getter_reads_if_it_answered_alike(answers, status):
    story = Story()
    for number in answers:
        story.post("/rpc/getShift", {}, {"shift": number}, 200)

    assert story.load().episode().request("POST", "/rpc/getShift", {}).status == status


def test_an_event_stream_that_the_capture_kept_is_replayed():
    story, events = Story().get("/api/me", {"name": "Ada"}).get("/api/heat"), "data: 900\n\ndata: [DONE]\n\n"
    story.entries[-1]["response"]["content"] = {"mimeType": "text/event-stream", "text": events}

    answer = story.load().episode().request("GET", "/api/heat")

    assert (answer.content_type, answer.body) == ("text/event-stream", events)
