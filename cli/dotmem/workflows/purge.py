"""Purging: a note goes from every commit and every copy on this machine, and leaves only its id.

The tombstone is committed first. `scrub` then makes history agree with the tombstones, whenever it does not: after a
crash, after a purge on another machine, or after a stale clone has pushed the text back.
"""

import os
import shutil

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.notes import format
from dotmem.notes.note import derived_id
from dotmem.observe.batch import carry_folder
from dotmem.recall.memory import Memory
from dotmem.store import history, layout, lineage, rewrite
from dotmem.store.lineage import Key, Lineage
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
    found = _survey(writer, ids, named, clean)
    if found.certain and clean:
        found = _survey(writer, ids, named, [])
    if versions := found.versions:
        _check_nothing_in_the_way(writer)
    under_way = os.path.join(writer.project.data, "purging")  # wakes the worker at the next start, after a crash
    if versions or ids != listed:
        folders.write_atomic(under_way, "")
        folders.remove(_vetted_path(writer.memory))
        eraser = _commit_tombstones(writer, ids, named, found)
        if versions:
            _rewrite(writer, eraser, found)
    if versions or not clean:
        _drop_copies(writer)
    commits = git.text("for-each-ref", "--format=%(objectname)").split()
    state = {"ids": sorted(layout.read_ledger(store, layout.PURGED)), "commits": commits}
    folders.write_state(_vetted_path(writer.memory), state)
    folders.remove(under_way)


def _check_nothing_in_the_way(writer: Writer) -> None:
    if writer.git.resolve("refs/stash"):
        raise BusyError("A purge would drop what is stashed in .memory. Run `git stash pop` there first.")
    if folders.list_dir(os.path.join(writer.git.git_dir, "worktrees")):
        raise BusyError("A purge cannot reach the other worktrees of .memory. Run `git worktree remove` there first.")


def _survey(writer: Writer, ids: set[str], named: str, clean: list[str]) -> Lineage:
    """Every version of the notes in the commits not known to be clean, under whatever name."""
    git = writer.git
    found = Lineage(git, history.log(git, "--all", "-m", *(f"^{sha}" for sha in clean)))
    keys = found.every_key()
    seeds = [(key, version) for key, version in lineage.read(git, keys) if version.is_among(ids)]
    # An id that comes from a path means the last note to have had that path, and not those before it.
    for path in {path for path, _ in keys if named and derived_id(path) == named}:
        deltas = (delta for commit in history.log(git, "HEAD", "-m", paths=[path]) for delta in commit.deltas)
        last = next((delta.new or delta.old for delta in deltas), "")
        seeds += lineage.read(git, [(path, git.ask("rev-parse", "--verify", "--quiet", f"HEAD:{path}") or last)])
    found.trace(seeds)
    return found


def _commit_tombstones(writer: Writer, ids: set[str], named: str, found: Lineage) -> Eraser:
    catalog, eraser, versions = writer.catalog, Eraser(set(ids)), found.versions
    copies = {entry.path for entry in erase.changed_copies(catalog, ids)}
    living = {delta.path for delta in writer.git.diff("", "HEAD") if (delta.path, delta.new) in versions} - copies
    entries = [entry for path in living for entry in catalog.select("n.path = ?", path)]
    entries += [entry for each in ids if (entry := catalog.get(each)) and (entry.aged or each == named)]
    for version in versions.values():
        note = format.read(version.data, version.path)
        holder = catalog.get(note.id)
        anothers = holder is not None and holder.key not in {entry.key for entry in entries}
        if version.path not in copies and not (anothers and version.own_id):  # as when a copy of it is purged
            eraser.learn_text(note.title, note.body)
        if not anothers:
            eraser.ids.add(note.id)
    stand_ins = {version.stand_in for version in found.certain.values() if named and version.own_id not in ids}
    writer.commit(erase.forgetting(writer, eraser, entries, ids, tombstones=ids | stand_ins))
    return eraser


def _rewrite(writer: Writer, eraser: Eraser, found: Lineage) -> None:
    git, doomed = writer.git, found.versions
    # The last commit is clean already. Leaving its files alone means that only refs move, and not the work tree.
    current = {(delta.path, delta.new) for delta in git.diff("", "HEAD")}
    replacements: dict[Key, bytes | None] = {key: None for key in doomed if key not in current}
    others = [key for key in found.every_key() if key[1] and key not in current and key not in doomed]
    for (path, blob), data in zip(others, git.blobs([blob for _, blob in others]), strict=True):
        if data and (cleaned := eraser.clean(path, data)) != data:
            replacements[path, blob] = cleaned
    rewrite.rewrite(git, os.path.join(writer.project.data, "rewrite.git"), replacements, eraser.clean_message)


def _drop_copies(writer: Writer) -> None:
    project = writer.project
    rewrite.drop_unreachable(writer.git)
    writer.repo.drop_mirror()
    writer.memory.release()
    for folder in (project.cache, carry_folder(project), os.path.join(project.data, "rewrite.git")):
        shutil.rmtree(folder, ignore_errors=True)
    writer.memory.refresh()
