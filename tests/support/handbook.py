"""Writing a scratch project's handbook as dotmem itself does."""

from dotmem.notes.chapter import DECISIONS
from dotmem.store.change import Change
from dotmem.writing.handbook import Handbook
from dotmem.writing.transaction import writing


def edit(shop, action, subject="Edit the handbook"):
    """Call `action` with the handbook, commit what it did, and return its result."""
    with shop.workspace() as workspace, writing(workspace) as writer:
        handbook, change = Handbook(writer.store, writer.redactor), Change("observe", subject)
        result = action(handbook)
        handbook.put_into(change)
        writer.commit(change)
    return result


def add_line(shop, text, *cites, title="Payment retries", section=DECISIONS, date="2026-12-30", replaces=()):
    """Commit one line, and return its id."""

    def add(handbook):
        handbook.start(title, f"before changing {title.lower()}")
        return handbook.add(title, section, text, cites or ["a1b2c3d"], date, replaces).id

    return edit(shop, add, f"Write in the handbook: {text}")
