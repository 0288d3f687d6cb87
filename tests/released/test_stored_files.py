"""The files beside this one were written by release 0.1.0, from capture.har. Never make them again."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import rea_sim
from rea_sim.serve.journal import read_journal
from support.bundles import add_task, call, grader
from support.serving import InProcess

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def shop():
    return rea_sim.load(HERE / "capture.har", config=HERE / "rea-sim.toml")


def saved():
    return json.loads((HERE / "state.json").read_text())


def goes_on(server):
    assert server.titles() == ["Ebbs", "Kelp"]
    assert server.request("GET", "/api/settings").json()["theme"] == "sepia"
    assert server.create("Sand").json()["id"] == 4


def test_its_corrections_apply_and_give_the_same_evidence_id(shop):
    assert shop.evidence_id == saved()["rea_state"]["state_evidence_id"]
    paths = {tool.name: tool.path_template for tool in shop.tools}
    assert paths["list_books"] == "/api/books"
    assert "/api/books/{number}" in paths.values() and "/health" not in paths.values()


def test_its_state_document_loads(shop):
    server = InProcess(shop)
    assert "error" not in server.add(saved())
    assert server.state() == saved()
    goes_on(server)


def test_its_journal_resumes_and_is_written_again_to_the_byte(shop, tmp_path):
    lines = (HERE / "journal.jsonl").read_bytes().splitlines(keepends=True)
    entries = read_journal(HERE).episodes["default"].entries
    assert [entry.line("default") for entry in entries] == [line for line in lines if b'"committed"' in line]
    assert lines[1] in read_journal(HERE).lines()

    shutil.copy(HERE / "journal.jsonl", tmp_path)
    with InProcess(shop, journal=tmp_path) as server:
        fork = server.request("GET", "/_rea/episodes").json()["episodes"][1]["id"]
        assert server.titles(f"/_rea/e/{fork}") == ["Tides", "Reefs", "Kelp"]
        goes_on(server)


def test_its_bundle_serves_and_takes_a_task(shop, tmp_path):
    bundle = shutil.copytree(HERE / "bundle", tmp_path / "bundle")
    environment = rea_sim.load(bundle / "envs/shop/capture.jsonl.gz")
    assert environment.evidence_id == shop.evidence_id
    assert add_task(bundle, "sepia", [call("patch_settings", body={"theme": "sepia"})]).exit_code == 0
    episode = environment.episode()
    episode.call("patch_settings", body={"theme": "sepia"})
    assert not grader(bundle, "sepia")(episode)


def test_its_pickles_say_what_to_do():
    names = b"crea_sim.serve.episode\nEpisode\ncrea_sim.serve.branch\nBranch\ncrea_sim.serve.pickling\nrestored\n"
    with pytest.raises(rea_sim.ReaSimError, match="load the capture again"):
        pickle.loads(names + b"(I3\nV\ntR.")


def renamed(name):
    """As a release that had named the type for another route would have stored it."""
    text = (HERE / name).read_text()
    for member in "type", "collection", "collection_template":
        for space in "", " ":
            text = text.replace(f'"{member}":{space}"/api/books"', f'"{member}":"/api/books/search"')
    return text


def test_a_state_of_a_type_that_has_since_been_renamed_is_migrated(shop):
    server = InProcess(shop)
    assert "error" not in server.add(json.loads(renamed("state.json")))
    assert {entity["type"] for entity in server.state()["rea_state"]["entities"]} == {"/api/books"}
    goes_on(server)


def test_a_journal_of_a_type_that_has_since_been_renamed_is_migrated_once_and_the_original_kept(shop, tmp_path):
    (tmp_path / "journal.jsonl").write_text(former := renamed("journal.jsonl"))
    with InProcess(shop, journal=tmp_path) as server:
        goes_on(server)
    with InProcess(shop, journal=tmp_path) as server:
        assert server.titles() == ["Ebbs", "Kelp", "Sand"]
        assert server.titles(server.episode("/_rea/episodes/default/fork", {"step": 0})) == ["Tides", "Reefs"]
    assert (tmp_path / "journal.former").read_text() == former


def test_what_was_written_and_has_no_place_now_is_named(shop):
    state = saved()
    state["rea_state"]["types"].append({"collection_template": "/api/films", "id_field": "id"})
    state["rea_state"]["entities"].append({"type": "/api/films", "collection": "/api/films", "id": "9", "fields": {}})
    with pytest.raises(rea_sim.StateError, match='holds nothing at "/api/films/9"'):
        shop.episode(state)
