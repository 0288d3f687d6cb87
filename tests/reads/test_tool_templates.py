"""Which records make tools, and which segments of their paths are parameters."""

import re

import pytest

import rea_sim
from support.gate import NOTES, call, note, notes, tool, uid
from support.story import Story


def templates(story, **options):
    return sorted(re.sub(r"\{\w+\}", "*", found.template) for found in story.load(**options).model.tools.values())


@pytest.mark.parametrize("value", ["42", uid(1), uid(1).replace("-", ""), "2030-01-01", "V1StGXR8_Z5jdHi6B-myT"])
def test_a_segment_is_a_parameter_by_its_form(value):
    assert templates(Story().get(f"/api/reports/{value}", {"rows": 3})) == ["/api/reports/*"]


def test_a_segment_is_a_parameter_by_varying_among_siblings():
    story = Story()
    for city in "paris", "lima", "oslo":
        story.get(f"/api/cities/{city}/weather", {"degrees": len(city)})
    assert templates(story) == ["/api/cities/*/weather"]


def test_a_name_that_a_body_showed_is_a_parameter_for_every_method_and_deeper_route():
    story = Story().get("/api/teams", [{"slug": "red", "size": 1}, {"slug": "blue", "size": 2}])
    story.get("/api/teams/red", {"slug": "red", "size": 1}).get("/api/teams/green/logo", {"width": 3})
    assert templates(story.delete("/api/teams/blue")) == ["/api/teams", *["/api/teams/*"] * 2, "/api/teams/*/logo"]


@pytest.mark.parametrize("word", ["search", "count", "me"])
def test_a_route_word_stays_literal(word):
    assert f"{NOTES}/{word}" in templates(notes().get(f"{NOTES}/{word}", {"found": 2}))


def test_versions_collections_and_actions_stay_literal():
    story = Story()
    paths = [f"/api/{version}/{name}" for version in ("v1", "v2") for name in ("notes", "tasks", "pages")]
    for path in paths:
        story.get(path, [note(1), note(2)])
    for action in "archive", "close", "reopen":
        story.post(f"/api/v1/notes/1/{action}", status=204)
    assert templates(story) == sorted([*paths, *(f"/api/v1/notes/*/{a}" for a in ("archive", "close", "reopen"))])


def test_names_are_readable_unique_and_short():
    story = Story().get("/api/labels/1", note(1)).post("/api/repos/7/issues", {"title": "A"}, note(1))
    for last in "a-b", "a_b", "A.b":
        story.get(f"/api/{'organisations/7/' * 6}{last}/x{len(story.entries)}y", {"ok": True})
    tools = story.load().model.tools
    assert {"get_labels_by_id", "post_repos_issues"} < set(tools)
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,47}", name) for name in tools)
    assert sum(len(found.ordinals) for found in tools.values()) == 5


def test_only_the_origin_with_the_most_json_makes_tools():
    story = Story().get("/track", {"ok": True})
    story.entries[0]["request"]["url"] = "https://other.example/track"
    story.get(NOTES, [note(1)]).get(NOTES, [note(1)])
    assert templates(story) == [NOTES]
    assert templates(story, origin="https://other.example") == ["/track"]


def test_unknown_and_missing_arguments_are_refused():
    env = notes().load()
    item = tool(env, f"GET {NOTES}/1")
    assert call(env.episode(), f"GET {NOTES}/1").body == note(1)
    for arguments in {}, {item.parameters[0]: "1", "colour": "red"}:
        with pytest.raises(rea_sim.Refused):
            env.episode().call(item.name, **arguments)


def test_a_parameter_holds_for_a_word_with_the_same_route_below_it():
    story = Story().get("/api/teams/33/notes", [note(1)]).get("/api/teams/acme1/notes", [note(2)])
    assert templates(story) == ["/api/teams/*/notes"]
