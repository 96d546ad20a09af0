"""Merging another clone's history, file by file. No case is a conflict, so a merge is never left half done.

| Here                | There                     | Result                                                          |
|---------------------|---------------------------|-----------------------------------------------------------------|
| untouched           | anything                  | theirs                                                          |
| a generated page    |                           | ours, then regenerated                                          |
| a ledger changed    | changed too               | both sides' additions and removals                              |
| edited              | edited                    | both texts                                                      |
| a summary grew      | grew too                  | both sides' lines and sources                                   |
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
from functools import cached_property
from pathlib import Path

from dotmem.notes import format, summary
from dotmem.notes.note import Note, derived_id
from dotmem.store import history, layout, lineage
from dotmem.store.git import Delta, Git
from dotmem.store.lineage import Counterparts, Key


class Side:
    def __init__(self, git: Git, base: str, tip: str) -> None:
        self.changes = {delta.path: delta for delta in git.diff(base, tip)}
        commits = history.log(git, tip, f"^{base}") if base else history.log(git, tip)
        self.left_behind = {(delta.path, delta.old) for commit in commits for delta in commit.deltas if delta.old}
        ledger = self.changes.get(layout.FORGOTTEN, Delta("", "", "", ""))
        self.forgotten = layout.ledger_ids(git.blob(ledger.new)) - layout.ledger_ids(git.blob(ledger.old))
        self.added = {delta.new: path for path, delta in self.changes.items() if not delta.old}
        edits = (commit for commit in commits if commit.action not in history.AGING)
        self.deleted = {
            delta.path for commit in edits for delta in commit.deltas if not delta.new
        } & self.changes.keys()
        self.aged = {path for path, delta in self.changes.items() if not delta.new} - self.deleted
        arrived = {delta.path for commit in commits for delta in commit.deltas if not delta.old}
        self.brought_back = {path for path in arrived - self.changes.keys() if not path.startswith("summaries/")}
        self.git = git

    @cached_property
    def _arrivals(self) -> Counterparts:
        return Counterparts.added(self.git, self.changes.values())

    def moved(self, path: str) -> Key | None:
        """Where a file that this side removed has gone."""
        delta = self.changes[path]
        if delta.new and path not in self.deleted:  # or else its name has since been used again
            return None
        if target := self.added.get(delta.old):
            return target, delta.old
        return next((self._arrivals.of(was) for _, was in lineage.read(self.git, [(path, delta.old)])), None)

    def has_outgrown(self, path: str, blob: str) -> bool:
        """Summaries are exempt: one that is dropped here takes its sources with it, so `tidy` decides."""
        return (path, blob) in self.left_behind and not path.startswith("summaries/")


def merge(git: Git, ours: str, theirs: str) -> dict[str, bytes | None]:
    """The files to write over ours."""
    base = git.ask("merge-base", ours, theirs) if ours else ""
    here, there = Side(git, base, ours), Side(git, base, theirs)
    taken: dict[str, str] = {}
    files: dict[str, bytes | None] = {}
    for path, new in there.changes.items():
        mine = here.changes.get(path)
        if (mine and mine.new == new.new) or (new.new and not new.mode.startswith("100")):  # no symlinks
            continue
        if new.new and here.has_outgrown(path, new.new) and not there.has_outgrown(path, mine.new if mine else new.old):
            continue
        if not mine or (mine.new and there.has_outgrown(path, mine.new)):
            taken[path] = new.new
        else:
            files |= _both_changed(git, here, there, mine, new)
    for path, mine in here.changes.items():
        if path not in there.changes and not mine.old and there.has_outgrown(path, mine.new):
            taken[path] = ""
    for path in here.brought_back & there.aged:
        taken.pop(path, None)
    taken |= {path: here.changes[path].old for path in there.brought_back & here.aged}
    contents = git.blobs([blob for blob in taken.values() if blob])
    files = {path: next(contents) if blob else None for path, blob in taken.items()} | files
    files |= _moved_twice(git, here, there)
    files |= _forgotten(git, here, there) | _forgotten(git, there, here)
    return {path: data for path, data in files.items() if not layout.is_page(path, data or b"")}


def _moved_twice(git: Git, here: Side, there: Side) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    for path in here.deleted & there.deleted if here.added and there.added else ():
        if (ours := here.moved(path)) and (theirs := there.moved(path)) and ours[0] != theirs[0]:
            base, left, right = (git.blob(blob) or b"" for blob in (here.changes[path].old, ours[1], theirs[1]))
            merged = {theirs[0]: right} if left == base else _both_texts(git, theirs[0], base, left, right)
            files |= {ours[0]: None, **merged}
    return files


def _forgotten(git: Git, writer: Side, forgetter: Side) -> dict[str, None]:
    """The files that one side wrote, of notes that the other side forgot meanwhile.

    A new file is not such a note merely by its id: it may be a copy, or only have the same name.
    """
    if not (ids := forgetter.forgotten - writer.forgotten):
        return {}
    endings = tuple(f"-{each}.md" for each in ids)
    paths = [path for path in (*writer.added.values(), *writer.brought_back) if path.endswith(endings)]
    removed = [
        (path, delta.old) for path, delta in forgetter.changes.items() if not delta.new and path in writer.changes
    ]
    for (path, _), version in lineage.read(git, removed):
        if ids.intersection((version.own_id, derived_id(path))):
            if target := writer.moved(path):
                paths.append(target[0])
            elif path not in writer.deleted:
                paths.append(path)
    return dict.fromkeys(paths)


def _both_changed(git: Git, here: Side, there: Side, mine: Delta, new: Delta) -> dict[str, bytes | None]:
    path = mine.path
    base, ours, theirs = (git.blob(blob) for blob in (mine.old, mine.new, new.new))
    if layout.is_page(path, ours or theirs or b""):
        return {}
    if path in layout.LEDGERS:
        was, left, right = map(layout.ledger_ids, (base, ours, theirs))
        return {path: layout.ledger_bytes((left & right) | (left - was) | (right - was))}
    if ours is not None and theirs is not None:
        for side, new_note, edit in ((here, ours, theirs), (there, theirs, ours)):
            if base and (target := side.moved(path)):
                return {path: new_note} | _both_texts(git, target[0], base, git.blob(target[1]) or b"", edit)
        return _both_texts(git, path, base, ours, theirs)
    edited, deleter = (theirs or b"", here) if ours is None else (ours, there)
    if target := deleter.moved(path):
        if target[1] == mine.old:
            return {path: None, target[0]: edited}
        return {path: None} | _both_texts(git, target[0], base, git.blob(target[1]) or b"", edited)
    note = format.read(edited, path)
    outranked = note.type == "lesson" and not (note.by_person or note.pinned)
    return {path: None if outranked else edited}


def _both_texts(git: Git, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> dict[str, bytes | None]:
    if not layout.is_note_path(path):
        if base is None and (path == "README.md" or path.startswith(".dotmem/")):  # both ran `init`
            return {path: theirs}
        if b"\0" in ours + theirs:
            stem, suffix = os.path.splitext(path)
            return {f"{stem}-{git.text('hash-object', '--stdin', stdin=theirs)[:7]}{suffix}": theirs}
        return {path: merge_lines(git, "--union", base or b"", ours, theirs)}
    texts = [format.to_text(data or b"") for data in (base, ours, theirs)]
    was, left, right = (format.parse(text, path) for text in texts)
    if left.sources and not (left.by_person or right.by_person):
        return {path: format.render(summary.combined(left, right)).encode()}
    encoded = [text.encode() for text in texts]
    if left.problem or right.problem or not (texts[1].startswith("---") or texts[2].startswith("---")):
        return {path: merge_lines(git, "--union", *encoded)}
    clean = merge_lines(git, "--ours", *encoded)
    if clean == merge_lines(git, "--theirs", *encoded):
        return {path: clean}
    return {path: format.render(_both_notes(git, was, left, right)).encode()}


def _both_notes(git: Git, was: Note, left: Note, right: Note) -> Note:
    """Lists are joined. Where one value is all that fits, the other is kept at the end of the body."""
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
    with tempfile.TemporaryDirectory(prefix="dotmem-merge-", dir=git.git_dir) as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, data in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(data if data.endswith(b"\n") or not data else data + b"\n")
        return git.run("merge-file", "--stdout", favour, *map(str, paths))
