"""Notes at each stage: waiting as events, half written, in their files, and in the cache."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from dotmem.cache.database import CacheError
from dotmem.cache.index import index
from dotmem.cache.index.document import IndexDamagedError
from dotmem.cache.library import Library
from dotmem.capture import cursor as cursors
from dotmem.doctor.context import CheckContext, Finding
from dotmem.events.spool import ABANDONED, MAX_EVENTS, Spool, load
from dotmem.notes import dates
from dotmem.project import health
from dotmem.project.schedule import DAY
from dotmem.project.secrets import Rules, redactor_for
from dotmem.store import layout
from dotmem.text import count
from dotmem.worker import main
from dotmem.writing import hand_edits
from dotmem.writing.transaction import writing


def cache(context: CheckContext) -> Iterator[Finding]:
    project = context.project
    counts = []
    try:
        for catalog in Library(Rules(project, context.settings), project.store, timeout=5, read_only=True).all:
            with closing(catalog):
                counts.append(catalog.check())
        for folder in Path(project.state.index).glob(Path(project.state.search_index("*")).name):
            index.check(folder)
    except (CacheError, OSError, IndexDamagedError) as error:
        details = [project.state.cache, str(error.__cause__ or error)]
        yield Finding("problem", "damaged", details, repair=context.workspace.rebuild)
        return
    notes, passages, *_ = counts
    if notes is None or passages is None:
        yield Finding("ok", "will be built at the next search")
    else:
        yield Finding("ok", f"intact, with {count(notes, 'note')} and {count(passages, 'passage')}")


def journal(context: CheckContext) -> Iterator[Finding]:
    workspaces = (context.workspace, context.workspace.conversations())
    unfinished = [workspace for workspace in workspaces if os.path.exists(workspace.store.state.journal)]

    def finish() -> None:
        for workspace in unfinished:
            with writing(workspace, timeout=10) as writer:
                writer.journal.end()  # one that could be read has been played by now

    if context.is_held("store") or context.is_held("worker") or not unfinished:
        yield Finding("ok", "no change was left half done")
    else:
        yield Finding("problem", "a change was left half done", repair=finish)


def spool(context: CheckContext) -> Iterator[Finding]:
    sessions = Spool(context.project.state.spool).sessions().values()
    waiting = count(sum(map(len, sessions)), "event")
    if context.is_held("worker"):
        yield Finding("ok", f"a worker is writing up {waiting}")
        return
    flush = None if context.failed & {"git", "settings", "history", "locks"} else partial(_flush, context)
    if kept := cursors.failures(context.project):
        advice = "Nothing is lost. `dotmem flush` tries again, and so does dotmem each day, with no model."
        details = [f"The cause is in {context.project.state.log}"]
        yield Finding("warning", f"{count(len(kept), 'turn')} could not be written up", details, advice, flush)
    if any(len(paths) >= MAX_EVENTS for paths in sessions):
        yield Finding("problem", f"full, so new events are dropped; {waiting} waiting", repair=flush)
    elif damaged := sum(not load(path) for paths in sessions for path in paths):
        yield Finding("warning", f"{waiting} waiting, {damaged:,} of them damaged", repair=flush)
    elif any(time.time() - os.path.getmtime(paths[-1]) > ABANDONED for paths in sessions):
        yield Finding("warning", f"{waiting} waiting, some for over an hour", repair=flush)
    else:
        yield Finding("ok", f"{waiting} waiting")


def _flush(context: CheckContext) -> None:
    main.flush(context.workspace)


def notes(context: CheckContext) -> Iterator[Finding]:
    store, redactor = context.project.store, redactor_for(context.project, context.settings)
    purged = store.ledger(layout.PURGED)
    held = {
        path: why for path in context.repo.status() if (why := hand_edits.block_reason(store, path, redactor, purged))
    }
    context.workspace.catalog.refresh()
    notes = context.workspace.catalog.with_problems()
    unreadable = {note.path: note.problem for note in notes if note.path not in held}
    for files, fault in ((held, "held back from history"), (unreadable, "not fully understood")):
        if files:  # these are people's words, so nothing here rewrites them
            listing = [f".memory/{path}: {why}" for path, why in files.items()]
            yield Finding("warning", f"{count(len(files), 'file')} {fault}", listing, "Correct each in your editor.")
    if not (held or unreadable):
        yield Finding("ok", "all readable")


def background(context: CheckContext) -> Iterator[Finding]:
    failure = health.last_failure(context.project)
    if failure and time.time() - dates.epoch(failure["time"]) < DAY:
        details = [f"{failure['time']} {failure['message']}", f"The log is {context.project.state.log}"]
        yield Finding("warning", "something failed in the last day", details)
    else:
        yield Finding("ok", "no failure in the last day")
