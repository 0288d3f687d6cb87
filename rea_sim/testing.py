"""A pytest plugin: fixtures that give a test its own episode of a capture, in process or at a URL.

pytest imports this in every project that has rea-sim installed, so it loads nothing more until a fixture is used.
Annotations are not evaluated, because pytest 6 lacks some of their names.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment, Episode
    from rea_sim.serve.app import App
    from rea_sim.serve.background import BackgroundServer

_MARKER = "rea_capture"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(_MARKER, "The capture that rea-sim's fixtures simulate, relative to the root directory.")


def pytest_configure(config: pytest.Config) -> None:
    text = "simulate this capture in rea-sim's fixtures; the options are those of rea_sim.load"
    config.addinivalue_line("markers", f"{_MARKER}(path, **options): {text}")


@pytest.fixture(scope="session")
def _rea_environments() -> dict[str, Environment]:
    return {}


@pytest.fixture(scope="session")
def _rea_server() -> Iterator[BackgroundServer]:
    from rea_sim.serve.background import BackgroundServer

    with BackgroundServer() as server:
        yield server


@pytest.fixture
def rea_environment(request: pytest.FixtureRequest, _rea_environments: dict[str, Environment]) -> Environment:
    """The environment of the test's capture. Each capture is learned once in a session."""
    from rea_sim.episodes.environment import load
    from rea_sim.errors import ReaSimError

    marker, root = request.node.get_closest_marker(_MARKER), request.config.rootpath
    options = dict(marker.kwargs) if marker else {}
    path = marker.args[0] if marker and marker.args else options.pop("path", None) or request.config.getini(_MARKER)
    if not path:
        pytest.fail(f"no capture is named; set {_MARKER} in pytest's settings, or mark the test with it", pytrace=False)
    options |= {name: root / options[name] for name in ("config", "handlers", "openapi") if options.get(name)}
    key = repr((root / path, sorted(options.items())))
    try:
        if key not in _rea_environments:
            _rea_environments[key] = load(root / path, **options)
    except ReaSimError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    return _rea_environments[key]


@pytest.fixture
def _rea_app(rea_environment: Environment) -> Iterator[App]:
    from rea_sim.serve.app import App

    app = App(rea_environment)
    yield app
    app.close()


@pytest.fixture
def rea_episode(_rea_app: App) -> Episode:
    """A fresh episode, at the capture's initial state."""
    from rea_sim.episodes.environment import Episode

    return Episode(_rea_app.environment, _rea_app.host.default.branch)


@pytest.fixture
def rea_url(_rea_app: App, _rea_server: BackgroundServer) -> Iterator[str]:
    """The test's episode, served on loopback: the application's own paths, /mcp and /agentenv."""
    with _rea_server.serving(_rea_app):
        yield _rea_server.url


@pytest.fixture
def rea_verdicts(rea_environment: Environment) -> str:
    """The verdict summary, to compare with a snapshot."""
    from rea_sim.inspect.snapshot import summary

    return summary(rea_environment)
