"""The examples in README.md and docs/ are run, from a folder that holds `examples/` as a checkout does.

Not run: `make` lines, whose targets must exist, and the `rea-sim` lines of `text` blocks. Those (`record`, and
`compare --live`) need a running application, so click only parses their arguments.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from rea_sim.cli import main
from support.serving import clean_environment, running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:\.venv/bin/)?rea-sim ")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def lines(page, language):
    return [line for block in blocks(page, language) for line in block.replace("\\\n", "").splitlines() if line]


def commands(page, language):
    return [shlex.split(line, comments=True)[1:] for line in lines(page, language) if COMMAND.match(line)]


def pages_with(find, language):
    return pytest.mark.parametrize("page", [page for page in PAGES if find(page, language)], ids=lambda page: page.name)


@pytest.fixture
def variables(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(tmp_path)
    own = {"XDG_CONFIG_HOME": str(tmp_path / "config"), "TMPDIR": str(tmp_path), "no_proxy": "127.0.0.1"}
    return clean_environment(**own, PATH=f"{Path(sys.executable).parent}:{clean_environment()['PATH']}")


def output_of(command, variables):
    done = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


@pages_with(blocks, "python")
def test_a_pages_python_runs_in_order(page, variables):
    source = "\n".join(blocks(page, "python"))
    Path("test_page.py").write_text(source, "utf-8")

    if tests := re.findall("^def test_", source, re.MULTILINE):
        assert f"{len(tests)} passed" in output_of([sys.executable, "-m", "pytest", "test_page.py"], variables)
    else:
        output_of([sys.executable, "test_page.py"], variables)


@pages_with(lines, "sh")
def test_a_pages_shell_lines_run_in_order(page, variables):
    script, served = [], []
    for line in lines(page, "sh"):
        words = shlex.split(line, comments=True)
        if line.startswith("make "):
            assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
        elif COMMAND.match(line) and words[1] == "serve":
            served.append(words[2:])
        else:
            assert COMMAND.match(line) or re.fullmatch(r"\w+=\$\(mktemp( -d)?\)|#.*", line), f"cannot test: {line}"
            script.append(line)

    output_of(["sh", "-eux", "-c", "\n".join(script)], variables)
    for arguments in served:
        with running(*arguments, "--port", "0", env=variables) as server:
            assert server.rpc("/mcp", "tools/list").json()["result"]["tools"]


@pages_with(commands, "text")
def test_a_command_that_needs_an_application_has_arguments_that_parse(page, variables):
    for name, *arguments in commands(page, "text"):
        assert name == "record" or "--live" in arguments, "this one can be run, so put it in an sh block"
        for file in (argument for argument in arguments if argument.endswith(".har")):
            Path(file).touch()
        with main.get_command(click.Context(main), name).make_context(name, arguments) as parsed:
            assert parsed.params and not parsed.args
