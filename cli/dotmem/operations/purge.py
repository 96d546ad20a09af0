"""Purging: a note, a line, a passage or a session goes from every commit, the mirror and the cache, for good."""

import os
from collections.abc import Sequence

from dotmem import folders
from dotmem.errors import DotmemError, NotFoundError
from dotmem.notes import format
from dotmem.notes.note import Note
from dotmem.operations import (
    erase_said,
    forget_source,
    leftovers,
    move,
    origins,
    purge_cache,
    purge_plan,
    restore,
    scrub,
)
from dotmem.project import health
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.eraser import Eraser
from dotmem.writing.transaction import writing

Work = Sequence[tuple[Workspace, set[str]]]  # the ids to erase in each of some workspaces


def find_id(workspace: Workspace, name: str) -> str:
    """Return the id that `name` stands for. The note may be forgotten, deleted, or known only from a summary."""
    with writing(workspace, index=False) as writer:
        try:
            return restore.removed_id(writer, name) or writer.catalog.resolve(name).id
        except NotFoundError:
            if writer.catalog.summaries_of(name):  # a shallow clone lacks the aged note itself
                return name
            raise


def purge(workspace: Workspace, note_id: str) -> scrub.Scrubbed:
    """Purge a note and the passages that it came from. Raise an error that says where if its text is still here."""
    note = _last_known(workspace, note_id)
    is_own = note and not (note.teammate or workspace.project.is_personal)
    cited = note.passages if note and is_own else ()  # Its conversation may be on another machine.
    notes = []
    for holder in forget_source.holders(workspace):
        ids = {note_id} if holder is workspace else set()
        if note and holder.project.is_personal:  # A note that was moved from there is still in its history.
            ids |= holder.store.ledger(layout.FORGOTTEN).intersection(move.former_ids(note))
        notes.append((holder, ids))
    scrubbed = _erase(workspace, origins_of(workspace, note_id), notes, cited)
    _check_gone(note_id, [*scrubbed.leftovers, *scrubbed.passages])
    return scrubbed


def purge_lines(workspace: Workspace, name: str, ids: set[str]) -> None:
    """Purge lines of the handbook. The notes that they cite stay, and an error names any that has the same words."""
    scrubbed = _erase(workspace, [], [(workspace, ids)])
    _check_gone(name, [*scrubbed.leftovers, *scrubbed.passages])


def purge_source(workspace: Workspace, source: forget_source.Source) -> None:
    """Purge a session or a passage with its notes. Other sessions did not come of it, so their passages may stay."""
    forget_source.drop_waiting(workspace, source)
    ids = {source.id}
    if source.session:  # a fork of the session has the same parts, and an import of it must not bring them back
        ids.update(passage.part for passage in source.passages)
    notes = []
    for holder in forget_source.holders(workspace):
        notes.append((holder, {note.id for note in source.notes if note.origin == holder.store.origin}))
    texts = [Note(each.id, each.type, "", body=each.body) for each in source.passages]
    leftovers.clean_private_files(workspace.project, Eraser(notes=texts, purging=True))
    scrubbed = _erase(workspace, [(workspace, ids)], notes)
    _check_gone(f"Session {source.session}" if source.session else source.id, scrubbed.leftovers)


def _erase(workspace: Workspace, said: Work, notes: Work, cited: Sequence[str] = ()) -> scrub.Scrubbed:
    """Erase passages and then notes, in such a way that `finish` completes it. `cited` parts are only kept out."""
    notes = [(holder, ids) for holder, ids in notes if ids]
    stores = [*((each.passages.store, ids) for each, ids in said), *((each.store, ids) for each, ids in notes)]
    total = scrub.Scrubbed()
    with purge_plan.planned(stores):
        erase_said.bar_imports(workspace, cited)
        for project, ids in said:
            with project:
                erase_said.bar_imports(project, ids)
                erase_said.purge(project, ids, index=False)
        for holder, ids in notes:
            with holder, writing(holder, index=False) as writer:
                scrubbed = scrub.scrub(writer, ids, is_asked=True)
            total.lessons |= scrubbed.lessons
            total.leftovers += scrubbed.leftovers
            total.passages += scrubbed.passages
    for each in {workspace, *(each for each, _ in (*said, *notes))}:
        with each:
            purge_cache.refill(each)
    return total


def _last_known(workspace: Workspace, note_id: str) -> Note | None:
    versions = (format.read(data, path) for path, data in restore.departed_versions(workspace))
    return workspace.catalog.get(note_id) or next((version for version in versions if version.id == note_id), None)


def origins_of(workspace: Workspace, note_id: str) -> Work:
    """Return each project in which a note was said, with the ids of the parts and passages that it came from."""
    note = _last_known(workspace, note_id)
    if not note:
        return []
    return [(each, ids) for each in origins.with_conversations(workspace) if (ids := origins.of(each, note))]


def _check_gone(name: str, places: list[str]) -> None:
    """Raise an error if there are places that still hold the text of what was purged."""
    if places:
        listed = "\n".join(f"  {place}" for place in places[:10])
        raise DotmemError(
            f"{name} was purged, but its text is not gone. It is also in:\n{listed}\n"
            "Purge each of those notes and passages too, and delete each of those files."
        )


def finish(workspace: Workspace) -> None:
    """Finish any purge that was cut short, and act on tombstones that are new here, in each of a project's stores."""
    erase_said.finish(workspace)
    for holder in forget_source.holders(workspace):
        state = holder.store.state
        unheeded = holder.store.ledger(layout.PURGED) - set(folders.read_state(state.purge_checkpoint).get("ids", ()))
        with purge_plan.abandoned(holder.store) as ids:
            if ids or unheeded or os.path.exists(state.purging):
                with writing(holder) as writer:
                    scrubbed = scrub.scrub(writer, ids, is_asked=True)
                if ids and scrubbed.leftovers:
                    health.record(holder.project, scrub.STILL_HERE, ", ".join(scrubbed.leftovers))
