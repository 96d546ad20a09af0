"""Claude Code's auto memory: where it is, and what its files say. Its MEMORY.md points to one file for each memory."""

import os
import re

from dotmem import folders
from dotmem.events.payload import string, table
from dotmem.notes.note import Note
from dotmem.store import layout

_POINTER = r"(?m)^\s*[-*] +\[[^\]\n]*\]\(([^)\n]+\.md)\).*\n?"


def folder(root: str) -> str:
    """Return the folder that Claude Code keeps for a project, whether or not it exists yet."""
    home = folders.agent_home("claude-code")
    for file in (os.path.join(root, ".claude", "settings.local.json"), os.path.join(home, "settings.json")):
        chosen = os.path.expanduser(string(folders.read_state(file).get("autoMemoryDirectory")))
        if os.path.isabs(chosen) and is_auto_memory(chosen):
            return chosen
    return os.path.join(home, "projects", slug(root), "memory")


def slug(root: str) -> str:
    """Return the name of the folder in which Claude Code keeps a project's transcripts and memory."""
    return re.sub(r"[^A-Za-z0-9]", "-", root)


def is_auto_memory(path: str | os.PathLike[str]) -> bool:
    has_index = os.path.isfile(os.path.join(path, layout.INDEX_PAGE))
    return has_index and not os.path.exists(os.path.join(path, layout.FORMAT_FILE))


def own_words_of_index(text: str, path: str | os.PathLike[str]) -> str:
    """Return a MEMORY.md without its pointers to files in the folder, or nothing if only headings are left."""
    text = re.sub(_POINTER, lambda line: "" if os.path.exists(os.path.join(path, line[1])) else line[0], text)
    return "" if all(line.startswith("#") for line in text.splitlines() if line.strip()) else text


def category(note: Note) -> str:
    """Return Claude Code's type for a file that has its frontmatter, such as `feedback`, or nothing for any other."""
    if not (string(note.extra.get("description")) and "name" in note.extra):
        return ""
    return string(table(note.extra.get("metadata")).get("type")) or note.type


def type_for(category: str) -> str:
    return "lesson" if category == "feedback" else "discovery"
