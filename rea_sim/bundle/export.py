"""The files of a new bundle."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Final

from rea_sim.bundle.manifest import CAPTURE_FILE, HANDLERS_FILE, MANIFEST_FILE, Manifest
from rea_sim.bundle.smoke import smoke_files
from rea_sim.bundle.wheel import own_wheel
from rea_sim.capture.stored import write_capture
from rea_sim.episodes.environment import Environment
from rea_sim.projections.model import standings_of
from rea_sim.values.text import printable

_DOCKERFILE: Final = """\
FROM python:{python}-slim
WORKDIR /app
COPY {wheel} ./
RUN python -m pip install --no-cache-dir ./{wheel}
RUN useradd --uid 10001 --no-create-home simulator && install -d -o simulator /data
COPY --chown=simulator {served} ./
USER 10001
ENV MCP_HOST=0.0.0.0 MCP_PORT=18765 ENVIRONMENT_NAME={name} REA_SIM_DATA_DIR=/data
EXPOSE 18765
CMD {command}
"""

_ENV_TOML: Final = """\
environment_name = "{name}"
# Remove the next line to run behind the framework's gateway.
env_provider_type = "server"
"""

_README: Final = """\
# {name}

A simulator of `{origin}` for AgentEnv, exported by rea-sim.

It has {tools}.
{state}

```sh
agent-env run . --task smoke                       # calls a read tool; look for `passed`
rea-sim task . demonstration.json --prompt '...'   # adds a task and its verifier
```

`agent-env run` exits with 0 on a score of 0 too, so read the score.

| File in `envs/{name}/` | Holds |
| --- | --- |
| `{capture}` | The recorded calls, with stand-ins for recognised secrets. `rea-sim serve` reads it as it reads a HAR. |
| `{wheel}` | The rea-sim that exported it. The image installs this file. |
| `Dockerfile` | Serves MCP at `/mcp` and the data plane at `/agentenv`, on port 18765, as a user other than root. |

## Before you share it or train on it

- The application's recorded data is in the bundle, with any names, addresses and messages that it held.
- Whoever reaches `/mcp` can also reach the data plane, directly or through the framework's gateway, and so can read,
  reset and replace the state that a verifier grades. Give an agent the tools, and no shell on that network.
- The HTTP mirror is off: the application's own paths are not served.

Evidence id: `{evidence_id}`
"""


def bundle_files(environment: Environment, manifest: Manifest) -> dict[str, bytes]:
    """By their paths within the bundle."""
    wheel_name, wheel = own_wheel()
    names = {"name": manifest.name, "wheel": wheel_name, "capture": CAPTURE_FILE}
    # The image gets the Python that the answers were seen with.
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    command, served = json.dumps(_command(manifest)), {CAPTURE_FILE: _stored(environment), **_handlers(environment)}
    context = {
        "Dockerfile": _DOCKERFILE.format(python=python, command=command, served=" ".join(served), **names).encode(),
        "env.toml": _ENV_TOML.format(**names).encode(),
        MANIFEST_FILE: manifest.text().encode(),
        **served,
        wheel_name: wheel,
    }
    return {
        **{f"{manifest.folder}/{name}": data for name, data in context.items()},
        **smoke_files(environment, manifest.name),
        "README.md": _readme(environment, names).encode(),
    }


def tool_count(environment: Environment) -> str:
    tools = environment.offered.values()
    writes = 0 if environment.replay_reason else sum(tool.writes for tool in tools)
    return f"{_counted(len(tools), 'tool')}, including {_counted(writes, 'served write')}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _command(manifest: Manifest) -> list[str]:
    trimming = [*(f"--include={glob}" for glob in manifest.include), *(f"--exclude={g}" for g in manifest.exclude)]
    chosen = ["--assume"] * manifest.assume + [f"--handlers={HANDLERS_FILE}"] * manifest.handlers
    return ["rea-sim", "serve", CAPTURE_FILE, "--no-mirror", *chosen, *trimming]


def _handlers(environment: Environment) -> dict[str, bytes]:
    first = next(iter(standings_of(environment.study.log)), None)
    return {HANDLERS_FILE: first.file.source.encode()} if first else {}


def _stored(environment: Environment) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_capture(environment.capture, path := Path(folder, CAPTURE_FILE))
        return path.read_bytes()


def _readme(environment: Environment, names: dict[str, str]) -> str:
    if environment.replay_reason:
        state = "Its state is too large to serve, so every call is answered from recordings and nothing changes."
    else:
        state = "Each deployment starts from the captured state, and the same calls always get the same answers."
        if environment.model.assumes:
            state += " Some values are assumed, not known: each answer names them, and verifiers skip them."
        if environment.model.handlers.all:
            state += f" The image runs the Python code in `{HANDLERS_FILE}`: read it before you build."
    origin = printable(environment.model.origin).replace("`", "%60")
    return _README.format(
        origin=origin, tools=tool_count(environment), state=state, evidence_id=environment.evidence_id, **names
    )
