"""Opening a project's memory, and the reads that need more than its catalog."""

import copy
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dotmem import folders, settings
from dotmem.cache.catalog import Entry
from dotmem.cache.outline import CURRENT
from dotmem.cache.scan import pages_touched
from dotmem.errors import BusyError, DotmemError, InputError
from dotmem.notes import dates, format, summary
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall.context import start_context
from dotmem.recall.search import Filters, Hit, search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import write_file
from dotmem.store.git import Git, GitError


def open_workspace(project: Project, *, watch: bool = False) -> Workspace:
    layout.check_format(project.store)
    return Workspace(project, settings.load(project.key), watch=watch)


def take_in_pages(workspace: Workspace) -> None:
    """Call before reading: text typed into a generated page is not a note until it has been taken in."""
    if workspace.read(pages_touched):
        from dotmem.writing.transaction import writing

        # Reading goes on when writing cannot; the worker reports why.
        with suppress(BusyError, GitError, OSError), writing(workspace, timeout=1, index=False):
            pass


def next_context(workspace: Workspace) -> str:
    """What a new session would be told."""
    changed = workspace.project.checkout().start_changed_files()()
    return workspace.read(lambda catalog: start_context(catalog, changed_files=changed)[0])


def stale_or_disputed(workspace: Workspace) -> list[Entry]:
    """The current notes that the code no longer bears out, or that a later note disputes."""
    entries = mark_stale(workspace.project, workspace.read(lambda catalog: catalog.select(CURRENT)), seconds=3600)
    return [entry for entry in entries if entry.stale or entry.disputed_by]


def search_everywhere(query: str, filters: Filters, limit: int, offset: int, order: str) -> list[Hit]:
    hits = []
    for project in projects.all_projects():
        with suppress(DotmemError), open_workspace(project) as workspace:
            found = search(workspace, query, filters, limit=offset + limit, order=order)
            for place, hit in enumerate(found):
                hit.project = project.root
                hit.score = min(hit.score, found[place - 1].score) if place else hit.score  # keeps each store's order
            hits += found
    if order == "relevance" and query.strip():
        hits.sort(key=lambda hit: -hit.score)
    else:
        hits.sort(key=lambda hit: hit.entry.created, reverse=order != "oldest")
    return hits[offset : offset + limit]


def _revision_at(git: Git, when: str) -> str:
    if revision := git.resolve(when):
        return revision
    try:
        moment = dates.bound(when, end=True)
    except ValueError as error:
        raise InputError(f"{error}, or name a commit of .memory.") from None
    return git.text("rev-list", "-1", "--first-parent", f"--before=@{max(int(dates.epoch(moment)), 10**8)}", "HEAD")


@contextmanager
def as_of(workspace: Workspace, when: str) -> Iterator[Workspace]:
    """Memory as it was at a date or a revision, in a scratch folder. What has since been forgotten stays forgotten."""
    if not when:
        yield workspace
        return
    git = Git.of(workspace.project.store)
    revision = _revision_at(git, when)
    forgotten = layout.read_ledger(workspace.project.store, layout.FORGOTTEN)
    with tempfile.TemporaryDirectory(prefix="as-of-", dir=folders.private_dir(workspace.project.cache)) as scratch:
        then = copy.copy(workspace.project)
        then.store, then.cache = folders.private_dir(os.path.join(scratch, "store")), os.path.join(scratch, "cache")
        deltas = [delta for delta in (git.diff("", revision) if revision else ()) if layout.is_note_path(delta.path)]
        for delta, data in zip(deltas, git.blobs([delta.new for delta in deltas]), strict=True):
            if data and forgotten and delta.path.startswith("summaries/"):
                data = summary.without_erased(data, delta.path, forgotten)
            remembered = data and format.id_of(data, delta.path) not in forgotten
            if remembered and layout.is_plain_path(then.store, delta.path):
                write_file(then.store, delta.path, data)
        with Workspace(then, workspace.settings, revision=revision or "HEAD") as past:
            yield past
