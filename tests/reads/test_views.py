"""How each read is answered: from the state, or from a recording with a reason and a label."""

import json

import pytest

from support.gate import GONE, NOTES, call, crud, ids, note, notes, refusal, uid, view
from support.story import Story

ONE, TWO, STATUS = f"{NOTES}/1", f"{NOTES}/2", "/api/status"


def with_text(story, text, media="application/json"):
    story.entries[-1]["response"]["content"] = {"size": len(text), "mimeType": media, "text": text}
    story.entries[-1]["response"]["headers"] = [{"name": "Content-Type", "value": media}]
    return story


def mail(story):
    return story.post("/api/mail/send", {"to": "ada"}, {"ok": True}, 200)


def test_an_item_view_answers_for_an_entity_that_only_a_list_showed():
    story = Story().get(NOTES, [note(1, rank=1), note(2, rank=2)]).get(ONE, {"ok": True, "data": note(1)})
    answer = call(story.load().episode(), f"GET {TWO}")
    assert answer.body == {"ok": True, "data": note(2)}
    assert answer.state == {"source": "state", "view": "item", "type": NOTES, "collection": NOTES, "id": "2"}


def test_only_fields_that_every_recording_had_are_required():
    story = Story().get(NOTES, [note(3), note(4)]).get(ONE, note(1, text="Long")).get(TWO, note(2))
    assert call(story.load().episode(), f"GET {NOTES}/3").body == note(3)
    refusal(Story().get(NOTES, [note(3)]).get(ONE, note(1, text="Long")).load().episode(), f"GET {NOTES}/3")


@pytest.mark.parametrize(
    "wrap", [lambda items: {"items": items, "total": len(items)}, lambda i: {"data": i, "meta": {"count": len(i)}}]
)
def test_counters_are_kept_true(wrap):
    story = Story().get(NOTES, wrap([note(1), note(2)]), headers={"X-Total-Count": "2"}).delete(ONE)
    episode = story.get(NOTES, wrap([note(2)]), headers={"X-Total-Count": "1"}).load().episode()
    call(episode, f"DELETE {ONE}"), call(episode, f"DELETE {TWO}")
    answer = call(episode, f"GET {NOTES}")
    assert (answer.body, dict(answer.headers)["x-total-count"]) == (wrap([]), "0")


@pytest.mark.parametrize("value", [{"up": True}, ["a", "b"], [], 3, "fine", [{"userId": 5}]])
def test_a_path_that_shows_no_entities_is_a_document(value):
    episode = Story().get(STATUS, value).load().episode()
    assert view(episode.environment, f"GET {STATUS}") == "document"
    assert episode.state()["rea_state"]["documents"][0]["value"] == call(episode, f"GET {STATUS}").body == value


def test_a_document_holds_its_latest_initial_value():
    episode = Story().get(STATUS, {"load": 1}).get(STATUS, {"load": 2}).load().episode()
    assert episode.state()["rea_state"]["documents"][0]["value"] == {"load": 2}


def test_a_document_answers_only_on_its_line():
    episode = Story().get("/api/users/7/prefs?v=1", {"theme": "dark"}).load().episode()
    assert call(episode, "GET /api/users/7/prefs?v=1").state["source"] == "state"
    for target in "/api/users/8/prefs?v=1", "/api/users/7/prefs?v=2":
        assert episode.request("GET", target).status == 501


RECORDED = {
    "query-body": (lambda: Story().post(f"{NOTES}/search", {"q": "a"}, [note(1)], 200), f"POST {NOTES}/search"),
    "method-replay": (lambda: notes().call("HEAD", NOTES), f"HEAD {NOTES}"),
    "no-init-recording": (lambda: Story().delete(ONE).get(NOTES, [note(2)]), f"GET {NOTES}"),
    "no-init-recording, failed": (lambda: notes().get(STATUS, GONE, 500), f"GET {STATUS}"),
    "body-unusable": (lambda: with_text(notes().get(STATUS), '{"up": tr'), f"GET {STATUS}"),
    "body-unusable, text": (lambda: with_text(notes().get(STATUS), "fine", "text/plain"), f"GET {STATUS}"),
    "body-unusable, inexact": (
        lambda: with_text(notes().get(STATUS), '{"pi": 3.14159265358979323846264338}'),
        f"GET {STATUS}",
    ),
    "no-identity": (lambda: Story().get(ONE, {"title": "A"}).get(TWO, {"title": "B"}), f"GET {ONE}"),
    "no-identity, once": (lambda: Story().get(ONE, {"title": "A"}), f"GET {ONE}"),
    "path-varies": (lambda: Story().get(f"{ONE}/size", {"n": 5}).get(f"{TWO}/size", {"n": 6}), f"GET {ONE}/size"),
    "query-varies": (lambda: Story().get(f"{STATUS}?a=1", {"n": 5}).get(f"{STATUS}?a=2", {"n": 6}), f"GET {STATUS}"),
    "rendered-oversize": (
        lambda: with_text(Story().get(STATUS), "[" + ",".join(["1e15"] * 30_000) + "]"),
        f"GET {STATUS}",
    ),
    "envelope-varies": (
        lambda: Story().get(ONE, {"data": note(1), "mode": "a"}).get(TWO, {"data": note(2), "tone": "b"}),
        f"GET {ONE}",
    ),
    "list-differs": (
        lambda: Story().get(NOTES, [note(1), note(2)]).get(f"{NOTES}?lang=fr", [note(1, "Un"), note(2, "Deux")]),
        f"GET {NOTES}",
    ),
    "fields-differ": (lambda: mail(Story().get(STATUS, {"sent": 1})).get(STATUS, {"sent": 2}), f"GET {STATUS}"),
}


