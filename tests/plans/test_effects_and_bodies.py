"""What a write is taken for, which bodies and queries it takes, and where its entity is seen."""

import json

import pytest

from support.plans import NOTES, Shelf, ids, notes, outcome, refusal, send, serving, token, uuid, verdict
from support.story import NOTHING, Story

PLUMS = {"id": 14, "title": "Plums"}
ID_STYLES = {"integer": lambda n: 11 + n, "digits": lambda n: str(11 + n), "uuid": uuid, "token": token}
WRAPS = {"bare": None, "member": lambda body: {"data": body}}


@pytest.mark.parametrize("reads", [{}, {"lists": False}, {"items": False}], ids=["both", "items", "lists"])
@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("style", ID_STYLES)
def test_one_call_of_each_write_is_enough(style, wrap, reads):
    id = ID_STYLES[style]
    story = Shelf(notes(id=id), wrap=WRAPS[wrap], **reads).create({"title": "Plums"}, {**PLUMS, "id": id(3)})
    story.update(id(0), {"title": "Figs"}).delete(f"{NOTES}/{id(1)}").remove(id(1)).read(id(1))
    env = story.load()
    assert sorted((v.effect, v.reason) for v in env.study.verdicts.values()) == [
        ("create", None),
        ("delete", None),
        ("update", None),
    ]
    episode = env.episode()
    send(episode, "POST", NOTES, {"title": "Dates"})
    send(episode, "PATCH", f"{NOTES}/{id(1)}", {"title": "Limes"})
    send(episode, "DELETE", f"{NOTES}/{id(2)}")
    titles = [entity["fields"]["title"] for entity in episode.state()["rea_state"]["entities"]]
    assert sorted(titles) == ["Dates", "Limes", "Pears"]


@pytest.mark.parametrize("method", ["PUT", "PATCH", "POST"])
def test_three_methods_update_at_an_item_path(method):
    found = verdict(Shelf().update(11, {"title": "Figs"}, method=method).load(), method, f"{NOTES}/11")
    assert (found.effect, found.served) == ("update", True)


def test_a_write_elsewhere_has_no_target():
    found = verdict(Shelf().post("/api/reindex", {"all": True}, {"ok": True}, 200).load(), "POST", "/api/reindex")
    assert (found.effect, found.reason) == ("none", "no-state-target")


def test_a_tool_whose_calls_all_failed_has_no_call():
    assert outcome(Shelf().post(NOTES, {}, {"error": "no title"}, 422).read(), "POST", NOTES) == "no-call"


def test_the_exemplar_is_the_first_call_that_succeeded():
    story = Shelf().post(NOTES, {"name": 1}, {"error": "no title"}, 422).create({"title": "Plums"}, PLUMS)
    assert send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Figs"}) == {"id": 14, "title": "Figs"}


def test_the_write_clock_is_the_end_of_the_capture_rounded_up():
    story = Shelf(notes(at="2029-01-01T00:00:00Z"))
    story.create({"title": "Plums"}, {**PLUMS, "at": story.clock()})
    assert story.entries[-1]["startedDateTime"] == "2030-01-01T12:00:30.000Z"
    assert send(serving(story, "POST", NOTES), "POST", NOTES, {"title": "Figs"})["at"] == "2030-01-01T12:00:32Z"


UNUSABLE = {
    "text": ("text/csv", "title\nPlums"),
    "xml media type": ("application/xml", '{"title": "Plums"}'),
    "plain text media type": ("text/plain", '{"title": "Plums"}'),
    "cut": ("application/json", '{"title": "Plu'),
    "array": ("application/json", '["Plums"]'),
    "scalar": ("application/json", '"Plums"'),
    "inexact number": ("application/json", '{"title": "Plums", "n": 0.12345678901234567890123456789}'),
    "proto": ("application/json", '{"title": "Plums", "deep": {"__proto__": 1}}'),
    "too large": ("application/json", json.dumps({"title": "Plums", "pad": "x " * 131072})),
}


def created_with(media_type, text):
    story = Shelf().create({}, PLUMS)
    story.entries[-3]["request"]["postData"] = {"mimeType": media_type, "text": text}
    return story


@pytest.mark.parametrize("case", UNUSABLE)
def test_a_body_that_could_not_enter_the_state_is_unusable(case):
    assert outcome(created_with(*UNUSABLE[case]), "POST", NOTES) == "body-unusable"


