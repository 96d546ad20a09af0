"""Telling a session at its first prompt where the one before it stood, if that was not yet known at its start.

The last turn of a killed session is still in the spool when the next one starts, and only stored turns are shown. The
worker adds it to the conversation within seconds, with no model, which is sooner than anyone types a prompt.
"""

from __future__ import annotations

import os
import time

from dotmem import folders
from dotmem.errors import FormatError
from dotmem.events.event import Event
from dotmem.events.spool import safe_name
from dotmem.project.registry import Project
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dotmem.cache.passage_catalog import PassageCatalog
    from dotmem.recall.briefing import Situation


WAIT = 60  # seconds for which a later prompt may bring the handoff, if the worker was slower than the first


def _marker(project: Project, event: Event) -> str:
    return os.path.join(project.state.shown, f"{safe_name(event.session)}.handoff")


def expect(project: Project, event: Event, unwritten: list[str], situation: Situation) -> None:
    """Leave word for the first prompt, if a session that has ended still has events waiting."""
    if set(unwritten) - {safe_name(session) for session in (*situation.busy, event.session)}:
        state = {"previous": situation.previous, "busy": list(situation.busy), "time": time.time()}
        folders.write_state(_marker(project, event), state)


def current_passages(project: Project, settings: Settings) -> PassageCatalog | None:
    """Return the catalog of conversations as the worker left it, or None if there is none to read."""
    if not (settings.conversations and project.conversations.exists()):
        return None
    from dotmem.cache import database
    from dotmem.cache.passage_catalog import PassageCatalog
    from dotmem.cache.sources import conversations
    from dotmem.project import secrets

    source = conversations.Conversations(secrets.Rules(project, settings))
    passages = PassageCatalog(source, timeout=0.5, read_only=True)
    try:
        return passages if passages.is_current() else None
    except (database.CacheError, FormatError):
        return None


def take(project: Project, settings: Settings, event: Event) -> str:
    """Return the handoff that the session is still owed, if any."""
    marker = _marker(project, event)
    if not os.path.exists(marker):
        return ""
    state = folders.read_state(marker)
    text = _handoff(project, settings, event, state)
    if text or abs(time.time() - state.get("time", 0)) > WAIT:
        folders.remove(marker)
    return text


def _handoff(project: Project, settings: Settings, event: Event, state: dict[str, Any]) -> str:
    passages = current_passages(project, settings)
    if not passages or settings.context_types:  # as in the briefing
        return ""
    from dotmem.cache import catalog as catalogs
    from dotmem.cache import database, outline
    from dotmem.cache.sources import notes
    from dotmem.hook import shown_log
    from dotmem.project import secrets, use_log
    from dotmem.recall import handoff, present
    from dotmem.text import tokens

    catalog = catalogs.Catalog(notes.Notes(secrets.Rules(project, settings)), timeout=0.5, read_only=True)
    finder = handoff.Finder(project, outline.Outline(catalog, mine=True), passages, state.get("busy", ()))
    try:
        episode = finder.find(state.get("previous", "")).episode
    except database.CacheError:
        return ""
    if not episode or episode.session == event.session:
        return ""
    last = episode.passages[-1]
    shown = shown_log.ShownLog(project, event)
    if last.id in shown.listed or last.id in use_log.noise(project):
        return ""
    told = "\n  ".join([handoff.first_line(last), *handoff.describe(episode)])
    text = present.framed(f"{handoff.HEADING}:\n- {told}", [last])
    shown.log(use_log.START, [(use_log.TOLD, last.id, last.type, tokens(told))], text)
    return text
