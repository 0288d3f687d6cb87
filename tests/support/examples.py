"""The example captures, each learned once for all the tests that use it."""

from functools import cache
from unittest import mock

import rea_sim
from rea_sim import study
from support.story import APPLICATIONS, CORPUS

EXAMPLES = {
    **{folder.name: folder / "capture.har.gz" for folder in APPLICATIONS},
    **{f"browser-{path.name.split('.')[0]}": path for path in sorted(CORPUS.parent.glob("browser/*.har.gz"))},
    "forms": CORPUS.parent / "forms" / "capture.har.gz",
}


def learned(name):
    return _studied(name)[0]


def relations(name):
    """What the gate was given besides the plans, so that a test can run it again."""
    return _studied(name)[1]


@cache
def _studied(name):
    with mock.patch.object(study, "gated", wraps=study.gated) as gate:
        return rea_sim.load(EXAMPLES[name]), gate.call_args.args[0]
