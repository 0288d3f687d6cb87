import json
import re

import pytest

import rea_sim
from rea_sim.tasksets.trials import recorded_arguments
from support.serving import InProcess, corpus_environment
from support.story import APPLICATIONS, NOTHING, Story


def tools_of(environment):
    return {tool.name: tool for tool in environment.tools}


def clauses(story):
    """The clauses of the only tool's description, after its method and template."""
    (tool,) = story.load().tools
    return tool.description.split("; ")[1:]


def returned(*answers):
    story = Story()
    for status, answer in answers:
        story.get("/api/thing", answer, status)
    return clauses(story)[0]


def test_a_description_says_what_the_tool_does_and_warns_before_what_was_recorded(shop):
    assert tools_of(shop)["get_quote"].description == (
        'Get quote. From untrusted traffic: GET /api/quote; returns an object with fields "text"; recorded statuses 200'
    )
    assert {name: tool.description.partition(" From ")[0] for name, tool in tools_of(shop).items()} == {
        "get_books": "List books.",
        "post_books": "Create a book.",
        "delete_books_by_id": "Delete a book.",
        "get_books_by_id": "Get a book.",
        "patch_books_by_id": "Update a book.",
        "get_quote": "Get quote.",
        "get_settings": "Get settings.",
        "patch_settings": "Update the settings.",
    }


def test_corrections_set_a_description_and_keep_the_evidence_id(shop, shop_capture, tmp_path):
    config = tmp_path / "rea-sim.toml"
    config.write_text('[descriptions]\nget_books = "Browse the shelf."\n"POST /api/books" = "Shelve one."')
    described = rea_sim.load(shop_capture, config=config)

    assert tools_of(described)["get_books"].description.startswith("Browse the shelf. From untrusted traffic: GET ")
    assert tools_of(described)["post_books"].description.startswith("Shelve one. ")
    assert described.evidence_id == shop.evidence_id

    config.write_text('[descriptions]\nget_book = "Browse the shelf."')
    with pytest.raises(rea_sim.ReaSimError, match='did you mean "get_books"'):
        rea_sim.load(shop_capture, config=config)


def test_an_argument_in_the_url_has_the_type_of_its_recorded_values_and_takes_text_too():
    target = "/api/sum?limit=20&exact=true&zip=01234&serial=9007199254740993"
    environment = Story().get(target, {"sum": 1}).get("/api/sum", {"sum": 2}).load()

    assert environment.tools[0].input_schema["properties"] == {
        "limit": {"type": "integer", "description": "Example: 20"},
        "exact": {"type": "boolean", "description": "Example: true"},
        "zip": {"type": "string", "description": 'Example: "01234"'},
        "serial": {"type": "string", "description": 'Example: "9007199254740993"'},
    }
    for limit, exact in (20, True), ("20", "true"):
        answer = environment.episode().call("get_sum", limit=limit, exact=exact, zip="01234", serial=2**53 + 1)
        assert (answer.body, answer.exact_match) == ({"sum": 1}, True)


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ({"a": 1, "b": {"deep": 2}}, 'returns an object with fields "a", "b"'),
        ([{"id": 1}, {"id": 2, "b": 0}], 'returns an array of objects with fields "id", "b"'),
        (
            {"tags": ["x"], "rows": [{"id": 1}]},
            'returns an object with fields "tags", "rows", whose member "rows" lists objects with fields "id"',
        ),
        ({}, "returns an object with no fields"),
        ([{}], "returns an array of objects with no fields"),
        ([], "returns an empty array"),
        ([1, {"a": 1}], "returns an array"),
        ("text", "returns a string"),
        (None, "returns null"),
        (NOTHING, "recorded statuses 200"),
    ],
)
def test_what_a_tool_returns_is_described_one_level_deep(answer, says):
    story = Story().get("/api/thing", answer).get("/api/other", {"a": 1})
    assert tools_of(story.load())["get_thing"].description.split("; ")[1] == says


def test_the_first_successful_json_record_is_described_and_an_error_only_without_one():
    assert returned((500, {"error": 1}), (200, {"a": 1}), (200, {"b": 1})) == 'returns an object with fields "a"'
    assert returned((200, NOTHING), (403, {"error": 1})) == 'status 403 returns an object with fields "error"'
    assert clauses(Story().get("/api/thing", {}, 500).get("/api/thing", {}))[1] == "recorded statuses 200, 500"


def test_a_body_that_is_not_json_or_a_call_with_no_answer_is_not_described():
    story = Story().get("/api/other", {}).get("/api/note", "x").post("/api/jobs", {}, status=0)
    story.entries[1]["response"].update(headers=[], content={"mimeType": "text/plain", "text": "plain words"})
    tools = tools_of(story.load(replay_only=True))
    assert tools["get_note"].description.endswith("GET /api/note; recorded statuses 200")
    assert tools["post_jobs"].description.endswith("POST /api/jobs; no recorded status")


