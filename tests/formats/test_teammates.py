"""A teammate who has yet to upgrade shares a remote. Their release is taken from this repository's history."""

import sys
import tarfile
from pathlib import Path

import pytest

from support.handbook import add_line, lines_in
from support.sharing import NOTE, OLD
from support.world import Shop, run

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["36df31a", "89df53a"])
def release(request, tmp_path):
    """A folder that holds the release's package."""
    archive, folder = tmp_path / "release.tar", tmp_path / "release"
    if run("git", "archive", "-o", archive, request.param, "cli", "hooks", "templates", cwd=ROOT, code=None).returncode:
        pytest.skip("this checkout does not have the release's commit")
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder / "cli"


class OldShop(Shop):
    def __init__(self, home, release):
        super().__init__(home / "shop")
        self.environment = {"PYTHONPATH": release, "DOTMEM_HOME": home / "dotmem"}

    def dotmem(self, *arguments):
        return run(sys.executable, "-m", "dotmem", *arguments, cwd=self.root, env=self.environment)


def chapters(shop):
    return {path.name: path.read_bytes() for path in shop.store.glob("handbook/*")}


def head(shop):
    return shop.store_git("rev-parse", "HEAD")


def assert_syncing_comes_to_rest(new, old):
    """Each sends its work and takes in the other's. After that, neither has anything to commit."""
    written = chapters(new)
    for shop in (old, new, old):
        shop.dotmem("sync")
    last = head(old)
    for shop in (new, old, new):
        shop.dotmem("sync")
        assert head(shop) == last and shop.store_git("status", "--porcelain") == ""
    assert chapters(old) == chapters(new) == written


def test_an_earlier_release_leaves_the_chapters_whole_and_starts_no_fight(shop, remote, release, tmp_path):
    new, old = shop, OldShop(tmp_path / "teammate", release)
    new.add(NOTE, {"id": "other", "title": "Another note", "created": OLD})
    add_line(new, "The walrus holds connections open.", date="2020-01-01")
    new.dotmem("sync", remote)
    old.dotmem("init", "--agent", "none")
    old.dotmem("sync", remote)
    assert_syncing_comes_to_rest(new, old)
    assert (new.store / "topics/lessons.md").exists()

    old.dotmem("remember", "LESSON: Feed the heron")
    old.dotmem("age")
    old.dotmem("forget", "other")
    with (old.store / "topics/lessons.md").open("a") as page:
        page.write("\nDeploy on Tuesdays\n")
    add_line(new, "Seven attempts at most.")
    add_line(new, "Prices are cents.", title="Money")
    assert not (new.store / "topics").exists() and "handbook/money.md" in (new.store / "MEMORY.md").read_text()
    assert_syncing_comes_to_rest(new, old)

    assert sorted(note["title"] for note in new.notes("lesson")) == ["Deploy on Tuesdays", "Feed the heron"]
    assert new.json("show", "pool")[0]["aged"] and len(chapters(old)) == 2
    assert (old.store / ".dotmem/format").read_text() == "1\n"

    with (old.store / "handbook/money.md").open("a") as chapter:
        chapter.write("- Round half up.\n")
    add_line(new, "Tax comes last.", title="Money")
    for clone in (new, old, new):  # It falls to the earlier release to merge the chapter.
        clone.dotmem("sync")
    with new.workspace() as workspace:
        assert workspace.library.handbook.contents()[0][1:4] == ("Money", "before changing money", 3)


@pytest.mark.parametrize("release", ["89df53a"], indirect=True)  # The one before purges with a package that is gone.
@pytest.mark.parametrize("purger", ["old", "new"])
def test_forgetting_and_purging_take_lines_and_start_no_fight(shop, remote, release, tmp_path, purger):
    new, old = shop, OldShop(tmp_path / "teammate", release)
    new.add(NOTE, {"id": "other", "title": "Another note", "created": OLD})
    for text, cited in (("The narwhal leaks.", "pool"), ("The heron waits.", "other"), ("No jitter.", "a1b2c3d")):
        add_line(new, text, cited)
    new.dotmem("sync", remote)
    old.dotmem("init", "--agent", "none")
    old.dotmem("sync", remote)
    old.dotmem("forget", "other")
    for each in (old, new):
        each.dotmem("sync")
    assert lines_in(new) == {"payment-retries.md": ["The narwhal leaks.", "No jitter."]}
    {"old": old, "new": new}[purger].dotmem("forget", "pool", "--purge", "--yes")

    for each in (old, new) if purger == "old" else (new,):
        each.dotmem("sync", "--yes")
    assert "narwhal" not in new.git("-C", remote, "log", "--all", "-p", "-m")
    for each in (old, new):
        each.dotmem("sync")

    assert_syncing_comes_to_rest(new, old)
    assert lines_in(new) == {"payment-retries.md": ["No jitter."]}
    assert new.json("show", "payment-retries.md")[0]["title"] == "Payment retries"
    assert "put purged lines back" in new.dotmem("status", code=None).stdout


def test_an_upgraded_store_loses_its_topic_pages_once_and_keeps_what_was_typed(release, tmp_path):
    shop = Shop(tmp_path / "shop")
    for arguments in (["init", "--agent", "none"], ["remember", "LESSON: Feed the heron"]):
        run(sys.executable, "-m", "dotmem", *arguments, cwd=shop.root, env={"PYTHONPATH": release})
    shop.write(".memory/topics/mine.md", "My own page")
    with (shop.store / "topics/lessons.md").open("a") as page:
        page.write("\nDeploy on Tuesdays\n")
    shop.dotmem("flush")
    upgraded = head(shop)
    assert sorted(note["title"] for note in shop.notes()) == ["Deploy on Tuesdays", "Feed the heron", "My own page"]
    assert shop.store_git("ls-files", "topics") == "topics/mine.md"
    shop.dotmem("flush")
    assert head(shop) == upgraded and shop.store_git("status", "--porcelain") == ""
