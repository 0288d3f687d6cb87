"""On calls that were never recorded, a simulator of a random application agrees with it or declines.

Set REA_SIM_SEEDS to a range such as 0-500 to try more applications than the quick set.
"""

import os
from collections import Counter

import pytest

from support.apps import Design
from support.apps_users import trial

FIRST, LAST = map(int, os.environ.get("REA_SIM_SEEDS", "0-15").split("-"))
ONCE_WRONG = (34, 42, 44, 65, 100, 219, 793, 844)
SEEDS = sorted({*range(FIRST, LAST + 1), *ONCE_WRONG})


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    known = {}

    def results(seed):
        if seed not in known:
            known[seed] = trial(seed, tmp_path_factory.mktemp(f"seed-{seed}-"))
        return known[seed]

    return results


@pytest.mark.parametrize("seed", SEEDS)
def test_no_fresh_call_is_answered_wrongly(results_of, seed):
    wrong = [result.to_json() for result in results_of(seed) if result.outcome not in ("agree", "declined")]
    assert not wrong, Design.drawn(seed)


@pytest.mark.parametrize(("group", "share"), [("writes", 0.9), ("reads_after_writes", 0.95)])
def test_most_fresh_calls_are_answered(results_of, group, share):
    outcomes = Counter(result.outcome for seed in SEEDS for result in results_of(seed) if result.group == group)
    assert outcomes["agree"] >= share * outcomes.total() > 0, outcomes