@pytest.mark.parametrize("case", RECORDED)
def test_a_read_that_the_state_cannot_answer_is_replayed_with_its_reason(case):
    story, line = RECORDED[case]
    env, expected = story().load(), case.split(",")[0]
    assert view(env, line) == expected
    answer = call(env.episode(), line, *([{"q": "a"}] if line.startswith("POST") else []))
    assert (answer.state["source"], answer.state["reason"]) == ("recording", expected)


@pytest.mark.parametrize(
    "lines",
    [
        {NOTES: [note(1), note(2), note(1, "Twice")]},
        {NOTES: [note(1), note(2)], f"{NOTES}?lang=fr": [note(1, "Un"), note(2, "Deux")]},
        {ONE: {"data": note(1), "etag": "a"}, TWO: {"data": note(2), "etag": "b"}},
        {ONE: note(1), f"{ONE}?lang=fr": note(1, "Un")},
        {NOTES: [note(1), note(2)], f"{NOTES}?fields=id": [{"id": 1}, {"id": 2}]},
        {NOTES: [note(1, tag=None), note(2)], ONE: note(1), TWO: note(2, tag="x")},
    ],
)
def test_every_initial_line_is_answered_as_it_was_recorded(lines):
    story = Story()
    for target, body in lines.items():
        story.get(target, body)
    episode = story.load().episode()
    assert {target: call(episode, f"GET {target}").body for target in lines} == lines


def test_a_list_larger_than_a_document_may_be_is_still_read():
    story = Story().get(NOTES, listed := [note(n, "x" * 100_000) for n in (1, 2, 3)])
    assert len(json.dumps(listed)) > 256 * 1024
    assert view(story.load(), f"GET {NOTES}") == "list"


def test_a_view_spells_clocks_and_nested_objects_its_own_way():
    def full(n):
        return note(n, made_at=f"2020-01-0{n}T00:00:00.000Z", owner={"id": 7, "login": "ada", "bio": "Long"})

    def brief(n):
        return note(n, made_at=f"2020-01-0{n}T00:00:00Z", owner={"id": 7, "login": "ada"})

    story = Story().get(NOTES, [brief(1), brief(2)]).get(ONE, full(1)).get(TWO, full(2))
    episode = story.load().episode()
    state = episode.state()
    state["rea_state"]["entities"][0]["fields"].update(made_at="2021-05-05T00:00:00.000Z", owner=full(1)["owner"])
    state["rea_state"]["entities"][0]["fields"]["owner"]["login"] = "eve"
    episode.load(state)
    expected = note(1, made_at="2021-05-05T00:00:00Z", owner={"id": 7, "login": "eve"})
    assert call(episode, f"GET {NOTES}").body[0] == expected


def test_a_line_that_asks_for_other_fields_is_a_variant():
    story = (
        notes().get(f"{NOTES}?fields=id", [{"id": 1}, {"id": 2}]).get(f"{ONE}?expand=owner", note(1, owner={"a": 1}))
    )
    env = story.load()
    assert (view(env, f"GET {NOTES}"), view(env, f"GET {ONE}")) == ("list", "item")
    assert call(env.episode(), f"GET {ONE}").body == note(1)


def test_a_member_minted_on_every_response_does_not_spoil_a_view():
    story = Story().get(ONE, {"trace": uid(1), "data": note(1)}).get(TWO, {"trace": uid(2), "data": note(2)})
    assert view(story.get(ONE, {"trace": uid(3), "data": note(1)}).load(), f"GET {ONE}") == "item"


FRUIT = [
    {"id": id, "name": name, "colour": colour}
    for id, (name, colour) in enumerate(
        [("pear", "green"), ("cherry", "red"), ("lemon", "yellow"), ("apple", "red"), ("lime", "green")], 1
    )
]


@pytest.mark.parametrize(
    ("lines", "asked", "expected"),
    [
        ({"colour=red": [2, 4], "colour=yellow": [3]}, "colour=green", [1, 5]),
        ({"q=pp": [4], "q=err": [2]}, "q=lim", [5]),
        ({"sort=name&order=asc": [4, 2, 3, 5, 1], "sort=id&order=desc": [5, 4, 3, 2, 1]}, "sort=name&order=desc", None),
        ({"limit=2&offset=0": [1, 2], "limit=2&offset=2": [3, 4]}, "limit=3&offset=1", [2, 3, 4]),
        ({"page=1&per_page=2": [1, 2], "page=2&per_page=2": [3, 4]}, "page=3&per_page=2", [5]),
    ],
)
def test_a_learned_query_answers_new_values(lines, asked, expected):
    story = Story().get("/api/fruit", FRUIT)
    for query, listed in lines.items():
        story.get(f"/api/fruit?{query}", [FRUIT[id - 1] for id in listed])
    answer = story.load().episode().request("GET", f"/api/fruit?{asked}")
    assert (answer.status, ids(answer)) == (200, expected or [1, 5, 3, 2, 4])


