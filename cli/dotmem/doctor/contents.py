"""Notes at each stage: waiting as events, half written, in their files, and in the cache."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from dotmem.cache.catalog import Catalog, OutdatedError
from dotmem.cache.index import index
from dotmem.cache.index.document import IndexDamagedError
from dotmem.doctor.context import CheckContext, Finding
from dotmem.events.spool import ABANDONED, MAX_EVENTS, Spool, load
from dotmem.notes import dates
from dotmem.observe import kept_batches
from dotmem.project import health
from dotmem.project.schedule import DAY
from dotmem.project.secrets import redactor_for
from dotmem.store import layout
from dotmem.store.change import Journal
from dotmem.text import count
from dotmem.worker import main
from dotmem.writing import hand_edits
from dotmem.writing.transaction import writing


def cache(context: CheckContext) -> Iterator[Finding]:
    try:
        with closing(Catalog(context.project, context.settings, create=False, timeout=5)) as catalog:
            if (verdict := catalog.column("PRAGMA integrity_check(1)")[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            entries = catalog.select("1")
            index.check(Path(catalog.engine_folder()))
        yield Finding("ok", f"intact, with {count(len(entries), 'note')}")
    except OutdatedError:
        yield Finding("ok", "will be built at the next search")
    except (sqlite3.Error, OSError, IndexDamagedError) as error:
        yield Finding("problem", "damaged", [context.project.cache, str(error)], repair=context.workspace.rebuild)


def journal(context: CheckContext) -> Iterator[Finding]:
    def finish() -> None:
        with writing(context.workspace, timeout=10) as writer:
            writer.journal.end()  # one that could be read has been played by now

    if context.is_held("store") or not os.path.exists(Journal(context.project.data).path):
        yield Finding("ok", "no change was left half done")
    else:
        yield Finding("problem", "a change was left half done", repair=finish)


def spool(context: CheckContext) -> Iterator[Finding]:
    sessions = Spool(context.project.data).sessions().values()
    waiting = count(sum(map(len, sessions)), "event")
    if context.is_held("worker"):
        yield Finding("ok", f"a worker is writing up {waiting}")
        return
    flush = None if context.failed & {"git", "settings", "history", "locks"} else partial(_flush, context)
    if kept := kept_batches.kept(context.project):
        advice = "Nothing is lost. `dotmem flush` tries again, and so does dotmem each day, with no model."
        details = [*kept[:10], f"The cause is in {health.log_path(context.project)}"]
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
    purged = layout.read_ledger(store, layout.PURGED)
    held = {
        path: why for path in context.repo.status() if (why := hand_edits.block_reason(store, path, redactor, purged))
    }
    entries = context.workspace.read(lambda catalog: catalog.select("n.problem != '' AND NOT +n.aged", order="n.path"))
    unreadable = {entry.path: entry.problem for entry in entries if entry.path not in held}
    for files, fault in ((held, "held back from history"), (unreadable, "not fully understood")):
        if files:  # these are people's words, so nothing here rewrites them
            listing = [f".memory/{path}: {why}" for path, why in files.items()]
            yield Finding("warning", f"{count(len(files), 'file')} {fault}", listing, "Correct each in your editor.")
    if not (held or unreadable):
        yield Finding("ok", "all readable")


def background(context: CheckContext) -> Iterator[Finding]:
    failure = health.last_failure(context.project)
    if failure and time.time() - dates.epoch(failure["time"]) < DAY:
        details = [f"{failure['time']} {failure['message']}", f"The log is {health.log_path(context.project)}"]
        yield Finding("warning", "something failed in the last day", details)
    else:
        yield Finding("ok", "no failure in the last day")
