"""Purging: a note goes from every commit, the mirror and the cache, and leaves only its id as a tombstone.

The tombstone is committed first. `scrub` then makes history agree with the tombstones whenever it does not: after a
crash, after a purge on another machine, or after a stale clone has pushed the text back.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from dotmem import folders
from dotmem.errors import DotmemError, NotFoundError
from dotmem.notes import format
from dotmem.notes.chapter import Chapter
from dotmem.notes.note import CHAPTER, Note, derived_id
from dotmem.operations import erase_said, forget, leftovers, origins, own_additions, purge_cache, purge_plan
from dotmem.operations.restore import departed_versions, removed_id
from dotmem.project import health
from dotmem.recall.workspace import Workspace, open_personal
from dotmem.store import chapters, layout, lineage, rewrite, set_aside
from dotmem.store.change import Change
from dotmem.store.eraser import Eraser, text_id
from dotmem.store.git import Git
from dotmem.store.lineage import Key, Lineage, Version
from dotmem.store.rewrite import Replacements
from dotmem.writing.transaction import Writer, writing

_STILL_HERE = "The text of a purged note is still here"


@dataclass
class Scrubbed:
    lessons: set[str] = field(default_factory=set)  # ids of those that dotmem had made from the notes
    set_aside: list[str] = field(default_factory=list)  # files that hold what the user had added to them
    leftovers: list[str] = field(default_factory=list)  # places that still hold their text
    passages: list[str] = field(default_factory=list)  # the same, in the user's conversations


def find_id(workspace: Workspace, name: str) -> str:
    """Return the id that `name` stands for. The note may be forgotten, deleted, or known only from a summary."""
    with writing(workspace, index=False) as writer:
        try:
            return removed_id(writer, name) or writer.catalog.resolve(name).id
        except NotFoundError:
            if writer.catalog.summaries_of(name):  # a shallow clone lacks the aged note itself
                return name
            raise


def purge(workspace: Workspace, note_id: str) -> Scrubbed:
    """Purge a note and the passages that it came from. Raise an error that says where if its text is still here."""
    note = last_known(workspace, note_id)
    said = origins_of(workspace, note_id)
    with purge_plan.planned([*((each.passages.store, ids) for each, ids in said), (workspace.store, [note_id])]):
        if note and not (note.teammate or workspace.project.is_personal):  # its conversation may be on another machine
            erase_said.bar_imports(workspace, note.passages)
        for project, ids in said:
            with project:
                erase_said.bar_imports(project, ids)
                erase_said.purge(project, ids, index=False)
        with writing(workspace, index=False) as writer:
            scrubbed = scrub(writer, {note_id}, named={note_id})
    for each in {workspace, *(project for project, _ in said)}:
        with each:
            purge_cache.refill(each)
    check_gone(note_id, [*scrubbed.leftovers, *scrubbed.passages])
    return scrubbed


def purge_lines(workspace: Workspace, name: str, ids: set[str]) -> None:
    """Purge lines of the handbook. The notes that they cite stay, and an error names any that has the same words."""
    with purge_plan.planned([(workspace.store, ids)]), writing(workspace, index=False) as writer:
        scrubbed = scrub(writer, ids, named=ids)
    purge_cache.refill(workspace)
    check_gone(name, [*scrubbed.leftovers, *scrubbed.passages])


def last_known(workspace: Workspace, note_id: str) -> Note | None:
    versions = (format.read(data, path) for path, data in departed_versions(workspace))
    return workspace.catalog.get(note_id) or next((version for version in versions if version.id == note_id), None)


def origins_of(workspace: Workspace, note_id: str) -> list[tuple[Workspace, set[str]]]:
    """Return each project in which a note was said, with the ids of the parts and passages that it came from."""
    note = last_known(workspace, note_id)
    if not note:
        return []
    return [(each, ids) for each in origins.with_conversations(workspace) if (ids := origins.of(each, note))]


def check_gone(name: str, places: list[str]) -> None:
    """Raise an error if there are places that still hold the text of what was purged."""
    if places:
        listed = "\n".join(f"  {place}" for place in places[:10])
        raise DotmemError(
            f"{name} was purged, but its text is not gone. It is also in:\n{listed}\n"
            "Purge each of those notes and passages too, and delete each of those files."
        )


def repositories(writer: Writer) -> list[Git]:
    """Return the store and its mirror, which may hold commits that the store no longer has."""
    mirror = writer.repo.mirror
    return [writer.git, mirror.git] if mirror.exists() else [writer.git]


def finish(workspace: Workspace) -> None:
    """Finish any purge that was cut short, and act on tombstones that are new here, in each of a project's stores."""
    erase_said.finish(workspace)
    _finish_notes(workspace)
    if workspace.project.personal.exists() and not workspace.project.is_personal:
        with open_personal() as personal:
            _finish_notes(personal)


