"""Memory as it was at an earlier date or commit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from dotmem import folders
from dotmem.errors import InputError
from dotmem.notes import dates, format, summary
from dotmem.paths import StoreState
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import write_file
from dotmem.store.git import Git
from dotmem.store.store import Store


@contextmanager
def as_of(workspace: Workspace, when: str) -> Iterator[Workspace]:
    """Yield a workspace on a scratch copy of the store. What has since been forgotten stays forgotten."""
    git, store = workspace.git, workspace.store
    revision = _revision_at(git, when)
    forgotten = store.ledger(layout.FORGOTTEN)
    files = git.diff("", revision) if revision else []
    notes = [delta for delta in files if layout.is_note_path(delta.path)]
    with tempfile.TemporaryDirectory(prefix="as-of-", dir=folders.private_dir(store.state.cache)) as scratch:
        folder = folders.private_dir(os.path.join(scratch, "store"))
        for delta, data in zip(notes, git.blobs([delta.new for delta in notes]), strict=True):
            if data and forgotten and delta.path.startswith("summaries/"):
                data = summary.without_erased(data, delta.path, forgotten)
            remembered = data and format.id_of(data, delta.path) not in forgotten
            if remembered and layout.is_plain_path(folder, delta.path):
                write_file(folder, delta.path, data)
        then = Store(folder, StoreState(scratch, scratch), repository=store.path, revision=revision or "HEAD")
        with Workspace(workspace.project, workspace.settings, then) as past:
            yield past


def _revision_at(git: Git, when: str) -> str:
    if revision := git.resolve(when):
        return revision
    try:
        moment = dates.bound(when, end=True)
    except ValueError as error:
        raise InputError(f"{error}, or name a commit of .memory.") from None
    seconds = max(int(dates.epoch(moment)), 10**8)  # git reads a shorter number as something else
    return git.text("rev-list", "-1", "--first-parent", f"--before=@{seconds}", "HEAD")
