import pytest

from dotmem.cache.index import model_files
from support.embedding import build_model
from support.shelf import Shelf


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOTMEM_HOME", str(folder))
        return model_files.prepare(str(build_model(folder / "source")), download=False)


@pytest.fixture(params=["with a model", "keywords only"])
def shelf(request, tmp_path, prepared):
    return Shelf(tmp_path / "index", prepared if request.param == "with a model" else None)


@pytest.fixture
def hybrid(tmp_path, prepared):
    return Shelf(tmp_path / "index", prepared)
