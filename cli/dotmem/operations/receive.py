"""Taking in another clone's commits: its purges first, and then its files."""

import os
from dataclasses import dataclass, field

from dotmem.errors import BusyError, InputError
from dotmem.notes.author import id_for
from dotmem.notes.note import Note
from dotmem.operations import (
    erase_said,
    origins,
    own_additions,
    scrub,
)
from dotmem.project import authors
from dotmem.recall import new_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.store.merge import merge
from dotmem.store.store import PROJECT, Store
from dotmem.writing.transaction import Writer


@dataclass
class Received:
    files: int = 0
    forgotten: list[Note] = field(default_factory=list)  # on another machine
    purged: list[Note] = field(default_factory=list)  # the same
    restored: set[str] = field(default_factory=set)  # the same, by id
    set_aside: list[str] = field(default_factory=list)  # files with the user's additions to notes that others purged
    leftovers: list[str] = field(default_factory=list)  # places here that still hold the text of those notes


def receive(writer: Writer, ref: str, received: Received) -> str:
    """Act on both sides' tombstones, and merge a fetched ref, if any. Return its commit, with those notes purged."""
    tombstones = layout.ledger_ids(writer.git.blob(f"{ref}:{layout.PURGED}")) if ref else set()
    if writer.store.holds_notes:
        held = list(filter(None, map(writer.catalog.get, tombstones - writer.store.ledger(layout.PURGED))))
        scrubbed = scrub.scrub(writer, tombstones)
        received.purged += [note for note in held if not writer.catalog.get(note.id)]
        received.set_aside += scrubbed.set_aside
        received.leftovers += [*scrubbed.leftovers, *scrubbed.passages]
    else:
        erase_said.scrub(writer, tombstones)
    if not ref:
        return ""
    theirs = writer.git.resolve(ref)
    if not writer.git.is_ancestor(theirs, writer.repo.head()):
        _merge(writer, theirs, received)
    return theirs


def _merge(writer: Writer, theirs: str, received: Received) -> None:
    git, store, head = writer.git, writer.store, writer.repo.head()
    files = {path: data for path, data in merge(git, head, theirs).items() if layout.is_plain_path(store.path, path)}
    if blocked := sorted(files.keys() & writer.blocked.keys()):
        raise BusyError(
            f"The remote has changed {blocked[0]}, which is not committed here: {writer.blocked[blocked[0]]}."
        )
    for path in files:
        _check_room(store, path, files)
    merged = {**dict.fromkeys(git.tree(head), b""), **files}
    git.check_names_differ(path for path, data in merged.items() if data is not None)
    known_rules = {rule.text for rule in writer.catalog.of_type("rule")}
    was_forgotten = store.ledger(layout.FORGOTTEN)
    forgotten = layout.ledger_ids(files[layout.FORGOTTEN]) if layout.FORGOTTEN in files else was_forgotten
    held = [note for note in map(writer.catalog.get, sorted(forgotten - was_forgotten)) if note and store.holds_notes]
    writer.commit(Change("merge", "Merge notes from the remote", files=files, merging=theirs))
    writer.commit_hand_edits()  # those that people made with plain git on the other side
    received.files += len(files)
    if store.holds_notes:
        received.restored |= was_forgotten - forgotten
    for note in held:
        if not writer.catalog.get(note.id):
            received.forgotten.append(note)
            own_additions.tell_if_unseen(writer, note, head)
    if store.kind == PROJECT:
        learn_own_names(writer)
        for rule in writer.catalog.of_type("rule"):
            if rule.text not in known_rules:
                new_rules.mark_arrived(writer.project, rule, _editor(writer, rule, theirs))


def _editor(writer: Writer, rule: Note, theirs: str) -> str:
    """Return the teammate who last changed a rule by hand on the other side, if any did."""
    if not rule.by_person:
        return ""
    user = writer.user
    for commit in writer.git.log("-1", "--no-merges", theirs, paths=[rule.path]):
        if not user.is_author(commit.committer, id_for(commit.committer_email)):
            return writer.redactor.redact(commit.committer)
    return ""


def learn_own_names(writer: Writer) -> None:
    """Count as the user's every name that has committed with their address, for the notes that have only a name."""
    writer.learn_user()
    if writer.repo.head():
        own_ids = writer.user.ids
        people = {line.partition("\0")[::2] for line in writer.git.text("log", "--format=%cn%x00%ce").split("\n")}
        authors.add_own(writer.project, [name for name, email in people if id_for(email) in own_ids])


def _check_room(store: Store, path: str, files: dict[str, bytes | None]) -> None:
    """Raise an error if a file and a folder have one name.

    Found now, a file that is in a folder's way stops nothing but this sync.
    """
    parents = [path.rsplit("/", depth)[0] for depth in range(1, path.count("/") + 1)]
    clash = [parent for parent in parents if os.path.isfile(store.file(parent)) and parent not in files]
    if files[path] is not None and (clash or os.path.isdir(store.file(path))):
        raise InputError(f"{(clash or [path])[0]} is a file on one machine and a folder on another. Rename it here.")


def follow_in_conversations(workspace: Workspace, received: Received) -> None:
    """Have the user's passages follow the notes that were forgotten, purged or restored on another machine."""
    for note in (*received.forgotten, *received.purged):
        origins.forget(workspace, note, by_person=False)
    for note_id in received.restored:
        origins.restore(workspace, note_id)
