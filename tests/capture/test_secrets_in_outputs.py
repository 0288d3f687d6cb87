"""Secrets are planted in every kind of place in one capture, and looked for in everything that is made from it."""

import base64
import gzip
import json
import zipfile
from io import BytesIO

import pytest
from click.testing import CliRunner

import rea_sim
from rea_sim.capture.secrets import Secrets
from rea_sim.cli import main
from rea_sim.inspect import overview, summary
from support.hars import listed
from support.serving import InProcess, shop_story

PLANTED = {
    "bearer": "Zq7xK2mVw9Rt4LpYs8Nh",
    "basic": "Hd4nB7cJe2Uf9GaXo5Ti",
    "key header": "Wm3zR8kTy5Xs1QvZp6Jg",
    "cookie": "Lb6vN1dFh8Kq3MwEr7Yc",
    "set-cookie": "Pt2gS9jAu4Cz7VnDk1Xe",
    "query token": "Fy8hM3rQb6Wd2JsLt9Ko",
    "query password": "Ux5eG1pZn7Hv4BcRm3Aw",
    "form password": "Cj9wT4yLs2Nk6EqHb8Vd",
    "held token": "Rk1aX6fPg3Ym8DzUc5Sn",
    "first token": "Ve7qJ2tWm5Bx9LhGf4Zr",
    "second token": "Nz3cY8uKd1Tp6RjMw2Qb",
    "changed token": "Gs4mD9xHr7Fa2WkPv6Ly",
    "unconfirmed password": "Bw6kE3nVt8Qj1ZgYx5Mh",
    "contradicted token": "Ah2rU7bSc4Lm9XeTq3Df",
}
BASIC = base64.b64encode(f"ada:{PLANTED['basic']}".encode()).decode()
PARTS = ("diff", "log", "trace")
HOOK = {"name": "Night", "api_token": "an agent's own"}


def planted_story():
    """The shop, and hooks that hold secrets: made and changed as reads confirm, and replaced as a read contradicts."""
    story, hooks = shop_story(), [{"id": 1, "name": "First", "api_token": PLANTED["held token"]}]
    story.post("/api/login", {}, {"access_token": PLANTED["bearer"]}, 200)
    form = {"mimeType": "application/x-www-form-urlencoded", "text": f"user=ada&password={PLANTED['form password']}"}
    story.entries[-1]["request"]["postData"] = form
    story.get(f"/api/feed?access_token={PLANTED['query token']}&password={PLANTED['query password']}", {"news": 1})
    story.get("/api/debug", {"seen": " ".join(PLANTED.values())})
    story.get("/api/hooks", hooks).get("/api/hooks/1", hooks[0])
    for id, place in (2, "first token"), (3, "second token"):
        sent = {"name": f"Hook {id}", "api_token": PLANTED[place]}
        hooks.append({"id": id, **sent})
        story.post("/api/hooks", sent, hooks[-1]).get(f"/api/hooks/{id}", hooks[-1]).get("/api/hooks", hooks)
    sent = {"api_token": PLANTED["changed token"]}
    story.patch("/api/hooks/2", sent, hooks[1] | sent).get("/api/hooks/2", hooks[1] | sent)
    sent = {"name": "Other", "api_token": PLANTED["contradicted token"]}
    story.put("/api/hooks/3", sent, hooks[2] | sent).get("/api/hooks/3", hooks[2])
    story.post("/api/accounts", {"user": "bo", "password": PLANTED["unconfirmed password"]}, {"queued": True}, 202)
    for number, entry in enumerate(story.entries):
        login = f"Basic {BASIC}" if number % 2 else f"Bearer {PLANTED['bearer']}"
        asked = {"Authorization": login, "X-Api-Key": PLANTED["key header"], "Cookie": f"sid={PLANTED['cookie']}"}
        entry["request"]["headers"] += listed(asked)
        entry["response"]["headers"] += listed({"Set-Cookie": f"sid={PLANTED['set-cookie']}; Path=/"})
    return story


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return planted_story().write(tmp_path_factory.mktemp("planted") / "capture.har")


@pytest.fixture(scope="module")
def environment(capture):
    return rea_sim.load(capture)


def found_in(text):
    return {place for place, secret in (PLANTED | {"encoded basic": BASIC}).items() if secret in text}


def printed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), env={"COLUMNS": "1000"}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def unpacked(data):
    if data.startswith(b"\x1f\x8b"):
        return unpacked(gzip.decompress(data))
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return "".join(unpacked(archive.read(name)) for name in archive.namelist())
    return data.decode("latin-1")


