"""Which POST tools are reads, and what keeps one a write."""

import pytest

from support.plans import NOTES, Shelf, notes, tool
from support.story import NOTHING, Story


def only_reads(story, path):
    env = story.load()
    name = tool(env, "POST", path)
    if name in env.study.verdicts:
        return False
    assert (env.model.views[name].shape, env.model.views[name].reason) == ("recorded", "query-body")
    return True


def test_a_post_that_answers_as_the_get_before_it_is_replayed():
    story = Story().get("/api/jobs/status", {"running": 2}).post("/api/jobs/status", {"jobs": [4]}, {"running": 2}, 200)
    assert only_reads(story, "/api/jobs/status")
    env = story.load()
    answer = env.episode().call(tool(env, "POST", "/api/jobs/status"), body={"jobs": [4]})
    assert (answer.body, answer.state["source"]) == ({"running": 2}, "recording")


def test_every_call_must_answer_as_the_get_did():
    story = Story().get("/api/jobs/status", {"running": 2}).post("/api/jobs/status", {"jobs": [4]}, {"running": 2}, 200)
    assert not only_reads(story.post("/api/jobs/status", {"jobs": [5]}, {"running": 3}, 200), "/api/jobs/status")


def test_a_get_from_before_another_write_is_no_sign():
    story = Story().get("/api/jobs/status", {"running": 2}).delete("/api/cache")
    assert not only_reads(story.post("/api/jobs/status", {"jobs": [4]}, {"running": 2}, 200), "/api/jobs/status")


def test_a_get_still_running_is_no_sign():
    story = Story().get("/api/jobs/status", {"running": 2}, takes=8)
    assert not only_reads(story.post("/api/jobs/status", {"jobs": [4]}, {"running": 2}, 200), "/api/jobs/status")


def test_the_get_that_finished_last_is_the_one_compared():
    story = Story().get("/api/jobs/status", {"running": 2}, takes=8).get("/api/jobs/status", {"running": 1})
    assert only_reads(story.post("/api/jobs/status", {"jobs": [4]}, {"running": 2}, 200), "/api/jobs/status")


READ_WORDS = "list get count aggregate info search find read query schema describe fetch lookup"
WRITE_WORDS = "create insert update modify replace delete remove upsert add set save"


@pytest.mark.parametrize("word", READ_WORDS.split())
def test_an_operation_with_a_read_word_reads(word):
    assert only_reads(Story().post("/api/rpc", {"operation": f"{word}Rows"}, {"rows": []}, 200), "/api/rpc")


@pytest.mark.parametrize("word", WRITE_WORDS.split())
def test_an_operation_with_a_write_word_writes(word):
    assert not only_reads(Story().post("/api/rpc", {"operation": f"find_and_{word}"}, {"rows": []}, 200), "/api/rpc")


@pytest.mark.parametrize(
    ("query", "body", "reads"),
    [
        ("", {"operations": [{"operation": "list"}, {"operation": "count"}]}, True),
        ("", {"operation": "batch", "operations": [{"operation": "list"}]}, True),
        ("?op=batch", {"operations": [{"operation": "list"}]}, True),
        ("?operation=list", {}, True),
        ("?op=describe", {}, True),
        ("?action=fetch", {}, True),
        ("?op=list", {"operation": "update"}, False),
        ("?op=batch", {}, False),
        ("", {"operation": "batch"}, False),
        ("", {"operation": "findOneAndReplace"}, False),
        ("", {"operation": "launch"}, False),
        ("", {"operations": [{"operation": "list"}, {"operation": "save"}]}, False),
        ("", {"operations": [{"operation": "list"}, {"table": "rows"}]}, False),
        ("", {"operations": [{"operation": "list"}, {"operation": 4}]}, False),
        ("", {"operations": [{"operation": "list"}, {"operation": "batch"}]}, False),
    ],
)
def test_operations_are_named_in_the_body_or_else_the_query(query, body, reads):
    assert only_reads(Story().post("/api/rpc" + query, body, {"rows": []}, 200), "/api/rpc") is reads


