"""Memory as it was at an earlier date or commit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from dotmem import folders
from dotmem.cache.filters import Filters
from dotmem.errors import InputError
from dotmem.notes import dates, format, spans
from dotmem.notes.note import CHAPTER
from dotmem.paths import StoreState
from dotmem.recall.hits import Hit
from dotmem.recall.search import interleaved, search
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import write_file
from dotmem.store.eraser import Eraser
from dotmem.store.git import Git
from dotmem.store.store import Store

_CITING = ("summaries/", f"{layout.HANDBOOK}/")  # the folders whose files have lines about other notes


def search_as_of(
    workspace: Workspace, when: str, query: str, filters: Filters, *, limit: int, offset: int, order: str
) -> list[Hit]:
    """Search the notes and the handbook as they were then, and what had been said by then."""
    revision = _revision_at(workspace.git, when)
    passage_types = tuple(filter(filters.allows, workspace.library.of_passages.keys() - {CHAPTER}))
    notes_only = filters._replace(except_types=(*filters.except_types, *passage_types))
    with _notes_at(workspace, revision) as past:
        results = [search(past, query, notes_only, limit=offset + limit, order=order)]
    if passage_types and (query.strip() or filters.types):
        moment = when if not workspace.git.resolve(when) else workspace.git.log("-1", revision)[0].date
        until = min(filter(None, (spans.read(moment).last, filters.span()[1])))
        said = filters._replace(types=passage_types, until=until)
        results.append(search(workspace, query, said, limit=offset + limit, order=order))
    return interleaved(results, order if query.strip() or order == "oldest" else "newest")[offset : offset + limit]


@contextmanager
def _notes_at(workspace: Workspace, revision: str) -> Iterator[Workspace]:
    """Yield a workspace on a scratch copy of the store. What has since been forgotten stays forgotten."""
    git, store = workspace.git, workspace.store
    forgotten = store.ledger(layout.FORGOTTEN)
    eraser = Eraser(forgotten)
    notes = [key for key in git.tree(revision).items() if layout.is_note_path(key[0])] if revision else []
    with tempfile.TemporaryDirectory(prefix="as-of-", dir=folders.private_dir(store.state.cache)) as scratch:
        folder = folders.private_dir(os.path.join(scratch, "store"))
        for (path, _), original in git.files(notes):
            data = eraser.clean(path, original) if forgotten and path.startswith(_CITING) else original
            if data and format.id_of(data, path) not in forgotten and layout.is_plain_path(folder, path):
                write_file(folder, path, data)
        then = Store(folder, StoreState(scratch, scratch), repository=store.path, revision=revision or "HEAD")
        with Workspace(workspace.project, workspace.settings, then) as past:
            yield past


def _revision_at(git: Git, when: str) -> str:
    if revision := git.resolve(when):
        return revision
    try:
        moment = spans.read(when).last
    except ValueError as error:
        raise InputError(f"{error}, or name a commit of .memory.") from None
    seconds = max(int(dates.epoch(moment)), 10**8)  # git reads a shorter number as something else
    return git.text("rev-list", "-1", "--first-parent", f"--before=@{seconds}", "HEAD")
