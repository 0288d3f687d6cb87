import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rea_sim
from rea_sim import ReaSimError, Refused, StateError
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store


def create(episode, title):
    return episode.call("post_books", body={"title": title, "pages": 1}).body["id"]


def titles(episode):
    return [book["title"] for book in episode.call("get_books").body]


def test_importing_the_package_imports_nothing_else():
    script = "import sys, rea_sim; print([m for m in sys.modules if m.startswith(('rea_sim.', 'attr', 'orjson'))])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_every_public_name_can_be_imported():
    assert [getattr(rea_sim, name).__name__ for name in rea_sim.__all__] == rea_sim.__all__


def test_a_write_shows_in_its_own_episode_until_the_reset(shop, episode):
    create(episode, "Kelp")
    assert titles(episode) == ["Tides", "Reefs", "Kelp"]
    assert titles(shop.episode()) == ["Tides", "Reefs"]

    episode.reset()
    assert (episode.steps, episode.log(), episode.trace()) == (0, [], [])
    assert episode.state() == shop.episode().state()


def test_a_withheld_write_names_its_reason_and_hint(shop, episode):
    verdict = shop.study.verdicts["post_reports"]
    with pytest.raises(Refused) as refusal:
        episode.call("post_reports", body={"month": "May"})
    assert refusal.value.code == "not_served"
    assert verdict.reason in str(refusal.value) and verdict.hint in str(refusal.value)


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "says"),
    [
        ("get_book", {}, "unknown_tool", "did you mean get_books"),
        ("get_books_by_id", {}, "invalid_arguments", "needs the argument id"),
        ("get_books_by_id", {"id": True}, "invalid_arguments", "string or an integer"),
        ("get_books_by_id", {"id": ""}, "invalid_arguments", "non-empty"),
        ("get_books_by_id", {"id": "9" * 20_000}, "invalid_arguments", "longer than"),
        ("get_books_by_id", {"id": 1, "colour": "red"}, "invalid_arguments", 'no argument "colour"; it takes id'),
        ("get_books", {"body": {}}, "invalid_arguments", 'no argument "body"'),
        ("post_books", {"body": {"title": {1, 2}}}, "invalid_arguments", "/body/title"),
        ("post_books", {"body": {"title": "a", "pages": float("nan")}}, "invalid_arguments", "/body/pages"),
    ],
)
def test_bad_arguments_are_refused_with_the_way_out(episode, tool, arguments, code, says):
    with pytest.raises(Refused, match=says) as refusal:
        episode.call(tool, **arguments)
    assert (refusal.value.code, episode.steps) == (code, 0)


def test_a_path_argument_may_be_an_integer_and_cannot_add_a_segment(episode):
    assert episode.call("get_books_by_id", id=1) == episode.call("get_books_by_id", id="1")
    assert episode.call("get_books_by_id", id="1/x").status == 404
    assert episode.trace()[-1].request == "GET /api/books/1%2Fx"


def test_a_request_gets_a_501_problem_where_a_call_is_refused_or_inexact(episode):
    assert episode.request("get", "https://app.example/api/quote?lang=fr").body == {"text": "Bonjour"}
    assert episode.call("get_quote", lang="de").exact_match is False

    for request in ("GET", "/api/quote?lang=de"), ("GET", "/nowhere"), ("POST", "/api/reports", {"month": "May"}):
        answer = episode.request(*request)
        assert (answer.status, answer.content_type) == (501, "application/problem+json")
        assert answer.body["detail"] == episode.trace()[-1].refusal


def test_a_request_body_may_be_a_value_text_or_bytes(episode):
    for body in {"title": "A", "pages": 1}, '{"title": "B", "pages": 1}', b'{"title": "C", "pages": 1}':
        assert episode.request("POST", "/api/books", body).status == 201
    assert titles(episode)[2:] == ["A", "B", "C"]


def test_nothing_that_goes_in_or_comes_out_can_reach_the_state(shop, episode):
    document = episode.state()
    document["rea_state"]["entities"][0]["fields"]["title"] = "Loaded"
    episode.load(document)
    create(episode, "Kelp")
    before = episode.state()

    document["rea_state"]["entities"][0]["fields"]["title"] = "changed"
    episode.call("get_settings").body["theme"] = "changed"
    episode.call("get_quote", lang="en").body["text"] = "changed"
    episode.state()["rea_state"]["entities"][0]["fields"]["title"] = "changed"
    episode.diff().created[0].after["title"] = "changed"
    episode.log()[0].effects[0].fields["title"] = "changed"

    assert episode.state() == before
    assert shop.episode().call("get_quote", lang="en").body == {"text": "Hello"}


def test_a_fork_goes_its_own_way_from_now_or_from_an_earlier_step(episode):
    create(episode, "Kelp")
    second = create(episode, "Coral")
    now, earlier = episode.fork(), episode.fork(1)
    create(now, "Sand")

    assert create(earlier, "Shell") == second
    assert titles(episode)[2:] == ["Kelp", "Coral"]
    assert titles(now)[2:] == ["Kelp", "Coral", "Sand"]
    assert titles(earlier)[2:] == ["Kelp", "Shell"]
    assert [call.body["title"] for call in earlier.trace() if call.body] == ["Kelp", "Shell"]
    with pytest.raises(ReaSimError, match="from 0 to 2"):
        episode.fork(3)


