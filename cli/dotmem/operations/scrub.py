"""Scrubbing: making a store of notes, its mirror and the cache agree with the ledger of purged ids.

An id in that ledger is a *tombstone*, and is committed first. So a scrub can be repeated whenever history does not
agree: after a crash, after a purge on another machine, or after a stale clone has pushed the text back.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from dotmem import folders
from dotmem.notes import format
from dotmem.notes.chapter import Chapter
from dotmem.notes.note import CHAPTER, Note, derived_id
from dotmem.operations import forget, leftovers, own_additions, purge_cache
from dotmem.project import health
from dotmem.store import chapters, layout, lineage, rewrite, set_aside
from dotmem.store.change import Change
from dotmem.store.eraser import Eraser, text_id
from dotmem.store.git import Git, Key, written_by
from dotmem.store.lineage import Lineage, Version
from dotmem.store.rewrite import Replacements
from dotmem.writing.transaction import Writer

STILL_HERE = "The text of a purged note is still here"


@dataclass
class Scrubbed:
    lessons: set[str] = field(default_factory=set)  # ids of those that dotmem had made from the notes
    set_aside: list[str] = field(default_factory=list)  # files that hold what the user had added to them
    leftovers: list[str] = field(default_factory=list)  # places that still hold their text
    passages: list[str] = field(default_factory=list)  # the same, in the user's conversations


def repositories(writer: Writer) -> list[Git]:
    """Return the store and its mirror, which may hold commits that the store no longer has."""
    mirror = writer.repo.mirror
    return [writer.git, mirror.git] if mirror.exists() else [writer.git]


def scrub(writer: Writer, more: set[str], *, is_asked: bool = False) -> Scrubbed:
    """Make every ref free of the purged notes, and of `more`. `is_asked` if their purge began on this machine."""
    named = more if is_asked else set()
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
        current = set(writer.git.tree("HEAD").items())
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
        health.record(writer.project, STILL_HERE, where)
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
    merged = chapters.versions(found.git, {key for delta in deltas for key in (delta.before, delta.after)})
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
    seeds = [(key, version) for key, version in lineage.read(git, found.keys) if version.is_among(ids)]
    # An id that comes from a path means the last note to have had that path, and not those before it.
    for path in {path for path, _ in found.keys if derived_id(path) in named}:
        last = next((delta.new or delta.old for delta in git.deltas("HEAD", "-m", paths=[path])), "")
        seeds += lineage.read(git, [(path, git.ask("rev-parse", "--verify", "--quiet", f"HEAD:{path}") or last)])
    found.trace(seeds)
    return found


def _lines(found: Lineage, ids: Collection[str]) -> list[Note]:
    """Return the id and the words of each version of the handbook's lines that goes with these ids."""
    every = chapters.lines_of(chapters.versions(found.git, found.keys))
    return [Note(line.id, CHAPTER, line.text) for _, line in every if line.goes_with(ids)]


def _trace_derived_lessons(found: Lineage, ids: set[str]) -> set[str]:
    """Add the lessons that dotmem made from the notes to `found`, and return their ids.

    A lesson that gained a note as evidence only later was not made from it, and one that a person edited is theirs.
    """
    by_id: dict[str, list[tuple[Key, Version]]] = {}
    for key, version in lineage.read(found.git, [key for key in found.keys if key[0].startswith("lessons/")]):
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
    for path, blob in writer.git.tree("HEAD").items():  # An earlier release purges a chapter as it does a note.
        if layout.is_chapter_path(path) and (path, blob) in surveys[0].certain:
            change.files[path] = None
    # A file without an id of its own is known to other clones by a digest of each version.
    versions = [version for found in surveys for version in found.certain.values()]
    version_ids = {version.version_id for version in versions if named and version.own_id not in ids}
    # An import knows a file by its path, so only a digest of its text can keep it out after a rename.
    if named and (imported := _imported(surveys[0])):
        change.edit_ledger(writer.store, layout.PURGED_SOURCES, add={text_id(version.note) for version in imported})
    change.edit_ledger(writer.store, layout.FORGOTTEN, add=ids)
    change.edit_ledger(writer.store, layout.PURGED, add=ids | version_ids)
    writer.commit(change)
    for note_id in named:
        set_aside.discard(writer.store, note_id)
    for held in chapters.kept(store):
        if held.line.goes_with(ids):
            chapters.discard(store, held.line.id)
    return eraser


def _imported(found: Lineage) -> list[Version]:
    keys = written_by(commit for commit in found.commits if commit.action == "import")
    return [found.certain[key] for key in keys if key in found.certain and not found.certain[key].note.session]


def _living(
    writer: Writer, ids: set[str], named: Collection[str], found: Lineage, changed_copies: set[str]
) -> list[Note]:
    """Return the catalog's entries for the notes, whatever their files are called now."""
    catalog, versions = writer.catalog, found.versions
    current = {path for path, blob in writer.git.tree("HEAD").items() if (path, blob) in versions}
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
    others = [key for key in found.keys if key not in current and key not in doomed]
    for (path, blob), data in found.git.files(others):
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


def _erased_chapters(found: Lineage, replacements: Replacements) -> Iterable[Chapter]:
    """Return the chapters of which no version is left, once for each title."""
    left = {key[0] for key in found.keys if replacements.files.get(key, b"") is not None}
    erased = chapters.versions(found.git, [key for key in found.keys if key[0] not in left])
    return {chapter.title: chapter for chapter in erased}.values()


def _unlist(git: Git, replacements: Replacements, pages: list[Key], path: str) -> None:
    """Take a chapter out of past versions of the table of contents."""
    for key, original in git.files(pages):
        rows = (replacements.files.get(key) or original).splitlines(keepends=True)
        kept = [row for row in rows if path.encode() not in unquote_to_bytes(row)]
        if kept != rows:
            replacements.files[key] = b"".join(kept)
