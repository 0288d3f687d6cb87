import shutil

import pytest

import rea_sim
from support.bundles import exported
from support.serving import JSON_SERVER


@pytest.fixture(scope="session")
def shop():
    return rea_sim.load(JSON_SERVER)


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    return exported(JSON_SERVER, tmp_path_factory.mktemp("pristine") / "shop")


@pytest.fixture
def bundle(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "shop")
