"""Notes at each stage: waiting as events, half written, in their files, and in the cache."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from dotmem import folders
from dotmem.capture.spool import MAX_EVENTS, Spool, load
from dotmem.notes import dates
from dotmem.recall.catalog import Catalog, OutdatedError
from dotmem.recall.engine import segment
from dotmem.store import health, layout
from dotmem.store.change import Journal
from dotmem.store.secrets import gate_for
from dotmem.text import count
from dotmem.workflows import failed, hand_edits, worker
from dotmem.workflows.doctor.exam import Exam, Finding
from dotmem.workflows.schedule import DAY
from dotmem.workflows.write_up import ABANDONED
from dotmem.workflows.writer import writing


def cache(exam: Exam) -> Iterator[Finding]:
    try:
        with closing(Catalog(exam.project, exam.settings, create=False, patience=5)) as catalog:
            if (verdict := catalog.column("PRAGMA integrity_check(1)")[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            entries = catalog.select("1")
            _open_index(catalog.engine_folder())
        yield Finding("ok", f"intact, with {count(len(entries), 'note')}")
    except OutdatedError:
        yield Finding("ok", "will be built at the next search")
    except (sqlite3.Error, *segment.DAMAGE) as error:
        yield Finding("problem", "damaged", [exam.project.cache, str(error)], repair=exam.memory.rebuild)


def _open_index(folder: str) -> None:
    manifest = os.path.join(folder, segment.MANIFEST)
    if os.path.exists(manifest) and "check" not in folders.read_state(manifest):
        raise ValueError("the search index's manifest cannot be read")
    for entry in segment.read_manifest(folder)[1]:
        segment.Segment(folder, entry)


def journal(exam: Exam) -> Iterator[Finding]:
    def finish() -> None:
        with writing(exam.memory, patience=10) as writer:
            writer.journal.end()  # one that could be read has been played by now

    if exam.is_held("store") or not os.path.exists(Journal(exam.project.data).path):
        yield Finding("ok", "no change was left half done")
    else:
        yield Finding("problem", "a change was left half done", repair=finish)


def spool(exam: Exam) -> Iterator[Finding]:
    sessions = Spool(exam.project.data).sessions().values()
    waiting = count(sum(map(len, sessions)), "event")
    if exam.is_held("worker"):
        yield Finding("ok", f"a worker is writing up {waiting}")
        return
    flush = None if exam.failed & {"git", "settings", "history", "locks"} else partial(_flush, exam)
    if kept := failed.kept(exam.project):
        advice = "Nothing is lost. `dotmem flush` tries again, and so does dotmem each day, with no model."
        details = [*kept[:10], f"The cause is in {health.log_path(exam.project)}"]
        yield Finding("warning", f"{count(len(kept), 'turn')} could not be written up", details, advice, flush)
    if any(len(paths) >= MAX_EVENTS for paths in sessions):
        yield Finding("problem", f"full, so new events are dropped; {waiting} waiting", repair=flush)
    elif damaged := sum(not load(path) for paths in sessions for path in paths):
        yield Finding("warning", f"{waiting} waiting, {damaged:,} of them damaged", repair=flush)
    elif any(time.time() - os.path.getmtime(paths[-1]) > ABANDONED for paths in sessions):
        yield Finding("warning", f"{waiting} waiting, some for over an hour", repair=flush)
    else:
        yield Finding("ok", f"{waiting} waiting")


def _flush(exam: Exam) -> None:
    worker.flush(exam.memory)


def notes(exam: Exam) -> Iterator[Finding]:
    store, gate = exam.project.store, gate_for(exam.project, exam.settings)
    purged = layout.read_ledger(store, layout.PURGED)
    held = {path: why for path in exam.repo.status() if (why := hand_edits.objection(store, path, gate, purged))}
    entries = exam.memory.read(lambda catalog: catalog.select("n.problem != '' AND NOT +n.aged", order="n.path"))
    unreadable = {entry.path: entry.problem for entry in entries if entry.path not in held}
    for files, fault in ((held, "held back from history"), (unreadable, "not fully understood")):
        if files:  # these are people's words, so nothing here rewrites them
            listing = [f".memory/{path}: {why}" for path, why in files.items()]
            yield Finding("warning", f"{count(len(files), 'file')} {fault}", listing, "Correct each in your editor.")
    if not (held or unreadable):
        yield Finding("ok", "all readable")


def background(exam: Exam) -> Iterator[Finding]:
    failure = health.last_failure(exam.project)
    if failure and time.time() - dates.epoch(failure["time"]) < DAY:
        details = [f"{failure['time']} {failure['message']}", f"The log is {health.log_path(exam.project)}"]
        yield Finding("warning", "something failed in the last day", details)
    else:
        yield Finding("ok", "no failure in the last day")
