import pytest

import rea_sim
from support.serving import InProcess, shop_story


@pytest.fixture(scope="session")
def shop_capture(tmp_path_factory):
    return shop_story().write(tmp_path_factory.mktemp("shop") / "shop.har")


@pytest.fixture(scope="session")
def shop(shop_capture):
    return rea_sim.load(shop_capture)


@pytest.fixture
def episode(shop):
    return shop.episode()


@pytest.fixture
def server(shop):
    return InProcess(shop)
