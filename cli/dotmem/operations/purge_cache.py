"""Leaving no trace of purged text in the cache's files, without indexing everything again.

A catalog and the index only mark what they drop as free. So the catalog's file is written anew, and the index's
segments that have held one of its dropped entries are deleted. Their other documents are indexed again afterwards.
"""

import os
from pathlib import Path
from typing import Any

from dotmem import folders, paths
from dotmem.cache import database
from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.catalog import Catalog
from dotmem.cache.sources.notes import PersonalNotes
from dotmem.errors import DotmemError
from dotmem.notes import format
from dotmem.project import registry as projects
from dotmem.project import wake
from dotmem.recall.workspace import Workspace, open_workspace
from dotmem.store.eraser import Eraser

_WORTH_WAITING_FOR = 500  # documents, which take a second or two


def refill(workspace: Workspace) -> None:
    """Index what went from the index with the purged text, or leave that to the worker if it is much."""
    if workspace.index.lacking > _WORTH_WAITING_FOR and not workspace.project.is_personal:
        wake.wake_worker(workspace.project)
    else:
        workspace.index.update()


def of_notes(workspace: Workspace, eraser: Eraser | None) -> None:
    """Take purged notes out of the cache. With no `eraser`, as after a crash, every aged note is read again."""
    _reload_aged(workspace.catalog, eraser)
    expunge(workspace, workspace.catalog)
    expunge(workspace, workspace.library.handbook)
    workspace.library.handbook.list_files(workspace.catalog)
    if workspace.project.is_personal:
        _of_borrowers(eraser)


def _of_borrowers(eraser: Eraser | None) -> None:
    """Take purged personal notes out of every project's cache, which has its own catalog of them."""
    turned_on = {project.key: project for project in projects.all_projects()}
    for key in folders.list_dir(paths.projects()):
        cache = paths.ProjectState(key).cache
        if key == projects.Personal().key or not os.path.isdir(cache):
            continue
        if key not in turned_on or not _cleaned(turned_on[key], eraser):
            database.discard(cache)


def _cleaned(project: projects.Project, eraser: Eraser | None) -> bool:
    try:
        with open_workspace(project) as workspace:
            for catalog in workspace.library.borrowed:
                if isinstance(catalog.source, PersonalNotes):
                    _reload_aged(catalog, eraser)
                    expunge(workspace, catalog)
            if workspace.index.lacking <= _WORTH_WAITING_FOR:  # or else its next session's worker does that
                workspace.index.update()
    except DotmemError:
        return False
    return True


def _reload_aged(catalog: Catalog, eraser: Eraser | None) -> None:
    """Have the aged notes that quoted the text read again, since they came from a history that has changed."""
    catalog.refresh()
    aged = [note for note in catalog.everything() if note.aged]
    catalog.unload([note for note in aged if not eraser or eraser.may_mention(format.render(note))])


def expunge(workspace: Workspace, catalog: BaseCatalog[Any]) -> None:
    """Take all that a catalog has dropped out of its file, out of the index, and out of the rest of the cache."""
    catalog.refresh()
    catalog.compact()
    workspace.index.expunge(catalog)
    _keep_only(Path(workspace.project.state.cache), _lasting(workspace))


def _lasting(workspace: Workspace) -> set[Path]:
    """Return what takes long to make again, and has just been cleaned or never held the text."""
    kept = {Path(workspace.index.folder())}
    for catalog in workspace.library.all:
        state = catalog.store.state
        kept.update(Path(state.catalog + suffix) for suffix in ("", "-wal", "-shm"))
        kept.add(Path(state.reminder_files))  # it is written with the catalog
    return kept


def _keep_only(folder: Path, kept: set[Path]) -> None:
    for name in folders.list_dir(folder):
        path = folder / name
        if path in kept or path.suffix == ".lock":
            continue
        if any(path in each.parents for each in kept):
            _keep_only(path, kept)
        elif path.is_dir():
            folders.remove_tree(path)
        else:
            folders.remove(path)
