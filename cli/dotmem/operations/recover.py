"""Bringing back, from the mirror, the notes that a squash, a rewind or an older copy took from the store."""

from dotmem.notes import format
from dotmem.operations import purge, scrub
from dotmem.project import health
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, locks, rewrite
from dotmem.store.change import Change
from dotmem.store.losses import Losses
from dotmem.text import count
from dotmem.writing import backup
from dotmem.writing.transaction import Writer, writing


def missing_notes(workspace: Workspace) -> Losses:
    """Return what `recover` would bring back. This changes nothing in the store."""
    with locks.acquire(workspace.project.state.data, "store", 10):
        backup.update(workspace)
        return backup.find_losses(workspace)


def recover(workspace: Workspace) -> int:
    """Bring the missing notes back, and return how many there were."""
    purge.finish(workspace)  # another user of this folder may have purged a note that our mirror still has
    with writing(workspace) as writer:
        writer.update_mirror()
        missing = backup.find_losses(workspace)
        if missing.aged:
            rewrite.put_in_history(writer.git, writer.repo.branch(), missing.aged)
        if missing:
            writer.commit(_change(writer, missing))
            writer.tidy()
        if missing.purged:
            scrub.scrub(writer, missing.purged)
        writer.repo.mirror.settle()
        health.withdraw(workspace.project, backup.ALARM)
    return missing.count()


def _change(writer: Writer, missing: Losses) -> Change:
    """Return the change that brings the notes back.

    The ledgers come back too, so that no later merge revives what the lost commits forgot or purged.
    """
    files = {path: data for path, data in missing.files.items() if path not in writer.blocked}
    change = Change("recover", f"Recover {count(len(files), 'note')} from the mirror", files=dict(files))
    change.list_notes(format.read(data, path) for path, data in files.items())
    change.edit_ledger(writer.store, layout.FORGOTTEN, add=missing.forgotten | missing.purged)
    change.edit_ledger(writer.store, layout.PURGED, add=missing.purged)
    return change
