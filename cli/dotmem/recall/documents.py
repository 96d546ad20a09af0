"""What the project's documents say, and which of it an agent has in view already."""

from dotmem.cache.library import Library
from dotmem.notes import document
from dotmem.notes.passage import Passage


def loads(library: Library, agent: str, path: str) -> bool:
    """Return True if an agent reads a file by itself: for its name, through a symlink to it, or as an import."""
    return any(agent in passage.loaded_by for passage in library.documents.of_file(path))


def is_news_to(library: Library, agent: str, passage: Passage) -> bool:
    """Return True if a passage still holds and the agent has not loaded it. One file is often a copy of another."""
    if agent in passage.loaded_by or document.is_outdated(passage.status):
        return False
    return not any(agent in copy.loaded_by for copy in library.documents.containing(passage.body))


def decision_of(library: Library, passage: Passage) -> Passage:
    """Return the passage that states the decision of a passage's ADR, or else that passage itself."""
    whole = library.documents.of_file(passage.path) if passage.role == document.ADR else []
    return next((each for each in whole if each.heading.lower() in document.DECISION_HEADINGS), passage)
