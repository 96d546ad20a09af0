"""Reading the history of a store of conversations, and working out what a purge has to change in it."""

import re
from collections.abc import Collection, Iterator

from dotmem.notes import conversation as conversations
from dotmem.notes import format, passages
from dotmem.notes.conversation import Conversation
from dotmem.store import layout
from dotmem.store.git import Git, written_by
from dotmem.store.rewrite import Replacements
from dotmem.text import decode

APPEND = "converse"  # the action of a commit that only adds parts


def fullest_versions(git: Git, holding: Collection[str] | None = None) -> Iterator[Conversation]:
    """Yield enough versions of each conversation to hold all that it ever said, also what has been forgotten.

    That is every version but those that were only added to, which are nearly all. With `holding`, only the files that
    have a conversation or a part with one of those ids are parsed.
    """
    commits = git.log("--all", "-m")
    added_to = {delta.before for commit in commits if commit.action == APPEND for delta in commit.deltas}
    wanted = [key for key in written_by(commits) if layout.is_note_path(key[0]) and key not in added_to]
    for (path, _), data in git.files(wanted):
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
    found = Replacements()
    if paths:
        for (path, blob), data in git.files(key for key in written_by(git.log("--all", "-m")) if key[0] in paths):
            if (remainder := erased(data, path, ids)) != data:
                found.files[path, blob] = remainder
    return found
