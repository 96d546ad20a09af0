"""The one quiet line that shows the user that memory is at work: what was loaded, recalled and saved."""

from __future__ import annotations

import os

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.settings import Settings
from dotmem.store.store import PERSONAL
from dotmem.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dotmem.notes.note import Note
    from dotmem.notes.passage import Entry


TOO_MANY_RULES = (
    "Your rules no longer fit in `context_tokens`. List them with `dotmem search --type rule`, and drop some with "
    "`dotmem forget ID`."
)
_NAMED = 3
_NOUNS = {"rule": "rule", "lesson": "lesson", "todo": "open item", "conversation": "passage", "commit": "commit"}
_NOUNS |= {"doc": "document", "chapter": "handbook line"}


def tally(types: Sequence[str]) -> str:
    """Return how many there are of each kind, as in `2 rules, 1 lesson and 3 notes`."""
    nouns = [_NOUNS.get(each, "note") for each in types]
    *first, last = (count(nouns.count(noun), noun) for noun in (*_NOUNS.values(), "note") if noun in nouns)
    return f"{', '.join(first)} and {last}" if first else last


def loaded(told: Sequence[Entry]) -> str:
    return f"Loaded {tally([note.type for note in told])}." if told else ""


def recalled(shown: Sequence[Entry]) -> str:
    from dotmem.recall.present import name_of

    names = list(dict.fromkeys(f"“{name_of(entry, 50)}”" for entry in shown))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return f"Recalled {', '.join(names[:_NAMED])}{more} (`dotmem stats --session last` says why)."


def take_saved(project: Project, settings: Settings) -> str:
    """Return what the worker has saved since the user was last told. Each new rule is named, with how to drop it."""
    if not os.path.exists(project.state.news):
        return ""
    from dotmem.project import announcement

    news = [line.partition(" ")[::2] for line in folders.read_lines(project.state.news)]
    folders.remove(project.state.news)
    not_saved = (announcement.WORTH_MOVING, announcement.WITHDRAWN, announcement.RETIRED, announcement.SUGGESTED)
    saved = [(kind, note_id) for kind, note_id in news if kind not in not_saved]
    sentences = [f"Saved {tally([kind for kind, _ in saved])}."] if saved else []
    for kind, note_id in news:
        if kind == announcement.WORTH_MOVING:
            sentences.append(announcement.suggest_moving(note_id))
        elif kind == announcement.WITHDRAWN:
            sentences.append(f"Withdrew the rule {note_id}, as you asked (`dotmem restore {note_id}` brings it back).")
        elif kind == announcement.RETIRED:
            sentences.append(f"Retired {note_id}, which no longer holds (`dotmem restore {note_id}` brings it back).")
        elif kind == announcement.SUGGESTED:
            from dotmem.hook import habit_reminders

            sentences.append(habit_reminders.offer(project, settings, note_id))
        elif kind in ("rule", PERSONAL) and (note := _find(project, settings, note_id)):
            sentences.append(_introduce(note))
    return " ".join(filter(None, sentences))


def _introduce(note: Note) -> str:
    from dotmem.notes.scope import Limits
    from dotmem.project import announcement

    what, choices = note.type, f"`dotmem forget {note.id}` drops it"
    if note.is_private:
        what, choices = f"private {what}", f"{announcement.how_to_share(note.id)}, and {choices}"
    elif note.origin:
        what += " for all your projects"
    described = ", ".join(filter(None, (what, Limits.of(note).describe())))
    return f"New {described}: “{one_line(note.title, 120)}” ({choices})."


def _find(project: Project, settings: Settings, note_id: str) -> Note | None:
    from dotmem.cache.catalog import Catalog
    from dotmem.cache.database import CacheError
    from dotmem.cache.sources.notes import Notes, PersonalNotes
    from dotmem.project import secrets

    rules = secrets.Rules(project, settings)
    for source in (Notes(rules), PersonalNotes(rules)):
        catalog = Catalog(source, timeout=0.5, read_only=True)
        try:
            if note := catalog.get(note_id):
                return note
        except CacheError:
            continue
    return None
