"""The simulator of a GraphQL application answers as the application's own engine does."""

import hashlib
import json
from urllib.parse import urlencode

import pytest
from graphql import get_introspection_query

from support.protocols import CREATE, DELETE, LAMP, LAMPS, UPDATE, Chandlery, GraphQLStory, cursor, graphql_story

NEW = {"name": "Lookout", "metal": "silver", "wicks": 17, "makerId": "3"}


@pytest.fixture(scope="module")
def environment():
    return graphql_story().load()


@pytest.fixture
def episode(environment):
    return environment.episode()


def ask(episode, query, **variables):
    return episode.request("POST", "/graphql", {"query": query, "variables": variables})


def agree(episode, *steps):
    app = Chandlery()
    for query, variables in steps:
        answer = ask(episode, query, **variables)
        assert (answer.status, answer.body) == (200, app.answer(query, variables))


def test_writes_show_in_later_reads(episode):
    agree(
        episode,
        (CREATE, {"input": NEW}),
        (UPDATE, {"id": "2", "patch": {"wicks": 40}}),
        (DELETE, {"id": "1"}),
        *((LAMP, {"id": id}) for id in "126"),
        (LAMPS, {}),
        (LAMPS, {"first": 3, "after": cursor(0)}),
    )


NEVER_RECORDED = {
    "fewer fields, inline arguments": ('{ lamp(id: "2") { name } }', {}),
    "an integer as an id": ("{ lamp(id: 2) { name } }", {}),
    "aliases and several root fields": ('{ a: lamp(id: "1") { n: name } b: lamp(id: "3") { metal } __typename }', {}),
    "directives": (
        'query($x: Boolean! = true) { lamp(id: "1") { name @skip(if: $x) ... @include(if: $x) { metal } } }',
        {},
    ),
    "a field asked for twice": ('{ lamp(id: "1") { maker { id } ... on Lamp { maker { name } } } }', {}),
    "nodes for edges": ("{ lamps { nodes { name } } }", {}),
    "only the count": ("{ lamps { totalCount } }", {}),
    "a field that another root field showed": ("{ lamps { nodes { name wicks } } }", {}),
    "a field of a nested entity": ('{ lamp(id: "4") { maker { town } } }', {}),
    "a write's answer": (
        "mutation($i: LampInput!) { createLamp(input: $i) { ... on Lamp { id maker { town } } } }",
        {"i": NEW},
    ),
}


@pytest.mark.parametrize("case", NEVER_RECORDED)
def test_a_new_document_is_answered_when_the_state_knows_its_fields(episode, case):
    agree(episode, NEVER_RECORDED[case])


def test_an_unknown_field_is_refused_by_name_in_a_body_that_clients_can_show(episode):
    answer = ask(episode, '{ lamp(id: "1") { name maker { founded } } }')

    assert answer.status == 501
    assert "lamp.maker.founded" in answer.body["errors"][0]["message"]


@pytest.mark.parametrize(
    "document",
    [
        'mutation { updateLamp(id: "1", patch: {wicks: 9}) { colour } }',
        'mutation { deleteLamp(id: "1") updateLamp(id: "2", patch: {wicks: 9}) { colour } }',
        'mutation { deleteLamp(id: "1") polishLamp(id: "2") }',
    ],
)
def test_a_refused_request_changes_nothing(episode, document):
    assert ask(episode, document).status == 501
    assert episode.steps == 0


def test_errors_under_200_and_error_unions_are_the_applications_refusals(episode):
    agree(episode, (CREATE, {"input": NEW | {"name": "Storm"}}))
    missing = ask(episode, 'mutation { it: updateLamp(id: "77", patch: {wicks: 2}) { id } }')

    assert (missing.status, missing.body["data"], missing.body["errors"][0]["path"]) == (200, {"it": None}, ["it"])
    assert episode.steps == 0


def test_a_batch_is_answered_in_order(episode):
    batch = [{"query": DELETE, "variables": {"id": "2"}}, {"query": "{ lamps { totalCount } }"}]

    assert episode.request("POST", "/graphql", batch).body == [
        {"data": {"deleteLamp": True}},
        {"data": {"lamps": {"totalCount": 4}}},
    ]


