"""Writing a scratch project's handbook as dotmem itself does."""

from dotmem.notes.chapter import DECISIONS, Chapter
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


def lines_in(shop):
    """Return the words of each line, by the name of its chapter's file."""
    chapters = {path.name: Chapter.read(path.name, path.read_bytes()) for path in shop.store.glob("handbook/*")}
    return {name: [line.text for line in chapter.lines] for name, chapter in chapters.items()}


def retype(shop, old, new, name="payment-retries.md"):
    """Change a chapter as a person would, in an editor."""
    file = shop.store / "handbook" / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
