import pytest

from support.examples import learned
from support.inspecting import CAPTURES, library


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    return library().write(tmp_path_factory.mktemp("library") / "capture.har")


@pytest.fixture(scope="session", params=CAPTURES)
def example(request):
    return learned(request.param)
