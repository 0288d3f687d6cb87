"""What served writes answer and refuse, and what they generate."""

import json
import re
from contextlib import suppress
from datetime import datetime

import pytest

import rea_sim
from rea_sim.values.json import dumps, parse
from support.gate import GONE, NOTES, call, crud, entities, ids, note, notes, refusal, uid
from support.story import Story, iso

ONE, TWO = f"{NOTES}/1", f"{NOTES}/2"
CREATE, UPDATE, DELETE, LIST = f"POST {NOTES}", f"PATCH {ONE}", f"DELETE {TWO}", f"GET {NOTES}"
LIMIT = 32 * 1024 * 1024


@pytest.fixture(scope="module")
def env():
    story = crud().get("/api/users/7/prefs", {"theme": "light", "extra": {}})
    story.entries.insert(0, story.entries.pop())
    story.entries[0]["startedDateTime"] = "2030-01-01T11:59:00.000Z"
    story.patch("/api/users/7/prefs", sent := {"theme": "dark", "extra": {"a": 1}}, sent)
    return story.get("/api/users/7/prefs", sent).load()


@pytest.fixture
def episode(env):
    return env.episode()


PREFS = "PATCH /api/users/7/prefs"


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def test_writes_show_in_reads_and_a_reset_undoes_them(episode):
    before = episode.state()
    made = call(episode, CREATE, {"title": "Mine"})
    call(episode, UPDATE, {"title": "Changed"})
    gone = call(episode, DELETE)
    assert (made.status, made.content_type, gone.status, gone.body) == (201, "application/json", 204, None)
    assert call(episode, LIST).body == [note(1, "Changed"), note(3, "Mine")]
    episode.reset()
    assert episode.state() == before


def test_answers_name_what_they_wrote(episode):
    where = {"source": "state", "type": NOTES, "collection": NOTES}
    assert call(episode, CREATE, {"title": "Mine"}).state == {**where, "view": "create", "id": "3"}
    assert call(episode, UPDATE, {"title": "Mine"}).state == {**where, "view": "update", "id": "1"}
    assert call(episode, DELETE).state == {**where, "view": "delete", "id": "2"}
    written = call(episode, PREFS, {"theme": "blue"})
    assert written.state == {"source": "state", "view": "document-write", "path": "/api/users/7/prefs"}
    assert written.body == {"theme": "blue", "extra": {}}


