"""Scripted agents, right and wrong, through the real OpenEnv and Inspect AI. The README's commands are run for it."""

import json
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import rea_sim
from support.bundles import call
from support.interop import ROOT, finished, free_port, hosts_used, listening, reported, watched

pytestmark = pytest.mark.interop

BIN = ROOT / ".venv-trainers" / "bin"
COUNT = 16
UNRECORDED = call("get_repos_issues", repo_owner="lanternworks", repo_id="harbor-api", state="simmering")


def readme_command(opening):
    [line] = re.findall(rf"^{opening} .*", (ROOT / "README.md").read_text().replace("\\\n", ""), re.MULTILINE)
    program, *arguments = shlex.split(line, comments=True)
    return [BIN / program, *arguments]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainers")
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.fixture(scope="module")
def there(folder):
    return {"cwd": folder, "env": watched(folder, XDG_DATA_HOME=folder, XDG_CACHE_HOME=folder)}


@pytest.fixture(scope="module")
def tasks(folder, there):
    finished(*readme_command("rea-sim taskset"), "-n", COUNT, **there)
    return rea_sim.load_tasks(folder / "tasks.jsonl")


def script(task, agent):
    """The wrong agent leaves out the last call, and its reply. The unlucky one first meets a refusal."""
    calls = [each.to_json() for each in task.solution]
    if agent == "wrong":
        return {"task": task.id, "calls": calls[:-1], "reply": "Done."}
    return {"task": task.id, "calls": [UNRECORDED] * (agent == "unlucky") + calls, "reply": task.answer or "Done."}


@pytest.fixture(scope="module")
def openenv(tasks, there):
    port = free_port()
    command = [BIN / "rea-sim", "openenv", readme_command("rea-sim taskset")[2], "tasks.jsonl", "--port", port]
    with listening(command, port, **there) as url:
        yield url


@pytest.fixture(scope="module")
def sessions(openenv, tasks, there):
    agents = "right", "wrong", "unlucky"
    request = {"url": openenv, "scripts": [script(task, agent) for agent in agents for task in tasks]}
    played = reported(BIN / "python", "openenv_agents.py", request, **there)
    return {agent: played[number * COUNT :][:COUNT] for number, agent in enumerate(agents)}


def test_openenv_gives_a_right_agent_1_at_the_end_and_a_wrong_one_less(sessions, tasks):
    assert [session["prompt"] for session in sessions["right"]] == [task.prompt for task in tasks]
    for session, task in zip(sessions["right"], tasks, strict=True):
        assert session["rewards"] == [0] * len(task.solution) + [1]
        assert session["done"] == [False] * len(task.solution) + [True]
    assert all(session["rewards"][-1] < 1 for session in sessions["wrong"])


def test_openenv_says_when_the_simulator_declined(sessions):
    assert {session["seen"][-1]["metadata"]["refused"] for session in sessions["right"]} == {False}
    assert {session["seen"][-1]["metadata"]["refused"] for session in sessions["unlucky"]} == {True}


def test_openenv_grades_once_and_shows_no_check(sessions, openenv, tasks):
    listed = httpx.post(f"{openenv}/rea-sim/tasks", json={"split": "train"}, trust_env=False).json()["tasks"]

    assert [each["id"] for each in listed] == [task.id for task in tasks if task.split == "train"]
    assert {name for each in listed for name in each} == {"id", "index", "kind", "prompt"}
    for session in sessions["wrong"]:
        assert session["tools"][-1] == "finish_task" and "reset first" in session["again"]
        assert session["seen"][-1]["metadata"] == {"passed": False, "refused": False, "refusal": None}


@pytest.fixture(scope="module")
def model_url(tasks):
    """An OpenAI-compatible server, whose models are the scripted agents."""
    by_prompt = {task.prompt: task for task in tasks}

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            plan = script(by_prompt[asked["messages"][0]["content"]], asked["model"])
            message = {"role": "assistant", "content": plan["reply"]}
            for each in plan["calls"][len(asked["messages"]) // 2 :][:1]:
                function = {"name": each["tool"], "arguments": json.dumps(each["arguments"])}
                calls = [{"id": f"call-{len(asked['messages'])}", "type": "function", "function": function}]
                message |= {"content": None, "tool_calls": calls}
            choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            reply = {"id": "1", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply | {"model": asked["model"]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture(scope="module")
def samples(folder, there, model_url):
    command = readme_command("inspect eval")
    command[command.index("--model") + 1] = ",".join(f"openai-api/stub/{a}" for a in ("right", "wrong", "unlucky"))
    env = there["env"] | {"STUB_BASE_URL": model_url, "STUB_API_KEY": "none"}
    finished(*command, "--display", "none", "--log-format", "json", cwd=folder, env=env)
    logs = [json.loads(path.read_text()) for path in folder.glob("logs/*.json")]
    assert [log.get("error") for log in logs] == [None] * 3
    return {log["eval"]["model"].rpartition("/")[2]: log["samples"] for log in logs}


def test_inspect_gives_a_right_agent_1_and_a_wrong_one_less(samples):
    assert [m["error"] for sample in samples["right"] for m in sample["messages"] if m.get("error")] == []
    assert [sample["scores"]["reward"]["value"] for sample in samples["right"]] == [1] * COUNT
    assert [sample["scores"]["reward"]["value"] < 1 for sample in samples["wrong"]] == [True] * COUNT


def test_inspect_says_when_the_simulator_declined(samples):
    assert {sample["scores"]["reward"]["metadata"]["refused"] for sample in samples["right"]} == {False}
    assert {sample["scores"]["reward"]["metadata"]["refused"] for sample in samples["unlucky"]} == {True}


def test_neither_uses_an_address_but_loopback(sessions, samples, folder):
    assert set().union(*hosts_used(folder).values()) <= {"127.0.0.1", "::1", "localhost"}
