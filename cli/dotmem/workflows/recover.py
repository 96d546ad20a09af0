"""Bringing back, from the mirror, the notes that a squash, a rewind or an older copy took from the store."""

from dotmem.notes import format
from dotmem.recall.memory import Memory
from dotmem.store import health, layout, locks, losses
from dotmem.store.change import Change
from dotmem.store.losses import Losses
from dotmem.text import count
from dotmem.workflows import backup, purge
from dotmem.workflows.writer import Writer, writing


def missing_notes(memory: Memory) -> Losses:
    """Return what `recover` would bring back. This changes nothing in the store."""
    with locks.held(memory.project.data, "store", 10):
        backup.update(memory)
        return backup.find_losses(memory)


def recover(memory: Memory) -> int:
    """Bring the missing notes back, and return how many there were."""
    purge.finish(memory)  # another user of this folder may have purged a note that our mirror still has
    with writing(memory) as writer:
        writer.update_mirror()
        missing = backup.find_losses(memory)
        if missing.aged:
            losses.put_in_history(writer.git, writer.repo.branch(), missing.aged)
        if missing:
            writer.commit(_change(writer, missing))
            writer.tidy()
        if missing.purged:
            purge.scrub(writer, missing.purged)
        writer.repo.mirror.settle()
        health.withdraw(memory.project, backup.ALARM)
    return missing.count()


def _change(writer: Writer, missing: Losses) -> Change:
    """The ledgers come back too, so that no later merge revives what the lost commits forgot or purged."""
    store = writer.project.store
    files = {path: data for path, data in missing.files.items() if path not in writer.held}
    change = Change("recover", f"Recover {count(len(files), 'note')} from the mirror", files=dict(files))
    change.list_notes(format.read(data, path) for path, data in files.items())
    for ledger, ids in ((layout.FORGOTTEN, missing.forgotten | missing.purged), (layout.PURGED, missing.purged)):
        if ids:
            change.files[ledger] = layout.ledger_bytes(layout.read_ledger(store, ledger) | ids)
    return change
