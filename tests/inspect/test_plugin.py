"""The pytest plugin, in a project of its own."""

import os
import subprocess
import sys

from support.inspecting import library
from support.serving import shop_story

TESTS = """
import httpx, pytest

@pytest.mark.parametrize("time", [1, 2])
def test_each_test_starts_afresh_and_sees_its_own_calls(rea_url, rea_episode, time):
    with httpx.Client(base_url=rea_url, trust_env=False) as client:
        assert len(client.get("/api/books").json()) == 2
        assert client.post("/api/books", json={"title": "Kelp"}).json()["id"] == 3
        assert client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).json()["result"]["tools"]
    assert [change.after["title"] for change in rea_episode.diff().created] == ["Kelp"]

@pytest.mark.rea_capture("shop.har", exclude=["post_*"])
def test_a_marker_chooses_the_capture_and_its_options(rea_environment, rea_episode, rea_verdicts):
    assert rea_episode.call("get_settings").body["theme"] == "dark"
    assert not [tool for tool in rea_environment.tools if tool.name.startswith("post_")]
    assert "get_settings (GET /api/settings): document" in rea_verdicts

@pytest.mark.rea_capture("absent.har")
def test_a_missing_capture_is_an_error(rea_episode):
    pass
"""


def test_the_fixtures_give_each_test_a_fresh_episode_and_a_url_for_it(tmp_path):
    library().write(tmp_path / "library.har")
    shop_story().write(tmp_path / "shop.har")
    (tmp_path / "pytest.ini").write_text("[pytest]\nrea_capture = library.har\nfilterwarnings = error\n")
    (tmp_path / "test_client.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "rea_sim.testing", "--strict-markers"]
    variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    output = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120).stdout

    assert "3 passed, 1 error in" in output, output
    assert "absent.har" in output
    assert "Traceback" not in output


def test_loading_the_plugin_loads_nothing_else_of_the_package():
    code = "import sys, rea_sim.testing; print([name for name in sorted(sys.modules) if name.startswith('rea_sim')])"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['rea_sim', 'rea_sim.testing']\n"
