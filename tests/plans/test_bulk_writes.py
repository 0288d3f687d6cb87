"""Writes that name their entities in the body."""

import pytest

from support.plans import NOTES, Shelf, ids, notes, outcome, refusal, send, serving, uuid, verdict
from support.story import NOTHING

NAMINGS = {
    "root ids": lambda *ids: list(ids),
    "member ids": lambda *ids: {"ids": list(ids)},
    "root elements": lambda *ids: [{"id": id} for id in ids],
    "member elements": lambda *ids: {"rows": [{"id": id} for id in ids]},
}
PLACES = [
    ("DELETE", NOTES),
    ("DELETE", "/api/note"),
    *(("POST", f"{NOTES}/{w}") for w in ("delete", "remove", "destroy")),
]


@pytest.mark.parametrize(("method", "path"), PLACES)
@pytest.mark.parametrize("naming", NAMINGS)
def test_a_bulk_delete_removes_each_entity_named(naming, method, path):
    body = NAMINGS[naming]
    episode = serving(Shelf().call(method, path, body(11), NOTHING, 204).remove(11).read(11), method, path)
    answer = episode.request(method, path, body(13, 12))
    assert (answer.state["view"], answer.state["id"], answer.state["ids"]) == ("delete", "13", ["13", "12"])
    assert ids(episode) == [11]


def deleting(answer=NOTHING, path=NOTES):
    return Shelf().delete(path, {"ids": [11, 12]}, answer, 200).remove(11, 12).read(11)


def test_a_plural_path_writes_a_type_named_in_the_singular():
    story = Shelf(path="/api/note", lists=False).delete(NOTES, {"ids": [11]}).remove(11).read(11)
    episode = serving(story, "DELETE", NOTES)
    send(episode, "DELETE", NOTES, {"ids": [12]})
    assert episode.request("GET", "/api/note/12").status == 404


@pytest.mark.parametrize("body", [{"ids": [11, 99]}, {"ids": ["11"]}, [11], {"rows": [11]}, {"ids": [{"id": 11}]}])
def test_a_call_that_names_its_entities_otherwise_is_refused_whole(body):
    refusal(serving(deleting(), "DELETE", NOTES), "DELETE", NOTES, body)


def test_a_bulk_call_takes_only_the_recorded_query():
    episode = serving(deleting(path=f"{NOTES}?hard=1"), "DELETE", NOTES)
    refusal(episode, "DELETE", f"{NOTES}?hard=0", {"ids": [11]})
    send(episode, "DELETE", f"{NOTES}?hard=1", {"ids": [11]})


@pytest.mark.parametrize("body", [{"ids": [11, "12"]}, {"ids": [11], "also": [12]}, {"rows": [{"title": "Pears"}]}])
def test_a_body_that_names_no_entities_plainly_has_no_target(body):
    assert outcome(Shelf().delete(NOTES, body).remove(11).read(11), "DELETE", NOTES) == "no-state-target"


def test_every_call_must_name_its_entities_the_same_way():
    story = Shelf().delete(NOTES, {"ids": [11]}).remove(11).read(11).delete(NOTES, [12]).remove(12).read(12)
    assert outcome(story, "DELETE", NOTES) == "no-state-target"


def updating(sent, method="PUT", answer=NOTHING, **fields):
    story = Shelf(notes(seen=False, **fields))
    story.change(11, seen=True)
    story.change(12, seen=True)
    return story.call(method, NOTES, sent, answer, 200).read(11, 12).read(11, 12)


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_the_other_members_apply_to_every_id(method):
    episode = serving(updating({"ids": [11, 12], "seen": True}, method), method, NOTES)
    send(episode, method, NOTES, {"ids": [11, 13], "seen": True})
    send(episode, method, NOTES, {"ids": [11], "seen": False})
    assert [note["seen"] for note in send(episode, "GET", NOTES)] == [False, False, True]


def test_an_element_applies_its_own_members():
    episode = serving(updating([{"id": 11, "seen": True}, {"id": 12, "seen": True}]), "PUT", NOTES)
    send(episode, "PUT", NOTES, [{"id": 13, "seen": True}, {"id": 12, "seen": False}])
    assert [note["seen"] for note in send(episode, "GET", NOTES)] == [False, False, True]


def test_a_root_array_of_ids_updates_nothing():
    assert outcome(updating([11, 12]), "PUT", NOTES) == "no-state-target"


def test_the_observation_must_show_the_members_sent():
    story = Shelf().put(NOTES, {"ids": [11, 12], "seen": True}, NOTHING, 204).read(11, 12).read(11, 12)
    assert outcome(story, "PUT", NOTES) == "no-observation"


def test_a_bulk_write_that_a_read_shows_undone_is_contradicted():
    story = Shelf().delete(NOTES, {"ids": [11, 12]}).remove(11).read()
    assert verdict(story.load(), "DELETE", NOTES).contradicted_by == story.last


def test_an_id_that_the_state_does_not_hold_leaves_the_rest_of_the_call_modelled():
    assert outcome(Shelf().delete(NOTES, {"ids": [11, 99]}).remove(11).read(11), "DELETE", NOTES) == "served"


@pytest.mark.parametrize("answer", [{"ok": True}, {"code": 7}])
def test_an_answer_that_says_nothing_of_the_ids_is_repeated(answer):
    assert send(serving(deleting(answer), "DELETE", NOTES), "DELETE", NOTES, {"ids": [13]}) == answer


@pytest.mark.parametrize("answer", [{"deleted": 2}, 2, {"last": 12}, {"message": "removed 11"}, [{"id": 11}]], ids=str)
def test_an_answer_that_counts_or_names_the_ids_is_unusable(answer):
    assert outcome(deleting(answer), "DELETE", NOTES) == "body-unusable"


@pytest.mark.parametrize(
    "element", [lambda id: id, lambda id: {"id": id}, lambda id: {"id": id, "ok": True}], ids=["id", "object", "status"]
)
def test_an_answer_with_one_element_for_each_id_is_rebuilt(element):
    episode = serving(deleting([element(11), element(12)]), "DELETE", NOTES)
    assert send(episode, "DELETE", NOTES, {"ids": [13, 11, 12]}) == [element(13), element(11), element(12)]


def test_an_answer_that_lists_the_written_entities_is_rebuilt():
    answer = notes(seen=True)[:2]
    episode = serving(updating({"ids": [11, 12], "seen": True}, answer=answer), "PUT", NOTES)
    assert send(episode, "PUT", NOTES, {"ids": [13], "seen": True}) == notes(seen=True)[2:]


def test_a_bulk_update_that_draws_a_value_writes_one_entity_in_a_call():
    story = Shelf(notes(seen=False, version=uuid))
    story.change(11, seen=True, version=uuid("new"))
    episode = serving(story.put(NOTES, {"ids": [11], "seen": True}).read(11).read(11), "PUT", NOTES)
    refusal(episode, "PUT", NOTES, {"ids": [12, 13], "seen": True})
    send(episode, "PUT", NOTES, {"ids": [12], "seen": True})
    assert send(episode, "GET", f"{NOTES}/12")["version"] not in (uuid(1), uuid("new"))
