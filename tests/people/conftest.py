import pytest

from support.sharing import NOTE, OLD
from support.world import Shop, run


@pytest.fixture
def remote(tmp_path):
    run("git", "init", "-q", "--bare", tmp_path / "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def pair(shop, remote, tmp_path):
    shop.add(NOTE, {"id": "other", "title": "Another note stays", "created": OLD})
    shop.dotmem("sync", remote)
    return shop, Shop(tmp_path / "laptop").init(remote)
