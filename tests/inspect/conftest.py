from functools import cache

import pytest

import rea_sim
from support.inspecting import CAPTURES, library

_learned = cache(rea_sim.load)


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    return library().write(tmp_path_factory.mktemp("library") / "capture.har")


@pytest.fixture(scope="session", params=CAPTURES)
def example(request):
    return _learned(CAPTURES[request.param])
