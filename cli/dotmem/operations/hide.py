"""Forgetting a commit or a passage of a document. It is the project's own and stays where it is, so it is hidden."""

from dotmem.errors import NotFoundError
from dotmem.notes.passage import Passage
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.transaction import writing


def hide(workspace: Workspace, record: Passage) -> None:
    """Put a record's id among the forgotten ones. None of its words go into the store."""
    _write(workspace, Change("forget", f"Hide {record.id}, a {record.type}", by_person=True), {record.id}, set())


def unhide(workspace: Workspace, name: str) -> Passage | None:
    """Bring back the record that `name` is, or starts. Return None if no hidden record has that name."""
    hidden = [each for each in workspace.store.ledger(layout.FORGOTTEN) if name and each.startswith(name[:12])]
    if len(hidden) != 1 or not workspace.git.log("HEAD", "-1", f"--grep=^Hide {hidden[0]},"):
        return None
    _write(workspace, Change("restore", f"Stop hiding {hidden[0]}", by_person=True), set(), set(hidden))
    workspace.read_history()
    found = workspace.library.record(hidden[0])
    if not found:
        raise NotFoundError(f"{hidden[0]} is no longer hidden, but this checkout does not have it.")
    return found


def _write(workspace: Workspace, change: Change, added: set[str], removed: set[str]) -> None:
    with writing(workspace, index=False) as writer:
        change.files[layout.FORGOTTEN] = layout.ledger_bytes((writer.store.ledger(layout.FORGOTTEN) | added) - removed)
        writer.commit(change)
    workspace.refresh()
    workspace.index.update()
