"""The notes that a person should look at: those that the code speaks against, and those that may disagree."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from dotmem.cache.index.terms import terms
from dotmem.notes.note import Note
from dotmem.notes.scope import Limits
from dotmem.recall.precedence import with_overruled
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace


def doubtful(workspace: Workspace) -> list[Note]:
    """Return the close pairs, and then the stale and disputed notes. This waits for git."""
    claims = [note for note in workspace.catalog.current() if note.type != "session"]  # A record needs no mending.
    notes = mark_stale(workspace.project, claims, seconds=3600)
    personal = workspace.library.personal.current() if workspace.library.personal else []
    found: dict[str, Note] = {}
    for first, second in close_pairs(with_overruled(workspace.library.of_rules, [*notes, *personal])):
        found.setdefault(first.id, first._replace(contradicts=second.id))
        found.setdefault(second.id, second._replace(contradicts=first.id))
    return [*found.values(), *(note for note in notes if (note.stale or note.disputed_by) and note.id not in found)]


def close_pairs(notes: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """Yield each pair of rules and decisions whose titles share half their terms.

    Such a pair is on one subject. Whether it agrees or not is for a person to read.
    """
    held = [note for note in notes if not (note.superseded_by or Limits.of(note).has_ended())]
    worded = [(note, set(terms(note.bare_title))) for note in held if note.type in ("rule", "decision")]
    for (first, ours), (second, theirs) in combinations(worded, 2):
        shared = len(ours & theirs)
        if shared and 4 * shared >= len(ours) + len(theirs):
            yield first, second
