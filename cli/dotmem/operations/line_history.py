"""What the handbook's lines said before, from git's history and through the redactor."""

from collections.abc import Collection, Sequence

from dotmem.notes import dates
from dotmem.notes.passage import Passage
from dotmem.operations.revisions import Revision, difference
from dotmem.recall.workspace import Workspace
from dotmem.store import chapters, layout
from dotmem.store.chapters import Held, LineChange
from dotmem.store.eraser import Eraser


def revisions(workspace: Workspace, passage: Passage, limit: int) -> list[Revision]:
    """Return the revisions of a chapter, or of a line and of those that it replaced, newest first.

    They leave out the lines that have been forgotten since.
    """
    git, redactor = workspace.git, workspace.redactor()
    eraser = Eraser(workspace.store.ledger(layout.FORGOTTEN))
    found: list[Revision] = []
    followed = {passage.id}
    for commit in chapters.commits_about(git, [passage.path, passage.id]):
        changes = list(chapters.changes(git, [commit]))
        if passage.is_line:
            followed.update(old.line.id for each in changes if each.id in followed for old in _earlier(each, changes))
            sides = [(each.old, each.new) for each in changes if each.id in followed]
        else:
            sides = [(_within(each.old, passage.path), _within(each.new, passage.path)) for each in changes]
        old, new = (_text([pair[side] for pair in sides], eraser.ids) for side in (0, 1))
        if old or new:
            subject = eraser.clean_message(commit.message).partition("\n")[0]
            author, subject = map(redactor.redact, (commit.author, subject))
            lines = difference(redactor, old.encode(), new.encode())
            found.append(Revision(commit.sha, dates.parse(commit.date), author, subject, lines, withheld=False))
        if len(found) >= limit:
            break
    return found


def replaced(workspace: Workspace, lines: Sequence[Passage]) -> dict[str, list[str]]:
    """Return the words that each of some lines took the place of when it last changed, by its id."""
    git, redactor = workspace.git, workspace.redactor()
    forgotten, wanted = workspace.store.ledger(layout.FORGOTTEN), {line.id for line in lines}
    found: dict[str, list[str]] = {}
    for commit in chapters.commits_about(git, wanted) if wanted else ():
        changes = list(chapters.changes(git, [commit]))
        for each in changes:
            if each.id in wanted and each.new and not (each.old and each.old.line.text == each.new.line.text):
                earlier = [old.line for old in _earlier(each, changes) if not old.line.goes_with(forgotten)]
                found.setdefault(each.id, [redactor.redact(line.text) for line in earlier])
    return found


def _earlier(change: LineChange, beside: Sequence[LineChange]) -> list[Held]:
    """Return a line's own earlier version, or else the lines that went as it came and whose sources it took over."""
    if change.old or not change.new:
        return [change.old] if change.old else []
    cites = set(change.new.line.cites)
    return [each.old for each in beside if each.old and not each.new and cites.intersection(each.old.line.cites)]


def _within(held: Held | None, path: str) -> Held | None:
    return held if held and held.chapter.path == path else None


def _text(lines: Sequence[Held | None], forgotten: Collection[str]) -> str:
    return "\n".join(held.line.text for held in lines if held and not held.line.goes_with(forgotten))
