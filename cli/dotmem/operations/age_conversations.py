"""Old conversations leave the work tree and stay searchable. Past `conversation_days`, they are erased for good."""

import time

from dotmem.notes import dates
from dotmem.operations import erase_said
from dotmem.project.schedule import DAY
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, said
from dotmem.store.change import Change
from dotmem.text import count
from dotmem.writing.conversations import retention_cutoff, writing_conversations


def age(workspace: Workspace, *, dry_run: bool = False) -> list[str]:
    """Take the files of old conversations out of the work tree, and return their ids."""
    if not workspace.passages.store.exists():
        return []
    cutoff = dates.iso(max(0, time.time() - workspace.settings.summarize_after_days * DAY))
    with writing_conversations(workspace) as writer:
        due = []
        for each in writer.workspace.passages.conversations():
            if not each.aged and each.last_said <= cutoff and each.path not in writer.blocked:
                due.append(each)
        ids = [each.id for each in due]
        if due and not dry_run:
            change = Change("age", f"Age {count(len(due), 'conversation')}", [f"- {each.path}" for each in due])
            change.files = dict.fromkeys(each.path for each in due)
            change.edit_ledger(writer.store, layout.AGED, add=ids)
            writer.commit(change)
        return ids


def expire(workspace: Workspace, *, dry_run: bool = False) -> list[str]:
    """Purge the conversations in which nothing has been said for `conversation_days`, and return their ids."""
    cutoff = retention_cutoff(workspace.settings)
    if not (cutoff and workspace.passages.store.exists()):
        return []
    last_said: dict[str, str] = {}
    for version in said.fullest_versions(workspace.conversations().git):
        conversation_id = version.about.id
        for part in version.parts:
            last_said[conversation_id] = max(part.time, last_said.get(conversation_id, ""))
    expired = sorted(conversation_id for conversation_id, latest in last_said.items() if latest < cutoff)
    if expired and not dry_run:
        erase_said.purge(workspace, set(expired))
    return expired
