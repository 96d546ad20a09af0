"""Looking after what the user added to a note that a teammate has purged or forgotten.

The teammate chose to be rid of the text that they could see. A sentence that reached none of their commits is not part
of that choice, so the user is told. Before a purge it is also kept privately, as history will not have it.
"""

from dotmem.notes import format
from dotmem.notes.author import id_for
from dotmem.notes.note import Note
from dotmem.project import health
from dotmem.store import layout
from dotmem.store import set_aside as private
from dotmem.store.git import ACTION, Commit, Git
from dotmem.store.lineage import Lineage
from dotmem.text import letters, sentences
from dotmem.writing.transaction import Writer


def set_aside(writer: Writer, found: Lineage, ids: set[str]) -> list[str]:
    """Write the user's additions to private files, and return where those are."""
    seen_commits = _seen_by_purger(writer.git, ids - writer.store.ledger(layout.PURGED))
    versions, own_email = found.certain, writer.repo.person[1].casefold()
    mine: list[Note] = []
    theirs: list[Note] = []
    for commit in reversed(found.commits):
        added = [versions[key].note for delta in commit.deltas if (key := (delta.path, delta.new)) in versions]
        if _identity(commit) in seen_commits:
            theirs += added
        elif commit.action != "merge" and commit.author_email.casefold() == own_email:
            mine += added
        elif commit.action != "merge":
            theirs += added
    for path in {path for path, _ in versions}.intersection(writer.blocked):  # an edit that could not be committed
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


def _seen_by_purger(git: Git, new_ids: set[str]) -> set[tuple[str, ...]]:
    """Return the commits that came before the purge where it was made. Their ids changed in it, but not their dates."""
    purges = git.log("--all", f"--grep=^{ACTION}: purge$", paths=[layout.PURGED])
    ledgers = [(commit, layout.ledger_ids(git.blob(commit.deltas[0].new))) for commit in purges if commit.deltas]
    relevant = [commit.sha for commit, listed in ledgers if listed & new_ids or not new_ids]
    return {_identity(commit) for commit in git.log(relevant[-1])} if relevant else set()


def _identity(commit: Commit) -> tuple[str, ...]:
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
