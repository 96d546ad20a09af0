"""What dotmem needs of the machine."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import partial

from dotmem import folders
from dotmem.doctor.context import CheckContext, Finding
from dotmem.errors import InputError
from dotmem.store.create import check_git
from dotmem.store.git import GitError

LITTLE_SPACE = 100_000_000  # bytes


def git(context: CheckContext) -> Iterator[Finding]:
    try:
        yield Finding("ok", "version " + re.findall(r"\d[\d.]*\d", check_git(context.cwd))[0])
    except GitError as error:
        yield Finding("problem", "git is missing or too old", [str(error)])


def valid_settings(context: CheckContext) -> Iterator[Finding]:
    try:
        _ = context.settings
        yield Finding("ok", "valid")
    except InputError as error:
        yield Finding("problem", "not valid, so no notes are written", [str(error)], "Events are kept until they are.")


def own_folders(context: CheckContext) -> Iterator[Finding]:
    faults = [*_folder("data", folders.data_dir()), *_folder("cache", folders.cache_dir())]
    yield from faults or [Finding("ok", "private, writable and with room to spare")]


def _folder(kind: str, path: str) -> Iterator[Finding]:
    try:
        folders.write_atomic(trial := os.path.join(folders.private_dir(path), f"doctor-{os.getpid()}"), "trial")
        folders.remove(trial)
    except OSError as error:
        yield Finding("problem", f"the {kind} folder cannot be written", [f"{path}: {error.strerror}"])
        return
    if os.name != "nt" and os.stat(path).st_mode & 0o077:
        yield Finding(
            "problem", f"other users can enter the {kind} folder", [path], repair=partial(os.chmod, path, 0o700)
        )
    if (free := shutil.disk_usage(path).free) < LITTLE_SPACE:
        yield Finding("warning", f"the {kind} folder's disk has only {free // 1_000_000} MB free", [path])
