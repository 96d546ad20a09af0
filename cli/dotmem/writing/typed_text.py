"""Text that a person typed into MEMORY.md becomes a pinned note, and a line that they pruned stays out.

A writer saves those edits as plain files, which it then commits like any other edit by hand. A reader commits nothing:
it only shows the catalog what the next writer will save.
"""

from collections.abc import Mapping
from contextlib import suppress

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.library import Library
from dotmem.errors import BusyError
from dotmem.notes import format
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout, locks, set_aside
from dotmem.store.change import write_file
from dotmem.store.git import ACTION, GitError
from dotmem.store.repo import Repo
from dotmem.store.store import Store
from dotmem.text import encoding_problem
from dotmem.writing import page_files, pages
from dotmem.writing.page_edits import PageEdits, pinned_note

_UNREAD_PAGES = "pages"  # their folder among what is set aside
_VERSIONS = "-20"  # how far behind an editor's copy of a page may be


def foreign_commits(repo: Repo) -> list[str]:
    """Return the commits that were made with plain git and not yet looked at, as arguments for `git log`."""
    head, last = repo.head(), folders.read_line(repo.store.state.head)
    if not head or head == last:
        return []
    if not (last and repo.git.resolve(last)):
        last = repo.git.text("log", "-1", "--format=%H", f"--grep=^{ACTION}: ")
    return [head, f"^{last}"] if last else [head]


def save(library: Library, repo: Repo, redactor: Redactor, found: Mapping[str, bytes], foreign: list[str]) -> None:
    """Write the edits to the pages in `found`, and those in the `foreign` commits, into files of their own."""
    store, catalog = repo.store, library.notes
    edits = _edits(library, repo, found, foreign)
    for path, data in found.items():
        if encoding_problem(data):  # what was typed cannot be read, and the page is about to be written anew
            set_aside.keep(store, _UNREAD_PAGES, path, data)
    for note in _new_notes(catalog, repo, redactor, edits):
        write_file(store.path, note.path, format.render(note).encode())
    unlisted = store.ledger(layout.UNLISTED)
    if edits.pruned - unlisted:
        write_file(store.path, layout.UNLISTED, layout.ledger_bytes(unlisted | edits.pruned))
    if edits.typed or edits.pruned:
        catalog.refresh_after_write()


def unread_pages(store: Store) -> dict[str, str]:
    """Return what to tell the user of each page that was set aside because of its encoding."""
    folder = set_aside.folder(store, _UNREAD_PAGES)
    return {
        path: f"it was not saved as UTF-8, so what you typed could not be read. Your version is {folder / path}. "
        "Copy your lines from there, save the page as UTF-8, and delete that file"
        for path in set_aside.files(store, _UNREAD_PAGES)
    }


def preview(workspace: Workspace) -> None:
    """Let the catalog answer as if the edits to the pages had been saved. The store is not touched."""
    store, catalog = workspace.store, workspace.catalog
    if not catalog.page_changed():
        return
    # If the store is busy, a writer is saving these edits, or a person is in the middle of a merge.
    with suppress(BusyError, GitError, OSError), locks.acquire(store.state.data, "store", 1):
        locks.check_idle(store.git_dir)
        stamp, repo = catalog.page_stamp(), Repo(store)
        catalog.set_pending([], [], "")
        edits = _edits(workspace.library, repo, page_files.on_disk(store), foreign_commits(repo))
        notes = _new_notes(catalog, repo, workspace.redactor(), edits)
        catalog.set_pending(notes, edits.pruned, stamp)


def _edits(library: Library, repo: Repo, found: Mapping[str, bytes], foreign: list[str]) -> PageEdits:
    edits, written = PageEdits(), page_files.last_written(repo.store)
    changed = [path for path, data in found.items() if data and data != written.get(path)]
    suspects = [path for path in changed if not encoding_problem(found[path])]
    if not (suspects or foreign):
        return edits
    generated = [pages.render(library), *(data.decode() for data in written.values())]
    if foreign:
        edits.add_commits(repo.git, foreign, generated)
    for path, committed in zip(suspects, repo.git.blobs([f"HEAD:{path}" for path in suspects]), strict=True):
        if found[path] != committed:
            deltas = repo.git.deltas("HEAD", _VERSIONS, paths=[path]) if repo.head() else []
            older = [data for _, data in repo.git.files(delta.after for delta in deltas)]
            versions = [format.to_text(data or b"") for data in (committed, *older)]
            edits.compare(format.to_text(found[path]), versions, generated)
    return edits


def _new_notes(catalog: Catalog, repo: Repo, redactor: Redactor, edits: PageEdits) -> list[Note]:
    """Return a note for each typed passage that has none yet."""
    notes = {}
    for passage in edits.typed:
        note = pinned_note(passage, redactor)
        if passage in edits.committed:  # another clone may have made its note, and a person deleted that again
            if note.id in history.removed_notes(repo.git, repo.store.state.removed_notes):
                continue
        else:
            while _was_edited(catalog, note, redactor):
                note = pinned_note(passage, redactor, after=note.id)
        if not catalog.get(note.id):
            notes[note.id] = note
    return list(notes.values())


def _was_edited(catalog: Catalog, note: Note, redactor: Redactor) -> bool:
    """Return True if the same words were typed before, and the note that they became has since been edited."""
    earlier = catalog.get(note.id)
    return earlier is not None and earlier.body.split() != redactor.redact(note.body).split()
