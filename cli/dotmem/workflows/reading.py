"""Opening a project's memory, and the reads that need more than its catalog."""

import copy
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dotmem import folders, settings
from dotmem.errors import BusyError, DotmemError, InputError
from dotmem.notes import dates, format, summary
from dotmem.recall.catalog import Entry
from dotmem.recall.context import start_context
from dotmem.recall.memory import Memory
from dotmem.recall.outline import CURRENT
from dotmem.recall.refresh import pages_touched
from dotmem.recall.search import Filters, Hit, search
from dotmem.recall.staleness import mark_stale
from dotmem.store import layout
from dotmem.store import project as projects
from dotmem.store.change import write_file
from dotmem.store.git import Git, GitError
from dotmem.store.project import Project


def open_memory(project: Project, *, watch: bool = False) -> Memory:
    layout.check_format(project.store)
    return Memory(project, settings.load(project.key), watch=watch)


def take_in_pages(memory: Memory) -> None:
    """Call before reading: text typed into a generated page is not a note until it has been taken in."""
    if memory.read(pages_touched):
        from dotmem.workflows.writer import writing

        # Reading goes on when writing cannot; the worker reports why.
        with suppress(BusyError, GitError, OSError), writing(memory, patience=1, index=False):
            pass


def next_context(memory: Memory) -> str:
    """What a new session would be told."""
    changed = memory.project.checkout().start_changed_files()()
    return memory.read(lambda catalog: start_context(catalog, changed_files=changed)[0])


def doubtful(memory: Memory) -> list[Entry]:
    """The current notes that the code no longer bears out, or that a later note disputes."""
    entries = mark_stale(memory.project, memory.read(lambda catalog: catalog.select(CURRENT)), seconds=3600)
    return [entry for entry in entries if entry.stale or entry.disputed_by]


def search_everywhere(query: str, filters: Filters, limit: int, offset: int, order: str) -> list[Hit]:
    hits = []
    for project in projects.all_projects():
        with suppress(DotmemError), open_memory(project) as memory:
            found = search(memory, query, filters, limit=offset + limit, order=order)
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
def as_of(memory: Memory, when: str) -> Iterator[Memory]:
    """Memory as it was at a date or a revision, in a scratch folder. What has since been forgotten stays forgotten."""
    if not when:
        yield memory
        return
    git = Git.of(memory.project.store)
    revision = _revision_at(git, when)
    forgotten = layout.read_ledger(memory.project.store, layout.FORGOTTEN)
    with tempfile.TemporaryDirectory(prefix="as-of-", dir=folders.private_dir(memory.project.cache)) as scratch:
        then = copy.copy(memory.project)
        then.store, then.cache = folders.private_dir(os.path.join(scratch, "store")), os.path.join(scratch, "cache")
        deltas = [delta for delta in (git.diff("", revision) if revision else ()) if layout.is_note_path(delta.path)]
        for delta, data in zip(deltas, git.blobs([delta.new for delta in deltas]), strict=True):
            if data and forgotten and delta.path.startswith("summaries/"):
                data = summary.without_erased(data, delta.path, forgotten)
            remembered = data and format.id_of(data, delta.path) not in forgotten
            if remembered and layout.is_plain_path(then.store, delta.path):
                write_file(then.store, delta.path, data)
        with Memory(then, memory.settings, revision=revision or "HEAD") as past:
            yield past
