"""Merging another clone's history, file by file. No case is a conflict, so a merge is never left half done.

| Here                | There                     | Result                                                          |
|---------------------|---------------------------|-----------------------------------------------------------------|
| untouched           | anything                  | theirs                                                          |
| a generated page    |                           | ours, then regenerated                                          |
| a ledger changed    | changed too               | both sides' additions and removals                              |
| edited              | edited                    | both texts                                                      |
| a summary grew      | grew too                  | both sides' lines and sources                                   |
| a chapter changed   | changed too               | line by line; see `notes.chapter_merge`                         |
| a conversation grew | grew too                  | both sides' parts                                               |
| edited              | moved                     | the edit, at the new name                                       |
| moved               | moved elsewhere           | one note, at their name                                         |
| edited              | aged or deleted           | the edit                                                        |
| aged and restored   | aged                      | restored                                                        |
| edited              | forgotten                 | gone                                                            |
| lesson strengthened | deleted                   | gone: a person outranks the machine                             |
| a version           | has had it, and moved on  | theirs; this is what makes a rewritten remote merge like any other |

Each row also holds with the sides swapped.
"""

import os
import tempfile
from functools import cached_property, partial
from pathlib import Path

from dotmem.notes import chapter_merge, conversation, format, summary
from dotmem.notes.chapter import Chapter
from dotmem.notes.note import CONVERSATION, Note, derived_id
from dotmem.store import chapters, history, layout, lineage
from dotmem.store.git import Delta, Git, Key
from dotmem.store.lineage import Counterparts, Version
from dotmem.text import encoding_problem

Files = dict[str, bytes | None]  # by path; None deletes


class Side:
    """What one of the two histories has done since they parted."""

    def __init__(self, git: Git, base: str, tip: str) -> None:
        self.git = git
        self.tip = tip
        self.changes = {delta.path: delta for delta in git.diff(base, tip)}
        self.added = {delta.new: path for path, delta in self.changes.items() if not delta.old}  # paths, by blob id
        self.deleted: set[str] = set()  # removed other than by aging. The name may be in use again.
        self.restored: set[str] = set()  # removed, and put back as they were
        self._replaced: set[Key] = set()
        self._aged_versions: set[Key] = set()
        for commit in git.log(tip, *([f"^{base}"] if base else [])):
            for delta in commit.deltas:
                self._record(delta, by_aging=commit.action in history.AGING)
        self.aged = {path for path, delta in self.changes.items() if not delta.new} - self.deleted
        self.forgotten: set[str] = set()
        if ledger := self.changes.get(layout.FORGOTTEN):
            self.forgotten = layout.ledger_ids(git.blob(ledger.new)) - layout.ledger_ids(git.blob(ledger.old))

    def _record(self, delta: Delta, *, by_aging: bool) -> None:
        if not delta.new and not by_aging and delta.path in self.changes:
            self.deleted.add(delta.path)
        if delta.path.startswith("summaries/"):  # dropping one would drop its sources, so `tidy` decides about them
            return
        if delta.old and by_aging:
            self._aged_versions.add(delta.before)
        elif delta.old:
            self._replaced.add(delta.before)
        elif delta.path not in self.changes:
            self.restored.add(delta.path)

    def has_replaced(self, other: "Side", path: str, blob: str) -> bool:
        """Return True if this side once had the other's version of a file, and then changed or removed it.

        Aging does not count against a file that the other side has brought back. A history that was rewritten or
        recovered repeats old steps of aging, which would otherwise undo a later restore.
        """
        if (path, blob) in self._replaced:
            return True
        return (path, blob) in self._aged_versions and path not in other.ever_removed

    @cached_property
    def ever_removed(self) -> set[str]:
        """Return the paths that any commit of this side has removed, also before the two parted."""
        return {delta.path for delta in self.git.deltas(self.tip, "--diff-filter=D")}

    def moved_to(self, path: str) -> Key | None:
        """Return the new path and blob id of a file that this side has moved."""
        if self.changes[path].new and path not in self.deleted:
            return None
        return self._moves.get(path)

    @cached_property
    def _moves(self) -> dict[str, Key | None]:
        if not self.added:
            return {}
        arrivals = Counterparts.added(self.git, self.changes.values())
        moves: dict[str, Key | None] = {}
        for (path, blob), data in self.git.files(self.changes[path].before for path in self.aged | self.deleted):
            if layout.is_page(path, data):
                continue
            if blob in self.added:
                moves[path] = (self.added[blob], blob)
            elif data and layout.is_note_path(path):
                moves[path] = arrivals.of(Version(path, data))
        return moves


