"""The same shop is learned whichever way its envelopes, pages, sorts and filters are written."""

import json
import re

import pytest

from support import conventions
from support.apps_scripted import assert_declined
from support.conventions import FRUITS, Resources, Shop, recorded
from support.story import Story


def fresh_calls(shop):
    return {
        "create": shop.create(name="Olive", stock=8, ripe=True),
        "created": shop.read(8),
        "update": shop.update(6, name="Yuzu", note="sour"),
        "updated": shop.read(6),
        "delete": shop.delete(1),
        "deleted": shop.read(1),
        "list": shop.list(),
        "middle page": shop.list(page=(2, 2)),
        "last page": shop.list(page=(4, 2)),
        "sorted": shop.list(sort=("name", True)),
        "unripe": shop.list(("ripe", False)),
        "named": shop.list(("name", "Olive")),
        "all at once": shop.list(("ripe", True), ("stock", False), (1, 2)),
    }


def timeless(body):
    return re.sub(r"20\d\d-[\d\-T:.]+Z", "a time", json.dumps(body, sort_keys=True))


@pytest.mark.parametrize("convention", [Shop, *conventions.Shop.__subclasses__()], ids=lambda shop: shop.__name__)
def test_fresh_calls_are_answered_as_the_shop_answers_them(convention):
    episode = recorded(convention()).load().episode()

    for name, (request, (status, body)) in fresh_calls(convention()).items():
        answer = episode.request(*request)
        assert (answer.status, timeless(answer.body)) == (status, timeless(body)), name


@pytest.mark.parametrize("attributes", [{"name": "Olive", "colour": "green"}, {"stock": 3}], ids=["new", "lacking"])
def test_a_nested_body_unlike_every_recorded_one_is_declined(attributes):
    assert_declined(recorded(Resources()).load().episode(), "POST", FRUITS, Resources().sent(attributes))


@pytest.mark.parametrize("text", ["name='Fig' || name='Pear'", "name='Fig' && ", "(name='Fig') || (ripe=true)"])
def test_a_filter_that_is_more_than_a_conjunction_is_declined(text):
    episode = recorded(conventions.SignedFilters()).load().episode()
    assert_declined(episode, "GET", f"{FRUITS}?filter={text.replace('&', '%26')}")


def test_a_recording_made_only_after_its_own_write_is_not_passed_off_as_the_initial_state():
    story = Story().get("/api/scales/left", {"grams": 3}).put("/api/scales/right", {"tare": True})
    episode = story.get("/api/scales/right", {"grams": 0}).get("/api/scales/top", {"grams": 9}).load().episode()

    assert_declined(episode, "GET", "/api/scales/right")
    assert episode.request("GET", "/api/scales/top").body == {"grams": 9}


def test_an_empty_list_that_leaves_out_its_array_does_not_stop_the_learning():
    pear, fig = {"id": 1, "name": "Pear"}, {"id": 2, "name": "Fig"}
    story = Story().get(f"{FRUITS}?name=Yuzu", {"page": {"size": 20, "totalElements": 0}})
    story.get(FRUITS, {"_embedded": {"fruits": [pear, fig]}, "page": {"size": 20, "totalElements": 2}})
    episode = story.get(f"{FRUITS}/1", pear).load().episode()

    assert episode.request("GET", f"{FRUITS}/2").body == fig
