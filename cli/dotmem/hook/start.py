"""A session's start: check the files, tell the agent what memory holds, and tell the user what went wrong."""

import os
import sys
import time
from contextlib import suppress

from dotmem import folders, processes
from dotmem.cache.catalog import Catalog
from dotmem.cache.database import CacheError
from dotmem.cache.handbook_catalog import ChapterInfo, HandbookCatalog
from dotmem.cache.sources.handbook import Chapters
from dotmem.cache.sources.notes import Notes, PersonalNotes
from dotmem.errors import FormatError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import MAX_EVENTS, Spool, kind_of, safe_name
from dotmem.hook import late_handoff, notices
from dotmem.hook.shown_log import ShownLog
from dotmem.notes.note import Note
from dotmem.project import announcement, explained_files, health, schedule, secrets, terminals, use_log
from dotmem.project.registry import Project
from dotmem.project.reminder_files import may_have_moved
from dotmem.project.waiting import has_waiting_turns
from dotmem.recall import new_rules
from dotmem.recall.briefing import CLIENT_CAP, Briefing, Situation, Sources, briefing
from dotmem.settings import Settings
from dotmem.store import layout
from dotmem.text import tokens

MAX_FILES = 1500  # read while the agent waits, lessons and the newest first; the worker reads the rest
MAX_CHAPTERS = 15  # the same, for chapters, which are much longer
CATCH_UP = 5.0  # seconds to wait for what needs the store's git; the worker finishes the rest
HANDOVER = 2.0  # seconds to wait for the notes of a session that has only just ended
_HABIT_TOKENS = 250


def start_session(project: Project, settings: Settings, event: Event) -> tuple[str, str, bool]:
    """Return text for the model, a line for the user, and whether the worker has anything to do."""
    shown = ShownLog(project, event)
    if event.kind == kinds.SUBAGENT_START:
        known = _inherited(project, event.session, shown) if event.text == "fork" else ()
        situation = Situation(known=known, is_subagent=True, agent=event.agent)
        return _brief(project, settings, _sources(project, settings)[0], shown, situation).text, "", False
    changed_files = project.checkout().start_changed_files()  # git works on this meanwhile
    _await_handover(project)
    sources, is_settled = _sources(project, settings)
    situation = _situation(project, sources.notes, event, shown)
    situation = situation._replace(changed_files=changed_files(), agent=event.agent)
    told = _brief(project, settings, sources, shown, situation)
    unwritten = _close_open_turns(project, event)
    if event.text not in ("resume", "compact"):
        late_handoff.expect(project, event, unwritten, situation)
    has_work = bool(unwritten) or has_waiting_turns(project) or not is_settled or explained_files.is_behind(project)
    has_work = has_work or may_have_moved(project) or schedule.anything_due(project, settings)
    return told.text, _notice(project, settings, event.agent, told), has_work


def brief_again(project: Project, settings: Settings, event: Event) -> str:
    """Return the briefing for a session that was compacted some time ago, and is in the middle of its work."""
    sources, _ = _sources(project, settings, may_wait=False)
    shown = ShownLog(project, event)
    shown.add("compacted", {"": 0})
    return _brief(project, settings, sources, shown, Situation(compacted=event.session, agent=event.agent)).text


def has_room(context: str, settings: Settings) -> bool:
    """Return True if a briefing leaves room for the record of a habit."""
    return tokens(context) + _HABIT_TOKENS <= min(settings.context_tokens, CLIENT_CAP)


def _notice(project: Project, settings: Settings, agent: str, told: Briefing) -> str:
    sentences = [health.take_notice(project), announcement.take(project, settings)]
    sentences.append(announcement.take_of_observer(agent, settings))
    rules = [note for note in told.told if isinstance(note, Note) and note.type == "rule"]
    sentences += new_rules.describe(new_rules.take(project, rules))
    if told.rules_overflow:
        sentences.append(notices.TOO_MANY_RULES)
    if settings.notices:
        sentences += [notices.loaded(told.told), notices.take_saved(project, settings)]
    return " ".join(filter(None, sentences))


def _sources(project: Project, settings: Settings, *, may_wait: bool = True) -> tuple[Sources, bool]:
    """Bring the catalogs up to date as far as there is time. Return them, and whether the worker has seen it all."""
    catalog = Catalog(Notes(secrets.Rules(project, settings)), timeout=1, max_files=MAX_FILES)
    is_settled = False
    with suppress(CacheError):  # A writer is at work or the disk is full, and what was last finished will do.
        is_complete = catalog.refresh_hastily()
        if may_wait and is_complete and (catalog.needs_history() or catalog.page_changed()):
            _catch_up(project)
        else:
            is_settled = _is_indexed(catalog)
    personal = _personal(project, settings)
    chapters, is_handbook_settled = _chapters(project, settings)
    sources = Sources(catalog, late_handoff.current_passages(project, settings), personal, chapters)
    return sources, is_settled and is_handbook_settled and (not personal or _is_indexed(personal))


