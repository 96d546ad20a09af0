"""Batches that could not be written up, kept in the project's data folder until a retry succeeds.

Each is one JSON file, `failed/SESSION/NAME`. It has the keys of a session's carried state, so `assemble` reads it
in the same way. Its `events` and `drafts` come from redacted text. Its `raw` events are there only if redaction failed.
"""

import os
from dataclasses import asdict
from typing import Any

from dotmem import folders
from dotmem.events.event import Event
from dotmem.observe.batch import Batch, WriteUp
from dotmem.project.registry import Project


def path_for(project: Project, session: str, first_event: str) -> str:
    """Return where to keep a batch. It is named for its first spool file, so a crash cannot keep it twice."""
    return os.path.join(project.state.failed_batches, session, os.path.basename(first_event) + ".json")


def kept(project: Project) -> list[str]:
    """Return the path of every kept batch, each session's in the order in which they were kept."""
    paths = []
    for session in folders.list_dir(project.state.failed_batches):
        folder = os.path.join(project.state.failed_batches, session)
        paths += [os.path.join(folder, name) for name in folders.list_dir(folder)]
    return sorted(paths, key=lambda path: folders.read_state(path).get("number", 0))


def keep_redacted(project: Project, path: str, batch: Batch, result: WriteUp | None, *, temporary: bool) -> None:
    """Keep a redacted batch, with the observer's drafts so that no model is paid for them again."""
    state: dict[str, Any] = {"events": [vars(event) for event in batch.events], "start": batch.start}
    state |= {"echoes": batch.seen_secrets, "parts": batch.parts, "temporary": temporary}
    if result:
        state["drafts"] = [asdict(draft) for draft in result.drafts]
        state["closed"] = result.closed
    _keep(project, path, state)


def keep_raw(project: Project, path: str, events: list[Event], carried: str, *, temporary: bool) -> None:
    """Keep events that could not be redacted, after the state that the session carried."""
    raw = [vars(event) for event in events]
    _keep(project, path, folders.read_state(carried) | {"raw": raw, "temporary": temporary})


def _keep(project: Project, path: str, state: dict[str, Any]) -> None:
    last = max((folders.read_state(other).get("number", 0) for other in kept(project)[-1:]), default=0)
    folders.write_state(path, state | {"number": last + 1})
