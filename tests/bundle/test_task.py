"""What `rea-sim task` takes and writes. What its verifiers accept is in test_verifiers.py."""

import json

import pytest

from support.bundles import add_task, answer, call, files_in, grader, run
from support.serving import InProcess, shop_story

SHELF = {"name": "Matcha", "description": "Powders", "position": 7}
CREATE = call("post_categories", "shelf", body=SHELF)
DELETE = call("delete_orders_by_id", id=5)


def test_a_task_deploys_prompts_and_grades(bundle):
    before = files_in(bundle)

    result = add_task(bundle, "tidy", [CREATE, DELETE])

    steps = json.loads((bundle / "tasks/tidy.json").read_text())
    assert set(files_in(bundle)) - set(before) == {"tasks/tidy.json", "artifacts/tidy-verifier/verify.py"}
    assert [step["type"] for step in steps] == ["deploy_env", "deploy_agent", "prompt_agent", "env_outcome_verifier"]
    assert steps[2]["prompt"] == "Do as demonstrated."
    assert result.stdout.splitlines()[1:] == [
        "  created /categories/<category 1>",
        "  deleted /orders/5",
        "  references agree",
        "  nothing else changed",
    ]


def test_a_task_can_start_from_a_state_document(bundle, shop, tmp_path):
    start = shop.episode()
    start.call("delete_orders_by_id", id=1)
    (tmp_path / "state.json").write_text(json.dumps(start.state()))

    add_task(bundle, "later", [DELETE], "--state", tmp_path / "state.json")

    assert json.loads((bundle / "artifacts/later-state/state.json").read_text()) == start.state()
    start.call("delete_orders_by_id", id=5)
    assert grader(bundle, "later")(start) == {}


def journal_of(environment, folder, act):
    with InProcess(environment, journal=folder) as server:
        return act(server)


def test_a_journal_is_a_demonstration_whose_ids_are_left_open(bundle, shop, tmp_path):
    def act(server):
        server.request("POST", "/categories", json=SHELF)
        server.request("PUT", "/categories/7", json=SHELF | {"position": 8})
        server.request("PATCH", "/products/7", json={"categoryId": 7, "stock": 7})

    journal_of(shop, tmp_path / "journal", act)
    assert run("task", bundle, tmp_path / "journal", "--prompt", "Open a shelf.").exit_code == 0

    episode = shop.episode()
    episode.call("delete_categories_by_id", id=episode.call("post_categories", body=SHELF).body["id"])
    assert episode.call("post_categories", body=SHELF | {"position": 8}).body["id"] == 8
    episode.call("patch_products_by_id", id=7, body={"categoryId": 8, "stock": 7})
    assert grader(bundle, "journal")(episode) == {}
    episode.call("patch_products_by_id", id=7, body={"stock": 8})
    assert grader(bundle, "journal")(episode)["updated /products/7"] == "/products/7/stock is 8, not 7"


def test_a_journal_brings_the_episode_asked_for_and_its_starting_state(bundle, shop, tmp_path):
    start = shop.episode()
    start.call("delete_orders_by_id", id=1)

    def act(server):
        under = server.episode()
        server.add(start.state(), under)
        server.request("DELETE", f"{under}/orders/5")
        return under.rpartition("/")[2]

    episode = journal_of(shop, tmp_path / "journal", act)
    unnamed = run("task", bundle, tmp_path / "journal", "--prompt", "Tidy.")
    run("task", bundle, tmp_path / "journal/journal.jsonl", "--prompt", "Tidy.", "--episode", episode)

    assert f"choose one with --episode: {episode}" in unnamed.stderr
    assert json.loads((bundle / "artifacts/journal-state/state.json").read_text()) == start.state()


def test_a_journal_of_another_capture_is_refused(bundle, tmp_path):
    journal_of(shop_story().load(), tmp_path / "journal", lambda server: server.create("Dunes"))

    result = run("task", bundle, tmp_path / "journal", "--prompt", "Add a book.")

    assert result.exit_code == 2
    assert "belongs to another capture" in result.stderr


def test_a_reference_that_may_mean_a_new_entity_is_pointed_out(bundle):
    result = add_task(bundle, "t", [CREATE, call("patch_products_by_id", id=1, body={"shelfId": 7})])

    assert "/body/shelfId must be exactly 7; if it means a new entity, use $answer" in result.stderr


@pytest.mark.parametrize(
    ("calls", "said"),
    [
        ({"tool": "get_orders"}, "a JSON array of calls"),
        ([DELETE, {"name": "get_orders"}], "call 2 must have the form"),
        ([call("delete_order_by_id", id=5)], "did you mean delete_orders_by_id"),
        ([DELETE, DELETE], "call 2 (delete_orders_by_id): it was answered 404"),
        ([call("delete_orders_by_id", id=answer("order/id"))], '"order/id" names no earlier call'),
        ([CREATE, call("delete_orders_by_id", id=answer("shelf/key"))], 'finds no "key"'),
        ([CREATE, CREATE], 'two calls with "as": "shelf"'),
        ([call("get_orders")], "an idle agent would pass"),
        ([CREATE, call("delete_categories_by_id", id=answer("shelf/id"))], "an idle agent would pass"),
    ],
)
def test_a_bad_demonstration_gets_one_line_and_changes_nothing(bundle, calls, said):
    before = files_in(bundle)

    result = add_task(bundle, "bad", calls)

    assert (result.exit_code, files_in(bundle)) == (2, before)
    assert said in result.stderr.splitlines()[-1]


def test_a_task_is_never_written_over(bundle):
    (bundle / "tasks/mine.json").write_text("[]")
    before = files_in(bundle)

    result = add_task(bundle, "mine", [DELETE])

    assert (result.exit_code, files_in(bundle)) == (2, before)
    assert not (bundle / "artifacts/mine-verifier").exists()
    assert "choose another --name" in result.stderr


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    assert "holds no environment of rea-sim" in add_task(tmp_path / "nothing", "t", [DELETE]).stderr


def test_a_tool_that_the_bundle_leaves_out_cannot_be_demonstrated(tmp_path):
    run("export", shop_story().write(tmp_path / "shop.har"), tmp_path / "shop", "--exclude", "delete_*")

    assert "there is no tool" in add_task(tmp_path / "shop", "t", [call("delete_books_by_id", id=1)]).stderr
