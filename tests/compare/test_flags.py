"""When the values that an answer names as assumed excuse its differences."""

import pytest

from rea_sim.compare.excuses import Flags
from rea_sim.compare.matching import Difference

ROWS = [{"id": n, "title": f"Book {n}", "pages": 9, "meta": {"age": "new"}} for n in (1, 2)]
AGE, TITLE = Difference((1, "meta", "age"), "new", "old"), Difference((1, "title"), "Book 2", "Book 1")


@pytest.mark.parametrize(
    ("assumed", "difference", "excused"),
    [
        (["/1/meta/age"], AGE, True),
        (["/*/meta"], AGE, True),
        (["/0/meta/age"], AGE, False),
        (["/1/met"], AGE, False),
        ([], AGE, False),
        (["/*/meta", "/*/pages"], AGE, False),
        (["/1/title"], TITLE, False),
    ],
)
def test_flags_must_cover_the_difference_be_few_and_spare_what_was_sent(assumed, difference, excused):
    flags = Flags()
    flags.stored({"title": "Book 2"}, ())

    assert flags.excuse(assumed, ROWS, [difference]) is excused
