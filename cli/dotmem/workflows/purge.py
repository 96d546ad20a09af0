"""Purging: a note goes from every commit and every copy on this machine, and leaves only its id.

The tombstone is committed first. `scrub` then makes history agree with the tombstones, whenever it does not: after a
crash, after a purge on another machine, or after a stale clone has pushed the text back.
"""

import os
import shutil
from collections.abc import Callable

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.notes import format
from dotmem.recall.memory import Memory
from dotmem.store import history, layout, rewrite
from dotmem.workflows import erase
from dotmem.workflows.erase import Eraser
from dotmem.workflows.writer import Writer, writing


def find_id(memory: Memory, name: str) -> str:
    """A note that was forgotten or deleted can still be purged, by its whole id."""
    with writing(memory, index=False) as writer:
        gone = not writer.catalog.get(name) and name in writer.departures()
        return name if gone else writer.catalog.resolve(name).id


def purge(memory: Memory, note_id: str) -> None:
    with writing(memory) as writer:
        scrub(writer, {note_id})


def _vetted_path(memory: Memory) -> str:
    return os.path.join(memory.project.data, "vetted.json")


def finish(memory: Memory) -> None:
    """Scrub if there are tombstones that this clone has not yet acted on."""
    purged = layout.read_ledger(memory.project.store, layout.PURGED)
    if purged - set(folders.read_state(_vetted_path(memory)).get("ids", ())):
        with writing(memory) as writer:
            scrub(writer, set())


def scrub(writer: Writer, more: set[str]) -> None:
    """Make every ref free of the purged notes, and of `more`."""
    git, store = writer.git, writer.project.store
    listed = layout.read_ledger(store, layout.PURGED)
    if not (ids := listed | more):
        return
    vetted = folders.read_state(_vetted_path(writer.memory))
    clean = [sha for sha in vetted.get("commits", ()) if git.resolve(sha)] if ids == set(vetted.get("ids", ())) else []
    eraser = _survey(writer, ids, clean)
    if eraser.blobs and clean:
        eraser = _survey(writer, ids, [])
    if eraser.blobs and git.resolve("refs/stash"):
        raise BusyError("A purge would drop what is stashed in .memory. Run `git stash pop` there first.")
    under_way = os.path.join(writer.project.data, "purging")  # wakes the worker at the next start, after a crash
    if eraser.blobs or ids != listed:
        folders.write_atomic(under_way, "")
        folders.remove(_vetted_path(writer.memory))
        writer.commit(erase.forgetting(writer, eraser, purge=True))
    if eraser.blobs:
        _rewrite(writer, eraser)
    if eraser.blobs or not clean:
        _drop_copies(writer)
    commits = git.text("for-each-ref", "--format=%(objectname)").split()
    folders.write_state(_vetted_path(writer.memory), {"ids": sorted(ids), "commits": commits})
    folders.remove(under_way)


def _survey(writer: Writer, ids: set[str], clean: list[str]) -> Eraser:
    """Every version of the notes in the commits not known to be clean, under whatever name."""
    git, eraser = writer.git, Eraser(ids)
    log = history.log(git, "--all", "-m", *(f"^{sha}" for sha in clean))
    versions = list(
        {
            (delta.path, delta.new)
            for commit in log
            for delta in commit.deltas
            if delta.new and layout.is_note_path(delta.path)
        }
    )
    for (path, blob), data in zip(versions, git.blobs([blob for _, blob in versions]), strict=True):
        if data and not layout.is_page(path, data) and format.id_of(data, path) in ids:
            eraser.blobs.add(blob)
            note = format.read(data, path)
            eraser.learn_text(note.title, note.body)
    # A note without an id of its own changes id when it is moved, so its earlier names are known only by content.
    living = {delta.path for delta in git.diff("", "HEAD")}
    former = {path for path, blob in versions if blob in eraser.blobs} - living
    eraser.blobs |= {blob for path, blob in versions if path in former}
    return eraser


def _rewrite(writer: Writer, eraser: Eraser) -> None:
    git = writer.git
    # The last commit is clean already. Leaving its files alone means that only refs move, and not the work tree.
    current = {(delta.path, delta.new) for delta in git.diff("", "HEAD")}

    def clean_file(path: str, blob: str, read: Callable[[], bytes]) -> bytes | bool | None:
        if (path, blob) in current:
            return True
        if blob in eraser.blobs:
            return None
        if not path.startswith((layout.INDEX_PAGE, f"{layout.TOPICS}/", "sessions/", "summaries/")):
            return True
        data = read()
        return cleaned if (cleaned := eraser.clean(path, data)) != data else True

    rewrite.rewrite(git, os.path.join(writer.project.data, "rewrite.git"), clean_file, eraser.clean_message)


def _drop_copies(writer: Writer) -> None:
    project = writer.project
    rewrite.drop_unreachable(writer.git)
    writer.repo.drop_mirror()
    writer.memory.release()
    for folder in (project.cache, os.path.join(project.data, "carried"), os.path.join(project.data, "rewrite.git")):
        shutil.rmtree(folder, ignore_errors=True)
    writer.memory.refresh()
