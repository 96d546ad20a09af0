"""Keeping the mirror current, and telling the user when it has notes that the store has lost."""

from collections.abc import Sequence

from dotmem.notes import format
from dotmem.project import health
from dotmem.project import registry as projects
from dotmem.recall.workspace import Workspace
from dotmem.store import losses
from dotmem.store.losses import Losses
from dotmem.store.repo import Repo
from dotmem.text import count

ALARM = "The history of .memory was squashed, rewound or replaced"


def update(workspace: Workspace, rescued: Sequence[str] = ()) -> None:
    """Update the mirror, under the store's lock. `rescued` are commits that only a conflicted copy named."""
    repo = Repo(workspace.store)
    projects.remember(workspace.project)
    diverged = repo.mirror.update(repo.git)
    repo.mirror.mark_lost(rescued)
    if not (diverged or rescued):
        return
    if missing := find_losses(workspace):
        health.record(
            workspace.project, ALARM, f"{describe(missing)}. `dotmem doctor --fix` mends that from the mirror."
        )
    else:
        repo.mirror.settle()


def find_losses(workspace: Workspace) -> Losses:
    """Return what the mirror has and the store should have. The mirror must be up to date."""
    repo, catalog = Repo(workspace.store), workspace.catalog
    catalog.refresh()
    if not repo.head():
        return Losses()
    redactor = workspace.redactor()
    with_file, listed = catalog.ids_with_files(), catalog.summarized_ids()
    removed = workspace.removed_notes()
    present = losses.Present(
        ids=with_file | listed,
        # The catalog keeps an aged note that history has lost until it is rebuilt, so it cannot be asked.
        unresolved=listed - with_file - removed.aged - removed.removed,
        departed=removed,
        is_safe=lambda data: not redactor.find(format.to_text(data)),
    )
    return losses.find(repo.mirror, present)


def describe(missing: Losses) -> str:
    parts = []
    if missing.files or missing.aged:
        parts.append(f"{count(missing.count() or len(missing.aged), 'note')} went missing")
    if missing.purged:
        parts.append("a purge was undone")
    return " and ".join(parts)
