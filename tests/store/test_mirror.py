import shutil
from pathlib import Path

import pytest

from dotmem.store.git import Git
from dotmem.store.mirror import Mirror
from support.world import run


class Store:
    """A plain repository and its mirror."""

    def __init__(self, folder, *options):
        self.path = folder / "store"
        run("git", "init", "-q", *options, self.path)
        self.mirror = Mirror(str(folder / "mirror.git"))

    def git(self, *arguments):
        return run("git", *arguments, cwd=self.path).stdout.strip()

    def commit(self, name):
        (self.path / name).write_text(name)
        self.git("add", "-A")
        self.git("commit", "-qm", name)
        self.update()
        return self.git("rev-parse", "HEAD")

    def update(self):
        return self.mirror.update(Git.of(str(self.path)))

    def mirrored(self):
        self.mirror.git.run("gc", "--quiet", "--prune=now")
        self.mirror.git.run("fsck")
        return set(self.mirror.git.text("rev-list", "--all").split())


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_no_commit_is_dropped(tmp_path, object_format):
    store = Store(tmp_path, f"--object-format={object_format}")
    commits = {store.commit("a"), store.commit("b")}
    store.git("checkout", "-qb", "side")
    commits.add(store.commit("c"))
    store.git("checkout", "-q", "main")
    assert not store.update() and not store.mirror.tips("refs/kept/", "refs/lost/")
    store.git("branch", "-D", "side")
    store.git("checkout", "-qb", "side/again")
    commits.add(store.commit("d"))
    store.git("checkout", "-q", "main")
    store.git("reset", "--hard", "HEAD^")
    commits.add(store.commit("e"))
    store.git("checkout", "--orphan", "squashed")
    store.git("branch", "-M", "main")
    commits.add(store.commit("f"))
    store.mirror.settle()
    assert store.mirrored() == commits


@pytest.mark.parametrize("damage", ["a shared object", "HEAD", "config", "refs/heads/main.lock", "a rename"])
def test_repair_keeps_what_only_the_mirror_has(tmp_path, damage):
    store = Store(tmp_path)
    commits = {store.commit("a"), store.commit("b")}
    store.git("reset", "--hard", "HEAD^")
    store.update()
    if damage == "a rename":
        shutil.move(store.mirror.path, f"{store.mirror.path}.old")
    else:
        blob = store.git("rev-parse", "HEAD:a")
        path = Path(store.mirror.path, damage.replace("a shared object", f"objects/{blob[:2]}/{blob[2:]}"))
        path.unlink(missing_ok=True)
        path.write_text("[garbage")
    if damage == "a shared object":  # only `fsck` notices this one
        store.mirror.rebuild(Git.of(str(store.path)))
    commits.add(store.commit("c"))
    assert store.mirrored() == commits
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mirror.git", "store"]


def test_a_shallow_store_that_is_deepened(tmp_path):
    origin = Store(tmp_path / "origin")
    commits = {origin.commit("a"), origin.commit("b")}
    store = Store(tmp_path)
    store.git("pull", "-q", "--depth=1", origin.path.as_uri(), "main")
    commits.add(store.commit("c"))
    store.git("fetch", "-q", "--unshallow", origin.path.as_uri(), "main")
    store.update()
    assert store.mirrored() == commits
