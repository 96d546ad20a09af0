"""A session's start: check the files, tell the agent what memory holds, and tell the user what went wrong."""

import os
import sqlite3
import sys
import time

from dotmem import folders, processes
from dotmem.cache import catalog as catalogs
from dotmem.cache.catalog import Catalog
from dotmem.cache.scan import pages_touched, refresh
from dotmem.cache.witness import Witness
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import MAX_EVENTS, Spool, kind_of
from dotmem.hook.reminder_files import may_have_moved
from dotmem.hook.shown_log import ShownLog
from dotmem.project import health, schedule
from dotmem.project.registry import Project
from dotmem.recall.context import start_context
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MOST_FILES = 1500  # read while the agent waits, lessons and the newest first; the worker reads the rest
CATCH_UP = 5.0  # seconds to wait for what needs the store's git; the worker finishes the rest
HANDOVER = 2.0  # seconds to wait for the write-up of a session that has only just ended


def start_session(project: Project, settings: Settings, event: Event, witness: Witness) -> tuple[str, str, bool]:
    """Returns text for the model, a line for the user, and whether the worker has anything to do."""
    subagent = event.kind == kinds.SUBAGENT_START
    changed_files = list if subagent else project.checkout().start_changed_files()
    if not subagent:
        _await_handover(project)
    try:
        context, behind = _context(project, settings, event, witness, changed_files)
    except sqlite3.Error as error:
        if not catalogs.is_damage(error):
            raise catalogs.explain(project, error) from None
        catalogs.discard(project)
        context, behind = _context(project, settings, event, witness, list)
    if subagent:
        return context, "", False
    unwritten = _close_open_turns(project) or bool(folders.list_dir(os.path.join(project.data, "failed")))
    has_work = unwritten or behind or may_have_moved(project) or schedule.anything_due(project, settings)
    return context, health.take_notice(project), has_work


def _context(
    project: Project, settings: Settings, event: Event, witness: Witness, changed_files: "Callable[[], list[str]]"
) -> tuple[str, bool]:
    catalog = Catalog(project, settings, timeout=1)
    caught_up = True
    try:
        complete = refresh(catalog, most=MOST_FILES, asked=witness)
        if complete and (catalog.meta("needs_history") or pages_touched(catalog)):
            caught_up = _catch_up(project)
    except sqlite3.OperationalError as error:
        if catalogs.is_damage(error) or catalogs.explain(project, error) is error:
            raise
        # Otherwise a writer is at work or the disk is full, and what was last finished will do.
    told = ShownLog(project, event)
    if event.text == "compact":
        told.add("compacted", {"": 0})
    context, considered = start_context(
        catalog,
        changed_files=changed_files(),
        own_session=event.session if event.text == "compact" else "",
        known=_known(catalog, event, told) if event.text == "resume" else (),
        lessons_only=event.kind == kinds.SUBAGENT_START,
    )
    told.add("listed", dict.fromkeys(considered, 0))
    return context, not caught_up or catalog.meta("generation") != catalog.meta("settled")


def _known(catalog: Catalog, event: Event, told: ShownLog) -> set[str]:
    """What a resumed session has in view: what it was told, and its own work."""
    return {
        *told.listed,
        *told.reminded,
        *catalog.column("SELECT id FROM notes WHERE session = ? AND session != ''", event.session),
    }


def _catch_up(project: Project) -> bool:
    """Do the part of a start that needs the store's git, and return whether it was finished in time.

    It runs in a process of its own, so that one limit covers every git call. The journal makes killing it safe.
    """
    command = [sys.executable, "-E", "-P", "-m", "dotmem.hook.catch_up", project.root]
    return processes.output_or_none(processes.start(command, CATCH_UP)) is not None


def _close_open_turns(project: Project) -> bool:
    """Nothing tells a killed session from a busy one, and an early batch does a busy one no harm."""
    spool = Spool(project.data)
    sessions = spool.sessions()
    for session, paths in sessions.items():
        if kind_of(paths[-1]) not in kinds.BOUNDARIES and len(paths) < MAX_EVENTS:
            spool.append(Event(kinds.CHECKPOINT, session=session))
    return bool(sessions)


def _await_handover(project: Project) -> None:
    deadline = time.monotonic() + HANDOVER
    closing = [
        paths[-1]
        for paths in Spool(project.data).sessions().values()
        if kind_of(paths[-1]) in (kinds.END, kinds.COMPACT)
    ]
    for path in closing:
        try:
            while abs(time.time() - os.path.getmtime(path)) < 10 and time.monotonic() < deadline:
                time.sleep(0.02)
        except FileNotFoundError:
            continue