@pytest.mark.parametrize(
    ("line", "body"),
    [
        *((line, body) for line in (CREATE, UPDATE, PREFS) for body in ([], "text", 3, None, {})),
        (CREATE, {"title": "Mine", "done": True}),
        (UPDATE, {"colour": "red"}),
        (PREFS, {"colour": "red"}),
        (CREATE, {"title": 5}),
        (UPDATE, {"title": None}),
        (PREFS, {"theme": 5}),
        (f"PATCH {NOTES}/77", {"title": "Mine"}),
        ("PATCH /api/users/8/prefs", {"theme": "blue"}),
        (PREFS, {"extra": {"__proto__": 1}}),
        (PREFS, {"extra": {"a": float("inf")}}),
        (PREFS, {"extra": nested(300)}),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_refused_call_changes_nothing_and_uses_up_nothing(episode, line, body):
    refusal(episode, line, body)
    assert call(episode, CREATE, {"title": "Mine"}).body["id"] == 3


def test_a_refusal_names_the_accepted_members(episode):
    assert "title" in str(refusal(episode, UPDATE, {"colour": "red"}))


def test_whatever_nesting_is_accepted_loads_back(episode):
    for depth in (*range(28, 36), *range(58, 68), *range(96, 102), *range(122, 131), *range(250, 258)):
        try:
            call(episode, PREFS, {"extra": nested(depth)})
        except rea_sim.Refused:
            continue
        assert episode.environment.episode(episode.state()).state() == episode.state()


def test_a_member_that_only_a_later_update_stored_keeps_the_type_of_that_call():
    story = notes().patch(ONE, {"title": "Edited"}, note(1, "Edited")).get(ONE, note(1, "Edited"))
    episode = story.patch(TWO, {"rank": 5}, note(2, rank=5)).get(TWO, note(2, rank=5)).load().episode()
    refusal(episode, UPDATE, {"rank": "high"})
    call(episode, UPDATE, {"rank": 9})
    assert entities(episode)[0]["fields"]["rank"] == 9


def test_a_put_requires_every_member():
    story = notes().put(ONE, {"title": "Edited", "done": True}, edited := note(1, "Edited", done=True))
    assert "done" in str(refusal(story.get(ONE, edited).load().episode(), f"PUT {ONE}", {"title": "Mine"}))


def test_an_increment_past_the_exact_numbers_is_refused_or_loads_back():
    story = Story().get(ONE, note(1, version=4)).patch(ONE, {"title": "Edited"}, edited := note(1, "Edited", version=5))
    episode = story.get(ONE, edited).load().episode()
    state = episode.state()
    state["rea_state"]["entities"][0]["fields"]["version"] = 2**64 - 1
    episode.load(state)
    with suppress(rea_sim.Refused):
        assert call(episode, UPDATE, {"title": "Mine"}).body["version"] == 2**64
    assert episode.environment.episode(parse(dumps(episode.state()))).state() == episode.state()


def test_a_tied_create_is_refused_in_another_collection():
    ours, theirs = "/api/teams/11/notes", "/api/teams/22/notes"
    story = Story().get(ours, held := [note(1, home="/teams/11/board")]).get(theirs, [])
    story.post(ours, {"title": "Note 3"}, made := note(3, home="/teams/11/board")).get(ours, [*held, made])
    episode = story.load().episode()
    refusal(episode, f"POST {theirs}", {"title": "Mine"})
    assert call(episode, f"POST {ours}", {"title": "Mine"}).status == 201


def test_an_answer_that_would_lack_a_recorded_field_is_refused():
    story = Story().get(NOTES, [note(1), note(2)]).get(ONE, note(1, text="Long"))
    story.patch(ONE, {"title": "Edited"}, edited := note(1, "Edited", text="Long")).get(ONE, edited)
    episode = story.load().episode()
    refusal(episode, f"PATCH {TWO}", {"title": "Mine"})
    refusal(episode, f"GET {TWO}")


def test_a_missing_entity_is_refused_when_no_absence_was_recorded(episode):
    call(episode, DELETE)
    refusal(episode, DELETE)
    refusal(episode, f"GET {TWO}")


def test_a_missing_entity_answers_with_the_latest_absence_of_the_tool_or_else_of_an_item_view():
    story = crud().get(f"{NOTES}/80", {"error": "old"}, 404).delete(f"{NOTES}/81", answer={"error": "own"}, status=400)
    episode = story.get(f"{NOTES}/82", GONE, 410).load().episode()
    before = episode.state()
    answers = [call(episode, f"GET {NOTES}/9"), call(episode, f"PATCH {NOTES}/9", {"title": "Mine"})]
    answers.append(call(episode, f"DELETE {NOTES}/9"))
    assert [(a.status, a.body) for a in answers] == [(410, GONE), (410, GONE), (400, {"error": "own"})]
    assert episode.request("GET", f"{NOTES}/9").status == 410
    assert episode.state() == before


def test_a_null_read_does_not_answer_for_a_write_to_a_missing_entity():
    refusal(crud().get(TWO, None).load().episode(), f"DELETE {NOTES}/9")


def test_the_state_stays_within_what_can_be_loaded(episode):
    half = "x" * (LIMIT // 2)
    call(episode, UPDATE, {"title": half})
    for line, body in (CREATE, {"title": half}), (f"PATCH {TWO}", {"title": half}), (PREFS, {"theme": half}):
        assert refusal(episode, line, body).code == "resource_constraint"
    call(episode, UPDATE, {"title": "Short"})
    assert call(episode, CREATE, {"title": half}).body["id"] == 3


def test_a_document_that_would_be_written_back_past_the_limit_is_not_loaded(episode):
    entity = {"type": NOTES, "collection": NOTES, "id": "1", "fields": note(1, "x")}
    state = {"rea_state": {"version": 1, "entities": [entity]}}
    entity["fields"]["title"] = "x" * (LIMIT - len(json.dumps(state, separators=(",", ":"))) - 10)
    with pytest.raises(rea_sim.StateError):
        episode.load(state)


def test_written_entities_cite_no_records_and_load_back(episode):
    call(episode, CREATE, {"title": "Mine"})
    call(episode, UPDATE, {"title": "Changed"})
    call(episode, PREFS, {"theme": "blue"})
    assert [bool(entity.get("record_ordinals")) for entity in entities(episode)] == [False, True, False]
    other = episode.environment.episode(episode.state())
    assert other.state() == episode.state()
    assert call(other, LIST).body == call(episode, LIST).body


def test_a_sequence_never_reuses_a_value_until_a_reset_or_a_load_of_bare_entities(episode):
    def made():
        return call(episode, CREATE, {"title": "Mine"}).body["id"]

    call(episode, DELETE)
    assert made() == 3
    call(episode, f"DELETE {NOTES}/3")
    assert made() == 4
    call(episode, f"DELETE {NOTES}/4")
    episode.load(state := episode.state())
    assert made() == 5
    del state["rea_state"]["progress"]
    episode.load(state)
    assert made() == 2
    episode.reset()
    assert made() == 3


@pytest.fixture(scope="module")
def generating():
    def made(n, at):
        return note(uid(n), f"Note {n}", ref=uid(-n), made_at=at)

    story = Story().get(NOTES, held := [made(1, "2020-01-01T00:00:00.000Z"), made(2, "2020-01-02T00:00:00.000Z")])
    third = made(3, story.clock(3))
    story.post(NOTES, {"title": "Note 3"}, third).get(NOTES, [*held, third])
    story.delete(f"{NOTES}/{uid(1)}").get(NOTES, [held[1], third])
    return story.load(), story.now - 4


def test_the_clock_advances_a_second_before_each_served_write(generating):
    env, start = generating
    episode = env.episode()
    assert call(episode, CREATE, {"title": "A"}).body["made_at"] == iso(start + 1, 3)
    call(episode, LIST)
    refusal(episode, CREATE, {})
    call(episode, f"DELETE {NOTES}/{uid(1)}")
    assert datetime.fromisoformat(call(episode, CREATE, {"title": "B"}).body["made_at"]).timestamp() == start + 3
    episode.load(episode.state())
    assert call(episode, CREATE, {"title": "C"}).body["made_at"] == iso(start + 4, 3)


def test_generated_values_repeat_after_a_reset_and_skip_those_held(generating):
    episode = generating[0].episode()
    first = [call(episode, CREATE, {"title": "A"}).body for _ in range(2)]
    values = {made[field] for made in first for field in ("id", "ref")}
    assert len(values) == 4
    assert all(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) for value in values)
    held = episode.state()
    episode.reset()
    assert [call(episode, CREATE, {"title": "A"}).body for _ in range(2)] == first
    episode.load(held)
    again = call(episode, CREATE, {"title": "A"}).body
    assert not values & {again["id"], again["ref"]}


def test_a_renewed_uuid_gets_one_replacement_in_the_case_of_each_place():
    def shown(title, n):
        return note(1, title, steps=[{"id": uid(n), "of": uid(0)}], links=[{"step": uid(n).upper()}])

    story = Story().get(ONE, shown("First", 1)).patch(ONE, {"title": "Edited"}, shown("Edited", 2))
    body = call(story.get(ONE, shown("Edited", 2)).load().episode(), UPDATE, {"title": "Mine"}).body
    fresh = body["steps"][0]["id"]
    assert fresh == fresh.lower() != uid(1)
    assert body == note(1, "Mine", steps=[{"id": fresh, "of": uid(0)}], links=[{"step": fresh.upper()}])


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("PUT", lambda *named: {"ids": list(named), "done": True}),
        ("PATCH", lambda *named: [{"id": id, "done": True} for id in named]),
        ("DELETE", lambda *named: {"ids": list(named)}),
        ("DELETE", lambda *named: list(named)),
    ],
)
def test_a_bulk_call_writes_all_of_its_entities_or_none(method, body):
    story = notes().call(method, NOTES, body(1), status=204)
    after = [note(2)] if method == "DELETE" else [note(1, done=True), note(2)]
    story.get(ONE, *((GONE, 404) if method == "DELETE" else (after[0],))).get(NOTES, after)
    episode, line = story.load().episode(), f"{method} {NOTES}"
    refusal(episode, line, body(1, 77))
    refusal(episode, line, body("1"))
    answer = call(episode, line, body(2, 1))
    assert (answer.state["id"], answer.state["ids"]) == ("2", ["2", "1"])
    assert call(episode, LIST).body == ([] if method == "DELETE" else [note(1, done=True), note(2, done=True)])


