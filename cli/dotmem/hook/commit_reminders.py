"""Which commit a reminder tells, and what it says of it: its reason, and what has become of its lines."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import NamedTuple

from dotmem.cache.index.document import GroupMatch
from dotmem.cache.library import Library
from dotmem.hook.reminder_items import Item
from dotmem.notes import dates
from dotmem.notes.passage import Passage
from dotmem.recall import commit_links
from dotmem.recall.abridging import abridged
from dotmem.recall.account import Focus, account
from dotmem.recall.episode import FEW_FILES

# The strength that a commit needs. See `cache.index.groups`.
BAR = 0.55
FILE_BAR = 0.25  # if the agent opens one of the few files that it changed
CANDIDATES = 5
PER_TURN = 2
ROOM = 1_800  # bytes for its reason
SIDE_ROOM = 500  # for a later commit's
EPISODE_ROOM = 900
MOSTLY = 0.5  # of its lines. A later commit that gave a reason for changing as many has the last word.


class Candidate(NamedTuple):
    commit: Passage
    strength: float
    query: Mapping[str, float]

    @property
    def files(self) -> tuple[str, ...]:
        """The files that it is about. A commit that changed many is about none of them."""
        return self.commit.files if len(self.commit.files) <= FEW_FILES else ()


def candidates(library: Library, matches: list[GroupMatch]) -> list[Candidate]:
    """Return the commits that match well enough to be told with one of their files, the strongest first."""
    by_key = {key: match for match in matches[:CANDIDATES] if match.strength >= FILE_BAR for key in match.scores}
    commits = library.commits.by_keys(by_key) if by_key else {}
    return [Candidate(commits[key], match.strength, match.query) for key, match in by_key.items() if key in commits]


def best(found: list[Candidate], opened: Collection[str]) -> Candidate | None:
    """Return the strongest of those that changed an open file, or else the strongest if it reaches the bar."""
    of_files = [each for each in found if not set(each.files).isdisjoint(opened)]
    return next(iter(of_files or [each for each in found if each.strength >= BAR]), None)


def explaining(library: Library, paths: list[str]) -> Candidate | None:
    """Return the newest commit that gave a reason for lines of a file, if they are there or were lost without one.

    `paths` are the file's own, and then those that its code came from.
    """
    path, *earlier = paths
    moved = (each._replace(files=(path,)) for name in earlier for each in library.commits.tagged("explains", name))
    for commit in chain(library.commits.tagged("explains", path), (each for each in moved if each.added)):
        shares = commit_links.changed_by(library, commit)
        lost = sum(share for later, share in shares.items() if not later.body)
        is_overruled = sum(shares.values()) - lost >= MOSTLY
        if not is_overruled and commit_links.share_left(library, commit) + lost >= MOSTLY:
            return Candidate(commit, 0, {})
    return None


def items(library: Library, found: Candidate | None, in_view: str) -> list[Item]:
    """Return an item for a commit that this checkout has. One that a session made goes by the name of its episode."""
    if not found:
        return []
    commit, query = found.commit, found.query
    later = _later(library, commit, query)
    if not (library.commits.is_current() or all(map(library.commits.source.as_now, [commit, *later]))):
        return []
    episode = commit_links.episode_behind(library, commit)
    if episode and episode.session == in_view:
        return []
    lines = [f"- {commit.id} {dates.day(commit.created)} commit, {commit.author}: {commit.title}"]
    lines += [abridged(commit.body, EPISODE_ROOM if episode else ROOM, query), *later.values()]
    told = account(episode, Focus(query, {}), EPISODE_ROOM) if episode else None
    if told and told.lines and all(map(library.passages.source.as_now, told.passages)):
        lines += [f"It was made in the conversation {told.passages[0].id}.", told.text]
    text = "\n  ".join(line for line in "\n".join(lines).split("\n") if line)
    return [Item(episode.id if episode else commit.id, commit, text)]


def _later(library: Library, commit: Passage, query: Mapping[str, float]) -> dict[Passage, str]:
    """Return what to say of each later commit that undid some of a commit."""
    reverts = [each for each in library.replacements(commit) if isinstance(each, Passage)]
    if reverts:
        deed = "reverted it" if len(reverts) % 2 else "put it back after a revert"
        return {reverts[-1]: _later_line(reverts[-1], deed, query)}
    shares = commit_links.changed_by(library, commit)
    notable = [each for each, share in shares.items() if share >= MOSTLY or not each.body]
    notable = sorted(notable, key=lambda each: -shares[each])[:2]
    return {each: _later_line(each, "changed the same lines", query) for each in notable}


def _later_line(later: Passage, deed: str, query: Mapping[str, float]) -> str:
    reason = f": {abridged(later.body, SIDE_ROOM, query)}" if later.body else ", and gave no reason."
    return f"Later, {later.id} ({dates.day(later.created)}, “{later.title}”) {deed}{reason}"
