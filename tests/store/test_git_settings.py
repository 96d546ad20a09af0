"""No setting of the user's git breaks anything."""

import os
import shutil

import pytest

from dotmem.operations import sync
from support.world import Shop, run

AWKWARD = """
[protocol]
allow = never
[protocol "file"]
allow = never
[safe]
bareRepository = explicit
[init]
defaultObjectFormat = sha256
defaultRefFormat = reftable
[url "/nowhere/"]
insteadOf = {home}
[fetch]
prune = true
pruneTags = true
[transfer]
fsckObjects = true
[push]
pushOption = ci.skip
[remote "origin"]
prune = true
[diff]
orderFile = /nowhere
noprefix = true
[log]
decorate = full
mailmap = true
diffMerges = combined
[status]
branch = true
showUntrackedFiles = no
[merge]
conflictStyle = diff3
[core]
abbrev = 4
"""


def share(shop, url=""):
    with shop.workspace() as workspace:
        sync.sync(workspace, str(url), confirm=lambda _: True)


def bare(path, object_format):
    run("git", "init", "-q", "--bare", f"--object-format={object_format}", path)
    return path


def test_awkward_settings(bare_shop, home, tmp_path):
    remote, mate = bare(tmp_path / "remote.git", "sha1"), Shop(tmp_path / "mate")
    with (home / ".gitconfig").open("a") as file:
        file.write(AWKWARD.format(home=home))
    shop = bare_shop.init()
    _, private = shop.add({"title": "Prices are cents"}, {"title": "Okapi is private"})
    share(shop, remote)
    mate.init(remote).add({"title": "Taxes are rounded"})
    share(mate)
    shop.dotmem("forget", "--purge", "-y", private.id)
    share(shop)
    shutil.rmtree(shop.store)
    assert sorted(note["title"] for note in shop.init().notes()) == ["Prices are cents", "Taxes are rounded"]


def test_a_new_store_is_sha1_and_takes_on_its_remotes_format(bare_shop, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    shop = bare_shop.init()
    assert shop.store_git("rev-parse", "--show-object-format") == "sha1"
    shop.add({"title": "Only in the mirror"})
    shop.store_git("reset", "--hard", "HEAD^")
    shop.add({"title": "Prices are cents"})
    share(shop, bare(tmp_path / "remote.git", "sha256"))
    mate = Shop(tmp_path / "mate").init(tmp_path / "remote.git")
    assert mate.store_git("rev-parse", "HEAD") == shop.store_git("rev-parse", "HEAD")
    shutil.rmtree(shop.store)
    assert [note["title"] for note in shop.init().notes()] == ["Prices are cents"]
    share(shop, bare(tmp_path / "host.git", "sha1"))
    assert shop.store_git("status", "--porcelain") == ""
    assert "Only in the mirror" in run("git", "log", "--all", cwd=shop.project.state.mirror).stdout


@pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="only root can give files away")
def test_a_checkout_that_belongs_to_another_user(shop):
    run("chown", "-R", "12345", shop.root)
    shop.add({"title": "Prices are cents"})
    shutil.rmtree(shop.store)
    assert len(shop.init().notes()) == 1
