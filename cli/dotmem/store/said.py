"""Finding and erasing what was said in the history of a store of conversations."""

import re
from collections.abc import Collection, Iterator

from dotmem.notes import conversation as conversations
from dotmem.notes import format, passages
from dotmem.notes.conversation import Conversation
from dotmem.store import layout
from dotmem.store.git import Git
from dotmem.store.rewrite import Replacements
from dotmem.text import decode

APPEND = "converse"  # the action of a commit that only adds parts


def fullest_versions(git: Git, holding: Collection[str] | None = None) -> Iterator[Conversation]:
    """Yield enough versions of each conversation to hold all that it ever said, also what has been forgotten.

    That is every version but those that were only added to, which are nearly all. With `holding`, only the files that
    have a conversation or a part with one of those ids are parsed.
    """
    versions: dict[tuple[str, str], None] = {}
    added_to = set()
    for commit in git.log("--all", "-m"):
        for delta in commit.deltas:
            if delta.new and layout.is_note_path(delta.path):
                versions[delta.path, delta.new] = None
                if commit.action == APPEND:
                    added_to.add((delta.path, delta.old))
    wanted = [key for key in versions if key not in added_to]
    for (path, _), data in zip(wanted, git.blobs([blob for _, blob in wanted]), strict=True):
        if data and (holding is None or any(name in holding for name in _ids_in(data, path))):
            yield conversations.read(data, path)


def _ids_in(data: bytes, path: str) -> list[str]:
    """Return a file's own id, and whatever could be the id in a part's heading."""
    return [format.id_of(data, path), *re.findall(r"\[([\w-]+)\\?\]", decode(data))]


def erased(data: bytes, path: str, ids: Collection[str]) -> bytes | None:
    """Return a conversation's file without some parts or passages, or None if the whole of it is to go."""
    conversation = conversations.read(data, path)
    if conversation.about.id in ids:
        return None
    remainder = passages.without(conversation, ids)
    return data if remainder == conversation else conversations.render(remainder)


def replacements(git: Git, ids: set[str]) -> Replacements:
    """Return what has to change in history for these conversations, parts and passages to be in no commit."""
    part_ids = {passages.part_id(each) for each in ids}
    paths = set()
    for conversation in fullest_versions(git, ids | part_ids):
        if conversation.about.id in ids or any(part.id in part_ids for part in conversation.parts):
            paths.add(conversation.path)
    if not paths:
        return Replacements()
    deltas = [delta for _, changed in git.changes("--all", "-m") for delta in changed if delta.path in paths]
    keys = list({(delta.path, delta.new) for delta in deltas if delta.new})
    found = Replacements()
    for (path, blob), data in zip(keys, git.blobs([blob for _, blob in keys]), strict=True):
        remainder = erased(data or b"", path, ids)
        if remainder != data:
            found.files[path, blob] = remainder
    return found


def unreachable_holders(git: Git, ids: set[str]) -> list[str]:
    """Return the objects that no commit leads to, and that still hold one of these."""
    objects = git.unreachable_objects()
    contents = zip(objects, git.blobs(objects), strict=True)
    return [name for name, data in contents if data and erased(data, name, ids) != data]