def test_a_bulk_update_that_draws_a_unique_value_writes_one_entity_a_call():
    story = Story().get(NOTES, held := [note(1, rev=uid(1)), note(2, rev=uid(2))]).get(ONE, held[0])
    story.put(NOTES, {"ids": [1], "done": True}, status=204).get(ONE, edited := note(1, done=True, rev=uid(3)))
    episode = story.get(NOTES, [edited, held[1]]).load().episode()
    refusal(episode, f"PUT {NOTES}", {"ids": [1, 2], "done": True})
    assert call(episode, f"PUT {NOTES}", {"ids": [2], "done": True}).state["ids"] == ["2"]


def test_an_action_writes_the_entity_before_its_segment():
    story, done = notes(), note(1, done=True)
    for _ in range(2):
        story.post(f"{ONE}/finish", answer=done, status=200).get(ONE, done)
    episode = story.load().episode()
    assert call(episode, f"POST {TWO}/finish").state["id"] == "2"
    assert call(episode, LIST).body == [note(1), note(2, done=True)]


PLAIN, ENCODED = "/api/teams/acme1/notes", "/api/teams/%61cme1/notes"


@pytest.fixture(scope="module")
def spelled():
    other = "/api/teams/b%3A2/notes"
    story = Story().get(ENCODED, [note(1)]).get(other, []).get("/api/teams/red/notes", [note(2)])
    story.post(ENCODED, {"title": "Note 3"}, note(3)).get(ENCODED, [note(1), note(3)])
    return story.delete(f"{ENCODED}/1").get(ENCODED, [note(3)]).load()