def test_a_query_may_come_by_get_and_a_mutation_may_not(episode):
    def get(query):
        return episode.request("GET", "/graphql?" + urlencode({"query": query, "variables": json.dumps({"id": "2"})}))

    assert get(LAMP).body["data"]["lamp"]["name"] == "Storm"
    assert (get(DELETE).status, episode.steps) == (501, 0)


def test_a_persisted_query_is_known_by_the_hash_of_a_recorded_text(episode):
    def by_hash(text):
        persisted = {"version": 1, "sha256Hash": hashlib.sha256(text.encode()).hexdigest()}
        return episode.request(
            "POST", "/graphql", {"variables": {"id": "3"}, "extensions": {"persistedQuery": persisted}}
        )

    assert by_hash(LAMP).body["data"]["lamp"]["name"] == "Anchor"
    assert by_hash("{ other }").body["errors"][0]["message"] == "PersistedQueryNotFound"


def test_a_recorded_introspection_is_replayed_and_makes_no_type(episode):
    story = GraphQLStory().ask(get_introspection_query()).ask(LAMPS)
    knowing = story.load()

    agree(knowing.episode(), (get_introspection_query(), {}), ("{ __schema { queryType { name } } }", {}))
    assert [tool.name for tool in knowing.tools] == ["lamps"]
    assert ask(episode, get_introspection_query()).status == 501


BOMB = "{ lamp(id: 1) { ...f0 } } fragment f30 on Lamp { id } " + " ".join(
    f"fragment f{n} on Lamp {{ ...f{n + 1} ...f{n + 1} }}" for n in range(30)
)
TOO_MUCH = {
    "deep": "{ lamp(id: 1) " + "{ maker " * 40 + "}" * 41,
    "too deep to parse": "{ a " * 3000 + "{ a" + "}" * 3001,
    "long": "{ lamps { totalCount } }" + " " * 300_000,
    "many tokens": "{ lamp(id: 1) { " + "id " * 30_000 + "} }",
    "many root fields": "{ " + " ".join(f"a{n}: lamp(id: 1) {{ id }}" for n in range(101)) + " }",
    "fragments that multiply": BOMB,
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_a_document_past_a_limit_is_refused(episode, case):
    assert ask(episode, TOO_MUCH[case]).body["code"] == "resource_constraint"


@pytest.mark.parametrize("document", ["{ lamps {", "{ ...a } fragment a on Query { ...a }", "{ ...nowhere }"])
def test_a_malformed_document_is_refused(episode, document):
    assert ask(episode, document).body["code"] == "invalid_arguments"


def test_each_root_field_is_one_tool_with_typed_arguments(environment, episode):
    schemas = {tool.name: tool.input_schema for tool in environment.tools}

    assert sorted(schemas) == ["create_lamp", "delete_lamp", "lamp", "lamps", "makers", "update_lamp"]
    assert schemas["lamps"]["properties"]["first"]["type"] == "number"
    assert schemas["create_lamp"]["properties"]["input"]["properties"]["name"]["type"] == "string"
    assert episode.call("create_lamp", input=NEW).body["id"] == "6"
    assert episode.call("lamp", id=6).body["name"] == "Lookout"


def test_the_name_of_the_endpoints_own_tool_still_answers():
    episode = graphql_story().load(replay_only=True).episode()

    answer = episode.call("post_graphql", body={"query": LAMP, "variables": {"id": "5"}})

    assert answer.body["data"]["lamp"]["name"] == "Galley"


def test_a_capture_may_mix_graphql_with_rest():
    episode = graphql_story().get("/lamp/status", {"lit": True}).load().episode()

    assert episode.request("GET", "/lamp/status").body == {"lit": True}
    agree(episode, (DELETE, {"id": "1"}), (LAMPS, {}))


def test_each_call_of_one_record_is_evidence():
    story = GraphQLStory().ask(
        '{ lamps { nodes { id name } } a: lamp(id: "1") { id name } b: lamp(id: "2") { id name } }'
    )
    story.ask('mutation { a: deleteLamp(id: "1") b: deleteLamp(id: "2") }').ask("{ lamps { nodes { id name } } }")

    agree(story.load().episode(), ('mutation { deleteLamp(id: "3") }', {}), ("{ lamps { nodes { name } } }", {}))