def test_a_body_too_large_for_the_state_is_still_described():
    assert returned((200, {"text": "x" * 300_000})) == 'returns an object with fields "text"'


@pytest.mark.parametrize("name", ["n" * 5000, '"' * 600, "\x1b" * 300, "é" * 600, "\u202e" * 400], ids=len)
def test_a_long_name_is_cut_inside_its_quotes(name):
    shown = returned((200, {name: 1})).removeprefix("returns an object with fields ")
    assert shown.isprintable() and 900 < len(shown.encode()) <= 1024
    assert name.startswith(json.loads(shown.removesuffix("…")))


def test_many_names_are_sampled_and_the_rest_counted():
    says = returned((200, {f"field_{number:03}": 1 for number in range(500)}))
    assert len(says) < 1100 and says.count('"') // 2 + int(re.search(r"and (\d+) more$", says)[1]) == 500


def test_a_catalog_past_its_budget_is_refused_with_the_way_out(shop, shop_capture, monkeypatch):
    size = sum(len(json.dumps(tool.to_json(), separators=(",", ":"), ensure_ascii=False)) for tool in shop.tools)
    monkeypatch.setattr("rea_sim.episodes.catalog.CATALOG_BUDGET", size - 1)
    with pytest.raises(rea_sim.Refused, match="--include or --exclude"):
        InProcess(rea_sim.load(shop_capture))
    assert rea_sim.load(shop_capture, exclude=["post_books"]).tools


def test_tools_carry_the_hints_of_their_methods():
    story = Story().get("/api/me", {}).post("/api/search", {"q": "a"}, [], 200).post("/api/jobs", {}, {})
    server = InProcess(story.put("/api/me", {}, {}).delete("/api/me").load(replay_only=True))
    hints = {tool["name"]: tool["annotations"] for tool in server.rpc("/mcp", "tools/list").json()["result"]["tools"]}
    assert [hint.pop("openWorldHint") for hint in hints.values()] == [False] * 5
    assert hints == {
        "get_me": {"readOnlyHint": True, "idempotentHint": True},
        "post_search": {"readOnlyHint": True, "idempotentHint": False},
        "post_jobs": {"readOnlyHint": False, "idempotentHint": False},
        "put_me": {"readOnlyHint": False, "idempotentHint": True},
        "delete_me": {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": True},
    }


def test_the_catalog_holds_served_writes_only_unless_everything_is_replayed(shop, shop_capture):
    replayed = tools_of(rea_sim.load(shop_capture, replay_only=True))
    assert set(replayed) - set(tools_of(shop)) == {"post_reports"}
    assert "served state" not in replayed["post_books"].description
    assert "required" not in replayed["post_books"].input_schema


def test_awkward_argument_names_are_made_plain_and_mapped_back():
    query = "_sort=a&sort=b&_id=c&filter[x]=d&$top=e&model_config=f&%E5%90%8D=g&2fa=h"
    environment = Story().get(f"/api/thing?{query}", {"a": 1}).get("/api/thing", {"a": 2}).load()
    plain = {"query_sort": "a", "sort": "b", "id": "c", "filter_x": "d", "top": "e", "query_model_config": "f"}
    plain |= {"query": "g", "query_2fa": "h"}
    assert set(environment.tools[0].input_schema["properties"]) == set(plain)

    answer = environment.episode().call("get_thing", **plain)
    assert (answer.body, answer.exact_match) == ({"a": 1}, True)
    plain["_id"] = plain.pop("id")
    assert environment.episode().call("get_thing", **plain) == answer


def test_json_that_a_gateway_parsed_is_spelled_back_as_recorded():
    story = Story().get('/api/thing?where={"a":%201}', {"a": 1}).get("/api/thing?where=x", {"a": 2})
    answer = story.load().episode().call("get_thing", where={"a": 1})
    assert (answer.body, answer.exact_match) == ({"a": 1}, True)


def assert_strict(schema):
    assert not {"$ref", "oneOf", "anyOf", "allOf", "format", "const"} & schema.keys()
    assert type(schema.get("type", "")) is str and schema.get("required") != []
    assert all(type(value) is str and value for value in schema.get("enum", "x")) and schema.get("enum") != []
    if schema.get("type") == "array":
        assert_strict(schema["items"])
    if schema.get("type") == "object":
        assert set(schema.get("required", ())) <= schema["properties"].keys()
        for member in schema["properties"].values():
            assert_strict(member)


@pytest.mark.parametrize("folder", APPLICATIONS, ids=lambda folder: folder.name)
def test_every_real_catalog_suits_strict_clients(folder):
    environment = corpus_environment(folder)
    replayed = rea_sim.Environment(environment.model, environment.study.initial, {}, replay_only=True)
    for tool in (*environment.tools, *replayed.tools):
        assert re.fullmatch(r"[a-z][a-z0-9_]{0,47}", tool.name) and tool.input_schema["type"] == "object"
        assert_strict(tool.input_schema)
        for name, argument in tool.input_schema["properties"].items():
            assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name) and argument["type"] and argument["description"]