def merge(git: Git, ours: str, theirs: str) -> Files:
    """Return the files to write over those of commit `ours`, so that they hold the changes of `theirs` too."""
    base = git.ask("merge-base", ours, theirs) if ours else ""
    here, there = Side(git, base, ours), Side(git, base, theirs)
    taken: dict[str, str] = {}  # the blob id to write, or nothing to delete the file
    combined: Files = {}
    for path, their_change in there.changes.items():
        our_change = here.changes.get(path)
        our_blob = our_change.new if our_change else their_change.old
        their_blob = their_change.new
        if their_blob and not their_change.mode.startswith("100"):  # a symlink or a submodule
            continue
        theirs_is_newer = our_blob != their_blob and there.has_replaced(here, path, our_blob)
        if here.has_replaced(there, path, their_blob) and not theirs_is_newer:
            continue
        if not our_change or theirs_is_newer:
            taken[path] = their_blob
        elif moved := _follow_moves(git, here, there, path):
            combined |= moved
        elif our_blob != their_blob:
            combined |= _both_changed(git, our_change, their_change)
    for path, our_change in here.changes.items():
        if path not in there.changes and not our_change.old and there.has_replaced(here, path, our_change.new):
            taken[path] = ""  # they have had our new file, and removed it
    forgotten: Files = {}
    for one, other in ((here, there), (there, here)):
        for path in one.restored & other.aged:
            taken[path] = other.changes[path].old
        forgotten |= dict.fromkeys(_written_but_forgotten(git, one, other))
    files: Files = dict.fromkeys(taken)
    files |= {path: data for (path, _), data in git.files(taken.items())}
    files |= combined | _merge_chapters(git, here, there) | forgotten
    return {path: data for path, data in files.items() if not layout.is_page(path, data or b"")}


def _merge_chapters(git: Git, here: Side, there: Side) -> Files:
    """Merge the handbook as a whole if both sides changed it, since a line may have moved to another chapter."""
    changed = [{path for path in side.changes if layout.is_chapter_path(path)} for side in (here, there)]
    if not all(changed):
        return {}
    base: dict[str, Chapter] = {}
    ours: dict[str, Chapter] = {}
    theirs: dict[str, Chapter] = {}
    for path in changed[0] | changed[1]:
        old = (here.changes.get(path) or there.changes[path]).old
        our_blob, their_blob = (side.changes[path].new if path in side.changes else old for side in (here, there))
        if there.has_replaced(here, path, our_blob):
            old = our_blob
        elif here.has_replaced(there, path, their_blob):
            old = their_blob
        found = [chapters.versions(git, [(path, blob)]) for blob in (old, our_blob, their_blob)]
        is_regular = not their_blob or path not in there.changes or there.changes[path].mode.startswith("100")
        if is_regular and bool(found[1]) == bool(our_blob) and bool(found[2]) == bool(their_blob):  # and no note
            for side, versions in zip((base, ours, theirs), found, strict=True):
                side.update((path, chapter) for chapter in versions)
    merged = chapter_merge.merge(base, ours, theirs, text_merger(git))
    files: Files = {path: None for path, chapter in (ours | theirs).items() if chapter.lines}
    return files | {path: chapter.data for path, chapter in merged.items()}


def text_merger(git: Git) -> chapter_merge.MergeText:
    return partial(merge_lines, git, "--ours")


def _follow_moves(git: Git, here: Side, there: Side, path: str) -> Files:
    """Merge the two versions of a file that either side has moved. Return nothing if that is not the case."""
    our_path, our_blob = here.moved_to(path) or (path, here.changes[path].new)
    their_path, their_blob = there.moved_to(path) or (path, there.changes[path].new)
    if our_path == their_path or not (our_blob and their_blob):
        return {}
    base, ours, theirs = (git.blob(blob) or b"" for blob in (here.changes[path].old, our_blob, their_blob))
    files: Files = {path: None, our_path: None}
    files |= _both_texts(git, our_path if their_path == path else their_path, base, ours, theirs)
    for side in (here, there):
        newcomer = git.blob(side.changes[path].new) if side.moved_to(path) else None
        if newcomer is not None:  # the old name is now another file's
            files |= _both_texts(git, path, None, files[path] or newcomer, newcomer)
    return files


def _written_but_forgotten(git: Git, writer: Side, forgetter: Side) -> list[str]:
    """Return the paths that one side wrote, of notes that the other side has forgotten meanwhile.

    A new file is not such a note merely by its id: it may be a copy, or only have the same name.
    """
    ids = forgetter.forgotten - writer.forgotten
    if not ids:
        return []
    endings = tuple(f"-{note_id}.md" for note_id in ids)
    paths = [path for path in (*writer.added.values(), *writer.restored) if path.endswith(endings)]
    removed = [delta.before for path, delta in forgetter.changes.items() if not delta.new and path in writer.changes]
    for _, version in lineage.read(git, removed):
        if version.own_id not in ids and derived_id(version.path) not in ids:
            continue
        if target := writer.moved_to(version.path):
            paths.append(target[0])
        elif version.path not in writer.deleted:
            paths.append(version.path)
    return paths