def lands(episode, path):
    return episode.request("POST", path, {"title": "Mine"}).state["collection"]


def holding(episode, *collections):
    state = episode.state()
    first = state["rea_state"]["entities"][0]
    state["rea_state"]["entities"] = [
        {**first, "collection": path, "id": str(id), "fields": note(id)} for id, path in enumerate(collections, 1)
    ]
    episode.load(state)
    return episode


def test_a_collection_keeps_its_spelling_when_it_is_empty(spelled):
    episode = spelled.episode()
    assert episode.request("DELETE", f"{PLAIN}/1").status == 204
    assert lands(episode, PLAIN) == ENCODED
    assert lands(episode, "/api/teams/b:2/notes") == "/api/teams/b%3A2/notes"


def test_a_create_goes_to_the_spelling_that_it_uses(spelled):
    episode = holding(spelled.episode(), ENCODED, PLAIN)
    assert [lands(episode, path) for path in (PLAIN, ENCODED)] == [PLAIN, ENCODED]
    episode.reset()
    assert lands(episode, PLAIN) == ENCODED


def test_a_load_knows_the_spellings_of_the_capture_and_not_those_that_it_replaced(spelled):
    episode = holding(holding(spelled.episode(), "/api/teams/%7A9/notes"), "/api/teams/red/notes")
    assert [lands(episode, path) for path in ("/api/teams/z9/notes", PLAIN)] == ["/api/teams/z9/notes", ENCODED]


def test_between_equal_spellings_the_one_with_the_earlier_entity_wins(spelled):
    other = "/api/teams/a%63me1/notes"
    assert lands(holding(spelled.episode(), other), PLAIN) == other
    assert lands(holding(spelled.episode(), other, ENCODED), PLAIN) == other
    assert lands(holding(spelled.episode(), ENCODED, other), PLAIN) == ENCODED


def paged(*lines):
    story = Story().get(ONE, note(1))
    for query, listed in lines:
        story.get(f"{NOTES}?{query}", listed)
    story.post(NOTES, {"title": "Note 9"}, note(9)).get(f"{NOTES}/9", note(9))
    episode = story.delete(f"{NOTES}/9").get(f"{NOTES}/9", GONE, 404).load().episode()
    call(episode, CREATE, {"title": "Mine"})
    return episode


@pytest.mark.parametrize("query", ["limit=50", "limit=50&offset=0", "page=0&size=50", "_start=0&_end=50", "perPage=9"])
def test_a_line_that_only_pages_from_the_start_lists_the_whole_collection(query):
    episode = paged((query, [note(1), note(2)]))
    assert ids(call(episode, f"{LIST}?{query}")) == [1, 2, 3]
    bare = call(episode, LIST)
    assert (ids(bare), bare.exact_match, bare.state["source"]) == ([1, 2, 3], False, "state")
    assert episode.request("GET", NOTES).status == 200


@pytest.mark.parametrize("query", ["page=1", "offset=5&limit=50", "mine=1"])
def test_any_other_line_lists_its_recorded_members_that_are_still_held(query):
    episode = paged((query, [note(1), note(2)]))
    call(episode, DELETE)
    assert ids(call(episode, f"{LIST}?{query}")) == [1]


def test_wholeness_is_decided_line_by_line():
    episode = paged(("limit=50", [note(1), note(2)]), ("mine=1", [note(2)]))
    assert [ids(call(episode, f"{LIST}?{query}")) for query in ("limit=50", "mine=1")] == [[1, 2, 3], [2]]


def test_a_page_that_the_collection_outgrew_never_overflows():
    episode = paged(("limit=3", [note(1), note(2)]))
    call(episode, CREATE, {"title": "More"})
    assert call(episode, f"{LIST}?limit=3").state["source"] == "recording"


def test_a_collection_with_no_whole_line_answers_from_its_recording():
    story = Story().get("/api/teams/11/notes", [note(1)]).get("/api/teams/22/notes?mine=1", [note(2)])
    episode = story.load().episode()
    assert call(episode, "GET /api/teams/22/notes").state["source"] == "recording"
    assert episode.request("GET", "/api/teams/33/notes").status == 501
