"""The example captures, each learned once for all the tests that use it."""

from functools import cache

import rea_sim
from support.story import APPLICATIONS, CORPUS

EXAMPLES = {
    **{folder.name: folder / "capture.har.gz" for folder in APPLICATIONS},
    **{f"browser-{path.name.split('.')[0]}": path for path in sorted(CORPUS.parent.glob("browser/*.har.gz"))},
    "forms": CORPUS.parent / "forms" / "capture.har.gz",
}


@cache
def learned(name):
    return rea_sim.load(EXAMPLES[name])
