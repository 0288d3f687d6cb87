"""JSON-RPC in its several spellings."""

import json

import pytest

from support.disguises import VERBS, kept_writes
from support.protocols import RpcStory, rpc_answer, rpc_message
from support.story import NOTHING, Story

WRITES = "create", "update", "delete"
NEW = {"name": "Lookout", "metal": "silver", "wicks": 17}


def positional(method, params, id):
    return rpc_message(method, list(params.values()), id)


def with_a_token_first(method, params, id):
    return rpc_message(method, ["session-1", *params.values()], id)


def through_one_method(method, params, id):
    return rpc_message(
        "call", {"service": "object", "method": "run", "args": ["main", 2, *method.split("."), *params.values()]}, id
    )


def named_in_members(method, params, id):
    model, name = method.split(".")
    return rpc_message("call", {"model": model, "method": name, "args": list(params.values())}, id)


def version_one(method, params, id):
    return {"method": method, "params": list(params.values()), "id": id}


def version_one_answer(message, result, error):
    return {"result": result, "error": error, "id": message["id"]}


def tagged(method, params, id):
    return {"method": method, "arguments": params, "tag": id}


def tagged_answer(message, result, error):
    return {
        "result": error["message"] if error else "success",
        "arguments": {} if error else result,
        "tag": message["tag"],
    }


def false_on_failure(message, result, error):
    return rpc_answer(message, False if error else result, None)


SPELLINGS = {
    "named": (rpc_message, rpc_answer),
    "positional": (positional, rpc_answer),
    "with a token first": (with_a_token_first, rpc_answer),
    "through one method": (through_one_method, rpc_answer),
    "named in members": (named_in_members, rpc_answer),
    "version 1.0": (version_one, version_one_answer),
    "other member names": (tagged, tagged_answer),
    "false on failure": (rpc_message, false_on_failure),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_simulator_answers_as_the_application_does(spelling):
    environment = RpcStory(*SPELLINGS[spelling]).whole().load()
    live, episode = RpcStory(*SPELLINGS[spelling]), environment.episode()
    live.ask("lamp.create", values=NEW).ask("lamp.update", id=2, values=NEW | {"name": "Squall"}).ask(
        "lamp.delete", id=1
    )
    live.ask("lamp.delete", id=1).ask("lamp.get", id=6).ask("lamp.get", id=1).ask("lamp.list")

    for entry in live.entries:
        answer = episode.request("POST", "/rpc", entry["request"]["postData"]["text"])
        assert (answer.status, answer.body) == (200, json.loads(entry["response"]["content"]["text"]))
    assert [tool.name.removeprefix("lamp_") for tool in environment.tools] == sorted({"list", "get", *WRITES})


@pytest.fixture(scope="module")
def environment():
    return RpcStory().whole(fields=["id", "name", "metal"]).load()


def send(episode, *messages):
    return episode.request("POST", "/rpc", list(messages) if len(messages) > 1 else messages[0])


def test_a_new_choice_of_fields_is_answered_from_the_state_and_an_unknown_one_is_refused(environment):
    episode = environment.episode()

    known = send(episode, rpc_message("lamp.list", {"fields": ["id", "wicks"]}, "a"))
    unknown = send(episode, rpc_message("lamp.list", {"fields": ["id", "colour"]}, "b"))

    assert known.body["result"][:2] == [{"id": 1, "wicks": 3}, {"id": 2, "wicks": 5}]
    assert (unknown.status, unknown.body["id"]) == (501, "b")
    assert "colour" in unknown.body["error"]["message"]


def test_rows_come_with_their_id_unless_the_capture_shows_one_without(environment):
    story = RpcStory().ask("lamp.list", fields=["name"]).whole(fields=["id", "name", "metal"])
    asked = rpc_message("lamp.list", {"fields": ["metal"]}, 1)

    assert send(environment.episode(), asked).body["result"][0] == {"id": 1, "metal": "brass"}
    assert send(story.load().episode(), asked).body["result"][0] == {"metal": "brass"}


def test_each_call_of_a_batch_succeeds_or_fails_alone_and_a_notification_gets_no_answer(environment):
    episode = environment.episode()
    notification = {"jsonrpc": "2.0", "method": "lamp.delete", "params": {"id": 1}}

    answers = send(
        episode, notification, rpc_message("lamp.delete", {"id": 1}, 7), rpc_message("lamp.get", {"id": 2}, 8)
    )
    alone = send(episode, notification | {"params": {"id": 2}})

    assert [(answer["id"], "error" in answer) for answer in answers.body] == [(7, True), (8, False)]
    assert (alone.status, alone.kind, episode.steps) == (204, "none", 2)


def test_a_batch_with_a_call_that_is_not_known_changes_nothing(environment):
    episode = environment.episode()

    answer = send(episode, rpc_message("lamp.delete", {"id": 1}, 1), rpc_message("lamp.list", {"fields": ["x"]}, 2))

    assert (answer.status, episode.steps) == (501, 0)


def test_a_rest_body_with_a_member_named_method_is_no_call():
    story = (
        Story().get("/payments", []).post("/payments", {"method": "card", "params": {}}, {"id": 1, "method": "card"})
    )

    assert list(story.load().model.tools) == ["get_payments", "post_payments"]


def as_json_rpc(exchanges, seed):
    """A method is named for the path's nouns and the HTTP method, and its parameters hold all that was sent."""
    for number, each in enumerate(exchanges):
        pairs = list(zip(each.template.split("/"), each.path.rstrip("/").split("/"), strict=False))[1:]
        keys = {name[1:-1]: int(value) if value.isdigit() else value for name, value in pairs if name[:1] == "{"}
        verb = VERBS[each.method][0] if each.method != "GET" or each.template.endswith("}") else "list"
        method = ".".join([*(name for name, _ in pairs if name[:1] != "{"), verb])
        params = keys | dict(each.query) | ({} if each.sent is NOTHING else {"data": each.sent})
        error = None if each.succeeded else {"code": each.entry["response"]["status"], "message": "Refused."}
        each.sent = rpc_message(method, params, number)
        each.answer = rpc_answer(each.sent, None if each.answer is NOTHING else each.answer, error)
        each.method, each.path, each.query = "POST", "/rpc", []
        each.entry = each.entry | {
            "request": each.entry["request"] | {"postData": {"mimeType": "application/json"}, "headers": []},
            "response": each.entry["response"] | {"status": 200, "headers": []},
        }
    return exchanges


def test_a_rest_capture_rewritten_as_json_rpc_keeps_nine_in_ten_of_its_writes(tmp_path):
    kept = kept_writes("json-server", as_json_rpc, 0, tmp_path / "capture.har")

    assert sum(kept.values()) >= 0.9 * len(kept) > 10, [name for name in kept if not kept[name]]
