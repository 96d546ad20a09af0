"""The worker: started by a hook, it writes up what is waiting, does the upkeep that is due, and exits."""

import os
import time
from contextlib import ExitStack, suppress

from dotmem import folders, paths
from dotmem.cache.catalog import Catalog
from dotmem.cache.index import model_files
from dotmem.capture import cursor as cursors
from dotmem.errors import BusyError, DotmemError
from dotmem.events.spool import Spool
from dotmem.operations import age, age_conversations, misdated, move, personal, purge, reflect, sync, take_over
from dotmem.project import schedule
from dotmem.project.announcement import WORTH_MOVING
from dotmem.project.background import reported
from dotmem.project.registry import Project
from dotmem.recall import renames, use
from dotmem.recall.briefing import check_ahead
from dotmem.recall.workspace import Workspace, open_workspace
from dotmem.store import locks
from dotmem.worker import habits, recorder
from dotmem.worker.drain import drain
from dotmem.writing.conversations import writing_conversations
from dotmem.writing.transaction import writing

TIMEOUT = 1800  # Seconds to wait for the worker that is running.
_MAX_NEWS = 100
SYNC_EVERY = 120  # Seconds.
_KEPT_DAYS = 30  # How long a session's private state is kept, in case it is resumed.


def work(project: Project) -> None:
    """Do all the work that is waiting.

    At most one worker runs and one waits. The one that waits will see whatever a third would have. Each first records
    what was said, since the one that runs may be waiting for a model.
    """
    with reported(project, recorder.NOT_KEPT), open_workspace(project) as workspace:
        recorder.record_all(workspace, index=False)
    with ExitStack() as turn:
        try:
            with locks.acquire(project.state.data, "next-worker", 0):
                turn.enter_context(locks.acquire(project.state.data, "worker", TIMEOUT))
        except BusyError:
            return
        with reported(project, "Notes were not written"), open_workspace(project) as workspace:
            _catch_up(workspace, everything=False)
            check_ahead(project, workspace.catalog)
            _upkeep(workspace)


def work_on_history(project: Project) -> None:
    """Index the project's commits and documents, unless another worker is at it. Notes do not wait for this."""
    with suppress(BusyError), locks.acquire(project.state.data, "history", 0), open_workspace(project) as workspace:
        _read_history(workspace)


def flush(workspace: Workspace) -> int:
    """Write up every waiting event, whether or not its turn is over, and return how many notes were written."""
    with locks.acquire(workspace.project.state.data, "worker", TIMEOUT):
        if workspace.project.conversations.exists():
            with writing_conversations(workspace, index=False):  # commits edits by hand
                pass
        written = _catch_up(workspace, everything=True)
    with locks.acquire(workspace.project.state.data, "history", TIMEOUT):
        _read_history(workspace)
    return written


def _read_history(workspace: Workspace) -> None:
    with reported(workspace.project, "The project's history was not read"):
        workspace.read_history()


def _catch_up(workspace: Workspace, *, everything: bool) -> int:
    with writing(workspace):  # This finishes any batch that a crash cut short.
        pass
    with reported(workspace.project, "The conversations from before the project moved were not taken over"):
        take_over.conversations(workspace)
    with reported(workspace.project, "A purge was not finished"):
        purge.finish(workspace)
    with reported(workspace.project, "Notes with future dates were not put in order"):
        misdated.mark(workspace)
    before = {catalog: catalog.last_key() for catalog in workspace.library.of_rules}
    written = drain(workspace, everything=everything)
    with reported(workspace.project, "Reflection failed"):
        written += reflect.on_queued(workspace)
    _leave_news(workspace, before)
    renames.record(workspace)
    with reported(workspace.project, "The record of use was not summed"):
        use.settle(workspace.project)
    with reported(workspace.project, "Your habits were not looked for"):
        habits.prepare(workspace)
    return written


def _leave_news(workspace: Workspace, last_keys: dict[Catalog, int]) -> None:
    """List the notes that this run has added, for the next hook to tell the user of."""
    added = [note for catalog, key in last_keys.items() for note in catalog.added_after(key)]
    added = [note for note in added if not (note.updated or note.by_person)]
    if workspace.settings.notices and len(added) < _MAX_NEWS:  # more than that is a rebuild of the catalog
        lines = [f"{note.type} {note.id}" for note in added if note.type != "session"]
        lines += [f"{WORTH_MOVING} {note.id}" for note in move.worth_moving(workspace.project, added)]
        folders.append_lines(workspace.project.state.news, lines)


def _upkeep(workspace: Workspace) -> None:
    project, settings = workspace.project, workspace.settings
    if schedule.is_due(project, "upkeep"):
        schedule.mark_done(project, "upkeep")
        with suppress(DotmemError):  # `status` says why there is no model
            fetch_model(workspace)
        with reported(project, "Notes were not written"):
            drain(workspace, retry=True)  # dotmem may have been upgraded since a batch failed.
        if settings.auto_age and settings.observer != "off":
            with reported(project, "Aging failed"):
                age.age(workspace, automatic=True)
        with reported(project, "Old conversations were not put away"):
            age_conversations.expire(workspace)
            if settings.auto_age:
                age_conversations.age(workspace)
        with reported(project, "Housekeeping failed"):
            _housekeeping(workspace)
    if settings.auto_sync and sync.is_worthwhile(project, SYNC_EVERY):
        with reported(project, "Automatic sync failed"):
            sync.sync(workspace, background=True)
    if settings.auto_sync and not settings.read_only and project.personal.exists():
        with reported(project, "Automatic sync of personal memory failed"), personal.opened() as own:
            if sync.is_worthwhile(own.project, SYNC_EVERY):
                sync.sync(own, background=True)


def fetch_model(workspace: Workspace, *, progress: bool = False) -> None:
    """Download the embedding model if it is not here yet, and keep the reason if that fails."""
    name = workspace.settings.embedding_model
    try:
        model_files.prepare(name, download=True, progress=progress)
    except DotmemError as error:
        folders.write_state(paths.model_problem(), {name: str(error)})
        raise
    workspace.index.update()


def _housekeeping(workspace: Workspace) -> None:
    project, now = workspace.project, time.time()
    Spool(project.state.spool).sweep(now - 3600)
    cursors.sweep(project, now - _KEPT_DAYS * schedule.DAY)
    for folder in (project.state.shown, project.state.routes):
        for path in (os.path.join(folder, name) for name in folders.list_dir(folder)):
            if os.path.getmtime(path) < now - _KEPT_DAYS * schedule.DAY:
                folders.remove(path)
    for name in folders.list_dir(project.state.cache):
        path = os.path.join(project.state.cache, name)
        if name.startswith(("as-of-", "import-")) and os.path.getmtime(path) < now - schedule.DAY:
            folders.sweep(path)
    with writing(workspace, index=False) as writer:
        writer.repo.pack()
    if project.conversations.exists():
        with writing_conversations(workspace, index=False) as writer:
            writer.repo.pack()
