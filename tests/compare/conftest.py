import json

import pytest
from click.testing import CliRunner

from rea_sim.cli import main


@pytest.fixture
def run(tmp_path):
    """Runs `rea-sim compare` on a capture's story and on probes' stories."""

    def invoke(capture, probes, *flags):
        paths = [str(probe.write(tmp_path / f"probe-{index}.har")) for index, probe in enumerate(probes)]
        path = str(capture.write(tmp_path / "capture.har"))
        return CliRunner().invoke(main, ["compare", path, "--probe", *paths, *flags], catch_exceptions=False)

    return invoke


@pytest.fixture
def report(run):
    def invoke(capture, *probes, flags=()):
        result = run(capture, probes, "--json", *flags)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return invoke
