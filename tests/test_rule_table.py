"""docs/rules.md lists the proposers. `pytest --snapshot-update` rewrites its table."""

import re
from pathlib import Path

from rea_sim.learn.rules.goals import Place
from rea_sim.learn.rules.table import ANYWHERE, TABLE

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
MARKED = re.compile(r"(?<=<!-- proposers -->\n).*?(?=<!-- /proposers -->)", re.DOTALL)


def places(proposer):
    named = [place.name.lower() for place in Place if place & proposer.applies_to]
    return "any" if proposer.applies_to == ANYWHERE else ", ".join(named)


def test_the_manual_lists_every_proposer_in_order(request):
    rows = [("rule", "the value is", "for", "needs"), ("---",) * 4]
    rows += [(f"`{each.label}`", each.meaning, places(each), each.needs.value) for each in TABLE]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    if request.config.getoption("--snapshot-update"):
        PAGE.write_text(MARKED.sub(lambda _: table, PAGE.read_text("utf-8")), "utf-8")

    assert MARKED.search(PAGE.read_text("utf-8"))[0] == table
