"""An OpenAPI document gives paths, names and descriptions. What it says of members is assumed, and a record wins."""

import json

import pytest
import yaml

import rea_sim
from rea_sim.capture.stored import write_capture
from rea_sim.questions.doubts import untried
from rea_sim.questions.question import Doubt
from support.apps_scripted import POTS, Pottery, assert_declined, pots
from support.story import Story

POT = {
    "required": ["name"],
    "properties": {
        "name": {"type": "string"},
        "clay": {"type": "string", "default": "earthenware"},
        "glaze": {"enum": ["ash", "tin", "salt glaze", "raku"]},
        "height": {"type": "integer", "example": 14},
    },
}


def document(version, pot=POT):
    """Its paths lack the deployment's base, and its schema is reached through a reference and a composition."""
    place = "definitions" if version == "2.0" else "components/schemas"
    schema = {"allOf": [{"$ref": f"#/{place}/Pot"}]}
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    create = {"parameters": [{"in": "body", "name": "pot", "schema": schema}]} if version == "2.0" else body
    paths = {
        "/pots": {"post": {"operationId": "throwPot", "summary": "Throw a new pot.", **create}, "get": {}},
        "/pots/{potNumber}": {"get": {"operationId": "getPot"}},
        "/urns": {"get": {"operationId": "listUrns"}},
    }
    if version == "2.0":
        return {"swagger": version, "paths": paths, "definitions": {"Pot": pot}}
    return {"openapi": version, "paths": paths, "components": {"schemas": {"Pot": pot}}}


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    story = Pottery({POTS: pots(clay=lambda pot: f"clay of {pot['name']}", glaze="ash")})
    story.create(f"{POTS}/16", {"name": "Oil lamp", "clay": "red marl", "glaze": "tin"})
    story.create(f"{POTS}/17", {"name": "Egg cup", "clay": "bone china", "glaze": "salt glaze"})
    return story.write(tmp_path_factory.mktemp("pottery") / "capture.har")


@pytest.fixture
def load(capture, tmp_path):
    def loaded(written, dump=json.dumps, **options):
        (path := tmp_path / "openapi.txt").write_text(dump(written), "utf-8-sig")
        return rea_sim.load(capture, openapi=path, **options)

    return loaded


@pytest.mark.parametrize(("version", "dump"), [("2.0", json.dumps), ("3.0.3", yaml.dump), ("3.1.0", json.dumps)])
def test_it_gives_templates_names_and_descriptions_to_the_recorded_routes_alone(load, version, dump):
    tools = {tool.name: tool for tool in load(document(version), dump).tools}
    assert sorted(tools) == ["get_pot", "get_pots", "throw_pot"]
    assert tools["get_pot"].path_template == f"{POTS}/{{potNumber}}"
    assert "Throw a new pot." in tools["throw_pot"].description


def test_a_default_is_assumed_and_says_so(load):
    sent = {"name": "Vase", "glaze": "tin"}
    assert_declined(load(document("3.1.0")).episode(), "POST", POTS, sent)
    answer = load(document("3.1.0"), assume=True).episode().request("POST", POTS, sent)
    assert (answer.body["clay"], answer.assumed) == ("earthenware", ("/clay",))


def test_a_word_outside_an_enum_and_a_call_without_a_required_member_are_declined(load):
    episode = load(document("3.1.0"), assume=True).episode()
    assert_declined(episode, "POST", POTS, {"name": "Vase", "clay": "blue marl", "glaze": "gold leaf"})
    assert_declined(episode, "POST", POTS, {"clay": "blue marl", "glaze": "tin"})
    assert episode.request("POST", POTS, {"name": "Vase", "clay": "blue marl", "glaze": "raku"}).status == 201


def test_a_record_wins_over_an_enum_that_it_breaks(load):
    episode = load(document("3.1.0", {"properties": {"glaze": {"enum": ["tin"]}}})).episode()
    assert episode.request("POST", POTS, {"name": "Vase", "clay": "blue marl", "glaze": "salt glaze"}).status == 201


def test_the_explorer_gets_members_and_words_to_try(load):
    questions = untried(load(document("2.0")).study.repertoire, "throw_pot")
    tried = [(each.member, each.value) for each in questions if each.doubt is Doubt.DECLARED]
    assert {("glaze", "ash"), ("glaze", "raku"), ("height", 14)} <= set(tried)


@pytest.mark.parametrize("reference", ["http://127.0.0.1:9/pot.json", "pot.json#/Pot", "#/nowhere"])
def test_a_reference_that_leaves_the_file_is_named_and_not_followed(load, reference):
    assert reference in load(document("3.0.3", {"$ref": reference})).capture.warnings[-1]


def test_a_circular_schema_ends(load):
    assert load(document("3.0.3", {"allOf": [{"$ref": "#/components/schemas/Pot"}]})).model.plans


def test_a_stored_capture_keeps_what_the_document_gave(load, tmp_path):
    environment = load(document("3.1.0"))
    write_capture(environment.capture, path := tmp_path / "stored.jsonl.gz")
    assert rea_sim.load(path).capture.options == environment.capture.options


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{", "not JSON or YAML"),
        ("a: [", "not JSON or YAML"),
        ("title: Pots", "not an OpenAPI 2 or 3 document"),
        ('{"openapi": "3.0.0", "paths": {"/urns": {"get": {}}}}', "describes none of the capture's calls"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_its_fault(load, text, complaint):
    with pytest.raises(rea_sim.ReaSimError, match=complaint):
        load(text, str)


def test_it_describes_routes_that_end_in_a_slash(tmp_path):
    story = Story()
    story.get("/api/pots/", [{"id": 1, "name": "Vase"}])
    paths = {"/api/pots/": {"get": {"summary": "All the pots."}}}
    (path := tmp_path / "openapi.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    (tool,) = rea_sim.load(story.write(tmp_path / "capture.har"), openapi=path).tools
    assert "All the pots." in tool.description
