"""Merging another clone's history, file by file. No case is a conflict, so a merge is never left half done.

| Here                | There                     | Result                                                          |
|---------------------|---------------------------|-----------------------------------------------------------------|
| untouched           | anything                  | theirs                                                          |
| a generated page    |                           | ours, then regenerated                                          |
| a ledger changed    | changed too               | both sides' additions and removals                              |
| edited              | edited                    | both texts                                                      |
| a summary grew      | grew too                  | both sides' lines and sources                                   |
| edited              | moved                     | the edit, at the new name                                       |
| edited              | aged or deleted           | the edit                                                        |
| edited              | forgotten                 | gone                                                            |
| lesson strengthened | deleted                   | gone: a person outranks the machine                             |
| a version           | has had it, and moved on  | theirs; this is what makes a rewritten remote merge like any other |

Each row also holds with the sides swapped.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from dotmem.notes import format, summary
from dotmem.notes.note import Note
from dotmem.store import history, layout
from dotmem.store.git import Delta, Git


class Side:
    def __init__(self, git: Git, base: str, tip: str) -> None:
        self.changes = {delta.path: delta for delta in git.diff(base, tip)}
        commits = history.log(git, tip, f"^{base}") if base else history.log(git, tip)
        self.left_behind = {(delta.path, delta.old) for commit in commits for delta in commit.deltas if delta.old}
        ledger = self.changes.get(layout.FORGOTTEN, Delta("", "", "", ""))
        self.forgotten = layout.ledger_ids(git.blob(ledger.new)) - layout.ledger_ids(git.blob(ledger.old))
        added = {delta.new: path for path, delta in self.changes.items() if not delta.old}
        self.moved = {
            path: added[delta.old] for path, delta in self.changes.items() if not delta.new and delta.old in added
        }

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
    contents = git.blobs([blob for blob in taken.values() if blob])
    files = {path: next(contents) if blob else None for path, blob in taken.items()} | files
    files |= _forgotten(git, here, there) | _forgotten(git, there, here)
    return {path: data for path, data in files.items() if not layout.is_page(path, data or b"")}


def _forgotten(git: Git, writer: Side, forgetter: Side) -> dict[str, None]:
    """The files that one side wrote, of notes that the other side forgot meanwhile."""
    ids = forgetter.forgotten - writer.forgotten
    written = [delta for delta in writer.changes.values() if ids and delta.new and layout.is_note_path(delta.path)]
    contents = zip(written, git.blobs([delta.new for delta in written]), strict=True)
    return {delta.path: None for delta, data in contents if format.id_of(data or b"", delta.path) in ids}


def _both_changed(git: Git, here: Side, there: Side, mine: Delta, new: Delta) -> dict[str, bytes | None]:
    path = mine.path
    base, ours, theirs = (git.blob(blob) for blob in (mine.old, mine.new, new.new))
    if layout.is_page(path, ours or theirs or b""):
        return {}
    if path in layout.LEDGERS:
        was, left, right = map(layout.ledger_ids, (base, ours, theirs))
        return {path: layout.ledger_bytes((left & right) | (left - was) | (right - was))}
    if ours is not None and theirs is not None:
        return _both_texts(git, path, base, ours, theirs)
    edited, deleter = (theirs or b"", here) if ours is None else (ours, there)
    if target := deleter.moved.get(path):
        return {path: None, target: edited}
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
        return {path: _merge_lines(git, "--union", base or b"", ours, theirs)}
    texts = [format.to_text(data or b"") for data in (base, ours, theirs)]
    was, left, right = (format.parse(text, path) for text in texts)
    if left.sources and not (left.by_person or right.by_person):
        return {path: format.render(summary.combined(left, right)).encode()}
    encoded = [text.encode() for text in texts]
    if left.problem or right.problem or not (texts[1].startswith("---") or texts[2].startswith("---")):
        return {path: _merge_lines(git, "--union", *encoded)}
    clean = _merge_lines(git, "--ours", *encoded)
    if clean == _merge_lines(git, "--theirs", *encoded):
        return {path: clean}
    return {path: format.render(_both_notes(git, was, left, right)).encode()}


def _both_notes(git: Git, was: Note, left: Note, right: Note) -> Note:
    """Lists are joined. Where one value is all that fits, the other is kept at the end of the body."""
    bodies = (f"{note.body}\n".encode() for note in (was, left, right))
    body = _merge_lines(git, "--union", *bodies).decode()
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
    note = replace(left, **values, extra=extra, body=format.tidy_body("\n".join([body, *displaced])))
    return note if left.by_person or right.by_person else note.signed()


def _merge_lines(git: Git, favour: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    with tempfile.TemporaryDirectory(prefix="dotmem-merge-", dir=git.git_dir) as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, data in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(data if data.endswith(b"\n") or not data else data + b"\n")
        return git.run("merge-file", "--stdout", favour, *map(str, paths))
