"""An AgentEnv sandbox provider that needs no Docker: it unpacks the build context and runs the Dockerfile's CMD.

The command is found on IMAGE_PATH, where the Dockerfile's install command has put it. Nothing is isolated.
"""

import io
import json
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import uuid
from pathlib import Path

from agent_env.config import get_config
from agent_env.providers.sandbox_providers.sandbox import Sandbox
from agent_env.providers.sandbox_providers.sandbox_provider import Accepts, SandboxProvider

# The framework makes a new provider for each use.
CONTEXTS, BOXES = {}, {}


def stored(url):
    return get_config().get_object_store_at(url).get(url)


class Box(Sandbox):
    type, mode = "process", "container"

    def start(self, context, port, variables):
        self.sandbox_id, self.root = uuid.uuid4().hex, Path(tempfile.mkdtemp())
        with tarfile.open(fileobj=io.BytesIO(context)) as archive:
            archive.extractall(self.root / "app", filter="data")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            free = probe.getsockname()[1]
        self.tunnel_urls = {port: f"http://127.0.0.1:{free}"}
        dockerfile = dict(line.split(" ", 1) for line in (self.root / "app" / "Dockerfile").read_text().splitlines())
        variables = os.environ | dict(pair.split("=") for pair in dockerfile["ENV"].split()) | variables
        variables |= {"MCP_HOST": "127.0.0.1", "MCP_PORT": str(free), "PATH": os.environ["IMAGE_PATH"]}
        variables["REA_SIM_DATA_DIR"] = f"{self.root}{variables['REA_SIM_DATA_DIR']}"
        command = json.loads(dockerfile["CMD"])
        self.process = subprocess.Popen(command, cwd=self.root / "app", env=variables, stdout=subprocess.DEVNULL)

    async def terminate(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    async def write_file_from_object(self, url, destination):
        path = Path(f"{self.root}{destination}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(stored(url))


class Provider(SandboxProvider):
    CONTAINER_ACCEPTS = Accepts.NAME_OR_CONTEXT

    async def prepare_image(self, image, **_):
        CONTEXTS[image.image_name] = image.build_context_object_url

    async def get_sandbox(self, sandbox_id):
        return BOXES[sandbox_id]

    async def create_sandbox(self, *, image_name, port, env, **_):
        box = Box()
        box.start(stored(CONTEXTS[image_name]), port, dict(env))
        return BOXES.setdefault(box.sandbox_id, box)
