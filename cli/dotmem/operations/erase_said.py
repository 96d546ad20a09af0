"""Forgetting, restoring and purging in the store of conversations.

An id here is a conversation's, a part's or a passage's. As with notes, a purge commits its tombstones first, and
`scrub` then makes history agree with them, so it can be repeated after a crash or a stale clone's push.
"""

import os
from collections.abc import Collection, Sequence

from dotmem import folders
from dotmem.errors import DotmemError, InputError
from dotmem.notes import conversation as conversations
from dotmem.notes import passages
from dotmem.notes.conversation import Conversation
from dotmem.notes.mentions import cited
from dotmem.operations import purge_cache, purge_plan
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall import use
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, rewrite, said, set_aside
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.store import Store
from dotmem.writing.conversations import load, put_file, writing_conversations
from dotmem.writing.transaction import Writer, writing


def forget(workspace: Workspace, name: str, note_ids: Sequence[str]) -> None:
    """Take a conversation or a passage out of recall. The commit lists the notes that went with it, for `restore`."""
    with writing_conversations(workspace) as writer:
        change = Change("forget", f"Forget {name}", [f"- with note [{each}]" for each in note_ids], by_person=True)
        _forget(writer, change, name, {name})


def forget_with(workspace: Workspace, note_id: str, ids: set[str]) -> None:
    """Take parts and passages out of recall along with a note. One that was forgotten by itself stays so."""
    store = workspace.passages.store
    ids = ids - (store.ledger(layout.FORGOTTEN) - gone_with_notes(store))
    if not ids:
        return
    with writing_conversations(workspace) as writer:
        change = Change("forget", f"Forget what note {note_id} came from", by_person=True)
        change.edit_ledger(store, layout.FORGOTTEN_WITH, add=[f"{note_id}:{each}" for each in ids])
        _forget(writer, change, note_id, ids)


def _forget(writer: Writer, change: Change, name: str, ids: set[str]) -> None:
    _remove(writer, change, ids)
    for path in change.files.keys() & writer.blocked.keys():  # git does not have all of it
        set_aside.keep(writer.store, name, path, writer.store.read(path) or b"")
    writer.commit(change)


def gone_with_notes(store: Store) -> set[str]:
    """Return the parts and passages that are forgotten because a note is."""
    return _linked(store.ledger(layout.FORGOTTEN_WITH))


def _linked(links: set[str]) -> set[str]:
    return {link.partition(":")[2] for link in links}


def restore(workspace: Workspace, name: str) -> list[str]:
    """Undo `forget`, and return the ids of the notes that were forgotten along with it, in the order that they went."""
    with writing_conversations(workspace) as writer:
        store, git = writer.store, writer.git
        if name in store.ledger(layout.PURGED):
            raise InputError(f"{name} was purged, and that cannot be undone.")
        commits = git.log("HEAD", "-1", f"--grep=^Forget {name}$")
        deltas = [delta for commit in commits for delta in commit.deltas if layout.is_note_path(delta.path)]
        held = []
        for delta in deltas:
            before = conversations.read(git.blob(delta.old) or b"", delta.path)
            if name == before.about.id:
                held.append(before)
            elif before.about.id in store.ledger(layout.FORGOTTEN) or not load(writer, before.about.id):
                raise InputError(f"{name} is from a conversation that has since been forgotten or deleted.")
        links = {link for link in store.ledger(layout.FORGOTTEN_WITH) if link.endswith(f":{name}")}
        _bring_back(writer, Change("restore", f"Restore {name}", by_person=True), {name}, links, held)
        return [note_id for commit in commits for line in commit.message.splitlines() for note_id in cited(line)]


def restore_with(workspace: Workspace, note_id: str) -> None:
    """Undo `forget_with`, but for what was purged since, or went with another note too."""
    store = workspace.passages.store
    own = {link for link in store.ledger(layout.FORGOTTEN_WITH) if link.startswith(f"{note_id}:")}
    if not own:
        return
    with writing_conversations(workspace) as writer:
        ids = _linked(own) - _linked(store.ledger(layout.FORGOTTEN_WITH) - own) - store.ledger(layout.PURGED)
        _bring_back(writer, Change("restore", f"Restore what note {note_id} came from", by_person=True), ids, own, [])


