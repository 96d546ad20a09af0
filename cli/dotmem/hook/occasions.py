"""Tells, at next to no cost, whether an event is an occasion for a reminder. Most tool calls are none."""

from __future__ import annotations

import os

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.hook.trail import Trail
from dotmem.project import explained_files, habit_file
from dotmem.project.registry import Project
from dotmem.project.reminder_files import reminder_names
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dotmem.hook.reminder_items import Reminder


def remind(project: Project, config: Settings, event: Event, *, is_heard: bool) -> Reminder | None:
    """Return the reminder for an event, if any. The agent takes no context at one that is not heard."""
    if event.kind == kinds.PROMPT:
        return _at_prompt(project, config, event, is_heard=is_heard)
    if event.kind == kinds.TOOL and is_heard:
        return _at_tool_call(project, config, event)
    if event.kind in (kinds.ANSWER, kinds.ABORT, kinds.END) and not event.subagent:
        Trail(project, event).end()
    return None


def habit(project: Project, config: Settings, event: Event) -> str:
    """Return a record of what the user tends to ask for after such an event, if the session has not had it."""
    moment = _moment(event)
    if not (config.just_in_time and moment and (listed := habit_file.strongest(project, moment))):
        return ""
    from dotmem.hook.shown_log import ShownLog

    shown = ShownLog(project, event)
    if listed.id in shown.touched:
        return ""
    from dotmem.hook import habit_reminders

    shown.add("touched", {listed.id: 0})  # One that cannot be told must not slow every later call.
    return habit_reminders.record(project, config, shown, listed)


def _moment(event: Event) -> str:
    if event.subagent or event.scripted or event.failed:
        return ""
    if event.kind == kinds.START:
        return habit_file.START
    if event.action == kinds.EDIT:
        return habit_file.EDIT
    return habit_file.COMMIT if event.is_commit else ""


def _at_prompt(project: Project, config: Settings, event: Event, *, is_heard: bool) -> Reminder | None:
    from dotmem.hook import chatter
    from dotmem.hook.shown_log import ShownLog

    trail, shown = Trail(project, event), ShownLog(project, event)
    trail.start(event.transcript)
    shown.refill()
    if not is_heard or chatter.is_chatter(event.text):
        return None
    from dotmem.hook.reminders import Recall, first_of

    return first_of(Recall(project, config, event, shown, trail).at_prompt)


def _at_tool_call(project: Project, config: Settings, event: Event) -> Reminder | None:
    touched = _touched(project, event)
    trail = Trail(project, event)
    is_due, waiting = trail.step(event, touched)
    has_failed = event.action == kinds.RUN and event.failed
    with_notes = reminder_names(project, touched)
    with_commits = [] if trail.commits_told else explained_files.among(project, touched)
    if not (is_due or waiting or has_failed or with_notes or with_commits):
        return None
    from dotmem.hook.shown_log import ShownLog

    shown = ShownLog(project, event)
    with_notes = [name for name in with_notes if name not in shown.touched]
    with_commits = [path for path in with_commits if shown.has_plenty_left and path not in shown.explained]
    if not (is_due or waiting or has_failed or with_notes or with_commits):
        return None
    from dotmem.hook.reminders import Recall, first_of, joined

    recall = Recall(project, config, event, shown, trail)
    of_notes = first_of(
        lambda: recall.at_failure() if has_failed else None,
        lambda: recall.at_files(with_notes) if with_notes else None,
    )
    of_work = first_of(
        lambda: recall.in_mid_turn() if is_due else None,
        lambda: recall.of_episode(waiting) if waiting and not trail.has_told else None,
    )
    of_commit = first_of(lambda: recall.of_commit(waiting, with_commits) if waiting or with_commits else None)
    return joined(of_notes, of_work, of_commit)


def _touched(project: Project, event: Event) -> list[str]:
    """Return the project's files that a tool call names, also on a command line.

    The command is not parsed: any of its first words that names a file counts. A wrong guess costs only a reminder.
    """
    words = [word.strip("\"';") for word in event.text[:500].split()] if event.action == kinds.RUN else []
    files = [
        word
        for word in words[1:12]
        if "." in word and "\0" not in word and os.path.isfile(os.path.join(event.cwd, word))
    ]
    return [path for given in (*event.paths, *files) if (path := project.relative(given, event.cwd))]
