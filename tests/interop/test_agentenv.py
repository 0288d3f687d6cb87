"""The real AgentEnv framework, on a bundle that is installed and started as its Dockerfile says."""

import json
import shlex
import shutil
from contextlib import contextmanager

import httpx
import pytest

import rea_sim
from rea_sim.tasksets.generation import generate
from support.bundles import Dockerfile, call, exported, run
from support.interop import (
    PROGRAMS,
    ROOT,
    clean_venv,
    finished,
    framework,
    free_port,
    listening,
    reported,
    variables,
)
from support.serving import JSON_SERVER, running
from support.story import Story

pytestmark = pytest.mark.interop

SHELF = {"name": "Matcha", "description": "Stone-ground powders", "position": 7}
CREATE = call("post_categories", body=SHELF)
DELETE = call("delete_orders_by_id", id="5")
# Without a default agent of its own, the framework asks a public image registry about one.
CONFIG = """
[sandbox.providers.process]
impl = "process_sandbox:Provider"

[agents]
default_a2a_agent_id = "scripted"
"""


def update(category=7, price=11.5):
    return call("patch_products_by_id", id="1", body={"categoryId": category, "price": price})


DETOUR = [call("post_categories", body=SHELF | {"name": "Mistake"}), call("delete_categories_by_id", id="7")]
PLAYS = {
    "as demonstrated": ("matcha", [CREATE, update(), DELETE], 1),
    "in another order, with another id": ("matcha", [DELETE, *DETOUR, CREATE, update(category=8)], 1),
    "idle": ("matcha", [], 0),
    "a wrong value": ("matcha", [CREATE, update(price=15.1), DELETE], 0),
    "an extra delete": ("matcha", [CREATE, update(), DELETE, call("delete_orders_by_id", id="6")], 0),
    "from a loaded state": ("later", [CREATE, update(category=8), DELETE], 1),
}


@pytest.fixture(scope="module")
def environment():
    return rea_sim.load(JSON_SERVER)


@pytest.fixture(scope="module")
def generated(environment):
    return {task.kind: task for task in generate(environment, 2, kinds=["create-and-link", "question"])}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, environment, generated):
    tasks = tmp_path_factory.mktemp("bundles") / "tasks.jsonl"
    tasks.write_text("\n".join(json.dumps(task.to_json()) for task in generated.values()))
    folder = exported(JSON_SERVER, tasks.parent / "shop", "--tasks", tasks)
    episode, state = environment.episode(), folder.parent / "state.json"
    episode.call("post_categories", body=SHELF | {"name": "Rooibos"})
    state.write_text(json.dumps(episode.state()))
    for options in [], ["--name", "later", "--state", state]:
        added = run("task", folder, ROOT / "examples/tasks/matcha.json", "--prompt", "Open a matcha shelf.", *options)
        assert added.exit_code == 0, added.output
    return folder


class Image:
    """The Dockerfile's copies and installation, in a clean venv. No container is involved."""

    def __init__(self, context, folder):
        self.dockerfile, self.workdir = Dockerfile(context), folder / "app"
        self.workdir.mkdir()
        for name in self.dockerfile.copied:
            shutil.copy(context / name, self.workdir)
        self.variables = clean_venv(folder / "venv")
        [install] = [line for line in self.dockerfile.all("RUN") if "pip install" in line]
        finished(*shlex.split(install), cwd=self.workdir, env=self.variables)

    def started(self):
        port = free_port()
        env = self.variables | self.dockerfile.variables | {"MCP_HOST": "127.0.0.1", "MCP_PORT": str(port)}
        return listening(self.dockerfile.command, port, cwd=self.workdir, env=env)


@pytest.fixture(scope="module")
def image(bundle, tmp_path_factory):
    return Image(bundle / "envs" / "shop", tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="module")
def in_framework(image, tmp_path_factory):
    home = tmp_path_factory.mktemp("framework")
    (home / "config.toml").write_text(CONFIG)
    configured = {"AGENT_ENV_CONFIG": home / "config.toml", "XDG_STATE_HOME": home, "PYTHONPATH": PROGRAMS}
    return {"cwd": home, "env": variables(IMAGE_PATH=image.variables["PATH"], **configured)}


@pytest.fixture(scope="module")
def played(bundle, in_framework, generated):
    plays = {name: {"task": task, "calls": calls} for name, (task, calls, _) in PLAYS.items()}
    for kind, task in generated.items():
        calls = [each.to_json() for each in task.solution]
        plays[f"{kind}, right"] = {"task": task.id, "calls": calls, "reply": task.answer}
        plays[f"{kind}, wrong"] = {"task": task.id, "calls": calls[:-1]}
    return reported(framework("python"), "scripted_agents.py", {"bundle": str(bundle), "plays": plays}, **in_framework)


