"""Generated tasks can be solved, and only by doing just what they ask."""

import json

import pytest

import rea_sim
from support.examples import CORPUS
from support.inspecting import run

SHOP = CORPUS / "json-server" / "capture.har.gz"
RENAME = {"update": "/products/2", "fields": {"name": {"$text": "Sencha"}}}


def generated(capture, path, *options):
    result = run("taskset", capture, "-n", "12", "-o", path, *options)
    assert result.exit_code == 0, result.output
    return rea_sim.load_tasks(path)


@pytest.fixture(scope="module")
def shop():
    return rea_sim.load(SHOP)


def graded(shop, folder, checks, *calls, answer=None):
    (path := folder / "task.jsonl").write_text(json.dumps({"rea_task": 1, "id": "t", "prompt": "Do", "checks": checks}))
    episode = shop.episode(task=rea_sim.load_tasks(path)[0])
    for call in calls:
        episode.request(*call)
    return episode.reward(answer)


@pytest.mark.parametrize("name", ["json-server", "rabbitmq", "zabbix"])
def test_each_solution_scores_one_and_idling_does_not(name, tmp_path):
    capture = CORPUS / name / "capture.har.gz"
    environment, tasks = rea_sim.load(capture), generated(capture, tmp_path / "tasks.jsonl")
    assert len({task.prompt for task in tasks}) == 12
    for task in tasks:
        episode = environment.episode(task=task)
        assert not episode.reward().passed or not (task.solution or task.answer)
        for call in task.solution:
            episode.call(call.tool, **call.arguments)
        assert episode.reward(task.answer).score == 1, task.prompt


def test_a_seed_gives_one_file(tmp_path):
    for name, seed in ("a", "1"), ("b", "1"), ("c", "2"):
        generated(SHOP, tmp_path / name, "--seed", seed)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_a_text_is_compared_up_to_case_and_spacing(shop, tmp_path):
    assert graded(shop, tmp_path, [RENAME], ("PATCH", "/products/2", {"name": " sencha"})).passed
    assert not graded(shop, tmp_path, [RENAME], ("PATCH", "/products/2", {"name": "Matcha"})).passed


def test_the_score_is_the_share_of_the_checks_that_passed(shop, tmp_path):
    checks = [RENAME, {"delete": "/products/3"}]
    assert graded(shop, tmp_path, checks, ("PATCH", "/products/2", {"name": "Sencha"})).score == 0.5


def test_a_change_that_was_not_asked_for_scores_nothing(shop, tmp_path):
    calls = ("PATCH", "/products/2", {"name": "Sencha"}), ("PATCH", "/products/3", {"price": 1.5})
    assert graded(shop, tmp_path, [RENAME], *calls).score == 0


def test_a_reward_says_when_the_simulator_declined(shop, tmp_path):
    reward = graded(shop, tmp_path, [RENAME], ("POST", "/nowhere", {"name": "Sencha"}))
    assert reward.refused and "/nowhere" in reward.refusal