def _both_changed(git: Git, our_change: Delta, their_change: Delta) -> Files:
    """Merge a file that both sides changed in its place. One of them may have removed it."""
    path = our_change.path
    base, ours, theirs = (git.blob(blob) for blob in (our_change.old, our_change.new, their_change.new))
    edited = ours or theirs or b""
    if layout.is_page(path, edited):
        return {}
    if path in layout.LEDGERS:
        was, left, right = map(layout.ledger_ids, (base, ours, theirs))
        return {path: layout.ledger_bytes((left & right) | (left - was) | (right - was))}
    if ours is not None and theirs is not None:
        return _both_texts(git, path, base, ours, theirs)
    note = format.read(edited, path)
    if note.type == "lesson" and not (note.by_person or note.pinned):  # dotmem's edit yields to a person's deletion
        return {path: None}
    return {path: edited}


def _both_texts(git: Git, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Files:
    """Merge two versions of a file, and lose nothing that either says. Their binary file gets a name of its own."""
    if ours in (base, theirs):
        return {path: theirs}
    if theirs == base:
        return {path: ours}
    is_note = layout.is_note_path(path) and not (encoding_problem(ours) or encoding_problem(theirs))
    if is_note and conversation.read(ours, path).about.type == CONVERSATION:
        sides = [conversation.read(data or b"", path) for data in (base, ours, theirs)]
        return {path: conversation.render(conversation.merge(*sides))}
    if is_note:
        return {path: _merge_note(git, path, base or b"", ours, theirs)}
    if base is None and (path == "README.md" or path.startswith(".dotmem/")):  # both ran `init`
        return {path: theirs}
    if b"\0" in ours + theirs:
        stem, suffix = os.path.splitext(path)
        digest = git.text("hash-object", "--stdin", stdin=theirs)[:7]
        return {f"{stem}-{digest}{suffix}": theirs}
    return {path: merge_lines(git, "--union", base or b"", ours, theirs)}


def _merge_note(git: Git, path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Merge a note by its lines, or by its fields if the lines conflict and that could break the frontmatter."""
    texts = [format.to_text(data) for data in (base, ours, theirs)]
    was, left, right = (format.parse(text, path) for text in texts)
    if left.sources and not (left.by_person or right.by_person):
        return format.render(summary.combined(left, right)).encode()
    encoded = [text.encode() for text in texts]
    has_frontmatter = any(text.startswith("---") for text in texts[1:])
    if left.problem or right.problem or not has_frontmatter:
        return merge_lines(git, "--union", *encoded)
    merged = merge_lines(git, "--ours", *encoded)
    if merged == merge_lines(git, "--theirs", *encoded):  # no line conflicts
        return merged
    return format.render(_merge_fields(git, was, left, right)).encode()


def _merge_fields(git: Git, was: Note, left: Note, right: Note) -> Note:
    """Return one note with both sides' fields. Lists are joined.

    Where one value is all that fits, the other is kept at the end of the body.
    """
    bodies = (f"{note.body}\n".encode() for note in (was, left, right))
    body = merge_lines(git, "--union", *bodies).decode()
    old, values, displaced = was.frontmatter(), left.frontmatter(), []
    for name, theirs in right.frontmatter().items():
        ours = values.get(name)
        if isinstance(ours, tuple):
            values[name] = format.unique(ours + theirs)
        elif ours == old.get(name) or ours is None:
            values[name] = theirs
        elif theirs not in (ours, old.get(name)) and name not in ("digest", "updated", "seen", "commit"):
            displaced.append(f"Also edited elsewhere, with {name}: {theirs}")
    extra = {name: values.pop(name) for name in (*left.extra, *right.extra) if name in values}
    note = left._replace(**values, extra=extra, body=format.tidy_body("\n".join([body, *displaced])))
    return note if left.by_person or right.by_person else note.signed()


def merge_lines(git: Git, favour: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Merge three versions line by line. `favour` settles a conflict: `--ours`, `--theirs` or `--union`."""
    with tempfile.TemporaryDirectory(prefix="dotmem-merge-", dir=git.git_dir) as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, data in zip(paths, (ours, base, theirs), strict=True):
            if data and not data.endswith(b"\n"):
                data += b"\n"
            path.write_bytes(data)
        return git.run("merge-file", "--stdout", favour, *map(str, paths))