def test_a_create_without_a_body_is_unusable():
    assert outcome(Shelf().create(NOTHING, PLUMS), "POST", NOTES) == "body-unusable"


@pytest.mark.parametrize("media_type", ["application/merge-patch+json", "application/json; charset=utf-8"])
def test_any_json_media_type_will_do(media_type):
    assert outcome(created_with(media_type, '{"title": "Plums"}'), "POST", NOTES) == "served"


def test_a_delete_takes_no_body():
    episode = serving(Shelf().delete(f"{NOTES}/11").remove(11).read(11), "DELETE", f"{NOTES}/11")
    refusal(episode, "DELETE", f"{NOTES}/12", {"force": True})


def enveloped(body):
    return {"notes": body if type(body) is list else [body]}


def test_a_wrapped_body_is_taken_only_wrapped():
    story = Shelf(wrap=enveloped).create(enveloped({"title": "Plums"}), PLUMS)
    episode = serving(story.update(11, enveloped({"title": "Figs"}), {"title": "Figs"}), "POST", NOTES)
    assert send(episode, "POST", NOTES, enveloped({"title": "Dates"})) == enveloped({"id": 14, "title": "Dates"})
    assert send(episode, "PATCH", f"{NOTES}/12", enveloped({"title": "Limes"}))["notes"][0]["title"] == "Limes"
    for body in {"title": "A"}, {"notes": {"title": "A"}}, {"notes": [{"title": "A"}] * 2}, {"rows": [{"title": "A"}]}:
        refusal(episode, "POST", NOTES, body)
    refusal(episode, "POST", NOTES, {**enveloped({"title": "A"}), "more": 1})


def test_the_recorded_query_is_the_default_and_the_only_one_taken():
    story = Shelf().create({"title": "Plums"}, PLUMS, at=f"{NOTES}?source=text")
    episode = serving(story, "POST", NOTES)
    assert episode.call("post_notes", body={"title": "Figs"}).body["title"] == "Figs"
    assert send(episode, "POST", f"{NOTES}?source=text", {"title": "Dates"})["title"] == "Dates"
    refusal(episode, "POST", f"{NOTES}?source=html", {"title": "Limes"})
    refusal(episode, "POST", f"{NOTES}?source=text&dry=1", {"title": "Limes"})


def test_a_later_call_with_another_query_neither_confirms_nor_contradicts():
    story = Shelf().update(11, {"title": "Figs"})
    story.update(12, {"title": "Dates"}, {"title": "DATES"}, suffix="?shout=1")
    found = verdict(story.load(), "PATCH", f"{NOTES}/11")
    assert (found.reason, found.checked_record_ordinals) == (None, (5, 6))
    refusal(story.load().episode(), "PATCH", f"{NOTES}/11?shout=1", {"title": "Limes"})


def test_a_later_call_wrapped_otherwise_neither_confirms_nor_contradicts():
    story = Shelf(wrap=enveloped).update(11, enveloped({"title": "Figs"}), {"title": "Figs"})
    found = verdict(story.update(12, {"title": "Dates"}, {"title": "DATES"}).load(), "PATCH", f"{NOTES}/11")
    assert (found.reason, found.checked_record_ordinals) == (None, (5, 6))


@pytest.mark.parametrize("place", [lambda e: e, lambda e: {"ok": True, "note": e}, lambda e: [e], enveloped])
def test_the_entity_is_found_wherever_an_item_view_would_find_it(place):
    episode = serving(Shelf().create({"title": "Plums"}, PLUMS, place(PLUMS)), "POST", NOTES)
    assert send(episode, "POST", NOTES, {"title": "Figs"}) == place({"id": 14, "title": "Figs"})


def test_a_create_is_observed_in_the_one_entity_that_a_list_newly_shows():
    story = Shelf().create({"title": "Plums"}, PLUMS, NOTHING, status=204)
    assert verdict(story.load(), "POST", NOTES).checked_record_ordinals == (story.last,)
    episode = serving(story, "POST", NOTES)
    assert episode.request("POST", NOTES, {"title": "Figs"}).kind == "none"
    assert send(episode, "GET", f"{NOTES}/14") == {"id": 14, "title": "Figs"}


