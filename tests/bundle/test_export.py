import gzip
import json
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version

import pytest

import rea_sim
from support.bundles import Dockerfile, exported, files_in, run
from support.hars import entry, har
from support.serving import running, shop_story
from support.story import CORPUS

WHEEL = f"rea_sim-{version('rea-sim')}-py3-none-any.whl"


@pytest.fixture
def capture(tmp_path_factory):
    return shop_story().write(tmp_path_factory.mktemp("capture") / "shop.har")


def test_a_bundle_holds_an_environment_a_smoke_task_and_a_readme(pristine):
    context = {"Dockerfile", "env.toml", "rea-sim.json", "capture.jsonl.gz", WHEEL}
    others = {"README.md", "tasks/smoke.json", "artifacts/smoke-verifier/verify.py"}

    assert set(files_in(pristine)) == {f"envs/shop/{name}" for name in context} | others
    assert tomllib.loads((pristine / "envs/shop/env.toml").read_text())["environment_name"] == "shop"


def test_the_readme_counts_the_tools_and_warns_of_the_data_plane(pristine, shop):
    readme = (pristine / "README.md").read_text()
    writes = sum(not tool.annotations["readOnlyHint"] for tool in shop.tools)

    assert writes > 0
    assert f"{len(shop.tools)} tools, including {writes} served writes" in readme
    assert "Whoever reaches `/mcp` can also reach the data plane" in readme


def test_the_image_runs_without_root_and_without_the_mirror(pristine):
    dockerfile = Dockerfile(pristine / "envs/shop")

    assert dockerfile.all("USER") == ["10001"]
    assert dockerfile.command == ["rea-sim", "serve", "capture.jsonl.gz", "--no-mirror"]
    assert dockerfile.copied == [WHEEL, "capture.jsonl.gz"]


def test_the_carried_package_runs_by_itself(pristine, tmp_path):
    with zipfile.ZipFile(pristine / "envs/shop" / WHEEL) as wheel:
        wheel.extractall(tmp_path)
        assert not [name for name in wheel.namelist() if "__pycache__" in name or "direct_url" in name]
    program = "import sys, rea_sim; rea_sim.load(sys.argv[1]).tools; print(rea_sim.events.effects.__file__)"
    command = [sys.executable, "-c", program, pristine / "envs/shop/capture.jsonl.gz"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert done.stdout.strip() == str(tmp_path / "rea_sim/events/effects.py")


def test_exporting_again_gives_the_same_bytes(pristine, tmp_path):
    again = exported(pristine / "envs/shop/capture.jsonl.gz", tmp_path / "shop")

    assert files_in(again) == files_in(pristine)


def test_a_bundle_generates_the_same_ids_as_its_capture(tmp_path):
    capture = CORPUS / "kinto" / "capture.har.gz"
    stored = exported(capture, tmp_path / "app") / "envs/app/capture.jsonl.gz"
    episodes = [rea_sim.load(path).episode() for path in (capture, stored)]
    writes = [record for record in episodes[0].environment.capture.timeline.records() if record.method == "POST"]

    answers = [[e.request("POST", write.path, write.request.value).to_json() for write in writes] for e in episodes]

    assert episodes[0].diff().created
    assert answers[0] == answers[1]
    assert episodes[0].state() == episodes[1].state()


def test_a_bundle_holds_no_credentials(tmp_path):
    secrets = ["bearer-5f1c9d2e7a8b4c3d", "cookie-9a8b7c6d5e4f3a2b", "hunter2-correct-horse", "query-0f1e2d3c4b5a6978"]
    asked = {"Authorization": f"Bearer {secrets[0]}", "Cookie": f"session={secrets[1]}"}
    entries = [
        entry("/api/login", {"token": secrets[0]}, method="POST", sent={"user": "ada", "password": secrets[2]}),
        entry(f"/api/things?api_key={secrets[3]}", [{"id": 1, "name": "A thing"}], asked=asked),
    ]
    (tmp_path / "signed-in.har").write_text(json.dumps(har(*entries)))

    files = files_in(exported(tmp_path / "signed-in.har", tmp_path / "app"))

    held = b"".join(gzip.decompress(data) if name.endswith(".gz") else data for name, data in files.items())
    assert b"A thing" in held
    assert not [secret for secret in secrets if secret.encode() in held]


def test_trimming_reaches_the_server_and_the_smoke_task(capture, tmp_path):
    bundle = exported(capture, tmp_path / "books", "--include", "/api/books*", "--exclude", "DELETE *")
    _, _, stored, *options = Dockerfile(bundle / "envs/books").command

    with running(stored, *options, cwd=bundle / "envs/books") as server:
        listed = {tool["name"] for tool in server.rpc("/mcp", "tools/list").json()["result"]["tools"]}

    assert listed == {"get_books", "get_books_by_id", "post_books", "patch_books_by_id"}
    assert repr(sorted(listed)[0]) in (bundle / "artifacts/smoke-verifier/verify.py").read_text()
    assert "4 tools, including 2 served writes" in (bundle / "README.md").read_text()


@pytest.mark.parametrize(("folder", "name"), [("My Shop_2", "my-shop-2"), ("日本", "app")])
def test_the_name_comes_from_the_folder(capture, tmp_path, folder, name):
    assert (exported(capture, tmp_path / "deep" / folder) / "envs" / name / "Dockerfile").exists()


def test_the_current_folder_can_be_filled_when_it_is_empty(capture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    exported(capture, ".", "--name", "here")

    assert (tmp_path / "envs/here/Dockerfile").exists()


@pytest.mark.parametrize("occupant", ["out", "out/notes.txt", "out/.hidden"])
def test_nothing_is_written_over_or_beside_existing_files(capture, tmp_path, occupant):
    (tmp_path / occupant).parent.mkdir(exist_ok=True)
    (tmp_path / occupant).write_text("mine")

    result = run("export", capture, tmp_path / "out")

    assert (result.exit_code, files_in(tmp_path)) == (2, {occupant: b"mine"})
    assert "is not an empty folder" in result.stderr


@pytest.mark.parametrize(
    ("options", "said"), [(["--name", "../up"], "cannot be a name"), (["--include", "nothing"], "no tool matches")]
)
def test_a_bad_option_leaves_nothing_behind(capture, tmp_path, options, said):
    result = run("export", capture, tmp_path / "a" / "out", *options)

    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert said in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
@pytest.mark.parametrize("target", ["new/out", "."])
def test_a_write_that_fails_midway_leaves_nothing_behind(capture, tmp_path, target):
    import resource

    def limit():  # Every file fits but the wheel.
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [sys.executable, "-B", "-m", "rea_sim", "export", capture, target]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True)

    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "cannot write in" in done.stderr
