"""Looking after what the user added to a note that a teammate has purged or forgotten.

The teammate chose to be rid of the text that they could see. A sentence that reached none of their commits is not part
of that choice, so the user is told. Before a purge it is also kept privately, as history will not have it.
"""

from collections.abc import Collection, Iterable, Iterator

from dotmem.notes import format
from dotmem.notes.author import id_for
from dotmem.notes.chapter import Line
from dotmem.notes.note import CHAPTER, Note
from dotmem.project import health
from dotmem.store import chapters, layout
from dotmem.store import set_aside as private
from dotmem.store.git import ACTION, Commit, Git
from dotmem.store.lineage import Lineage
from dotmem.text import letters, sentences
from dotmem.writing.transaction import Writer


class Purges:
    """What the people who purged something had seen of the store's history when they did."""

    def __init__(self, git: Git) -> None:
        self._git = git
        commits = git.log("--all", "--reverse", f"--grep=^{ACTION}: purge$", paths=[layout.PURGED])
        self._ledgers = {each.sha: layout.ledger_ids(git.blob(each.deltas[0].new)) for each in commits if each.deltas}
        self._seen: dict[str, set[tuple[str, ...]]] = {}

    def had_seen(self, commit: Commit, ids: Collection[str]) -> bool:
        """Return True if a commit came before the first purge of any of the ids, or else before the latest purge."""
        purges = [sha for sha, listed in self._ledgers.items() if not listed.isdisjoint(ids)]
        for sha in purges[:1] or list(self._ledgers)[-1:]:
            if sha not in self._seen:
                self._seen[sha] = set(map(_identity, self._git.log(sha)))
            return _identity(commit) in self._seen[sha]
        return False


def reworded_lines(found: Lineage, ids: set[str]) -> set[str]:
    """Return the ids of the purged lines, and of those drawn from purged notes, that a person has reworded meanwhile.

    Such a line counts as that person's, and so would stay and carry the purged words back to everyone.
    """
    changed = list(chapters.changes(found.git, found.commits))
    versions = _line_versions(changed)
    if not any(line.goes_with(ids) for _, line in versions):
        return set()
    drawn = {line.id for _, line in versions if not line.by_person and line.goes_with(ids)}
    purges = Purges(found.git)
    reworded, left_by_purger = set(), set()
    for commit, line in versions:
        if line.by_person and line.id in drawn:
            reworded.add(line.id)
            if purges.had_seen(commit, line.cites):
                left_by_purger.add(line.id)
    reworded -= left_by_purger
    for commit, old_id, new_id in reversed(list(chapters.rewordings(changed))):
        if (old_id in ids or old_id in reworded) and not purges.had_seen(commit, [old_id]):
            reworded.add(new_id)
    return reworded - ids


def _line_versions(changed: Iterable[chapters.LineChange]) -> list[tuple[Commit, Line]]:
    """Return each line of the handbook that a commit added or changed, with that commit."""
    return [(change.commit, change.new.line) for change in changed if change.new]


def set_aside(writer: Writer, found: Lineage, ids: set[str]) -> list[str]:
    """Write the user's additions to the purged notes and lines to private files, and return where those are."""
    purges, own_email = Purges(writer.git), writer.repo.person[1].casefold()
    mine: list[Note] = []
    theirs: list[Note] = []
    for commit, note in _versions(found, ids):
        if purges.had_seen(commit, [note.id, *note.evidence]):
            theirs.append(note)
        elif commit.action != "merge":
            (mine if commit.author_email.casefold() == own_email else theirs).append(note)
    for path in {path for path, _ in found.certain}.intersection(writer.blocked):  # an edit that is in no commit
        mine.append(format.read(writer.store.read(path) or b"", path))

    known = {letters(sentence) for note in theirs for line in _lines(note) for sentence in sentences(line)}
    kept_at = []
    for note in mine if theirs else ():
        if text := _new_text(note, known):
            kept_at.append(private.keep(writer.store, note.id, "added.md", text.encode()))
    kept_at = list(dict.fromkeys(kept_at))
    for file in kept_at:
        health.record(writer.project, "A note that you had added to was purged on another machine", f"see {file}")
    return kept_at


def _versions(found: Lineage, ids: set[str]) -> Iterator[tuple[Commit, Note]]:
    """Yield each version of the notes and of the lines, oldest first, with the commit that wrote it."""
    for commit in reversed(found.commits):
        for delta in commit.deltas:
            if version := found.certain.get(delta.after):
                yield commit, version.note
    for commit, line in reversed(_line_versions(chapters.changes(found.git, found.commits))):
        if line.goes_with(ids):
            yield commit, Note(line.id, CHAPTER, line.text, evidence=line.cites)


def tell_if_unseen(writer: Writer, note: Note, before: str) -> None:
    """Tell the user if a merge has forgotten a note that they had changed since its forgetter last received it.

    `before` is the user's last commit before the merge.
    """
    git, user = writer.git, writer.user
    forgetting = git.log("HEAD", f"^{before}", "-1", f"--grep=^Forget {note.id}")
    since = [f"^{commit.sha}" for commit in forgetting]
    changes = [commit for commit in git.log(before, *since, paths=[note.path]) if commit.deltas]
    if forgetting and any(user.is_author(each.committer, id_for(each.committer_email)) for each in changes):
        way_back = f"`dotmem restore {note.id}` brings it back with your text"
        health.record(writer.project, "A note that you had added to was forgotten on another machine", way_back)


def _identity(commit: Commit) -> tuple[str, ...]:
    """Return what a commit keeps when a purge gives it a new id."""
    return commit.date, commit.author, commit.message.rpartition("\n")[2]


def _lines(note: Note) -> list[str]:
    return [note.title, *note.body.split("\n")]


def _new_text(note: Note, known: set[str]) -> str:
    """Return the note's sentences that are not in `known`, on their lines, and add them to it."""
    lines = []
    for line in _lines(note):
        new = [sentence for sentence in sentences(line) if letters(sentence) and letters(sentence) not in known]
        known.update(map(letters, new))
        if new:
            lines.append(line if new == sentences(line) else " ".join(new))
    return "".join(f"{line}\n" for line in lines)
