"""The worker: started by a hook, it writes up what is waiting, does the upkeep that is due, and exits."""

import os
import shutil
import time
from contextlib import ExitStack, suppress

from dotmem import folders
from dotmem.capture.spool import Spool
from dotmem.errors import BusyError, DotmemError
from dotmem.llm import accounts
from dotmem.observe.batch import carry_folder
from dotmem.recall import renames, told
from dotmem.recall.context import check_ahead
from dotmem.recall.engine import model
from dotmem.recall.memory import Memory
from dotmem.store import locks
from dotmem.store.project import Project
from dotmem.workflows import misdated, purge, reflect, schedule
from dotmem.workflows.background import reported
from dotmem.workflows.reading import open_memory
from dotmem.workflows.write_up import drain, retry_failed
from dotmem.workflows.writer import writing

PATIENCE = 1800  # seconds to wait for the worker before
SYNC_EVERY = 120
_KEPT_DAYS = 30  # what a session was told, in case it is resumed


def work(project: Project) -> None:
    """At most one worker runs and one waits. The one that waits will see whatever a third would have."""
    with ExitStack() as turn:
        try:
            with locks.held(project.data, "next-worker", 0):
                turn.enter_context(locks.held(project.data, "worker", PATIENCE))
        except BusyError:
            return
        with reported(project, "Notes were not written"), open_memory(project) as memory:
            _catch_up(memory, everything=False)
            memory.read(check_ahead, quick=True)
            _upkeep(memory)


def flush(memory: Memory) -> int:
    """Returns how many notes were written."""
    with locks.held(memory.project.data, "worker", PATIENCE):
        return _catch_up(memory, everything=True)


def _catch_up(memory: Memory, *, everything: bool) -> int:
    with writing(memory):  # first of all finishes a batch that a crash cut short, which is still in the spool
        pass
    with reported(memory.project, "A purge was not finished"):
        purge.finish(memory)
    with reported(memory.project, "Notes with future dates were not put in order"):
        misdated.mark(memory)
    written = drain(memory, everything=everything)
    with reported(memory.project, "Reflection failed"):
        written += reflect.on_queued(memory)
    memory.read(renames.record, quick=True)
    return written


def _upkeep(memory: Memory) -> None:
    from dotmem.workflows import age, sync

    project, settings = memory.project, memory.settings
    if schedule.is_due(project, "upkeep"):
        schedule.mark_done(project, "upkeep")
        with suppress(DotmemError):  # `status` says why there is no model
            fetch_model(memory)
        with reported(project, "Notes were not written"):
            retry_failed(memory)
        if settings.auto_age and settings.observer != "off":
            with reported(project, "Aging failed"):
                age.age(memory, automatic=True)
        with reported(project, "Housekeeping failed"):
            _housekeeping(memory)
    if settings.auto_sync and sync.is_worthwhile(project, SYNC_EVERY):
        with reported(project, "Automatic sync failed"):
            sync.sync(memory, background=True)


def model_problem_path() -> str:
    return os.path.join(folders.cache_dir(), "model-problem.json")


def fetch_model(memory: Memory, *, progress: bool = False) -> None:
    """Download the embedding model if it is not here yet, and keep the reason if that fails."""
    name = memory.settings.embedding_model
    try:
        model.prepare(name, download=True, progress=progress)
    except DotmemError as error:
        folders.write_state(model_problem_path(), {name: str(error)})
        raise
    memory.index()


def _housekeeping(memory: Memory) -> None:
    project, now = memory.project, time.time()
    Spool(project.data).sweep(now - 3600)
    for folder in (told.folder_of(project), carry_folder(project), accounts.folder_of(project)):
        for path in (os.path.join(folder, name) for name in folders.list_dir(folder)):
            if os.path.getmtime(path) < now - _KEPT_DAYS * schedule.DAY:
                folders.remove(path)
    for name in folders.list_dir(project.cache):
        path = os.path.join(project.cache, name)
        if name.startswith(("as-of-", "import-")) and os.path.getmtime(path) < now - schedule.DAY:
            shutil.rmtree(path, ignore_errors=True)
    with writing(memory, index=False) as writer:
        writer.repo.pack()
