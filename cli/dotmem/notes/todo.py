"""Open work. A note of type `todo` is open until its `status` says otherwise."""

from dotmem.notes.note import Note

STATUS = "status"  # a frontmatter key
OPEN = "open"
DONE = "done"
DROPPED = "dropped"
STALE_DAYS = 30  # of the project's work since dotmem last wrote the item

_STILL_OPEN = ("", OPEN, "todo", "new", "pending", "doing", "started", "in progress", "wip", "blocked", "waiting")
_YES = ("true", "yes", "y", "x", "1")


def status(note: Note) -> str:
    """Return `open`, or the word with which the item was closed. People also write `done: true`."""
    keys = {key.strip().lower(): str(value).strip(" .\"'“”").lower() for key, value in note.extra.items()}
    if keys.get(DONE) in _YES:
        return DONE
    word = keys.get(STATUS, "").partition(" #")[0].replace("-", " ").replace("_", " ").strip()
    return OPEN if word in _STILL_OPEN else word
