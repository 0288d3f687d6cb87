"""Third-party programs, as `interop/run` installs them. They listen on loopback only."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from support.serving import clean_environment

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests" / "interop" / "programs"
PATIENCE = 300
# Every Python process of the run loads this. It notes each address, and stops any but loopback before it is used.
_WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    with open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.hosts"), "a") as notes:
        print(host, file=notes)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise RuntimeError(f"{event} of {host!r}")

sys.addaudithook(watch)
"""


def framework(program):
    """A program of the environment that holds the AgentEnv framework and the MCP 1.x client."""
    path = ROOT / ".venv-agentenv" / "bin" / program
    assert path.exists(), "the AgentEnv framework is not installed; run interop/run"
    return path


def on_path(program):
    path = shutil.which(program)
    assert path, f"{program} is not on PATH; run interop/run"
    return path


def variables(**more):
    """Nothing of this checkout is importable through them, and nothing that they start calls out."""
    quiet = {"DO_NOT_TRACK": "1", "NO_UPDATE_NOTIFIER": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    found = clean_environment(**quiet, PIP_DISABLE_PIP_VERSION_CHECK="1", NO_PROXY="127.0.0.1,localhost")
    found.pop("PYTHONPATH", None)
    found.pop("PYTHONDONTWRITEBYTECODE", None)  # They are installed uncompiled, and each starts several times.
    return found | {name: str(value) for name, value in more.items()}


def watched(folder, **more):
    """Variables under which Python programs can use no address but loopback."""
    (folder / "sitecustomize.py").write_text(_WATCH)
    return variables(PYTHONPATH=folder, **more)


def hosts_used(folder):
    """By process, of those that ran `watched`."""
    return {int(notes.stem): set(notes.read_text().split()) for notes in folder.glob("*.hosts")}


def finished(*command, env=None, **more):
    """The output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, env=env or variables(), **more
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def reported(python, program, request, **more):
    """Runs one of tests/interop/programs, each of which reads a JSON request and prints a JSON report last."""
    return json.loads(finished(python, PROGRAMS / program, input=json.dumps(request), **more).splitlines()[-1])


def clean_venv(folder):
    """The variables of a shell in which a new virtual environment is active."""
    finished(sys.executable, "-m", "venv", folder)
    return variables(PATH=f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, **more):
    """A server's URL, from when it first answers."""
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + PATIENCE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, **more) as process,
    ):
        try:
            while not _answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise AssertionError(f"{command[0]} did not start: {log.read()[-4000:]}")
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def _answers(url):
    try:
        httpx.get(f"{url}/ready", trust_env=False, timeout=PATIENCE)
    except httpx.TransportError:
        return False
    return True


@contextmanager
def chromium():
    """A page of a browser that can find no host but this one."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    flags = [*quiet, "--no-first-run", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=on_path("chromium"), args=flags)
        yield browser.new_page(viewport={"width": 1280, "height": 620})
        browser.close()
