"""What a person or their agent should look at: what the code or later events speak against, and what may disagree."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from dotmem.cache.index.terms import terms
from dotmem.notes import todo
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import Limits
from dotmem.recall import lines
from dotmem.recall.doubts import Confirmed
from dotmem.recall.likeness import share_half
from dotmem.recall.precedence import with_overruled
from dotmem.recall.staleness import Checker, mark_stale
from dotmem.recall.workspace import Workspace

_SECONDS = 3600  # for git


def doubtful(workspace: Workspace) -> list[Entry]:
    """Return the close pairs, then the other notes that are in doubt, and then the lines. This waits for git."""
    confirmed = Confirmed(workspace.project)
    notes = mark_stale(workspace.project, _claims(workspace), _SECONDS)
    found: dict[str, Entry] = {}
    for pair in close_pairs(notes):
        if not any(confirmed.despite(one.id, other.id) for one, other in (pair, pair[::-1])):
            for one, other in (pair, pair[::-1]):
                found.setdefault(one.id, one._replace(contradicts=other.id))
    for note in notes:
        if note.stale or note.doubt or note.disputed_by:
            found.setdefault(note.id, note)
    marked = lines.marked(workspace.library, workspace.library.handbook.everything(), _SECONDS)
    return [*found.values(), *(line for line in marked if line.stale or line.doubt)]


def reasons_against(workspace: Workspace, entry: Entry) -> list[str]:
    """Return every reason that `doubtful` has to list an entry. Another note stands for itself by its id."""
    if isinstance(entry, Passage):
        return [line.stale for line in lines.marked(workspace.library, [entry], _SECONDS) if line.stale]
    pairs = [(one.id, other.id) for one, other in close_pairs(_claims(workspace))]
    partners = [name for pair in pairs if entry.id in pair for name in pair if name != entry.id]
    return [*Checker(workspace.project, _SECONDS).all_reasons(entry), *partners]


def _claims(workspace: Workspace) -> list[Note]:
    current = [note for catalog in workspace.library.of_rules for note in catalog.current()]
    return list(filter(_claims_something, with_overruled(workspace.library.of_rules, current)))


def _claims_something(note: Note) -> bool:
    """A record of a session, or of work that is closed, needs no mending."""
    is_closed = note.type == "todo" and todo.status(note) != todo.OPEN
    return note.type != "session" and not (is_closed or note.superseded_by)


def close_pairs(notes: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """Yield each pair of rules and decisions whose titles share half their terms.

    Such a pair is on one subject. Whether it agrees or not is for a person to read.
    """
    held = [note for note in notes if not (note.superseded_by or Limits.of(note).has_ended())]
    worded = [(note, set(terms(note.bare_title))) for note in held if note.type in ("rule", "decision")]
    for (first, ours), (second, theirs) in combinations(worded, 2):
        if share_half(ours, theirs):
            yield first, second