@pytest.mark.parametrize("play", PLAYS)
def test_the_framework_scores_a_scripted_agent(played, play):
    assert played[play] == {"errors": 0, "scores": {"grade": PLAYS[play][2]}}


@pytest.mark.parametrize("kind", ["create-and-link", "question"])
def test_the_framework_grades_generated_tasks_and_their_replies(played, kind):
    assert [played[f"{kind}, {agent}"]["scores"]["grade"] for agent in ("right", "wrong")] == [1, 0]


def test_the_smoke_task_passes_on_the_command_line(bundle, in_framework):
    said = finished(framework("agent-env"), "run", bundle, "--task", "smoke", "--sandbox", "process", **in_framework)

    assert "passed (grade: 1)" in said


def test_the_dockerfile_starts_the_same_simulator_without_its_mirror(image, environment):
    with image.started() as url, httpx.Client(base_url=url, trust_env=False) as client:
        card = client.get("/.well-known/agent-env.json").json()
        got = client.post("/agentenv", json={"jsonrpc": "2.0", "id": 1, "method": "data/get", "params": {}}).json()
        mirrored = client.get("/products")

    assert card["name"] == "shop"
    assert got["result"]["parts"][0]["data"] == environment.episode().state()
    assert mirrored.status_code == 404


@contextmanager
def gateway(url, folder):
    port = free_port()
    env = variables(
        MCP_HOST="127.0.0.1",
        MCP_PORT=port,
        INTERNAL_MCP_SERVERS=f"shop={url}/mcp",
        REST_PROXY_URLS=f"mcp-shop={url}",
        GATEWAY_TRAJECTORY_FILE=folder / "trajectory.jsonl",
    )
    with listening([framework("python"), "-m", "agent_env.env.gateway.entrypoint"], port, env=env, cwd=folder) as outer:
        yield outer


# The application calls these `_sort`, `_order`, `_page` and `_limit`, names that the gateway would drop.
READS = [
    call("get_products", sort="price", order="desc"),
    call("get_products", page="2", limit="5"),
    call("get_categories_by_id", id="7"),
    call("get_orders_by_id", id="5"),
]


@pytest.fixture(scope="module")
def through_gateway(bundle, image, tmp_path_factory):
    verifiers = {task: str(bundle / "artifacts" / f"{task}-verifier" / "verify.py") for task in ("smoke", "matcha")}
    with image.started() as inner, gateway(inner, tmp_path_factory.mktemp("gateway")) as outer:
        request = {"url": f"{outer}/mcp", "verifiers": verifiers, "calls": [CREATE, update(), DELETE, *READS]}
        return reported(framework("python"), "inspection.py", request)


def test_calls_through_the_gateway_get_the_same_answers(through_gateway, environment):
    episode = environment.episode()
    direct = [episode.call(each["tool"], **each["arguments"]).to_json() for each in (CREATE, update(), DELETE, *READS)]

    assert list(map(json.loads, through_gateway["texts"])) == direct
    prices = [product["price"] for product in direct[3]["body"]]
    assert prices == sorted(prices, reverse=True)
    assert len(direct[4]["body"]) == 5


def test_verifiers_grade_through_the_gateway(through_gateway):
    assert through_gateway["before"] == {"smoke": 1, "matcha": 0}
    assert through_gateway["after"]["matcha"] == 1


def test_the_catalog_passes_the_frameworks_schema_check_behind_the_gateway(through_gateway, environment):
    assert set(through_gateway["tools"]) >= {tool.name for tool in environment.tools}
    assert through_gateway["schema_faults"] == []


def test_query_names_with_brackets_survive_the_gateway(tmp_path):

    story = Story().get("/api/sum?filter[x]=1&_id=a&model_config=on", {"sum": 1})
    story.get("/api/sum?filter[x]=[2]&_id=b&model_config=off", {"sum": 2})
    calls = [call("get_sum", filter_x="[2]", id="b", query_model_config="off")]
    with running(story.write(tmp_path / "sums.har")) as server, gateway(server.url, tmp_path) as outer:
        report = reported(
            framework("python"), "inspection.py", {"url": f"{outer}/mcp", "verifiers": {}, "calls": calls}
        )

    answer = json.loads(report["texts"][0])
    assert (answer["body"], answer["replay"]["exact_match"]) == ({"sum": 2}, True)