def _finish_notes(workspace: Workspace) -> None:
    state = workspace.store.state
    unheeded = workspace.store.ledger(layout.PURGED) - set(folders.read_state(state.purge_checkpoint).get("ids", ()))
    with purge_plan.abandoned(workspace.store) as ids:
        if ids or unheeded or os.path.exists(state.purging):
            with writing(workspace) as writer:
                scrubbed = scrub(writer, ids, named=ids)
            if ids and scrubbed.leftovers:
                health.record(workspace.project, _STILL_HERE, ", ".join(scrubbed.leftovers))


def scrub(writer: Writer, more: set[str], named: Collection[str] = ()) -> Scrubbed:
    """Make every ref free of the purged notes, and of `more`. `named` are ids that a person gave here."""
    listed = writer.store.ledger(layout.PURGED)
    ids = listed | more
    result = Scrubbed()
    under_way = writer.store.state.purging  # wakes the worker at the next start, after a crash
    was_cut_short = os.path.exists(under_way)
    if not (ids or was_cut_short) or (not (named or was_cut_short) and _is_still_clean(writer, ids)):
        return result
    surveys = [_survey(git, ids, named) for git in repositories(writer)]
    result.lessons = {lesson for found in surveys for lesson in _trace_derived_lessons(found, ids)}
    ids |= result.lessons
    if not named:
        ids |= own_additions.reworded_lines(surveys[0], ids)
    any_versions = any(found.versions or _lines(found, ids) for found in surveys)
    if any_versions:
        rewrite.check_rewritable(writer.git)
    eraser = Eraser(ids)
    if any_versions or ids != listed:
        folders.write_atomic(under_way, "")
        folders.remove(writer.store.state.purge_checkpoint)
        if not named:
            result.set_aside = own_additions.set_aside(writer, surveys[0], ids)
        eraser = _commit_tombstones(writer, ids, named, surveys)
        leftovers.clean_private_files(writer.project, eraser)
        current = {(delta.path, delta.new) for delta in writer.git.diff("", "HEAD")}
        for found in surveys:
            rewrite.filter_history(found.git, replacements(found, eraser, current))
    for git in repositories(writer):
        rewrite.drop_unreachable(git)
    purge_cache.of_notes(writer.workspace, None if was_cut_short else eraser)
    _save_checkpoint(writer)
    folders.remove(under_way)
    if eraser.phrases:
        places = leftovers.find(writer.project, repositories(writer), eraser)
        result.leftovers = [writer.redactor.redact(place) for place in places]
        quoting = leftovers.quoting_passages(writer.project, eraser)
        result.passages = list(dict.fromkeys(f"passage {each.id}, in a conversation" for each in quoting))
    if named:  # after a teammate's purge, each copy purges itself when it syncs
        result.leftovers += leftovers.in_other_copies(writer.project, named, eraser)
    if (result.leftovers or result.passages) and not named:
        where = ", ".join([*result.leftovers, *result.passages])
        health.record(writer.project, _STILL_HERE, where)
    return result


def _is_still_clean(writer: Writer, ids: set[str]) -> bool:
    """Return True if these tombstones were acted on, and no commit since has brought one of the notes back."""
    checkpoint = folders.read_state(writer.store.state.purge_checkpoint)
    clean = [sha for sha in checkpoint.get("commits", ()) if writer.git.resolve(sha)]
    if ids != set(checkpoint.get("ids", ())) or not clean:
        return False
    since = _survey(writer.git, ids, (), clean)
    if since.certain:
        return False
    if _lines(since, ids):
        if not _were_merged_back(since, ids):
            return False
        advice = "have the teammate upgrade dotmem, and then purge again"
        health.record(writer.project, "An earlier release has put purged lines back in the handbook's history", advice)
    _save_checkpoint(writer)
    return True


