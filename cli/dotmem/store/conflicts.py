"""Clearing away the conflicted copies that a folder-sync tool leaves inside `.git`.

Git takes a file such as `refs/heads/main 2` for a broken ref, and then refuses to fetch or pack. The commit that it
names may be the only trace of another machine's notes, so that commit gets a branch before the file goes.
"""

import os
import re
import time
from pathlib import Path

from dotmem import folders
from dotmem.store import refs
from dotmem.store.git import Git, GitError

# Dropbox, iCloud, Google Drive and Nextcloud put a space in the name, which no ref can have.
_COPY_OF_REF = re.compile(r"[\x00-\x20~^:?*\[\\]|[-_]conflict-\d{8}|/desktop\.ini$")
_COPY_SUFFIX = r"([ (_-]|\.sync-conflict-).*"
_WAITING = "dotmem-conflicts"
_WAIT_SECONDS = 30 * 86400


def clear(git: Git) -> list[str]:
    """Remove the copies. Return the commits that only a copy of the checked-out branch named."""
    waiting = Path(git.git_dir, _WAITING)
    for path, tips in _copies(git.git_dir).items():
        if tips:
            waiting.mkdir(exist_ok=True)
            lines = "".join(f"{tip} {name}\n" for name, tip in tips.items())
            folders.write_atomic(waiting / os.urandom(4).hex(), os.fsencode(lines), 0o666)
        path.unlink()
    rescued = []
    for name in folders.list_dir(waiting):
        rescued += _rescue(git, waiting / name)
    return rescued


def are_present(git_dir: str) -> bool:
    return bool(_copies(git_dir))


def _copies(git_dir: str) -> dict[Path, dict[str, str]]:
    """Return each conflicted copy, with the refs in it."""
    found: dict[Path, dict[str, str]] = {}
    for name, path in refs.loose_files(git_dir).items():
        if _COPY_OF_REF.search(name):
            tip = refs.read_loose(path)
            found[path] = {name: tip} if tip else {}
    for path in Path(git_dir).iterdir():
        if re.fullmatch(f"packed-refs{_COPY_SUFFIX}", path.name):
            found[path] = refs.read_packed(path)
        elif re.fullmatch(f"index{_COPY_SUFFIX}", path.name):  # it only repeats the names of files
            found[path] = {}
    return found


def _rescue(git: Git, listing: Path) -> list[str]:
    """Give the listed commits a branch. The list stays while the sync tool may still deliver their objects."""
    branch = git.ask("symbolic-ref", "--quiet", "HEAD")
    rescued, complete = [], True
    for name, tip in refs.read_packed(listing).items():
        try:
            unreachable = git.text("rev-list", "--objects", tip, "--not", "--branches", "--tags", "--remotes")
        except GitError:
            complete = False
            continue
        is_current = bool(re.fullmatch(f"{re.escape(branch)}({_COPY_SUFFIX})?", name))
        if is_current and not git.resolve("HEAD"):  # the tool renamed the only file
            git.run("update-ref", "HEAD", tip)
        elif unreachable:
            git.run("update-ref", f"refs/heads/conflicted-copy-{os.urandom(4).hex()}", git.resolve(tip))
            if is_current:
                rescued.append(tip)
    if complete or time.time() - listing.stat().st_mtime > _WAIT_SECONDS:
        listing.unlink()
    return rescued
