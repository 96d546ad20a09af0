import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support import in_process
from support.agents import AGENTS
from support.clients import client
from support.mock_model import MockModel
from support.sharing import NOTE, OLD
from support.world import Shop, run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

KEPT = ("PATH", "SYSTEMROOT", "PYTEST_CURRENT_TEST")
ALL_IN_PROCESSES = os.environ.get("DOTMEM_TEST_PROCESSES") == "1"
MARKS_WITH_PROCESSES = ("processes", "client", "browser", "slow")
GIT_CONFIG = """\
[user]
name = Dev
email = dev@example.com
[init]
defaultBranch = main
# Or every commit and push starts another process, which finds nothing to do.
[maintenance]
auto = false
[receive]
autoGc = false
"""


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since each worker often waits for git."""
    return (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()) + 1


def pytest_collection_finish():
    """Keep the garbage collector from going through the loaded modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME and a nearly empty environment, so that no test can reach the user's folders or keys."""
    folder = tmp_path_factory.mktemp("home")
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    (folder / "tmp").mkdir()
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    for name, value in {
        "HOME": folder,
        "USERPROFILE": folder,
        "LOCALAPPDATA": folder / "AppData",
        "TMPDIR": folder / "tmp",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "HF_HUB_OFFLINE": "1",
        "DOTMEM_OBSERVER": "rules",
        "DOTMEM_NOTICES": "false",  # so that a test sees only the notice that it is about
        "DOTMEM_EMBEDDING_MODEL": "none",
    }.items():
        monkeypatch.setenv(name, str(value))
    return folder


@pytest.fixture(autouse=True)
def _in_process(request):
    """Run commands, hooks and the worker in the test's own process, unless it is marked as needing real ones."""
    if ALL_IN_PROCESSES or any(map(request.node.get_closest_marker, MARKS_WITH_PROCESSES)):
        yield
    else:
        with in_process.enabled():
            yield


@pytest.fixture
def model():
    """A scripted language model on loopback."""
    with MockModel() as server:
        yield server


@pytest.fixture
def bare_shop(tmp_path):
    """A project with no memory yet."""
    shop = Shop(tmp_path / "shop")
    yield shop
    shop.wait_for_processes()


@pytest.fixture
def shop(bare_shop):
    return bare_shop.init()


@pytest.fixture
def api(model, monkeypatch):
    """The scripted model, as the observer."""
    for name, value in {"DOTMEM_OBSERVER": "api", "DOTMEM_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}.items():
        monkeypatch.setenv(name, value)
    return model


@pytest.fixture
def remote(tmp_path):
    run("git", "init", "-q", "--bare", tmp_path / "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def pair(shop, remote, tmp_path):
    shop.add(NOTE, {"id": "other", "title": "Another note stays", "created": OLD})
    shop.dotmem("sync", remote)
    return shop, Shop(tmp_path / "laptop").init(remote)


@pytest.fixture(params=AGENTS)
def agent(request, bare_shop, model, monkeypatch):
    """Each of the other vendors' real clients, with a user's own settings that point it at the scripted model."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")  # for pytest
    return AGENTS[request.param](client(request.param), bare_shop, model)
