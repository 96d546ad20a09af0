"""Tells the agent what the user keeps asking for, as a record, and offers it to the user as a rule."""

from contextlib import suppress

from dotmem.cache.database import CacheError
from dotmem.hook import late_handoff
from dotmem.hook.shown_log import ShownLog
from dotmem.project import habit_file, use_log
from dotmem.project.habit_file import COMMIT, EDIT, START, Listed
from dotmem.project.registry import Project
from dotmem.recall import present
from dotmem.settings import Settings
from dotmem.text import one_line, tokens

_WHEN = {START: "before any file was changed", EDIT: "after changing files", COMMIT: "after a commit"}


def record(project: Project, settings: Settings, shown: ShownLog, habit: Listed) -> str:
    """Return the text for the agent, unless the session has had it."""
    if habit.id in use_log.noise(project) or not (quotes := _quotes(project, settings, habit)):
        return ""
    text = present.framed(
        f"In {habit.sessions} sessions you were asked for the same thing, mostly {_WHEN[habit.moment]}: "
        f"{', '.join(quotes)}. The user has not made that a rule."
    )
    if not shown.claim({habit.id: tokens(text)}):
        return ""
    shown.log(use_log.HABIT, [(use_log.TOLD, habit.id, use_log.HABIT, tokens(text))])
    return text


def offer(project: Project, settings: Settings, habit_id: str) -> str:
    """Return the sentence for the user, unless the suggestion has gone meanwhile."""
    habit = next((each for each in habit_file.read(project) if each.id == habit_id), None)
    if not habit or not (quotes := _quotes(project, settings, habit)):
        return ""
    return (
        f"In {habit.sessions} sessions you asked something like {quotes[0]} (`dotmem accept {habit.id}` makes it a "
        f"rule, and `dotmem forget {habit.id}` dismisses it)."
    )


def _quotes(project: Project, settings: Settings, habit: Listed) -> list[str]:
    """Return those of a habit's quotes that are still in their conversations."""
    if not (passages := late_handoff.current_passages(project, settings)):
        return []
    quotes = []
    for place in habit.places:
        with suppress(CacheError, ValueError):
            passage_id, start, end = place.split(":")
            if (passage := passages.get(passage_id)) and passages.source.as_now(passage):
                quotes.append(f"“{one_line(passage.body[int(start) : int(end)], 160)}”")
    return quotes
