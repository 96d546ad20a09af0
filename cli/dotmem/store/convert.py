"""Changing a store's object format to its remote's, since git cannot exchange commits between SHA-1 and SHA-256.

The new commit ids follow from the old ones alone, so every clone that converts ends up with the same history.
"""

import os
import shutil
from pathlib import Path

from dotmem import folders
from dotmem.errors import InputError
from dotmem.store import locks
from dotmem.store.git import Git

_CARRIED_OVER = ("dotmem-key*", "info/attributes", "info/exclude", "hooks/*")


def copy_history(source: Git, target: Git) -> None:
    """Copy every ref into an empty repository, whatever the formats of the two."""
    stream = source.run("fast-export", "--all", "--signed-tags=strip", "--reencode=no")
    target.run("fast-import", "--quiet", stdin=stream)


def convert(git: Git, object_format: str) -> None:
    """Build the new repository inside the old one, and swap the two. The work tree is not touched."""
    if git.is_shallow() or git.resolve("refs/stash") or os.path.isdir(os.path.join(git.git_dir, "worktrees")):
        raise InputError(
            f"That remote uses {object_format}, and .memory cannot be converted while it is shallow or has a stash "
            f"or other worktrees. Or make the remote with `git init --bare --object-format={git.object_format()}`."
        )
    locks.check_idle(git.git_dir)
    with locks.git_lock(git.git_dir, 120):
        fresh = Git(os.path.join(git.git_dir, "dotmem-converted"), git.work_tree)
        folders.remove_tree(fresh.git_dir)
        fresh.init(object_format)
        fresh.run("config", "--unset", "core.worktree", ok=(0, 5))
        fresh.copy_settings(os.path.join(git.git_dir, "config"))
        copy_history(git, fresh)
        fresh.run("symbolic-ref", "HEAD", git.text("symbolic-ref", "HEAD"))
        if fresh.resolve("HEAD"):
            fresh.run("read-tree", "HEAD")
        for pattern in _CARRIED_OVER:
            for path in Path(git.git_dir).glob(pattern):
                target = Path(fresh.git_dir, path.relative_to(git.git_dir))
                target.parent.mkdir(exist_ok=True)
                shutil.copy2(path, target)
        old = os.path.join(git.work_tree, ".git-before.tmp")
        folders.replace(git.git_dir, old)
        folders.replace(os.path.join(old, "dotmem-converted"), git.git_dir)
        folders.remove_tree(old)
