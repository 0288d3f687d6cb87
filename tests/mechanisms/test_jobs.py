"""A status that advanced under polling advances for a new entity too."""

import pytest

from support.story import Story

EXPORTS = "/api/exports"
USUAL = ["queued", "running", "done"]


def exports(*polls, outcome=lambda id: f"/files/{id}.csv", held="done"):
    """Each list holds the statuses that the polls of one new export showed. Its create answered `queued`."""
    story = Story()

    def export(id, status):
        done = status == "done"
        progress = {"queued": 0, "running": 10 * id}.get(status, 100)
        ended = {"file": outcome(id), "ended": story.clock()} if done else {"ended": None, "worker": "north"}
        return {"id": id, "name": f"Export {id}", "status": status, "progress": progress, **ended}

    rows = {id: export(id, held) for id in (11, 12, 13)}
    story.now += 5000
    story.get(EXPORTS, list(rows.values()))
    for id, row in rows.items():
        story.get(f"{EXPORTS}/{id}", row)
    for id, statuses in enumerate(polls, 14):
        story.post(EXPORTS, {"name": f"Export {id}"}, export(id, "queued"), 202)
        for status in statuses:
            rows[id] = export(id, status)
            story.get(f"{EXPORTS}/{id}", rows[id], headers={"ETag": f'"{id}{len(status)}x"'})
        story.get(EXPORTS, list(rows.values()))
    return story.load().episode()


def start(episode):
    return f"{EXPORTS}/{episode.request('POST', EXPORTS, {'name': 'Mine'}).body['id']}"


def polled(episode, path, times=4):
    answers = [episode.request("GET", path) for _ in range(times)]
    return [answer.body["status"] for answer in answers]


@pytest.mark.parametrize(
    "polls",
    [[USUAL] * 3, [["queued", "queued", "done"], USUAL, ["running", "running", "done"]], [USUAL[1:]] * 2],
    ids=["alike", "at any pace", "queued only in the create's answer"],
)
def test_a_job_passes_through_its_stages_one_for_each_poll_and_then_stays(polls):
    episode = exports(*polls)
    path = start(episode)
    assert polled(episode, path) == [*USUAL, "done"]
    done = episode.request("GET", path).body
    assert (done["file"], done["progress"]) == (f"/files/{done['id']}.csv", 100)
    assert "worker" not in done
    assert done["ended"] > episode.request("GET", f"{EXPORTS}/11").body["ended"]


def test_polling_the_list_finishes_it_too_and_a_saved_job_goes_on():
    episode = exports(USUAL, USUAL)
    path = start(episode)
    episode.request("GET", EXPORTS)
    episode.load(episode.state())
    assert [episode.request("GET", EXPORTS).body[-1]["status"] for _ in range(2)] == ["running", "done"]
    assert polled(episode, path, 1) == ["done"]


def test_a_poll_that_sends_its_last_tag_hears_each_change():
    episode, heard = exports(USUAL, USUAL), []
    path, tag = start(episode), '"none"'
    for _ in range(4):
        answer = episode.request("GET", path, headers={"If-None-Match": tag})
        tag = dict(answer.headers)["etag"]
        heard.append(answer.status)
    assert heard == [200, 200, 200, 304]


@pytest.mark.parametrize(
    ("polls", "more", "expected"),
    [
        ([USUAL, ["queued", "running", "failed"]], {}, ["queued", "running", 501]),
        ([USUAL, USUAL], {"outcome": lambda id: f"{id**7 % 977} rows"}, ["queued", "running", 501]),
    ],
    ids=["the end differed", "the result follows from nothing"],
)
def test_a_read_is_declined_once_the_job_is_where_the_capture_leaves_it_open(polls, more, expected):
    episode = exports(*polls, **more)
    assert polled(episode, start(episode), 3) == expected


def test_a_status_that_flaps_or_that_most_entities_keep_is_no_job():
    assert exports(["queued", "running", "queued", "running"], USUAL[:1]).environment.model.jobs == {}
    episode = exports(["queued", "done"], ["queued"] * 5, held="queued")
    assert polled(episode, start(episode)) == ["queued"] * 4
