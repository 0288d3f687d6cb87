"""The verdicts on each real capture. After a change to the learner: pytest tests/inspect --snapshot-update."""

from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from rea_sim.inspect import summary


class Verdicts(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        return str(Path(__file__).parents[2] / "snapshots" / test_location.basename)


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(Verdicts)


def test_verdicts(example, snapshot):
    assert summary(example) == snapshot
