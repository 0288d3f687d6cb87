import json

import pytest

from rea_sim.capture import read_capture
from rea_sim.model.options import Options
from support.hars import entry, har


@pytest.fixture
def read(tmp_path):
    """The capture of some entries."""

    def read(*entries, **options):
        path = tmp_path / "capture.har"
        path.write_text(json.dumps(har(*entries)))
        return read_capture(path, Options(**options))

    return read


@pytest.fixture
def event(read):
    """The event that one entry makes in a capture of an API."""

    def event(one, **options):
        return next(each for each in read(one, entry("/api/other"), **options).timeline if each.ordinal == 0)

    return event