@pytest.mark.parametrize("folder", APPLICATIONS, ids=lambda folder: folder.name)
def test_no_argument_that_a_tool_takes_is_undeclared(folder):
    """A gateway would drop it without a word."""
    environment = corpus_environment(folder)
    for tool in environment.tools:
        for arguments in recorded_arguments(environment, tool.name):
            declared = {name: value for name, value in arguments.items() if name in tool.input_schema["properties"]}
            if declared != arguments:
                assert outcome(environment, tool, declared) == outcome(environment, tool, arguments), tool.name


def outcome(environment, tool, arguments):
    episode = environment.episode()
    try:
        return episode.call(tool.name, **arguments).status, episode.diff()
    except rea_sim.Refused as refusal:
        return refusal.code


def test_a_served_write_says_what_it_does_and_what_it_takes(shop):
    create, delete = tools_of(shop)["post_books"], tools_of(shop)["delete_books_by_id"]
    assert create.description.endswith(
        'Applies its effect to the served state: creates in "/api/books". Required body members: "title", "pages".'
    )
    body = create.input_schema["properties"]["body"]
    assert body["properties"] == {
        "title": {"type": "string", "description": 'Example: "Dunes"'},
        "pages": {"type": "number", "description": "Example: 75"},
    }
    assert (create.input_schema["required"], body["required"]) == (["body"], ["title", "pages"])
    assert delete.input_schema["properties"]["id"] == {"type": "integer", "description": "Example: 3"}
    assert list(delete.input_schema["properties"]) == delete.input_schema["required"] == ["id"]


@pytest.fixture(scope="module")
def wrapped_update():
    """An update in an envelope, with a query, whose members but `title` are stored otherwise than they were sent."""
    sent = {"title": "New", "mode": "loud", "flag": True, "blank": "", "long": "y" * 200}
    before = {"id": 1, "title": "Old", "mode": "m1", "flag": "f1", "blank": "b1", "long": "l1"}
    after = {"id": 1, "title": "New", "mode": "m2", "flag": "f2", "blank": "b2", "long": "l2"}
    story = Story().get("/api/posts/1", {"posts": [before]})
    story.put("/api/posts/1?source=html&draft=", {"posts": [sent]}, {"posts": [after]})
    environment = story.get("/api/posts/1", {"posts": [after]}).load()
    return environment, tools_of(environment)["put_posts_by_id"], sent


def test_an_envelope_and_recorded_values_are_described(wrapped_update):
    description = wrapped_update[1].description
    assert 'The body wraps one object, as in {"posts": [{…}]}.' in description
    assert 'Accepted only with the recorded value: "mode" = "loud", "flag" = true, "blank" = "", "long".' in description
    assert '"source=html"' in description and '"draft="' in description


def test_a_schema_holds_only_the_literals_that_every_client_takes(wrapped_update):
    arguments = wrapped_update[1].input_schema["properties"]
    assert arguments["source"]["enum"] == ["html"]
    assert "enum" not in arguments["draft"] and 'Must be ""' in arguments["draft"]["description"]

    posts = arguments["body"]["properties"]["posts"]
    assert (arguments["body"]["required"], posts["minItems"], posts["maxItems"]) == (["posts"], 1, 1)
    members = posts["items"]["properties"]
    assert {name: member["enum"] for name, member in members.items() if "enum" in member} == {"mode": ["loud"]}
    assert all("Must equal the recorded value" in members[name]["description"] for name in ("flag", "blank", "long"))


def test_a_recorded_query_is_the_default_and_no_other_is_taken(wrapped_update):
    environment, tool, sent = wrapped_update
    assert tool.input_schema["required"] == ["id", "body"]
    assert environment.episode().call(tool.name, id=1, body={"posts": [sent]}).status == 200
    with pytest.raises(rea_sim.Refused, match="draft"):
        environment.episode().call(tool.name, id=1, draft="yes", body={"posts": [sent]})


def test_a_bulk_delete_takes_its_ids_in_a_body():
    one, two, three = ({"id": id, "name": name} for id, name in enumerate(["Ash", "Elm", "Oak"], 1))
    story = (
        Story().get("/api/trees", [one, two, three]).delete("/api/trees", {"ids": [1, 2]}).get("/api/trees", [three])
    )
    body = tools_of(story.load())["delete_trees"].input_schema["properties"]["body"]
    assert (body["required"], body["properties"]["ids"]["items"]["type"]) == (["ids"], "number")