def _bring_back(writer: Writer, change: Change, ids: set[str], links: set[str], removed: list[Conversation]) -> None:
    """Commit the return of some ids. `links` no longer hold, and `removed` are the files that have to come back."""
    store = writer.store
    forgotten = store.ledger(layout.FORGOTTEN) - ids
    change.edit_ledger(store, layout.FORGOTTEN, remove=ids)
    change.edit_ledger(store, layout.FORGOTTEN_WITH, remove=links)
    versions = list(said.fullest_versions(writer.git, set(map(passages.part_id, ids))))
    for conversation in removed:
        put_file(writer, change, conversation.path, _unmarked(conversation, versions, forgotten))
    for conversation_id in {each.about.id for each in versions} - forgotten - ids:
        if now := load(writer, conversation_id):
            data = _unmarked(now, versions, forgotten)
            if data != conversations.render(passages.without(now, forgotten)):
                put_file(writer, change, now.path, data)
    writer.commit(change)


def _unmarked(conversation: Conversation, versions: list[Conversation], forgotten: set[str]) -> bytes:
    """Return a conversation's file with the words that its marks stand for, less what is still forgotten."""
    parts = []
    for part in conversation.parts:
        earlier = [each for version in versions for each in version.parts if each.id == part.id]
        parts.append(min([part, *earlier], key=lambda each: each.text.count(passages.FORGOTTEN)))
    return conversations.render(passages.without(conversation._replace(parts=tuple(parts)), forgotten))


def purge(workspace: Workspace, ids: set[str], *, index: bool = True) -> None:
    """Erase conversations and passages from every commit, and raise an error if any of them is still there."""
    with writing_conversations(workspace, index=index) as writer:
        folders.write_atomic(writer.store.state.purging, "")  # so that a second try prunes again
        scrub(writer, ids)
        holders = [name for name, data in writer.git.unreachable_objects() if said.erased(data, name, ids) != data]
    if holders:
        raise DotmemError(
            f"The text is in no commit, but it is not gone: git would not prune object {holders[0][:10]} of "
            f"{writer.store.git_dir}. Delete the `.keep` files there, and purge it again."
        )


def bar_imports(workspace: Workspace, ids: Collection[str]) -> None:
    """List purged ids among the project's notes too, which reach a machine that the conversations may never reach."""
    parts = set(map(passages.part_id, ids))
    if parts - workspace.store.ledger(layout.PURGED_SOURCES):
        with writing(workspace, index=False) as writer:
            change = Change("purge", "Keep what was purged out of later imports", by_person=True)
            change.edit_ledger(writer.store, layout.PURGED_SOURCES, add=parts)
            writer.commit(change)


def finish(workspace: Workspace) -> None:
    """Finish a change or a purge that a crash cut short."""
    state = workspace.passages.store.state
    with purge_plan.abandoned(workspace.passages.store) as ids:
        if ids or os.path.exists(state.journal) or os.path.exists(state.purging):
            bar_imports(workspace, ids)
            with writing_conversations(workspace) as writer:
                if ids or os.path.exists(state.purging):
                    scrub(writer, ids)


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
        change.edit_ledger(store, layout.PURGED, add=ids)
        writer.commit(change)
    replacements = said.replacements(writer.git, ids)
    if replacements.files:
        rewrite.check_rewritable(writer.git)
        folders.write_atomic(store.state.purging, "")
        rewrite.filter_history(writer.git, replacements)
    if os.path.exists(store.state.purging):
        writer.repo.unstage([])  # git's index may name an object that is to go
        rewrite.drop_unreachable(writer.git)
        links = [link.partition(":") for link in store.ledger(layout.FORGOTTEN_WITH)]
        for each in {*ids, *(note_id for note_id, _, gone in links if gone in ids)}:
            set_aside.discard(store, each)
        purge_cache.expunge(writer.workspace, writer.workspace.passages)
        use.settle(writer.project)
        _drop_taken_over(writer.project)
        folders.remove(store.state.purging)


def _drop_taken_over(project: Project) -> None:
    """Delete a deleted original's conversations once this copy has all of them, since they may hold what was purged."""
    original = projects.deleted_original(project)
    if not (original and original.conversations.exists()):
        return
    if Git.of(original.conversations.path).head() == folders.read_line(project.state.taken_over):
        for folder in (original.state.cache, original.conversations.state.data, original.conversations.path):
            folders.remove_tree(folder)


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
    change.edit_ledger(writer.store, layout.FORGOTTEN, add=ids)
