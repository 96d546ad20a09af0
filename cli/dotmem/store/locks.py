"""Who may write: dotmem's own locks, git's index lock, and a person's unfinished git operation."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dotmem import folders
from dotmem.errors import BusyError

OURS = b"dotmem\n"
_UNDER_WAY = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisect",
}


@contextmanager
def held(folder: str, name: str, seconds: float) -> Iterator[None]:
    """A lock that the system releases when its holder dies, so it is never stale."""
    from filelock import FileLock, Timeout

    lock = FileLock(os.path.join(folders.private_dir(folder), f"{name}.lock"))
    try:
        lock.acquire(seconds)
    except Timeout:
        raise BusyError("Another dotmem process is writing to this memory. Try again in a moment.") from None
    try:
        yield
    finally:
        lock.release()


def under_way(git_dir: str) -> str:
    """What a person has begun in the store and not finished, if anything."""
    for name, operation in _UNDER_WAY.items():
        if os.path.exists(os.path.join(git_dir, name)):
            return operation
    return "" if folders.read_line(os.path.join(git_dir, "HEAD")).startswith("ref: ") else "a detached checkout"


def check_idle(git_dir: str) -> None:
    if operation := under_way(git_dir):
        raise BusyError(f".memory has {operation} under way. Finish or abort it with git; dotmem waits until then.")


def _clear_after_crash(git_dir: Path) -> None:
    """The caller holds the store's lock, so an index lock with our mark in it belongs to a dead process."""
    for path in (*git_dir.glob("dotmem-index*"), git_dir / "HEAD.lock", *git_dir.glob("refs/**/*.lock")):
        path.unlink(missing_ok=True)
    (git_dir / "packed-refs.lock").unlink(missing_ok=True)
    (git_dir / "index.lock").unlink()


@contextmanager
def git_lock(git_dir: str, seconds: float) -> Iterator[None]:
    """Hold git's `index.lock` ourselves, with a mark in it, so that ours can be told from a person's."""
    lock, mark = Path(git_dir, "index.lock"), Path(git_dir, "dotmem-lock")
    deadline = time.monotonic() + seconds
    folders.write_atomic(mark, OURS)
    while True:
        try:
            _create(lock, mark)
            break
        except FileExistsError:
            if folders.read_line(lock).encode(errors="replace") + b"\n" == OURS:
                _clear_after_crash(Path(git_dir))
            elif time.monotonic() > deadline:
                raise BusyError(f"git is at work in .memory. If it is not, delete {lock}.") from None
            else:
                time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _create(lock: Path, mark: Path) -> None:
    try:
        os.link(mark, lock)  # appears with its content, or not at all
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        with lock.open("xb") as file:
            file.write(OURS)


@contextmanager
def scratch_index(git_dir: str) -> Iterator[dict[str, str]]:
    """The environment in which git can change the index while we hold its lock. Kept if the block succeeds."""
    index, scratch = Path(git_dir, "index"), Path(git_dir, f"dotmem-index-{os.getpid()}")
    try:
        if index.exists():
            shutil.copy2(index, scratch)
        yield {"GIT_INDEX_FILE": str(scratch)}
        scratch.replace(index)
    finally:
        scratch.unlink(missing_ok=True)
