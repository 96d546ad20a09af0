"""The notes that have never left this machine: naming them, and keeping back those that were forgotten or deleted."""

from collections.abc import Collection, Sequence

from dotmem.notes import format
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note
from dotmem.operations import scrub
from dotmem.store import chapters, layout, lineage, rewrite, set_aside
from dotmem.store.change import Change
from dotmem.store.eraser import Eraser
from dotmem.store.git import ACTION, Commit, Git, Key, written_by
from dotmem.store.lineage import Lineage, Version
from dotmem.writing.transaction import Writer

_UNSENT = ("HEAD", "--not", "--remotes")


def new_notes(writer: Writer) -> list[Note]:
    """Return the notes that no remote has had, with those that a person wrote first, and sessions' own last."""
    if not writer.store.holds_notes:
        return []
    added = {delta.path for delta in writer.git.deltas("--diff-filter=A", *_UNSENT)}
    if not added:
        return []
    added -= {path for path, _ in _sent(writer.git, added)}
    notes = [note for note in writer.catalog.everything() if note.path in added and note.type != "summary"]
    return sorted(notes, key=lambda note: (note.type != "rule", not note.by_person, note.type == "session"))


def _sent(git: Git, paths: Collection[str]) -> set[Key]:
    """Return the versions of some files, and perhaps of others, that a remote is known to have."""
    named = sorted(paths) if len(paths) < 100 else []  # with more, git is faster when it lists every file
    return set(written_by(git.log("--remotes", "-m", paths=named)))


def keep_back_removed(writer: Writer, theirs: str) -> None:
    """Take the notes that were forgotten or deleted before any remote had them out of the commits to be sent.

    The last version of each is set aside, where `restore` finds it.
    """
    git, store = writer.git, writer.store
    if not store.holds_notes:
        return
    deletions = git.deltas("--diff-filter=D", f"--grep=^{ACTION}: edit$", *_UNSENT)
    edits = git.deltas(f"--grep=^{ACTION}: edit$", *_UNSENT, paths=[layout.HANDBOOK])
    if not (deletions or edits or git.deltas(*_UNSENT, paths=[layout.FORGOTTEN])):
        return
    found = Lineage(git, git.log("-m", "--topo-order", *_UNSENT))
    staying = _sent(git, {delta.path for commit in found.commits for delta in commit.deltas}).union(
        git.tree("HEAD").items()
    )
    deleted = lineage.read(git, [delta.before for delta in deletions])
    removed = store.ledger(layout.FORGOTTEN) | {version.note.id for _, version in deleted}
    ids = _set_aside(writer, found, removed, staying)
    lines = _set_aside_lines(writer, found.commits)
    ids |= lines.keys()
    removed |= {line_id for line_id, action in lines.items() if action == "edit"}
    if not ids:
        return
    if unlisted := ids.intersection(removed) - store.ledger(layout.FORGOTTEN):  # History will no longer tell of them.
        change = Change("forget", "Keep deleted notes away", by_person=True)
        change.edit_ledger(writer.store, layout.FORGOTTEN, add=unlisted)
        writer.commit(change)
        writer.tidy()
        keep_back_removed(writer, theirs)  # Lines may have gone with them.
        return
    eraser = Eraser(ids, [version.note for version in found.certain.values()])
    eraser.spare(note.title for note in writer.catalog.everything() if note.type != "session")
    replacements = scrub.replacements(found, eraser, staying)
    for commit in found.commits:
        if commit.action == "forget" and commit.sha in replacements.messages:
            replacements.messages[commit.sha] = _ids_only(commit)
    for repository in scrub.repositories(writer):
        rewrite.filter_history(repository, replacements, keep=theirs)
    writer.commit_hand_edits()


def _set_aside(writer: Writer, found: Lineage, removed: set[str], staying: set[Key]) -> set[str]:
    """Set aside each removed note of which no version is `staying`, add its versions to `found`, and return the ids."""
    versions = _versions_by_id(found)
    gone = versions.keys() - writer.catalog.ids()
    ids: set[str] = set()
    for note_id in sorted(gone & removed):
        _, last = versions[note_id][0]
        for each in (note_id, *gone.intersection(last.note.sources) - removed):  # a summary's aged notes go with it
            own = Lineage(writer.git, found.commits)
            own.trace(versions[each])
            if not staying.isdisjoint(own.certain):
                if each == note_id:  # A summary that was sent is restored from history, and needs its notes there.
                    break
                continue
            if not ids:
                rewrite.check_rewritable(writer.git)
            _, newest = versions[each][0]
            if newest.path not in set_aside.files(writer.store, note_id):  # or it is there with uncommitted edits
                set_aside.keep(writer.store, note_id, newest.path, newest.data)
            found.certain |= own.certain
            ids.add(each)
    return ids


def _set_aside_lines(writer: Writer, commits: Sequence[Commit]) -> dict[str, str]:
    """Set aside the lines that were added and then forgotten or deleted, and return the action that removed each."""
    git = writer.git
    first: dict[str, chapters.LineChange] = {}
    last: dict[str, chapters.LineChange] = {}
    changed = list(chapters.changes(git, [commit for commit in commits if len(commit.parents) < 2]))
    living = chapters.with_earlier_wordings(
        changed, [line.id for line in writer.workspace.library.handbook.everything()]
    )
    for change in changed:
        last.setdefault(change.id, change)
        first[change.id] = change
    removed = {}
    for line_id, (_, commit, old, new) in last.items():
        if not old or new or first[line_id].old or commit.action not in ("forget", "tidy", "edit"):
            continue
        if line_id not in living:
            rewrite.check_rewritable(git)
            chapters.keep(writer.store, old)
            removed[line_id] = commit.action
    return removed


def _versions_by_id(found: Lineage) -> dict[str, list[tuple[Key, Version]]]:
    """Return the versions that some commits wrote of each note, newest first."""
    by_id: dict[str, list[tuple[Key, Version]]] = {}
    for key, version in lineage.read(found.git, found.keys):
        if not layout.is_chapter(*version):
            by_id.setdefault(format.id_of(version.data, version.path), []).append((key, version))
    return by_id


def _ids_only(forgetting: Commit) -> str:
    """Return the message of a commit that forgot notes, without their titles. `restore` reads the ids."""
    subject = forgetting.message.partition("\n")[0].partition(":")[0]
    listed = "\n".join(f"- [{note_id}]" for note_id in sorted(cited(forgetting.message)))
    trailers = forgetting.message.rpartition("\n\n")[2]
    return f"{subject}\n\n{listed}\n\n{trailers}"