def _is_indexed(catalog: Catalog | HandbookCatalog) -> bool:
    return catalog.generation() == folders.read_line(catalog.store.state.settled)


def _personal(project: Project, settings: Settings) -> Catalog | None:
    """Return the catalog of personal memory, brought up to date, if the user has any."""
    if not project.personal.exists():
        return None
    personal = Catalog(PersonalNotes(secrets.Rules(project, settings)), timeout=1, max_files=MAX_FILES)
    try:
        personal.refresh()
    except (CacheError, FormatError):  # the project's own memory is still worth telling
        return None
    return personal


def _chapters(project: Project, settings: Settings) -> tuple[list[ChapterInfo], bool]:
    """Return the handbook's table of contents, and whether the worker has seen all of the handbook."""
    if not os.path.isdir(project.store.file(layout.HANDBOOK)):
        return [], True
    handbook = HandbookCatalog(Chapters(secrets.Rules(project, settings)), timeout=1, max_files=MAX_CHAPTERS)
    chapters, is_settled = [], False
    with suppress(CacheError):  # a writer is at work, and what was last finished will do
        is_settled = handbook.refresh_hastily() and _is_indexed(handbook)
    with suppress(CacheError):
        chapters = handbook.contents()
    return chapters, is_settled


def _situation(project: Project, catalog: Catalog, event: Event, shown: ShownLog) -> Situation:
    if event.text == "compact":
        shown.add("compacted", {"": 0})
        return Situation(compacted=event.session)
    if event.text == "resume":  # it still has in view what it was told, and its own work
        known = {*shown.listed, *shown.reminded, *(note.id for note in catalog.of_session(event.session))}
        return Situation(known=known, resumed=event.session)
    if event.text == "fork" and (parent := terminals.last_session(project)):
        return Situation(known=_inherited(project, parent, shown), resumed=parent)
    previous = terminals.last_session(project) if event.text == "clear" else ""
    return Situation(previous=previous, busy=terminals.running_elsewhere(project))


def _inherited(project: Project, parent: str, shown: ShownLog) -> set[str]:
    """Return the ids of what a fork has in view because its parent was told of it, and list them as its own."""
    told = ShownLog(project, Event(kinds.START, session=parent))
    known = {*told.listed, *told.reminded}
    shown.add("listed", dict.fromkeys(known, 0))
    return known


def _brief(project: Project, settings: Settings, sources: Sources, shown: ShownLog, situation: Situation) -> Briefing:
    """Return the briefing. The hasty refresh may have missed an edit to an old note, so those told are checked."""
    told = briefing(project, settings, sources, situation)
    filed = [note for note in told.told if isinstance(note, Note) and not (note.aged or note.origin)]
    if any(layout.stamp(project.store.file(note.path)) != note.stamp for note in filed):
        with suppress(CacheError):
            sources.notes.refresh()
        told = briefing(project, settings, sources, situation)
    shown.add("listed", dict.fromkeys(told.considered, 0))
    logged = [(use_log.TOLD, entry.id, entry.type, told.costs[entry.id]) for entry in told.told]
    shown.log(use_log.START, logged, told.text)
    return told


def _catch_up(project: Project) -> None:
    """Do the part of a start that needs the store's git, in a process of its own so that one limit covers it all."""
    command = [sys.executable, "-E", "-P", "-m", "dotmem.hook.catch_up", project.root]
    processes.output_or_none(processes.start(command, CATCH_UP))


def _close_open_turns(project: Project, start: Event) -> list[str]:
    """End every waiting turn, and return the names of the sessions that have events waiting.

    Nothing tells a killed session from a busy one, and an early batch does a busy one no harm.
    """
    spool = Spool(project.state.spool)
    sessions = spool.sessions()
    own = safe_name(start.session)
    if own in sessions and kind_of(sessions[own][-1]) == kinds.PROMPT:  # Copilot's first prompt can overtake its start.
        del sessions[own]
    for session, paths in sessions.items():
        if kind_of(paths[-1]) not in kinds.BOUNDARIES and len(paths) < MAX_EVENTS:
            spool.append(Event(kinds.CHECKPOINT, session=session))
    return list(sessions)


def _await_handover(project: Project) -> None:
    deadline = time.monotonic() + HANDOVER
    closing = [
        paths[-1]
        for paths in Spool(project.state.spool).sessions().values()
        if kind_of(paths[-1]) in (kinds.END, kinds.COMPACT)
    ]
    for path in closing:
        try:
            while abs(time.time() - os.path.getmtime(path)) < 10 and time.monotonic() < deadline:
                time.sleep(0.02)
        except FileNotFoundError:
            continue