def held_in(folder):
    return "".join(f"{path}{unpacked(path.read_bytes())}" for path in folder.rglob("*") if path.is_file())


def test_the_capture_itself_holds_every_secret(capture):
    assert found_in(capture.read_text()) == {*PLANTED, "encoded basic"}


@pytest.mark.parametrize(
    "command", ["state", "state --json", "replay", "replay --json", "replay --until 40", "report -o -"]
)
def test_a_command_prints_none(capture, command):
    name, *options = command.split()

    text = printed(name, capture, *options)

    assert "hooks" in text and not found_in(text)


def test_no_tools_explanation_holds_one(capture, environment):
    tools = {tool.name for tool in environment.tools} | {write["tool"] for write in overview(environment)["writes"]}

    text = "".join(printed("explain", capture, tool) for tool in tools)

    assert "contradicted" in text and "api_token" in text and not found_in(text)


def test_a_comparison_prints_none(capture):
    text = CliRunner().invoke(main, ["compare", str(capture), "--probe", str(capture), "--json"]).output

    assert "hooks" in text and not found_in(text)


def test_a_verdict_snapshot_holds_none(capture, tmp_path):
    text = printed("state", capture, "--check", tmp_path / "verdicts", "--update") + held_in(tmp_path)

    assert "post_hooks" in text and not found_in(text)


@pytest.mark.parametrize("replay_only", [False, True])
def test_no_description_answer_or_state_holds_one(capture, replay_only):
    environment = rea_sim.load(capture, replay_only=replay_only)
    with InProcess(environment) as server:
        said = [server.rpc("/mcp", "tools/list").text, server.request("GET", "/.well-known/agent-env.json").text]
        for record in environment.capture.timeline.records():
            body = {"json": record.request.value} if record.request.kind == "json" else {}
            answer = server.request(record.method, record.path, params=list(record.query), **body)
            said += [answer.text, answer.headers.multi_items()]
        for tool in environment.tools:
            said += [server.tool(tool.name, arguments) for arguments in ({}, {"id": 1}, {"body": HOOK})]
        said += [server.data("get"), *(server.request("GET", f"/_rea/episodes/default/{part}").text for part in PARTS)]

    assert "api_token" in str(said) and '"seen"' in str(said) and not found_in(str(said))


def test_a_journal_and_its_replay_hold_none(environment, tmp_path):
    signed_in = {"Authorization": f"Bearer {PLANTED['bearer']}", "Cookie": f"sid={PLANTED['cookie']}"}
    with InProcess(environment, journal=tmp_path) as server:
        assert server.request("POST", "/api/hooks", json=HOOK, headers=signed_in).status_code == 201
        assert server.request("PATCH", "/api/hooks/1", json={"api_token": "another"}).status_code == 200
        server.episode("/_rea/episodes/default/fork")

    text = held_in(tmp_path) + printed("replay", tmp_path) + printed("replay", tmp_path, "--json")

    assert "First" in text and not found_in(text)


def test_a_bundle_and_its_task_hold_none(capture, tmp_path):
    steps = [{"tool": "patch_hooks_by_id", "arguments": {"id": 1, "body": {"api_token": "another"}}}]
    (tmp_path / "rotate.json").write_text(json.dumps(steps))

    said = printed("export", capture, tmp_path / "shop")
    said += printed("task", tmp_path / "shop", tmp_path / "rotate.json", "--prompt", "Change the first hook's token.")

    held = held_in(tmp_path / "shop")
    assert "Hook 2" in held and not found_in(said + held)


def test_replacing_them_changes_no_verdict(capture, environment, monkeypatch):
    monkeypatch.setattr(Secrets, "scrub", lambda *_: None)  # No option turns it off altogether.
    unscrubbed = rea_sim.load(capture)
    verdicts = environment.study.verdicts

    assert "held token" in found_in(str(unscrubbed.episode().state()))
    assert summary(environment) == summary(unscrubbed)
    assert verdicts["post_hooks"].served and verdicts["patch_hooks_by_id"].served
    assert (verdicts["put_hooks_by_id"].reason, verdicts["post_reports"].served) == ("contradicted", False)


@pytest.mark.parametrize("command", ["export", "report -o"])
def test_what_is_made_to_be_shared_names_the_places_that_still_look_secret(tmp_path, command):
    capture = shop_story().get("/api/about", {"motto": PLANTED["bearer"]}).write(tmp_path / "capture.har")
    name, *options = command.split()

    said = printed(name, capture, *options, tmp_path / "made")

    assert "look like secrets" in said and "response body /motto" in said and not found_in(said)
