"""Keeping the mirror current, and telling the user when it has notes that the store has lost."""

from collections.abc import Sequence

from dotmem.notes import format
from dotmem.recall.memory import Memory
from dotmem.store import health, history, losses
from dotmem.store import project as projects
from dotmem.store.losses import Losses
from dotmem.store.repo import Repo
from dotmem.store.secrets import gate_for
from dotmem.text import count

ALARM = "The history of .memory was squashed, rewound or replaced"


def update(memory: Memory, rescued: Sequence[str] = ()) -> None:
    """Update the mirror, under the store's lock. `rescued` are commits that only a conflicted copy named."""
    repo = Repo(memory.project)
    projects.remember(memory.project)
    diverged = repo.mirror.update(repo.git)
    repo.mirror.mark_lost(rescued)
    if not (diverged or rescued):
        return
    if missing := find_losses(memory):
        health.record(memory.project, ALARM, f"{describe(missing)}. `dotmem doctor --fix` mends that from the mirror.")
    else:
        repo.mirror.settle()


def find_losses(memory: Memory) -> Losses:
    """Return what the mirror has and the store should have. The mirror must be up to date."""
    repo, catalog = Repo(memory.project), memory.refresh()
    if not repo.head():
        return Losses()
    gate = gate_for(memory.project, memory.settings)
    with_file = set(catalog.column("SELECT id FROM notes WHERE NOT aged"))
    listed = set(catalog.column("SELECT value FROM tags WHERE kind = 'source'"))
    departed = history.departures(repo.git, memory.project.cache)
    present = losses.Present(
        ids=with_file | listed,
        # The catalog keeps an aged note that history has lost until it is rebuilt, so it cannot be asked.
        unresolved=listed - with_file - departed.aged - departed.removed,
        departed=departed,
        is_safe=lambda data: not gate.find(format.to_text(data)),
    )
    return losses.find(repo.mirror, present)


def describe(missing: Losses) -> str:
    parts = []
    if missing.files or missing.aged:
        parts.append(f"{count(missing.count() or len(missing.aged), 'note')} went missing")
    if missing.purged:
        parts.append("a purge was undone")
    return " and ".join(parts)
