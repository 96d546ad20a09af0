"""Ties a commit to the episode that made it, and to the later commits that changed its lines."""

from contextlib import suppress

from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.notes import dates
from dotmem.notes.note import COMMIT
from dotmem.notes.passage import Entry, Passage
from dotmem.project.patches import fingerprint
from dotmem.project.reminder_files import later_paths
from dotmem.project.source import read_source
from dotmem.recall.episode import Episode, episode_of

SAME_TURN = 6 * 3600  # seconds between a commit's date and the list of actions that has it
MAX_FILES = 10  # Of a commit that changed more, some lines are always changed later.


def episode_behind(library: Library, commit: Passage) -> Episode | None:
    """Return the episode in which a commit was made. One that was rebased since is known by its subject and time."""
    if not library.passages.source.rules.settings.conversations:
        return None
    with suppress(CacheError):  # There may be no conversation yet.
        made_in = library.passages.tagged("commit", commit.commit[:7])
        for passage in library.passages.tagged("commit", commit.title):
            if abs(dates.epoch(passage.created) - dates.epoch(commit.created)) < SAME_TURN:
                made_in.append(passage)
        if made_in:
            return episode_of(library, made_in[0])
    return None


def changed_by(library: Library, commit: Passage) -> dict[Passage, float]:
    """Return the later commits that changed lines of a commit, newest first, each with the share that it changed.

    A line that the files still have does not count, since it was only moved, or has been put back.
    """
    written = set(commit.added.split())
    if len(commit.files) > MAX_FILES:
        return {}
    paths = _paths_since(library, commit)
    later = {each.id: each for path in paths for each in library.commits.touching(path, commit.created)}
    later.pop(commit.id, None)
    suspects = [each for each in later.values() if not written.isdisjoint(each.removed.split())]
    if not suspects:
        return {}
    gone = written - _lines_now(library, commit)
    shares = {}
    for each in sorted(suspects, key=lambda each: each.created):
        if changed := gone.intersection(each.removed.split()).difference(each.added.split()):
            shares[each] = len(changed) / len(written)
            gone -= changed
    return dict(reversed(shares.items()))


def share_left(library: Library, commit: Passage) -> float:
    """Return the share of the lines that a commit wrote which its files still have."""
    written = set(commit.added.split())
    return len(written & _lines_now(library, commit)) / len(written) if written else 1


def _lines_now(library: Library, commit: Passage) -> set[str]:
    sources = (read_source(library.commits.source.rules.project, path) for path in _paths_since(library, commit))
    return {fingerprint(line) for source in sources for line in source.split("\n")}


def _paths_since(library: Library, commit: Passage) -> set[str]:
    """Return a commit's files, and those that their code has moved to."""
    project = library.commits.source.rules.project
    return {name for path in commit.files for name in (path, *later_paths(project, path))}


def as_it_stands(library: Library, entry: Entry) -> Entry:
    """Return an entry without its mark, if it is a commit that was put back after a revert."""
    is_back = entry.type == COMMIT and len(library.replacements(entry)) % 2 == 0
    return entry._replace(superseded_by="") if is_back else entry
