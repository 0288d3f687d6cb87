"""Recording what `explain` asks for gets a write served."""

import json
import re

import pytest

from rea_sim.inspect import explain
from support.exploring import hasty
from support.story import NOTHING, Story


def asked_calls(environment, tool):
    text = explain(environment, tool).partition("\nRecord next\n")[2].partition("\n\n")[0]
    return re.findall(r"^ +\d+\. +([A-Z]+) (\S+) ?(.*)$", text, re.MULTILINE)


def follow(user, calls):
    known = {noun: set(rows) for noun, rows in user.app.rows.items()}
    new = ""
    for method, target, body in calls:
        user.call(method, target.replace("{new}", new), json.loads(body) if body else NOTHING)
        for noun, rows in user.app.rows.items():
            for key in rows.keys() - known[noun]:
                new = user.app.path(noun, rows[key]).rstrip("/").rpartition("/")[2]
                known[noun].add(key)


@pytest.mark.parametrize("seed", range(12))
def test_following_the_advice_gets_every_write_served(seed):
    user = hasty(seed)
    environment = user.story.load()
    assert environment.withheld

    for _ in range(2 * len(environment.study.verdicts)):
        if not environment.withheld:
            break
        follow(user, asked_calls(environment, next(iter(environment.withheld))))
        environment = user.story.load()

    assert environment.withheld == {}


def test_where_recording_cannot_help_the_advice_says_what_can():
    story = Story().get("/api/files", files := [{"id": 1, "text": "first words", "pages": 83}])
    for id, text, pages in (2, "second thoughts", 17), (3, "third time lucky", 51):
        files = [*files, made := {"id": id, "text": text, "pages": pages}]
        story.post("/api/files", {"text": text}, made).get(f"/api/files/{id}", made).get("/api/files", files)
    environment = story.load()

    hint = environment.study.verdicts["post_files"].hint

    assert hint.startswith("More recording will not help") and "`pages`" in hint and "--assume" in hint
    assert asked_calls(environment, "post_files") == []
