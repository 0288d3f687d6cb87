"""The ways to install the package, each tried outside the checkout."""

import shutil
import sys
import zipfile

import httpx
import pytest

from support.interop import ROOT, clean_venv, finished, free_port, listening
from support.serving import JSON_SERVER

pytestmark = pytest.mark.interop


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that what is not yet committed is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in "rea_sim", "events", "projections":
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in ["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy the working tree"]:
        finished(*git, *command, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    """How to run a command where only that installation is."""
    folder, source = tmp_path_factory.mktemp(request.param), f"git+{repository.as_uri()}"
    if request.param == "wheel":
        finished(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
        [source] = folder.glob("*.whl")
    there = {"cwd": folder, "env": clean_venv(folder / "venv")}
    finished("python", "-m", "pip", "install", "--no-compile", source, **there)
    return there


def installed_files(there):
    program = "import importlib.metadata as m; print(*m.files('rea-sim'), sep='\\n')"
    return {name for name in finished("python", "-c", program, **there).splitlines() if not name.startswith("..")}


def test_it_serves(installed):
    port = free_port()
    with listening(["rea-sim", "serve", JSON_SERVER, "--port", port], port, **installed) as url:
        made = httpx.post(f"{url}/categories", json={"name": "A", "description": "B", "position": 7}, trust_env=False)
        read = httpx.get(f"{url}/categories/7", trust_env=False)

    assert (made.status_code, read.json()["name"]) == (201, "A")


def test_it_writes_a_report_from_the_assets_that_it_ships(installed, repository, tmp_path):
    finished("rea-sim", "report", JSON_SERVER, "-o", tmp_path / "report.html", **installed)

    page, assets = (tmp_path / "report.html").read_text("utf-8"), repository / "rea_sim/inspect/assets"
    assert {f"rea_sim/inspect/assets/{asset.name}" for asset in assets.iterdir()} <= installed_files(installed)
    assert (assets / "report.css").read_text("utf-8") in page and (assets / "report.js").read_text("utf-8") in page


def test_rea_sim_is_its_only_import_name(installed):
    tops = {name.partition("/")[0] for name in installed_files(installed)}
    where = finished("python", "-c", "import rea_sim.events.effects as found; print(found.__file__)", **installed)

    assert {top for top in tops if not top.endswith(".dist-info")} == {"rea_sim"}
    assert where.startswith(str(installed["cwd"].resolve()))


def test_it_exports_the_same_package_and_capture_as_a_checkout(installed, repository, tmp_path):
    finished("rea-sim", "export", JSON_SERVER, tmp_path / "installed/shop", **installed)
    finished(sys.executable, "-m", "rea_sim", "export", JSON_SERVER, tmp_path / "checkout/shop", cwd=repository)

    packages, captures = [], []
    for context in tmp_path.glob("*/shop/envs/shop"):
        with zipfile.ZipFile(next(context.glob("*.whl"))) as wheel:
            packages.append({name for name in wheel.namelist() if name.startswith("rea_sim/")})
        captures.append((context / "capture.jsonl.gz").read_bytes())
    assert packages == [{name for name in installed_files(installed) if name.startswith("rea_sim/")}] * 2
    assert captures[0] == captures[1]
