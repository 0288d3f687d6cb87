"""Headers are part of an answer, and follow the state."""

import hashlib
from email.utils import formatdate

import pytest

from rea_sim import Refused
from support.story import START, Story, iso

STALE = {"error": "changed meanwhile"}


def hashed(note):
    return f'W/"{hashlib.md5(repr(note).encode()).hexdigest()}"'


def versioned(note):
    return f'"v{note["version"]}"'


def notebook(tag, *, refusal=412, in_header=True, bare_answers=False, more=lambda note: {}):
    """Three notes are each updated under their tag and read back. Then an update with an old tag gets `refusal`."""
    notes = {id: {"id": id, "title": title, "version": 4} for id, title in enumerate(["Tides", "Reefs", "Kelp"], 1)}
    story = Story().get("/api/notes", list(notes.values()))

    def headers(id):
        return {**({"ETag": tag(notes[id])} if in_header else {}), **more(notes[id])}

    def update(id, title, sent):
        notes[id] = {**notes[id], "title": title, "version": notes[id]["version"] + 1}
        answer = {"status": 204} if bare_answers else {"answer": notes[id]}
        story.patch(f"/api/notes/{id}", {"title": title}, headers=headers(id), **answer).sending(If_Match=sent)
        story.get(f"/api/notes/{id}", notes[id], headers=headers(id))

    for id in notes:
        story.get(f"/api/notes/{id}", notes[id], headers=headers(id))
    old = tag(notes[1])
    for id, title in (1, "Ebbs"), (2, "Atolls"), (2, "Cays"), (1, "Floods"):
        story.get(f"/api/notes/{id}", notes[id], headers=headers(id))
        update(id, title, tag(notes[id]))
    if refusal == 200:
        update(1, "Late", old)
    elif refusal:
        story.patch("/api/notes/1", {"title": "Late"}, STALE, refusal).sending(If_Match=old)
        story.get("/api/notes/1", notes[1], headers=headers(1))
    return story


def read(episode, id=3, **headers):
    return episode.request("GET", f"/api/notes/{id}", headers={n.replace("_", "-"): v for n, v in headers.items()})


def etag(answer):
    return dict(answer.headers)["etag"]


def update(episode, title, tag):
    return episode.request("PATCH", "/api/notes/3", {"title": title}, {"If-Match": tag})


@pytest.mark.parametrize("tag", [hashed, versioned])
@pytest.mark.parametrize(("refusal", "bare_answers"), [(412, False), (409, True)])
def test_a_tag_follows_the_entity_and_an_old_one_gets_the_recorded_refusal(tag, refusal, bare_answers):
    episode = notebook(tag, refusal=refusal, bare_answers=bare_answers).load().episode()
    first = etag(read(episode))
    assert first == tag(read(episode).body)

    second = etag(update(episode, "Wrack", first))
    assert first != second == etag(read(episode))
    late = update(episode, "Dulse", first)
    assert (late.status, late.body, read(episode).body["title"], episode.steps) == (refusal, STALE, "Wrack", 1)
    assert update(episode, "Dulse", f'"other", {second}').status < 300
    assert update(episode, "Laver", "*").status < 300


def test_a_read_that_names_the_current_tag_is_304_until_a_write():
    episode = notebook(hashed).load().episode()
    tag = etag(read(episode))
    unchanged = read(episode, if_none_match=tag)
    assert (unchanged.status, unchanged.body, etag(unchanged)) == (304, None, tag)
    update(episode, "Wrack", tag)
    assert read(episode, if_none_match=tag).body["title"] == "Wrack"


def test_a_tag_that_is_only_in_the_body_is_checked_too():
    episode = notebook(versioned, in_header=False).load().episode()
    assert read(episode).headers == ()
    assert [update(episode, "Wrack", '"v4"').status for _ in range(2)] == [200, 412]


@pytest.mark.parametrize(("refusal", "status"), [(None, 501), (200, 200)], ids=["never tried", "ignored"])
def test_an_old_tag_is_declined_unless_the_capture_shows_what_it_gets(refusal, status):
    assert update(notebook(hashed, refusal=refusal).load().episode(), "Wrack", '"old"').status == status


