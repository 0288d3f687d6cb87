"""fidelity.py with every list in `rea_sim.values.words` emptied: what is learned from values alone.

It takes the same arguments. The lists are emptied before any module that reads them is imported.
"""

import runpy
from pathlib import Path

from rea_sim.values import words

for name, vocabulary in list(vars(words).items()):
    if name.isupper() and isinstance(vocabulary, (frozenset, tuple, dict)):
        setattr(words, name, type(vocabulary)())

runpy.run_path(str(Path(__file__).with_name("fidelity.py")), run_name="__main__")