def _were_merged_back(found: Lineage, ids: set[str]) -> bool:
    """Return True if a sync brought purged lines back. An earlier release would do so after every rewrite."""
    deltas = [delta for commit in found.commits if commit.action == "merge" for delta in commit.deltas]
    merged = chapters.versions(found.git, {(delta.path, blob) for delta in deltas for blob in (delta.old, delta.new)})
    return any(line.goes_with(ids) for _, line in chapters.lines_of(merged))


def _save_checkpoint(writer: Writer) -> None:
    """Record that every ref is clean.

    A shallow clone vouches for no commit, since older ones may yet arrive beneath it.
    """
    git = writer.git
    commits = [] if git.is_shallow() else git.text("for-each-ref", "--format=%(objectname)").split()
    ids = sorted(writer.store.ledger(layout.PURGED))
    folders.write_state(writer.store.state.purge_checkpoint, {"ids": ids, "commits": commits})


def _survey(git: Git, ids: set[str], named: Collection[str], clean: list[str] | None = None) -> Lineage:
    """Find every version of the notes, under whatever name, in the commits that are not known to be clean."""
    found = Lineage(git, git.log("--all", "-m", *(f"^{sha}" for sha in clean or ())))
    keys = found.every_key()
    seeds = [(key, version) for key, version in lineage.read(git, keys) if version.is_among(ids)]
    # An id that comes from a path means the last note to have had that path, and not those before it.
    for path in {path for path, _ in keys if derived_id(path) in named}:
        deltas = (delta for commit in git.log("HEAD", "-m", paths=[path]) for delta in commit.deltas)
        last = next((delta.new or delta.old for delta in deltas), "")
        seeds += lineage.read(git, [(path, git.ask("rev-parse", "--verify", "--quiet", f"HEAD:{path}") or last)])
    found.trace(seeds)
    return found


def _lines(found: Lineage, ids: Collection[str]) -> list[Note]:
    """Return the id and the words of each version of the handbook's lines that goes with these ids."""
    every = chapters.lines_of(chapters.versions(found.git, found.every_key()))
    return [Note(line.id, CHAPTER, line.text) for _, line in every if line.goes_with(ids)]


def _trace_derived_lessons(found: Lineage, ids: set[str]) -> set[str]:
    """Add the lessons that dotmem made from the notes to `found`, and return their ids.

    A lesson that gained a note as evidence only later was not made from it, and one that a person edited is theirs.
    """
    by_id: dict[str, list[tuple[Key, Version]]] = {}
    for key, version in lineage.read(found.git, [key for key in found.every_key() if key[0].startswith("lessons/")]):
        by_id.setdefault(version.own_id, []).append((key, version))
    derived = set()
    for lesson_id, versions in by_id.items():
        lessons = (version.note for _, version in versions)
        if lesson_id not in ids and all(ids.intersection(each.evidence) and not each.by_person for each in lessons):
            derived.add(lesson_id)
            found.trace(versions)
    return derived


def _commit_tombstones(writer: Writer, ids: set[str], named: Collection[str], surveys: list[Lineage]) -> Eraser:
    """Commit the change that takes the notes out of the work tree. It names only their ids."""
    catalog, store = writer.catalog, writer.store
    changed_copies = {copy.path for copy, unchanged in forget.copies(catalog, ids) if not unchanged}
    notes = _living(writer, ids, named, surveys[0], changed_copies)
    # A file without an id goes by its path, so another note may have one of these ids by now.
    leaving = {each.key for each in notes}
    known_as = {format.id_of(version.data, version.path) for found in surveys for version in found.versions.values()}
    holders = {note_id: catalog.get(note_id) for note_id in ids | known_as}
    erased = [note_id for note_id, holder in holders.items() if holder is None or holder.key in leaving]
    eraser = Eraser(erased, _texts(writer, named, notes, surveys, changed_copies), purging=True)
    for line in _lines(surveys[0], ids):
        if line.id in ids:  # One that only cites a purged note may be in the words of another.
            eraser.add(line)
    new_ids = sorted(ids - store.ledger(layout.PURGED) or ids)
    change = Change("purge", f"Purge {', '.join(new_ids)}", by_person=True)
    change.files = forget.removal(writer, eraser, notes, catalog.everything())
    for delta in writer.git.diff("", "HEAD"):  # An earlier release purges a chapter as it does a note.
        if layout.is_chapter_path(delta.path) and (delta.path, delta.new) in surveys[0].certain:
            change.files[delta.path] = None
    # A file without an id of its own is known to other clones by a digest of each version.
    versions = [version for found in surveys for version in found.certain.values()]
    version_ids = {version.version_id for version in versions if named and version.own_id not in ids}
    # An import knows a file by its path, so only a digest of its text can keep it out after a rename.
    if named and (imported := _imported(surveys[0])):
        forget.add_to_ledger(change, writer, layout.PURGED_SOURCES, {text_id(version.note) for version in imported})
    forget.add_to_ledger(change, writer, layout.FORGOTTEN, ids)
    forget.add_to_ledger(change, writer, layout.PURGED, ids | version_ids)
    writer.commit(change)
    for note_id in named:
        set_aside.discard(writer.store, note_id)
    for held in chapters.kept(store):
        if held.line.goes_with(ids):
            chapters.discard(store, held.line.id)
    return eraser


