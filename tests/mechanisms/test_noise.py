"""Parts of a request that the capture shows not to matter are ignored, and no others."""

import hashlib
import itertools

import pytest

from support.story import START, Story

KILNS = "/api/kilns"
NUMBERS = itertools.count()


def random():
    return hashlib.sha256(str(next(NUMBERS)).encode()).hexdigest()[:20]


def kilns(noise):
    """`noise` gives a call's query from its time."""
    story, rows = Story(), [{"id": id, "name": name} for id, name in enumerate(("North", "South", "East"), 1)]

    def at(path):
        return f"{path}?{noise(int(story.now))}"

    story.get(at(KILNS), rows)
    for row in rows * 2:
        story.get(at(f"{KILNS}/{row['id']}"), row)
    for id, name in (4, "West"), (5, "Yard"):
        rows.append({"id": id, "name": name})
        story.post(at(KILNS), {"name": name}, rows[-1]).get(at(f"{KILNS}/{id}"), rows[-1]).get(at(KILNS), rows)
    return story.load().episode()


@pytest.mark.parametrize(
    "noise",
    [
        lambda now: f"_={now}123",
        lambda now: f"r=0.{int(random(), 16)}",
        lambda now: f"n={random()}&t={now}&mac={random()}",
        lambda now: "api_key=" + ("k3Jd92hsLq01Zp7x" if now < START + 999 else "another"),
        lambda now: "api-version=2029-05-01",
    ],
    ids=["time", "random number", "signature", "key", "constant"],
)
def test_noise_in_a_query_changes_no_call(noise):
    episode, later = kilns(noise), int(START) + 10**6

    made = episode.request("POST", f"{KILNS}?{noise(later)}", {"name": "Mine"}).body

    assert episode.request("GET", f"{KILNS}/{made['id']}?{noise(later)}").body == made
    assert episode.request("GET", f"{KILNS}?{noise(later)}").body[-1] == made
    assert episode.call("get_kilns").body[-1] == made


def test_a_tool_still_takes_noise_as_an_argument():
    assert len(kilns(lambda now: f"_={now}123").call("get_kilns", _="7").body) == 3


def test_another_version_or_an_earlier_time_is_not_noise():
    assert kilns(lambda now: "api-version=2029-05-01").request("GET", f"{KILNS}?api-version=2020-01-01").status == 501
    assert kilns(lambda now: f"until={now}").request("GET", f"{KILNS}?until={int(START) - 10**6}").status == 501


@pytest.mark.parametrize(
    ("values", "answer"),
    [
        ([random() for _ in range(4)], lambda number: {"degrees": number}),
        ([int(START) + 5 * number for number in range(4)], lambda number: {"alarms": []}),
        ([50, 100, 200, 400], lambda number: {"degrees": 900}),
    ],
    ids=["the answers differed", "the answers were empty", "the values are ordinary"],
)
def test_a_parameter_that_may_matter_is_kept(values, answer):
    story = Story()
    for number, value in enumerate(values):
        story.get(f"/api/heat?x={value}", answer(number))

    assert story.load().episode().request("GET", f"/api/heat?x={int(START) + 999}").status == 501


def test_a_search_is_answered_whatever_its_request_id():
    story, found = Story(), {"ash": {"cone": 9}, "tin": {"cone": 4}}
    for glaze in [*found] * 2:
        story.post("/api/glazes/search", {"glaze": glaze, "meta": {"trace": random()}}, found[glaze], 200)
    episode = story.load().episode()

    def search(glaze):
        return episode.request("POST", "/api/glazes/search", {"glaze": glaze, "meta": {"trace": random()}})

    assert (search("tin").body, search("salt").status) == (found["tin"], 501)