def test_the_diff_is_the_net_change(episode):
    episode.call("delete_books_by_id", id=create(episode, "Gone again"))
    episode.call("patch_books_by_id", id=1, body={"title": "Tides"})
    assert not episode.diff()

    create(episode, "Kelp")
    episode.call("patch_books_by_id", id=1, body={"title": "Ebbs"})
    episode.call("delete_books_by_id", id=2)
    episode.call("patch_settings", body={"theme": "sepia"})
    diff = episode.diff()

    assert [(change.before, change.after["title"]) for change in diff.created] == [(None, "Kelp")]
    assert [(c.id, c.changed, c.before["title"], c.after["title"]) for c in diff.updated] == [
        ("1", ("title",), "Tides", "Ebbs")
    ]
    assert [(change.id, change.after) for change in diff.deleted] == [("2", None)]
    assert [(d.path, d.before["theme"], d.after["theme"]) for d in diff.documents] == [
        ("/api/settings", "dark", "sepia")
    ]


def test_the_trace_tells_refusals_from_the_applications_errors_and_is_bounded(episode):
    create(episode, "Kelp")
    episode.call("get_books_by_id", id=50)
    episode.request("POST", "/api/books", [])
    assert [(call.request, call.outcome, call.status, call.step) for call in episode.trace()] == [
        ("POST /api/books", "ok", 201, 1),
        ("GET /api/books/50", "error", 404, 1),
        ("POST /api/books", "refused", None, 1),
    ]

    for _ in range(1000):
        episode.call("get_settings")
    assert [call.tool for call in episode.trace()] == ["get_settings"] * 1000


def test_threads_share_one_episode_without_sharing_an_id(episode):
    def work(number):
        titles(episode)
        return create(episode, f"Book {number}")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            ids = list(pool.map(work, range(160)))
    finally:
        sys.setswitchinterval(interval)
    assert len(set(ids)) == episode.steps == 160


def test_an_episode_goes_on_identically_in_another_process(episode):
    create(episode, "Kelp")
    script = (
        "import pickle, sys; episode = pickle.load(sys.stdin.buffer);"
        "episode.call('post_books', body={'title': 'Coral', 'pages': 1}); pickle.dump(episode, sys.stdout.buffer)"
    )
    theirs = pickle.loads(subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(episode)))
    create(episode, "Coral")
    assert (theirs.state(), theirs.log(), theirs.trace()) == (episode.state(), episode.log(), episode.trace())


def test_pickles_are_small_and_unpickled_episodes_share_their_environment(shop, shop_capture, episode):
    create(episode, "Kelp")
    packed = pickle.dumps(episode)
    assert len(pickle.dumps(shop)) < shop_capture.stat().st_size
    assert len(packed) - len(pickle.dumps(shop)) < 1024
    assert pickle.loads(packed).environment is pickle.loads(packed).environment
    with pytest.raises(ReaSimError, match="load the capture again"):
        _ = pickle.loads(packed).environment.study


def test_an_episode_with_one_write_takes_under_10_kib(shop):
    create(shop.episode(), "Builds the shared indexes")
    tracemalloc.start()
    episodes = [shop.episode() for _ in range(200)]
    for episode in episodes:
        create(episode, "Kelp")
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size / len(episodes) < 10 * 1024


def test_replay_only_answers_writes_from_recordings_and_holds_no_state(shop_capture):
    episode = rea_sim.load(shop_capture, replay_only=True).episode()
    made = episode.call("post_books", body={"title": "Dunes", "pages": 75})
    assert (made.body["id"], made.state["source"], made.exact_match) == (3, "recording", True)
    assert episode.call("post_reports", body={"month": "May"}).status == 202
    assert (titles(episode), episode.steps) == (["Tides", "Reefs"], 0)
    with pytest.raises(StateError, match="replay-only"):
        episode.state()


def test_a_state_past_the_limit_falls_back_on_recordings(shop_capture, monkeypatch):
    monkeypatch.setattr("rea_sim.episodes.offer.STATE_LIMIT", 100)
    episode = rea_sim.load(shop_capture).episode()
    assert episode.call("get_books_by_id", id=1).state["reason"] == "state-unavailable"
    with pytest.raises(StateError, match="unavailable"):
        episode.state()


IDS = st.integers(1, 6)
BODIES = st.fixed_dictionaries({"title": st.text(max_size=4), "pages": st.integers(0, 9)}) | st.dictionaries(
    st.sampled_from(["title", "pages", "id", "theme"]), st.none() | st.text(max_size=3) | st.integers(), max_size=2
)
CALLS = st.one_of(
    st.tuples(st.sampled_from(["post_books", "patch_settings"]), st.fixed_dictionaries({"body": BODIES})),
    st.tuples(st.just("patch_books_by_id"), st.fixed_dictionaries({"id": IDS, "body": BODIES})),
    st.tuples(st.sampled_from(["delete_books_by_id", "get_books_by_id"]), st.fixed_dictionaries({"id": IDS})),
    st.tuples(st.just("get_books"), st.just({})),
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(calls=st.lists(CALLS, max_size=15))
def test_folding_the_log_afresh_gives_the_live_state_and_a_refusal_appends_nothing(shop, calls):
    episode = shop.episode()
    for tool, arguments in calls:
        before = episode.log(), episode.state()
        try:
            episode.call(tool, **arguments)
        except Refused:
            assert (episode.log(), episode.state()) == before

    folded = Store.folding(Base(shop.study.initial), episode.log()).state_document()["rea_state"]
    live = episode.state()["rea_state"]
    assert sorted(folded.pop("entities"), key=str) == sorted(live.pop("entities"), key=str)
    assert live.pop("progress", {"writes": 0})["writes"] == episode.steps
    assert folded == live
    assert episode.fork(episode.steps).state() == episode.state()
