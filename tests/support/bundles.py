"""Exporting bundles, adding tasks, and reading what a bundle would do."""

import json
import runpy
import shlex

from click.testing import CliRunner

from rea_sim.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def exported(capture, folder, *options):
    result = run("export", capture, folder, *options)
    assert result.exit_code == 0, result.output
    return folder


def call(tool, label=None, /, **arguments):
    return {"tool": tool, "arguments": arguments, **({"as": label} if label else {})}


def answer(reference):
    return {"$answer": reference}


def add_task(bundle, name, calls, *options):
    demonstration = bundle.parent / f"{name}.json"
    demonstration.write_text(json.dumps(calls))
    return run("task", bundle, demonstration, "--prompt", "Do as demonstrated.", *options)


def grader(bundle, name):
    """The task's verifier, as a function from an episode to the checks that it fails and their reasons."""
    verifier = runpy.run_path(str(bundle / "artifacts" / f"{name}-verifier" / "verify.py"))

    def failures(episode):
        results = verifier["grade"](verifier["EXPECTED"], json.loads(json.dumps(episode.state())))
        assert results
        return {result["id"]: result["reason"] for result in results if result["result"] is not True}

    return failures


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Dockerfile:
    def __init__(self, context):
        self.instructions = [line.split(" ", 1) for line in (context / "Dockerfile").read_text().splitlines()]
        self.command = json.loads(self.all("CMD")[0])
        self.variables = dict(pair.split("=", 1) for line in self.all("ENV") for pair in shlex.split(line))
        self.copied = [word for line in self.all("COPY") for word in line.split()[:-1] if not word.startswith("--")]

    def all(self, keyword):
        return [rest for first, rest in self.instructions if first == keyword]
