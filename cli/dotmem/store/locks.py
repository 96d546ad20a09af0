"""Who may write: dotmem's own locks, git's index lock, and a person's unfinished git operation."""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Literal

from dotmem import folders
from dotmem.errors import BusyError

_MARK = "dotmem"
_HEARTBEAT = 5  # seconds between the signs of life that a writer gives
_SILENCE = 60  # seconds without one, after which a writer on another machine counts as dead
_BUSY = "Another dotmem process is writing to this memory. Try again in a moment."
_UNDER_WAY = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisect",
}


def acquire(folder: str, name: str, seconds: float) -> AbstractContextManager[None]:
    """Return a named lock in `folder`. The system releases it when its holder dies, so it is never stale."""
    return _system_lock(os.path.join(folders.private_dir(folder), f"{name}.lock"), seconds, 0o644)


@contextmanager
def _system_lock(path: str, timeout: float, mode: int) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(path, mode=mode)
    try:
        lock.acquire(timeout)
    except Timeout:
        raise BusyError(_BUSY) from None
    try:
        yield
    finally:
        lock.release()


def among_writers(git_dir: str, timeout: float) -> AbstractContextManager[None]:
    """Return the lock that all writers of a store share, whichever user and data folder they have."""
    return _system_lock(os.path.join(git_dir, "dotmem-writer"), timeout, 0o666)


def under_way(git_dir: str) -> str:
    """Return the git operation that a person has begun in the store and not finished, if any."""
    for name, operation in _UNDER_WAY.items():
        if os.path.exists(os.path.join(git_dir, name)):
            return operation
    if not folders.read_line(os.path.join(git_dir, "HEAD")).startswith("ref: "):
        return "a detached checkout"
    return ""


def check_idle(git_dir: str) -> None:
    if operation := under_way(git_dir):
        raise BusyError(f".memory has {operation} under way. Finish or abort it with git; dotmem waits until then.")


def _clear_after_crash(git_dir: Path) -> None:
    for path in (*git_dir.glob("dotmem-index*"), git_dir / "HEAD.lock", *git_dir.glob("refs/**/*.lock")):
        folders.remove(path)
    folders.remove(git_dir / "packed-refs.lock")
    folders.remove(git_dir / "index.lock")


def _machine() -> str:
    """Name the running kernel, which is as far as a system lock is sure to reach. A container shares its host's."""
    import platform

    return folders.read_line("/proc/sys/kernel/random/boot_id") or platform.node()


def holder(git_dir: str) -> Literal["git", "dotmem", "a dead dotmem", ""]:
    """Say who has `index.lock`. The caller holds `among_writers`, so no other dotmem on this machine is writing.

    A system lock may not reach a virtual machine that shares the folder, so a writer there is judged by its heartbeat.
    """
    lock = Path(git_dir, "index.lock")
    try:
        with lock.open("rb") as file:
            mark, _, machine = file.read(200).decode(errors="replace").partition("\n")
        age = abs(time.time() - lock.stat().st_mtime)
    except FileNotFoundError:
        return ""
    except PermissionError:
        return "git"
    if mark != _MARK:
        return "git"
    if machine and machine != _machine() and age < _SILENCE:
        return "dotmem"
    return "a dead dotmem"


@contextmanager
def git_lock(git_dir: str, seconds: float, git_seconds: float = 5) -> Iterator[None]:
    """Hold git's `index.lock` ourselves, with a mark in it, so that ours can be told from a person's.

    Another dotmem is waited for up to `seconds`, and a person's git up to `git_seconds` of those.
    """
    lock = Path(git_dir, "index.lock")
    with among_writers(git_dir, seconds):
        start = time.monotonic()
        while not _create(lock):
            owner, waited = holder(git_dir), time.monotonic() - start
            if owner == "a dead dotmem":
                _clear_after_crash(Path(git_dir))
            elif owner == "dotmem" and waited > seconds:
                raise BusyError(_BUSY)
            elif owner == "git" and waited > min(seconds, git_seconds):
                raise BusyError(f"git is at work in .memory. If it is not, delete {lock}.")
            else:
                time.sleep(0.05)
        done = threading.Event()
        heart = threading.Thread(target=_beat, args=(lock, done), daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()
            heart.join()
            folders.remove(lock)


def _beat(lock: Path, done: threading.Event) -> None:
    while not done.wait(_HEARTBEAT):
        with suppress(OSError):
            os.utime(lock)


def _create(lock: Path) -> bool:
    """Create the lock file, and return False if it was already there."""
    content = f"{_MARK}\n{_machine()}".encode()
    mark = lock.with_name(f"dotmem-index-mark-{os.urandom(4).hex()}")
    try:
        mark.write_bytes(content)
        try:
            os.link(mark, lock)  # appears with its content, or not at all
        except OSError:  # a file system without hard links, or the lock is taken, which this finds too
            with lock.open("xb") as file:
                file.write(content)
    except FileExistsError:
        return False
    finally:
        folders.remove(mark)
    return True


@contextmanager
def scratch_index(git_dir: str) -> Iterator[dict[str, str]]:
    """Yield the variables with which git changes a copy of the index, since we hold the lock of the real one.

    The copy replaces the index if the block succeeds.
    """
    index, scratch = Path(git_dir, "index"), Path(git_dir, f"dotmem-index-{os.getpid()}")
    try:
        if index.exists():
            shutil.copy2(index, scratch)
        yield {"GIT_INDEX_FILE": str(scratch)}
        folders.replace(scratch, index)
    finally:
        folders.remove(scratch)
