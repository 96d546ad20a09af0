"""Tells whether memory already holds what a new note would say."""

import re
from difflib import SequenceMatcher

from dotmem.cache.filters import Filters
from dotmem.cache.index.terms import terms
from dotmem.notes import provenance
from dotmem.notes.note import Note
from dotmem.recall.workspace import Workspace

# Small words that turn a claim around. Search ignores several of them.
_DECISIVE = re.compile(r"(?i)\b(?:no|not|never|without|avoid|before|after|until|unless|only)\b|n['’]t\b|\d+|[不没]")


def related(workspace: Workspace, text: str, limit: int = 6, types: tuple[str, ...] = ()) -> list[Note]:
    """Return the current notes that are nearest to a text. Unless `types` says otherwise, none is a summary."""
    ranked = workspace.index.rank(text, Filters(except_types=tuple(workspace.library.of_passages)), limit=5 * limit)
    # What is drafted from these may be shared, so they are never the user's private notes.
    entries = (note for note, _ in ranked if isinstance(note, Note) and note.origin == workspace.store.origin)
    wanted = (
        entry for entry in entries if (entry.type in types if types else entry.type not in ("session", "summary"))
    )
    return [entry for entry in wanted if not entry.superseded_by][:limit]


def claim(title: str) -> list[str]:
    """Return a title's terms, with what it forbids last, since "never B, use A" is the same as "use A, never B"."""
    clauses = sorted(re.split("[,;]", title), key=lambda clause: bool(_DECISIVE.search(clause)))
    return list(dict.fromkeys(terms(" ".join(clauses))))


def decisive_words(title: str) -> list[str]:
    return _DECISIVE.findall(title.lower())


def same_claim(title: str, other: str) -> bool:
    """Return True if two titles say the same.

    Word order, figures and negation count: "A instead of B" is not "B instead of A", and 30 seconds are not 60.
    """
    ours, theirs = claim(title), claim(other)
    differing = set(ours) ^ set(theirs)
    if not ours or decisive_words(title) != decisive_words(other):
        return title.casefold() == other.casefold()
    edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    reordered = [word for word in ours if word in theirs] != [word for word in theirs if word in ours]
    return not reordered and all(edit[0] != "replace" for edit in edits) and len(differing) <= len(ours) // 4


def covers(note: Note, title: str, body: str) -> bool:
    """Return True if a note makes the same claim and has nearly all of the same detail."""
    if not same_claim(title, note.title):
        return False
    own_lines = [line for line in body.splitlines() if not provenance.is_provenance(line)]
    detail = set(terms("\n".join(own_lines)))
    return len(detail - set(terms(note.text))) <= len(detail) // 4


def already_known(workspace: Workspace, title: str, body: str, types: tuple[str, ...] = ()) -> Note | None:
    """Return a note in memory that covers this title and body, if there is one."""
    return next((note for note in related(workspace, title, 10, types) if covers(note, title, body)), None)
