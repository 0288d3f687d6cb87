"""The example applications keep their served writes when another framework spells them."""

import pytest

from support.disguises import DISGUISES, kept_writes

APPLICATIONS = "json-server", "kinto", "prefect"


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_keeps_nine_tenths_of_the_served_writes(disguise, tmp_path):
    kept = {
        (application, tool): is_kept
        for seed, application in enumerate(APPLICATIONS)
        for tool, is_kept in kept_writes(application, disguise, seed, tmp_path / "capture.har").items()
    }
    lost = [write for write in kept if not kept[write]]
    assert len(kept) > 50
    assert 10 * len(lost) <= len(kept), lost
