"""A state that is saved and loaded goes on as it would have."""

import json
import random
from urllib.parse import urlencode

import pytest

from rea_sim import StateError
from support.serving import corpus_environment
from support.story import CORPUS

APPLICATIONS = ["gitea", "json-server", "kinto", "n8n", "prefect", "redmine"]


def recorded_requests(environment):
    for record in environment.model.records.values():
        target = f"{record.path}?{urlencode(record.query)}"
        yield record.method, target, record.request.value if record.request.kind == "json" else None


def heard(episode, request):
    answer = episode.request(*request)
    return answer.status, answer.body, answer.headers


def reloaded(episode):
    return episode.environment.episode(json.loads(json.dumps(episode.state())))


@pytest.mark.parametrize("application", APPLICATIONS)
def test_saving_and_loading_between_random_calls_changes_no_answer(application):
    environment = corpus_environment(CORPUS / application)
    requests = list(recorded_requests(environment))
    writes = [request for request in requests if request[0] != "GET"]
    for seed in range(2):
        chance, live, saved = random.Random(seed), environment.episode(), environment.episode()
        for _ in range(3):
            for request in chance.choices(writes, k=12) + chance.choices(requests, k=40):
                assert heard(saved, request) == heard(live, request), (seed, request)
            saved = reloaded(saved)


def create(episode):
    return episode.call("post_books", body={"title": "Kelp", "pages": 1}).body["id"]


def test_the_id_of_a_deleted_entity_is_not_given_again(episode):
    episode.call("delete_books_by_id", id=2)
    episode = reloaded(episode)
    episode.call("delete_books_by_id", id=create(episode))
    assert create(reloaded(reloaded(episode))) == 4


def without_progress(episode):
    state = episode.state()
    del state["rea_state"]["progress"]
    return state


def test_a_state_without_progress_loads_back_as_it_was_and_its_sequences_start_again(episode):
    episode.call("delete_books_by_id", id=create(episode))
    episode.load(state := without_progress(episode))
    assert (episode.state(), create(episode)) == (state, 3)


def test_a_state_without_progress_does_not_meet_its_own_clocks_and_ids_again():
    episode = corpus_environment(CORPUS / "n8n").episode()
    tables = [{"name": name, "columns": [{"name": "size", "type": "string"}]} for name in ("one", "two")]
    first = episode.request("POST", "/api/v1/data-tables", tables[0]).body
    episode.load(without_progress(episode))
    second = episode.request("POST", "/api/v1/data-tables", tables[1]).body
    assert second["columns"][0]["id"] != first["columns"][0]["id"]
    assert second["createdAt"] > first["createdAt"]


@pytest.mark.parametrize("progress", [{"writes": -1}, {"writes": 10**18}, {"tools": "x"}, {"sequences": {"a": "1"}}])
def test_bad_progress_is_refused_by_its_pointer(episode, progress):
    with pytest.raises(StateError, match=f"/rea_state/progress/{next(iter(progress))}"):
        episode.load({"rea_state": {"version": 1, "entities": [], "progress": progress}})


@pytest.mark.parametrize("application", ["gitea", "prefect"])
def test_no_value_that_a_load_accepts_makes_a_call_fail(application):
    environment, chance = corpus_environment(CORPUS / application), random.Random(0)
    state = environment.episode().state()
    for entity in state["rea_state"]["entities"]:
        for name, value in entity["fields"].items():
            if str(value) != entity["id"] and chance.random() < 0.3:
                entity["fields"][name] = chance.choice([1, "x", None, [1], [[]], {"a": {}}, 1e300, True])
    episode = environment.episode(state)
    statuses = {episode.request(*request).status for request in recorded_requests(environment)}
    assert {200, 501} <= statuses and 500 not in statuses
    assert reloaded(episode).state() == episode.state()
