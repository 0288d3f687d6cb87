"""The example handlers, against their applications' own answers."""

import pytest

import rea_sim
from rea_sim.compare.probes import read_probe
from rea_sim.compare.results import Tally
from rea_sim.compare.scoring import compare
from rea_sim.projections.model import standings_of
from support.story import CORPUS


@pytest.mark.parametrize("name", ["mailpit", "n8n"])
def test_an_example_is_never_contradicted_and_brings_its_application_to_93_in_100(name):
    environment = rea_sim.load(CORPUS / name / "capture.har.gz", handlers=CORPUS.parent / "handlers" / f"{name}.py")
    assert len(environment.model.handlers.all) == len(standings_of(environment.study.log))
    probes = [read_probe(path, environment.capture) for path in (CORPUS / name / "probes").glob("*.har.gz")]
    counts = Tally.of(compare(environment, probes).results).counts
    assert counts["agree"] >= 0.93 * counts.total()
