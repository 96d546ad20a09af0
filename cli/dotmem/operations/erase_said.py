"""Taking conversations, or passages of them, out of the private store: into its history, or for good.

An id here is a conversation's, a part's or a passage's. As with notes, a purge commits its tombstones first, and
`scrub` then makes history agree with them, so it can be repeated after a crash or a stale clone's push.
"""

import os
from collections.abc import Collection, Sequence

from dotmem import folders
from dotmem.cache import database
from dotmem.errors import DotmemError, InputError
from dotmem.notes import conversation as conversations
from dotmem.notes import passages
from dotmem.notes.conversation import Conversation
from dotmem.notes.mentions import cited
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, rewrite, said, set_aside
from dotmem.store.change import Change
from dotmem.writing.conversations import load, put_file, writing_conversations
from dotmem.writing.transaction import Writer


def forget(workspace: Workspace, name: str, note_ids: Sequence[str]) -> None:
    """Take a conversation or a passage out of recall. The commit lists the notes that went with it, for `restore`."""
    with writing_conversations(workspace) as writer:
        change = Change("forget", f"Forget {name}", [f"- with note [{each}]" for each in note_ids], by_person=True)
        _remove(writer, change, {name})
        for path in change.files.keys() & writer.blocked.keys():  # git does not have all of it
            set_aside.keep(writer.store, name, path, writer.store.read(path) or b"")
        writer.commit(change)


def restore(workspace: Workspace, name: str) -> list[str]:
    """Undo `forget`, and return the ids of the notes that were forgotten along with it, in the order that they went."""
    with writing_conversations(workspace) as writer:
        store, git = writer.store, writer.git
        if name in store.ledger(layout.PURGED):
            raise InputError(f"{name} was purged, and that cannot be undone.")
        forgotten = store.ledger(layout.FORGOTTEN) - {name}
        change = Change("restore", f"Restore {name}", by_person=True)
        change.files[layout.FORGOTTEN] = layout.ledger_bytes(forgotten)
        commits = git.log("HEAD", f"--grep=^Forget {name}$")
        for delta in commits[0].deltas if commits else ():
            if layout.is_note_path(delta.path):
                before = conversations.read(git.blob(delta.old) or b"", delta.path)
                _put_back(writer, change, before, name, forgotten)
        writer.commit(change)
        lines = commits[0].message.splitlines() if commits else []
        return [note_id for line in lines for note_id in cited(line)]


def _put_back(writer: Writer, change: Change, before: Conversation, name: str, forgotten: set[str]) -> None:
    """Add the file to the change, with the text that it had `before`, less what is still forgotten."""
    restored = before
    if name != before.about.id:
        now = load(writer, before.about.id)
        if not now or before.about.id in forgotten:
            raise InputError(f"{name} is from a conversation that has since been forgotten or deleted.")
        part_id = passages.part_id(name)
        originals = [part for each in said.fullest_versions(writer.git) for part in each.parts if part.id == part_id]
        original = min(originals, key=lambda part: part.text.count(passages.FORGOTTEN))
        restored = now._replace(parts=tuple(original if part.id == part_id else part for part in now.parts))
    put_file(writer, change, restored.path, conversations.render(passages.without(restored, forgotten)))


def purge(workspace: Workspace, ids: set[str], *, index: bool = True) -> None:
    """Erase conversations and passages from every commit, and raise an error if any of them is still there."""
    with writing_conversations(workspace, index=index) as writer:
        folders.write_atomic(writer.store.state.purging, "")  # so that a second try prunes again
        scrub(writer, ids)
        holders = said.unreachable_holders(writer.git, ids)
    if holders:
        raise DotmemError(
            f"The text is in no commit, but it is not gone: git would not prune object {holders[0][:10]} of "
            f"{writer.store.git_dir}. Delete the `.keep` files there, and purge it again."
        )


def finish(workspace: Workspace) -> None:
    """Finish a change or a purge that a crash cut short."""
    state = workspace.passages.store.state
    if os.path.exists(state.journal) or os.path.exists(state.purging):
        with writing_conversations(workspace) as writer:
            if os.path.exists(state.purging):
                scrub(writer, set())


def scrub(writer: Writer, more: set[str]) -> None:
    """Make every ref free of what has been purged, and of `more`."""
    store = writer.store
    listed = store.ledger(layout.PURGED)
    ids = listed | more
    if not ids:
        return
    if ids != listed:
        rewrite.check_rewritable(writer.git)
        folders.write_atomic(store.state.purging, "")
        change = Change("purge", "Purge", [f"- {each}" for each in sorted(ids - listed)], by_person=True)
        _remove(writer, change, ids - listed)
        change.files[layout.PURGED] = layout.ledger_bytes(ids)
        writer.commit(change)
    replacements = said.replacements(writer.git, ids)
    if replacements.files:
        rewrite.check_rewritable(writer.git)
        folders.write_atomic(store.state.purging, "")
        rewrite.filter_history(writer.git, replacements)
    if os.path.exists(store.state.purging):
        writer.repo.unstage([])  # git's index may name an object that is to go
        rewrite.drop_unreachable(writer.git)
        for each in ids:
            set_aside.discard(store, each)
        writer.workspace.close()
        folders.remove_tree(store.state.cache)
        database.discard(writer.project.state.index)  # the search index is shared with the notes
        folders.remove(store.state.purging)


def _remove(writer: Writer, change: Change, ids: Collection[str]) -> None:
    """Add to the change what takes these out of the work tree. An aged file is left to the ledger alone."""
    paths: set[str] = set()
    for each in ids:
        paths.update(passage.path for passage in writer.workspace.passages.of_part(passages.part_id(each)))
        conversation = load(writer, each)
        if conversation:
            paths.add(conversation.path)
    for path in paths:
        data = writer.store.read(path)
        if data is not None:
            put_file(writer, change, path, said.erased(data, path, ids))
    change.files[layout.FORGOTTEN] = layout.ledger_bytes({*writer.store.ledger(layout.FORGOTTEN), *ids})