def test_a_parameter_with_no_role_answers_no_new_value():
    story = Story().get("/api/fruit", FRUIT).get("/api/fruit?shelf=a", [FRUIT[0], FRUIT[3]])
    assert story.load().episode().request("GET", "/api/fruit?shelf=b").status == 501


def test_replay_prefers_path_values_then_query_values_then_the_latest():
    story = Story()
    for n, target in enumerate(["1/size?a=1&b=1", "1/size?a=2&b=1", "2/size?a=3&b=3", "1/size?a=2&b=1"]):
        story.get(f"{NOTES}/{target}", {"n": n + 10})
    episode = story.load().episode()
    asked = ["1/size?a=1&b=1", "1/size?a=3&b=3", "1/size?a=1&b=9", "2/size?a=1&b=1", "1/size?a=2&b=1"]
    answers = [call(episode, f"GET {NOTES}/{target}") for target in asked]
    assert [(a.record_ordinal, a.exact_match) for a in answers] == [
        (0, True),
        (3, False),
        (0, False),
        (2, False),
        (3, True),
    ]
    assert episode.request("GET", f"{NOTES}/{asked[1]}").status == 501


def test_an_exact_match_takes_an_equal_body():
    episode = Story().post(f"{NOTES}/search", {"q": "a"}, {"hits": 1}, 200).load().episode()
    assert [call(episode, f"POST {NOTES}/search", {"q": q}).exact_match for q in "ab"] == [True, False]


def test_a_recording_is_stale_once_the_episode_writes_what_it_shows():
    story = crud().post(f"{NOTES}/search", {"q": "Edited"}, [note(1, "Edited")], 200).get(f"{STATUS}?a=1", {"n": 1})
    episode = story.get(f"{STATUS}?a=2", {"n": 2}).load().episode()
    call(episode, f"PATCH {ONE}", {"title": "Mine"})
    assert call(episode, f"POST {NOTES}/search", {"q": "Edited"}).state["stale"]
    assert episode.request("POST", f"{NOTES}/search", {"q": "Edited"}).status == 501
    assert episode.request("GET", f"{STATUS}?a=1").status == 200


def test_replay_only_answers_writes_and_changes_nothing():
    episode = crud().load(replay_only=True).episode()
    made = call(episode, f"POST {NOTES}", {"title": "Mine"})
    assert (made.body, made.exact_match, made.state["source"]) == (note(3, "Third"), False, "recording")
    listed = call(episode, f"GET {NOTES}")
    assert (ids(listed), listed.exact_match, listed.state.get("stale")) == ([1, 2], True, None)


def test_a_plan_that_needs_a_clock_is_withheld_without_times():
    story = Story().get(ONE, note(1, updated_at="2020-01-01T00:00:00Z"))
    edited = note(1, "Edited", updated_at=story.clock())
    for entry in story.patch(ONE, {"title": "Edited"}, edited).get(ONE, edited).entries:
        del entry["startedDateTime"]
    assert [found.reason for found in story.load().study.verdicts.values()] == ["unknown-clock"]


@pytest.mark.parametrize("target", ["/api/search?q=a", "/api/dashboard?day=1"])
def test_a_written_entity_is_never_shown_unlabelled_as_it_was_under_another_path(target):
    first = uid(1)
    story = Story().get(f"{NOTES}/{first}", note(first, "Original"))
    story.get(target, {"latest": {"note": note(first, "Original")}}).get(f"{target}2", {"latest": None})
    story.patch(f"{NOTES}/{first}", {"title": "Edited"}, note(first, "Edited"))
    episode = story.get(f"{NOTES}/{first}", note(first, "Edited")).load().episode()
    call(episode, f"PATCH {NOTES}/{first}", {"title": "Mine"})
    assert "Original" not in json.dumps(episode.request("GET", target).body)


def test_a_replayed_list_is_stale_after_a_create_and_fresh_after_a_reset():
    story = Story().get(ONE, note(1)).post(NOTES, {"title": "Note 3"}, note(3)).get(f"{NOTES}/3", note(3))
    episode = story.get(NOTES, [note(1), note(3)]).load().episode()
    call(episode, f"POST {NOTES}", {"title": "Mine"})
    assert call(episode, f"GET {NOTES}").state["stale"]
    episode.reset()
    assert not call(episode, f"GET {NOTES}").state.get("stale")


def test_a_document_that_its_own_write_changes_stays_a_document():
    story = Story().get(STATUS, {"mode": "calm"}).put(STATUS, {"mode": "busy"}, status=204)
    assert view(story.get(STATUS, {"mode": "busy"}).load(), f"GET {STATUS}") == "document"
