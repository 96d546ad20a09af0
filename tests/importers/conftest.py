import pytest

from dotmem.errors import InputError
from dotmem.importers.source import Job
from dotmem.operations.import_notes import import_notes
from dotmem.privacy.redactor import Redactor


@pytest.fixture
def bring(shop):
    def bring(path, dry_run=False, **options):
        with shop.workspace() as workspace:
            return import_notes(path, Job(workspace, Redactor(), **options), dry_run=dry_run)

    return bring


@pytest.fixture
def refusal(shop, bring):
    """The message with which a path is refused, once it is checked that the store is as it was."""

    def refusal(path, **options):
        before = shop.commits()
        with pytest.raises(InputError) as error:
            bring(path, **options)
        assert (shop.commits(), shop.store_git("status", "--porcelain")) == (before, "")
        return str(error.value)

    return refusal


@pytest.fixture
def token():
    return "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
