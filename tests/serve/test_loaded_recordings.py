"""Recordings show the capture's state, so a loaded state that differs makes them stale."""

import pytest

from support.story import Story

NOTES = [{"id": 1, "title": "Tides"}, {"id": 2, "title": "Reefs"}]
OF_NOTES, OF_SETTINGS, UNRELATED = "/api/notes?odd=x", "/api/settings?view=all", "/api/quote?lang=fr"


@pytest.fixture(scope="module")
def notebook():
    story = Story().get("/api/notes", NOTES).get("/api/notes/1", NOTES[0]).get("/api/notes/2", NOTES[1])
    story.get(OF_NOTES, {"error": "no such filter"}, 400)
    story.get("/api/settings", {"theme": "dark"}).get(OF_SETTINGS, {"error": "no such view"}, 400)
    return story.get("/api/quote?lang=en", {"text": "Hello"}).get(UNRELATED, {"text": "Bonjour"}).load()


def stale(episode):
    answers = {target: episode.request("GET", target) for target in (OF_NOTES, OF_SETTINGS, UNRELATED)}
    return [target for target, answer in answers.items() if answer.status == 501 and "stale" in answer.body["detail"]]


def test_loading_the_initial_state_back_makes_nothing_stale(notebook):
    episode = notebook.episode(notebook.episode().state())
    assert stale(episode) == []
    assert episode.request("GET", UNRELATED).state["source"] == "recording"


@pytest.mark.parametrize(
    "change",
    [
        lambda held: held[0]["fields"].update(title="Dunes"),
        lambda held: held.append({**held[0], "id": "3", "fields": {"id": 3, "title": "Dunes"}}),
        list.pop,
        list.reverse,
    ],
    ids=["changed", "added", "removed", "reordered"],
)
def test_a_loaded_collection_that_differs_makes_its_recordings_stale_until_the_reset(notebook, change):
    state = notebook.episode().state()
    change(state["rea_state"]["entities"])
    episode = notebook.episode(state)
    assert stale(episode) == stale(episode.fork()) == [OF_NOTES]
    episode.reset()
    assert stale(episode) == []


def test_a_loaded_document_that_differs_makes_its_recordings_stale(notebook):
    state = notebook.episode().state()
    state["rea_state"]["documents"][0]["value"]["theme"] = "light"
    assert stale(notebook.episode(state)) == [OF_SETTINGS]