def test_one_writing_operation_makes_the_whole_tool_a_write():
    story = Story().post("/api/rpc", {"operation": "list"}, {}, 200).post("/api/rpc", {"operation": "insert"}, {}, 200)
    assert not only_reads(story, "/api/rpc")


QUERY_PATHS = """search query list find lookup count aggregate stats ids selection discover selection_data
    search-results fullTextSearch rows.list stats_info search/42 auth-refresh auth-with-password login logout refresh
    token"""


@pytest.mark.parametrize("end", QUERY_PATHS.split())
def test_a_path_that_names_a_query_or_a_session_reads(end):
    assert only_reads(Story().post(f"/api/rows/{end}", {"q": "a"}, {"found": 0}, 200), f"/api/rows/{end}")


@pytest.mark.parametrize("end", ["query-history", "create_lookup", "selection_data/import", "data", "research"])
def test_a_path_that_only_mentions_a_query_writes(end):
    assert not only_reads(Story().post(f"/api/rows/{end}", {"q": "a"}, {"found": 0}, 200), f"/api/rows/{end}")


@pytest.mark.parametrize("status", [302, 0])
def test_a_redirected_or_unanswered_call_keeps_the_tool_a_write(status):
    story = Story().post("/api/rows/search", {"q": "a"}, {}, 200).post("/api/rows/search", {"q": "b"}, NOTHING, status)
    assert not only_reads(story, "/api/rows/search")


def searching(story, path="/api/rows/search", **more):
    return story.post(path, {"q": "a"}, {"found": 0}, 200, **more)


def test_a_related_read_that_changes_across_a_call_vetoes():
    story = searching(Story().get("/api/rows", {"size": 1})).get("/api/rows", {"size": 2})
    assert not only_reads(story, "/api/rows/search")


@pytest.mark.parametrize("status", [400, 404, 410])
def test_an_entity_found_on_one_side_only_vetoes(status):
    story = searching(Story().get("/api/rows/7", {"id": 7}), "/api/rows/7/lookup").get("/api/rows/7", {}, status)
    assert not only_reads(story, "/api/rows/7/lookup")


def test_a_server_error_on_one_side_does_not_veto():
    story = searching(Story().get("/api/rows", {"size": 1})).get("/api/rows", {"error": "down"}, 500)
    assert only_reads(story, "/api/rows/search")


def test_an_unrelated_read_does_not_veto():
    story = searching(Story().get("/api/auth/nonce", {"n": 1}), "/api/auth/refresh").get("/api/auth/nonce", {"n": 2})
    assert only_reads(story, "/api/auth/refresh")


def test_another_write_between_the_reads_lifts_the_veto():
    story = searching(Story().get("/api/rows", {"size": 1})).delete("/api/cache").get("/api/rows", {"size": 2})
    assert only_reads(story, "/api/rows/search")


def test_another_reading_call_between_the_reads_does_not_lift_the_veto():
    story = searching(searching(Story().get("/api/rows", {"size": 1})), "/api/login").get("/api/rows", {"size": 2})
    assert not only_reads(story, "/api/rows/search")
    assert only_reads(story, "/api/login")


def test_a_read_that_overlaps_the_call_is_passed_over():
    story = searching(Story().get("/api/rows", {"size": 1}), takes=8).get("/api/rows", {"size": 1})
    assert not only_reads(story.get("/api/rows", {"size": 2}), "/api/rows/search")


def test_the_read_that_finished_last_before_the_call_is_the_one_that_may_veto():
    story = Story().get("/api/rows", {"size": 2}, takes=8).get("/api/rows", {"size": 1})
    assert only_reads(searching(story).get("/api/rows", {"size": 2}), "/api/rows/search")


def test_a_reading_call_does_not_end_the_initial_recordings():
    story = searching(Story(), f"{NOTES}/search").get(NOTES, notes())
    assert len(story.load().episode().state()["rea_state"]["entities"]) == 3


def test_a_reading_call_does_not_end_the_search_for_an_observation():
    story = Shelf().update(11, {"title": "Plums"}, answer=NOTHING, status=204, read=False)
    searching(story, "/api/login").get(f"{NOTES}/11", story.held[11]).read()
    env = story.load()
    assert env.study.verdicts[tool(env, "PATCH", f"{NOTES}/11")].served