def _imported(found: Lineage) -> list[Version]:
    keys = [(delta.path, delta.new) for commit in found.commits if commit.action == "import" for delta in commit.deltas]
    return [found.certain[key] for key in keys if key in found.certain and not found.certain[key].note.session]


def _living(
    writer: Writer, ids: set[str], named: Collection[str], found: Lineage, changed_copies: set[str]
) -> list[Note]:
    """Return the catalog's entries for the notes, whatever their files are called now."""
    catalog, versions = writer.catalog, found.versions
    current = {delta.path for delta in writer.git.diff("", "HEAD") if (delta.path, delta.new) in versions}
    notes = [note for note in map(catalog.at_path, current - changed_copies) if note]
    return notes + [note for each in ids if (note := catalog.get(each)) and (note.aged or each in named)]


def _texts(
    writer: Writer, named: Collection[str], notes: list[Note], surveys: list[Lineage], changed_copies: set[str]
) -> Iterator[Note]:
    """Yield every version of the notes whose words are to be erased."""
    leaving = {note.key for note in notes}
    for found in surveys:
        for version in found.versions.values():
            holder = writer.catalog.get(version.own_id)
            belongs_to_another = holder is not None and holder.key not in leaving  # as when a copy is purged
            if version.path not in changed_copies and not belongs_to_another:
                yield version.note
    yield from (note for note in notes if note.id in named)  # it may be uncommitted
    for note_id in named:
        yield from (format.read(data, path) for path, data in set_aside.files(writer.store, note_id).items())


def replacements(found: Lineage, eraser: Eraser, current: set[Key]) -> Replacements:
    """Return what has to change in history.

    The files of the last commit, `current`, are clean already. Leaving them alone means that only refs move.
    """
    doomed = found.versions
    replacements = Replacements({key: None for key in doomed if key not in current})
    others = [key for key in found.every_key() if key[1] and key not in current and key not in doomed]
    for (path, blob), data in zip(others, found.git.blobs([blob for _, blob in others]), strict=True):
        if data and (cleaned := eraser.clean(path, data)) != data:
            replacements.files[path, blob] = cleaned
    lines = _lines(found, eraser.ids)
    of_handbook = Eraser((line.id for line in lines), lines)
    for chapter in _erased_chapters(found, replacements):
        of_handbook.add(Note("", CHAPTER, f"{CHAPTER}: {chapter.title}"))
        _unlist(found.git, replacements, [key for key in others if key[0] == layout.INDEX_PAGE], chapter.path)
    for commit in found.commits:
        if (message := of_handbook.clean_message(eraser.clean_message(commit.message))) != commit.message:
            replacements.messages[commit.sha] = message
    return replacements


def _erased_chapters(found: Lineage, replacements: Replacements) -> list[Chapter]:
    """Return the chapters of which no version is left."""
    keys = [key for key in found.every_key() if key[1]]
    left = {key[0] for key in keys if replacements.files.get(key, b"") is not None}
    return list(
        {
            each.title: each for each in chapters.versions(found.git, (key for key in keys if key[0] not in left))
        }.values()
    )


def _unlist(git: Git, replacements: Replacements, pages: list[Key], path: str) -> None:
    """Take a chapter out of past versions of the table of contents."""
    for key, original in zip(pages, git.blobs([blob for _, blob in pages]), strict=True):
        rows = (replacements.files.get(key) or original or b"").splitlines(keepends=True)
        kept = [row for row in rows if path.encode() not in unquote_to_bytes(row)]
        if kept != rows:
            replacements.files[key] = b"".join(kept)