def test_a_tool_call_can_send_the_tag_that_the_application_demands():
    story = notebook(hashed).patch("/api/notes/2", {"title": "Blind"}, {"error": "send If-Match"}, 428)
    episode = story.load().episode()
    arguments = {"id": 3, "body": {"title": "Wrack"}}
    assert episode.call("patch_notes_by_id", **arguments).status == 428
    assert episode.call("patch_notes_by_id", if_match=etag(read(episode)), **arguments).status == 200
    with pytest.raises(Refused, match="no argument"):
        episode.call("get_notes_by_id", id=3, if_match="*")


def test_a_header_that_follows_the_body_is_made_from_it_and_the_servers_own_are_left_out():
    def more(note):
        named = f'attachment; filename="{note["title"]}.json"'
        return {"Content-Disposition": named, "X-Revision": str(note["version"]), "X-Account-Region": "north"}

    episode = notebook(hashed, in_header=False, refusal=None, more=more).load().episode()
    episode.request("PATCH", "/api/notes/3", {"title": "Wrack"})
    assert dict(read(episode).headers) == {
        "content-disposition": 'attachment; filename="Wrack.json"',
        "x-revision": "5",
    }


def test_a_date_follows_the_body_and_a_header_may_come_with_one_status_only():
    story, jobs = Story(), [(1, "held"), (2, "held"), (3, "done"), (4, "done")]
    for id, status in jobs:
        waits = {"Retry-After": "5"} if status == "held" else {}
        job = {"id": id, "status": status, "at": iso(START - id * 1000)}
        story.get(
            f"/api/jobs/{id}", job, headers={"Last-Modified": formatdate(START - id * 1000, usegmt=True), **waits}
        )
    episode = story.load().episode()
    state = episode.state()
    for entity in state["rea_state"]["entities"]:
        entity["fields"].update(status="held" if entity["id"] == "4" else "done", at="2031-02-03T04:05:06Z")
    episode.load(state)
    dated = {"last-modified": "Mon, 03 Feb 2031 04:05:06 GMT"}
    assert dict(episode.request("GET", "/api/jobs/1").headers) == dated
    assert dict(episode.request("GET", "/api/jobs/4").headers) == {**dated, "retry-after": "5"}


def test_a_recording_keeps_the_headers_that_carry_data_whatever_their_names():
    headers = {"Retry-After": "3", "X-Left": "0", "X-Resume": "k7Qp", "CF-IPCountry": "DE", "X-Account": "a@b.example"}
    story = Story().get("/api/feed", {"error": "slow"}, 429, headers=headers).get("/api/feed?from=k7Qp", {"a": 1}, 400)
    answer = story.load().episode().request("GET", "/api/feed")
    assert dict(answer.headers) == {"retry-after": "3", "x-left": "0", "x-resume": "k7Qp"}


def greetings(words):
    story = Story()
    for code, text in [("en", words[0]), ("de", words[1]), ("en", words[0])]:
        story.get("/api/greeting", {"text": text}).sending(Accept_Language=code)
    return story.load().episode()


def greeted(episode, language):
    answer = episode.request("GET", "/api/greeting", headers={"Accept-Language": language} if language else {})
    return answer.body.get("text", answer.status)


def test_a_header_that_chose_the_answer_chooses_it_again_and_a_new_value_is_declined():
    episode = greetings(["Welcome", "Willkommen"])
    asked = ["en", "de", "DE, en;q=0.5", "*", None, "fr"]
    assert [greeted(episode, each) for each in asked] == ["Welcome", *["Willkommen"] * 2, "Welcome", "Welcome", 501]
    assert episode.call("get_greeting", header_accept_language="de").body == {"text": "Willkommen"}


def test_a_header_that_changed_nothing_is_ignored():
    assert greeted(greetings(["Welcome", "Welcome"]), "fr") == "Welcome"
