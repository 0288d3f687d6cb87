"""Each side draws its own ids and reads its own clock. Nothing else may differ."""

import pytest

from support.probing import REEFS, TIDES, library_capture, probe
from support.story import ORIGIN, START, Story, iso

OLD, MADE, DRAWN, OTHER = (f"{digit * 8}-1d2e-4f3a-8b4c-5d6e7f8a9b0c" for digit in "5a3c")


def note(id, text, at):
    return {"id": id, "text": text, "link": f"{ORIGIN}/notes/{id}", "created": at}


FIRST = note(OLD, "Buy rope", iso(START - 9000))


def notes_capture():
    story = Story().get("/api/notes", [FIRST]).get(f"/api/notes/{OLD}", FIRST)
    made = note(MADE, "Mend the sail", story.clock())
    story.post("/api/notes", {"text": made["text"]}, made)
    return story.get(f"/api/notes/{MADE}", made).get("/api/notes", [FIRST, made])


def noting(change=lambda story: {}, id=DRAWN):
    story = probe()
    made = note(id, "Tar the hull", story.clock()) | change(story)
    return story.post("/api/notes", {"text": "Tar the hull"}, made), made


def pointers(found):
    return [difference["pointer"] for step in found["disagreements"] for difference in step["differences"]]


def test_a_drawn_id_is_mapped_in_requests_links_and_lists(report):
    story, made = noting()
    story.get(f"/api/notes/{DRAWN}", made).get("/api/notes", [FIRST, made])

    assert report(notes_capture(), story)["agreement"] == 1


def test_a_capture_agrees_with_itself(report):
    assert report(notes_capture(), notes_capture())["agreement"] == 1


def test_a_drawn_id_is_held_to_its_pairing(report):
    story, made = noting()
    story.get(f"/api/notes/{DRAWN}", made | {"id": OTHER})

    assert pointers(report(notes_capture(), story)) == ["/id"]


@pytest.mark.parametrize("id", ["k3J9x0Qa7LmN2pZr", OLD])
def test_an_id_of_another_form_or_of_an_initial_entity_is_a_difference(report, id):
    assert pointers(report(notes_capture(), noting(id=id)[0])) == ["/id", "/link"]


@pytest.mark.parametrize(
    "clock",
    [
        lambda story: story.clock().replace("T", " "),
        lambda story: story.clock(3),
        lambda story: iso(story.now - 7200),
        lambda story: iso(story.now + 7200),
    ],
    ids=["separator", "fraction", "past", "future"],
)
def test_a_clock_must_have_the_same_format_and_mean_the_same_moment(report, clock):
    story, _ = noting(lambda story: {"created": clock(story)})

    assert pointers(report(notes_capture(), story)) == ["/created"]


def test_a_clock_that_the_application_renewed_differs_from_a_stale_one(report):
    story, _ = noting()
    story.get(f"/api/notes/{OLD}", FIRST | {"created": story.clock()})

    assert pointers(report(notes_capture(), story)) == ["/created"]


def test_a_counted_id_is_mapped_and_an_equal_number_elsewhere_is_not(report):
    made = {"id": 41, "title": "Caves", "pages": 41}
    story = probe().post("/api/books", {"title": "Caves", "pages": 41}, made)
    story.patch("/api/books/41", {"pages": 3}, made)

    (wrong,) = report(library_capture(), story)["disagreements"]

    assert wrong["differences"] == [{"pointer": "/pages", "expected": 41, "got": 3}]


def test_the_order_of_a_list_counts(report):
    assert report(library_capture(), probe().get("/api/books", [REEFS, TIDES]))["wrong"] == 1


def test_an_order_that_the_application_itself_does_not_keep_does_not_count(report):
    def crew(*roles):
        return {"id": 1, "roles": list(roles)}

    capture = Story().get("/api/crew", crew("cook", "helm", "watch"))
    steady = probe().get("/api/crew", crew("helm", "cook", "watch"))
    restless = probe().get("/api/crew", crew("helm", "cook", "watch")).get("/api/crew", crew("watch", "helm", "cook"))

    assert (report(capture, steady)["agreement"], report(capture, restless)["agreement"]) == (0, 1)


def test_a_list_in_the_order_of_its_random_ids_is_compared_by_id(report):
    story, notes = probe(), [FIRST]
    for digit in "c38":
        notes.append(note(digit * 8 + DRAWN[8:], f"Knot {digit}", story.clock()))
        story.post("/api/notes", {"text": notes[-1]["text"]}, notes[-1])
    story.get("/api/notes", sorted(notes, key=lambda note: note["id"]))

    assert report(notes_capture(), story)["agreement"] == 1


def test_a_secret_agrees_although_each_file_gives_it_another_stand_in(report):
    hook = {"id": 1, "secret": "Tk9f8e7d6c5b4a3210"}
    story = probe().get("/api/hook?api_key=qk7777abcd1234", {}, 500).get("/api/hook", hook)

    assert report(Story().get("/api/hook", hook), story)["tools"]["get_hook"]["agree"] == 1
