"""What the project's documents say on the matters of a stretch. A model is shown it, so as not to write it again."""

from dataclasses import replace

from dotmem.cache.filters import Filters
from dotmem.notes import document
from dotmem.notes.note import DOC
from dotmem.notes.passage import Passage
from dotmem.observe.batch import Batch
from dotmem.recall.excerpts import excerpt, sentences
from dotmem.recall.workspace import Workspace

LIMIT = 3  # passages
ROOM = 300  # bytes for each


def with_documents(workspace: Workspace, stretch: Batch) -> Batch:
    """Return a stretch with the nearest passages. None is from one person's own file, since notes are shared."""
    if workspace.library.documents.is_empty():
        return stretch
    said = [part.text[:600] for turn in stretch.turns for part in (turn.request, turn.answer) if part]
    ranked = [hit for text in said[-8:] for hit in workspace.index.rank(text, Filters(types=(DOC,)), limit=LIMIT)]
    lines: dict[str, str] = {}
    for passage, match in sorted(ranked, key=lambda hit: -hit[1].confidence):
        if not isinstance(passage, Passage) or passage.role == document.LOCAL_INSTRUCTIONS:
            continue
        if match.confidence and not document.is_outdated(passage.status):
            words = excerpt(sentences(passage.body), match.query, ROOM, ())
            lines.setdefault(passage.body, f"{passage.title}: {words}")
    return replace(stretch, documented=tuple(lines.values())[:LIMIT])
