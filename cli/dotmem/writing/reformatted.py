"""Telling a formatter's work from a person's.

Any change to a note's text breaks its digest, and the note then counts as a person's: it never ages, and no model may
supersede it. If the new text means the same, the note is signed again and keeps its new layout.
"""

from collections.abc import Sequence

from dotmem.notes import format, markdown, mentions
from dotmem.notes.note import Note
from dotmem.store import chapters, layout, lineage
from dotmem.store.git import Git


def signed_again(git: Git, store: str, revisions: Sequence[str]) -> dict[str, bytes | None]:
    """Return the new content of each of dotmem's notes that people's commits in `revisions` only reformatted."""
    commits = git.log(*revisions, "--diff-filter=M")
    by_people = [commit for commit in commits if commit.action in chapters.BY_PERSON]
    earlier = [delta.before for commit in by_people for delta in commit.deltas]
    files: dict[str, bytes | None] = {}
    for (path, _), version in lineage.read(git, earlier):
        data = layout.read(store, path)
        if data and path not in files:
            before, after = format.read(version.data, path), format.read(data, path)
            if _only_reformatted(before, after):
                files[path] = _signed(data, before, after)
    return files


def _only_reformatted(before: Note, after: Note) -> bool:
    if before.by_person or not after.by_person:
        return False
    same_keys = after._replace(body=before.body).is_signed()
    return same_keys and markdown.means_the_same(before.body, after.body)


def _signed(data: bytes, before: Note, after: Note) -> bytes:
    """Return the file signed again, if only its layout changed.

    A formatter takes a name such as `__init__.py` for bold text, and respells it. Then the old text comes back.
    """
    if _names(before.body) != _names(after.body):
        return format.render(after._replace(body=before.body)).encode()
    return format.set_field(data, "digest", after.signed().digest)


def _names(text: str) -> list[str]:
    return [*mentions.paths(text), *mentions.identifiers(text)]
