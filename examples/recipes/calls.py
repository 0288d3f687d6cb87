"""What the recipes share: starting a server, and calling it."""

import subprocess
import sys


def spawn(script, home, data, **environment):
    """Run a shell script in the data folder, in a process group of its own."""
    base = {"PATH": f"{home}/venv/bin:/usr/sbin:/usr/bin:/bin", "HOME": str(data), "LANG": "C.UTF-8", "TZ": "UTC"}
    with open(home / "server.log", "w") as log:
        command = ["bash", "-ec", script]
        return subprocess.Popen(
            command, cwd=data, env=base | environment, stdout=log, stderr=log, start_new_session=True
        )


class Api:
    """Calls that answer the parsed body. One that fails is reported, unless it is made through `refused`."""

    def __init__(self, client, prefix="", succeeds=True):
        self.client, self.prefix, self.succeeds = client, prefix, succeeds

    @property
    def refused(self):
        return type(self)(self.client, self.prefix, succeeds=False)

    def expect(self, succeeded, call, response):
        if succeeded != self.succeeds:
            print("unexpected:", call, response.status_code, response.text[:300], file=sys.stderr)

    def call(self, method, path, body=None):
        response = self.client.request(method, self.prefix + path, json=body)
        self.expect(response.is_success, f"{method} {path}", response)
        return response.json() if response.content and "json" in response.headers.get("content-type", "") else None

    def get(self, path):
        return self.call("GET", path)

    def read(self, *paths):
        for path in paths:
            self.get(path)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def put(self, path, body=None):
        return self.call("PUT", path, body)

    def patch(self, path, body):
        return self.call("PATCH", path, body)

    def delete(self, path, body=None):
        return self.call("DELETE", path, body)
