"""Rewriting the generated pages without losing what people did to them."""

import os

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.scan import page_stamps
from dotmem.notes import format
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.project.secrets import redactor_for
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout
from dotmem.store.change import write_file
from dotmem.store.repo import Repo
from dotmem.writing import pages
from dotmem.writing.page_edits import PageEdits, pinned_note

_VERSIONS = "-20"  # how far behind an editor's copy of a page may be


def regenerate(workspace: Workspace, repo: Repo, hidden: set[str], foreign: list[str]) -> list[str]:
    """Returns the paths to commit. `foreign` are revisions that others made. Notes held back join `hidden`."""
    store = workspace.project.store
    found = _on_disk(store)
    fresh = workspace.read(lambda catalog: pages.render(catalog, found, tuple(hidden)), quick=True)
    paths = _keep_edits(workspace, repo, _edits(repo, found, fresh, foreign), hidden)
    if paths or hidden:
        fresh = workspace.read(lambda catalog: pages.render(catalog, found, tuple(hidden)), quick=True)
    folders.write_state(_last_written(repo), fresh)
    for path in sorted({*found, *fresh}):
        data = fresh[path].encode() if path in fresh else None
        current = layout.read(store, path)
        # A page saved this very moment keeps its text for the next round, and a person's own file keeps its name.
        if current == found.get(path) and layout.is_plain_path(store, path):
            if current != data:
                write_file(store, path, data)
            paths.append(path)
    untouched = all(path in paths for path in found)
    topics = sorted(fresh.keys() - {layout.INDEX_PAGE})
    workspace.catalog.set_meta("pages", page_stamps(store, topics) if untouched else "")
    return paths


def _last_written(repo: Repo) -> str:
    """After a crash the pages on disk are in no commit, and must not be taken for typed text."""
    return os.path.join(repo.project.cache, "pages.json")


def _on_disk(store: str) -> dict[str, bytes]:
    names = (f"{layout.TOPICS}/{name}" for name in folders.list_dir(os.path.join(store, layout.TOPICS)))
    contents = {path: layout.read(store, path) for path in (layout.INDEX_PAGE, *filter(layout.is_note_path, names))}
    return {path: data for path, data in contents.items() if data is not None and layout.is_page(path, data)}


def _edits(repo: Repo, found: dict[str, bytes], fresh: dict[str, str], foreign: list[str]) -> PageEdits:
    edits, written = PageEdits(), folders.read_state(_last_written(repo))
    if foreign:
        edits.add_commits(repo.git, foreign, fresh.values())
    suspects = [
        path
        for path, data in found.items()
        if data not in (written.get(path, "").encode(), fresh.get(path, "").encode())
    ]
    for path, committed in zip(suspects, repo.git.blobs([f"HEAD:{path}" for path in suspects]), strict=True):
        if found[path] != committed:
            commits = history.log(repo.git, "HEAD", _VERSIONS, paths=[path]) if repo.head() else []
            older = repo.git.blobs([delta.new for commit in commits for delta in commit.deltas if delta.new])
            versions = [format.to_text(data or b"") for data in (committed, *older)]
            edits.compare(format.to_text(found[path]), versions, [*fresh.values(), *written.values()])
    return edits


def _keep_edits(workspace: Workspace, repo: Repo, edits: PageEdits, hidden: set[str]) -> list[str]:
    store, paths = workspace.project.store, []
    redactor = redactor_for(workspace.project, workspace.settings)
    for passage in edits.typed:
        note = pinned_note(passage, redactor)
        while passage not in edits.committed and _is_taken(workspace.catalog, note, redactor):
            note = pinned_note(passage, redactor, after=note.id)
        since_deleted = passage in edits.committed and note.id in history.removed_notes(
            repo.git, workspace.project.cache
        )
        if not since_deleted and not workspace.catalog.get(note.id):
            write_file(store, note.path, format.render(note).encode())
            if redactor.find(passage):
                hidden.add(note.path)
            else:
                paths.append(note.path)
    if edits.pruned - (unlisted := layout.read_ledger(store, layout.UNLISTED)):
        write_file(store, layout.UNLISTED, layout.ledger_bytes(unlisted | edits.pruned))
        paths.append(layout.UNLISTED)
    return paths


def _is_taken(catalog: Catalog, note: Note, redactor: Redactor) -> bool:
    """By what became of the same words when they were typed before: that note has been edited since."""
    entry = catalog.get(note.id)
    return entry is not None and catalog.body(entry).split() != redactor.redact(note.body).split()
