"""Purging: a note goes from every commit and every copy on this machine, and leaves only its id.

The tombstone is committed first. `scrub` then makes history agree with the tombstones, whenever it does not: after a
crash, after a purge on another machine, or after a stale clone has pushed the text back.
"""

import os
import shutil
from collections.abc import Collection

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.notes import format
from dotmem.notes.note import derived_id
from dotmem.recall.memory import Memory
from dotmem.store import history, layout, lineage, rewrite
from dotmem.store.lineage import Key, Version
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
        scrub(writer, {note_id}, named=note_id)


def _vetted_path(memory: Memory) -> str:
    return os.path.join(memory.project.data, "vetted.json")


def finish(memory: Memory) -> None:
    """Scrub if there are tombstones that this clone has not yet acted on."""
    purged = layout.read_ledger(memory.project.store, layout.PURGED)
    if purged - set(folders.read_state(_vetted_path(memory)).get("ids", ())):
        with writing(memory) as writer:
            scrub(writer, set())


def scrub(writer: Writer, more: set[str], named: str = "") -> None:
    """Make every ref free of the purged notes, and of `more`. `named` is the id that a person gave on this machine."""
    git, store = writer.git, writer.project.store
    listed = layout.read_ledger(store, layout.PURGED)
    if not (ids := listed | more):
        return
    vetted = folders.read_state(_vetted_path(writer.memory))
    same_ids = not named and ids == set(vetted.get("ids", ()))
    clean = [sha for sha in vetted.get("commits", ()) if git.resolve(sha)] if same_ids else []
    versions = _survey(writer, ids, named, clean)
    if versions and clean:
        versions = _survey(writer, ids, named, [])
    if versions and git.resolve("refs/stash"):
        raise BusyError("A purge would drop what is stashed in .memory. Run `git stash pop` there first.")
    under_way = os.path.join(writer.project.data, "purging")  # wakes the worker at the next start, after a crash
    if versions or ids != listed:
        folders.write_atomic(under_way, "")
        folders.remove(_vetted_path(writer.memory))
        eraser = _commit_tombstones(writer, ids, named, versions)
        if versions:
            _rewrite(writer, eraser, versions.keys())
    if versions or not clean:
        _drop_copies(writer)
    commits = git.text("for-each-ref", "--format=%(objectname)").split()
    state = {"ids": sorted(layout.read_ledger(store, layout.PURGED)), "commits": commits}
    folders.write_state(_vetted_path(writer.memory), state)
    folders.remove(under_way)


def _survey(writer: Writer, ids: set[str], named: str, clean: list[str]) -> dict[Key, Version]:
    """Every version of the notes in the commits not known to be clean, under whatever name."""
    commits = history.log(writer.git, "--all", "-m", *(f"^{sha}" for sha in clean))
    keys = list({(delta.path, delta.new) for commit in commits for delta in commit.deltas})
    seeds = {
        key: version
        for key, version in lineage.read(writer.git, keys)
        if version.is_among(ids) or derived_id(version.path) == named
    }
    return lineage.trace(writer.git, commits, seeds)


def _commit_tombstones(writer: Writer, ids: set[str], named: str, versions: dict[Key, Version]) -> Eraser:
    catalog, eraser = writer.catalog, Eraser(set(ids))
    copies = {entry.path for entry in erase.changed_copies(catalog, ids)}
    for version in versions.values():
        anothers = version.own_id not in ids and catalog.get(version.own_id)  # as when a copy of it is purged
        if version.path not in copies and not anothers:
            note = format.read(version.data, version.path)
            eraser.learn_text(note.title, note.body)
            eraser.ids.add(note.id)
    living = [delta.path for delta in writer.git.diff("", "HEAD") if (delta.path, delta.new) in versions]
    entries = [entry for path in living if path not in copies for entry in catalog.select("n.path = ?", path)]
    entries += [entry for each in ids if (entry := catalog.get(each)) and (entry.aged or each == named)]
    stand_ins = {version.stand_in for version in versions.values() if named and version.own_id not in ids}
    writer.commit(erase.forgetting(writer, eraser, entries, ids, tombstones=ids | stand_ins))
    return eraser


def _rewrite(writer: Writer, eraser: Eraser, doomed: Collection[Key]) -> None:
    git = writer.git
    # The last commit is clean already. Leaving its files alone means that only refs move, and not the work tree.
    current = {(delta.path, delta.new) for delta in git.diff("", "HEAD")}
    written = {(delta.path, delta.new) for commit in history.log(git, "--all", "-m") for delta in commit.deltas}
    replacements: dict[Key, bytes | None] = {key: None for key in doomed if key not in current}
    others = [key for key in written - current if key[1] and key not in doomed]
    for (path, blob), data in zip(others, git.blobs([blob for _, blob in others]), strict=True):
        if data and (cleaned := eraser.clean(path, data)) != data:
            replacements[path, blob] = cleaned
    rewrite.rewrite(git, os.path.join(writer.project.data, "rewrite.git"), replacements, eraser.clean_message)


def _drop_copies(writer: Writer) -> None:
    project = writer.project
    rewrite.drop_unreachable(writer.git)
    writer.repo.drop_mirror()
    writer.memory.release()
    for folder in (project.cache, os.path.join(project.data, "carried"), os.path.join(project.data, "rewrite.git")):
        shutil.rmtree(folder, ignore_errors=True)
    writer.memory.refresh()