def test_the_read_that_supplies_the_observation_does_not_confirm():
    story = Shelf(items=False).create({"title": "Plums"}, PLUMS, {"ok": True})
    assert outcome(story, "POST", NOTES) == "unconfirmed"
    assert outcome(story.read(), "POST", NOTES) == "served"


def test_two_newly_listed_entities_are_no_observation():
    story = Shelf(items=False).create({"title": "Plums"}, PLUMS, NOTHING, read=False)
    story.held[15] = {"id": 15, "title": "Figs"}
    assert outcome(story.read().read(), "POST", NOTES) == "no-observation"


def test_a_create_that_names_its_id_is_not_observed_in_another_entity():
    story = Shelf().create({"title": "Plums"}, {"id": 15, "title": "Plums"}, {"id": 14})
    assert outcome(story.read(15), "POST", NOTES) == "no-observation"


@pytest.mark.parametrize("answer", [lambda id: id, lambda id: {"id": id}, lambda id: {"created": id}])
@pytest.mark.parametrize("style", ["integer", "uuid"])
def test_a_create_that_names_its_id_answers_with_the_new_one(style, answer):
    id = ID_STYLES[style]
    story = Shelf(notes(id=id)).create({"title": "Plums"}, {**PLUMS, "id": id(3)}, answer(id(3))).read(id(3))
    episode = serving(story, "POST", NOTES)
    send(episode, "POST", NOTES, {"title": "Dates"})
    answered = send(episode, "POST", NOTES, {"title": "Figs"})
    assert [answer(note["id"]) for note in send(episode, "GET", NOTES) if note["title"] == "Figs"] == [answered]


def test_a_write_that_nothing_shows_has_no_observation():
    story = Shelf().update(11, {"title": "Figs"}, answer={"ok": True}, read=False)
    assert outcome(story, "PATCH", f"{NOTES}/11") == "no-observation"
    assert outcome(Shelf().post(NOTES, {"title": "Plums"}), "POST", NOTES) == "no-observation"


def test_an_update_is_not_observed_in_a_list():
    story = Shelf().update(11, {"title": "Figs"}, answer=NOTHING, status=204, read=False)
    assert outcome(story.read().read(), "PATCH", f"{NOTES}/11") == "no-observation"


def test_an_update_observed_in_a_later_read_answers_as_recorded():
    story = Shelf().update(11, {"title": "Figs"}, answer={"message": "saved"}, status=202).read(11)
    episode = serving(story, "PATCH", f"{NOTES}/11")
    answer = episode.request("PATCH", f"{NOTES}/12", {"title": "Dates"})
    assert (answer.status, answer.content_type, answer.body) == (202, "application/json", {"message": "saved"})
    assert send(episode, "GET", f"{NOTES}/12")["title"] == "Dates"


def test_a_delete_that_answered_with_its_entity_answers_with_the_one_deleted():
    story = Shelf().delete(f"{NOTES}/11", NOTHING, {"gone": notes()[0]}, 200).remove(11).read(11)
    episode = serving(story, "DELETE", f"{NOTES}/11")
    assert send(episode, "DELETE", f"{NOTES}/13") == {"gone": notes()[2]}
    assert ids(episode) == [11, 12]


def test_an_answer_shows_only_the_recorded_fields():
    story = Shelf(notes(size=3)).update(11, {"title": "Figs"}, answer={"id": 11, "title": "Figs"})
    episode = serving(story, "PATCH", f"{NOTES}/11")
    assert send(episode, "PATCH", f"{NOTES}/12", {"title": "Dates"}) == {"id": 12, "title": "Dates"}


def test_an_answer_that_would_lack_a_recorded_field_is_refused():
    held = notes()
    held[0]["size"] = 3
    episode = serving(Shelf(held).update(11, {"title": "Figs"}), "PATCH", f"{NOTES}/11")
    assert "size" in refusal(episode, "PATCH", f"{NOTES}/12", {"title": "Dates"})


def test_a_collection_first_seen_empty_takes_creates():
    story = Story().get(NOTES, []).post(NOTES, {"title": "Plums"}, PLUMS).get(f"{NOTES}/14", PLUMS).get(NOTES, [PLUMS])
    episode = serving(story, "POST", NOTES)
    made = send(episode, "POST", NOTES, {"title": "Figs"})
    assert send(episode, "GET", NOTES) == [made]
