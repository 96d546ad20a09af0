"""Finding the notes that a squash, a rewind or an older copy took from a store, and that its mirror still has."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dotmem.notes import format, summary
from dotmem.store import history, layout, lineage
from dotmem.store.git import Git
from dotmem.store.mirror import LOST, Mirror


@dataclass
class Losses:
    """What the mirror has, and the store should have."""

    files: dict[str, bytes] = field(default_factory=dict)  # by path
    aged: dict[str, bytes] = field(default_factory=dict)  # by the path that each had before it was aged
    forgotten: set[str] = field(default_factory=set)  # ids that the lost commits forgot
    purged: set[str] = field(default_factory=set)  # tombstones that the store no longer has

    def count(self) -> int:
        """Return how many notes are missing. A summary only stands for others, and is not counted."""
        notes = (format.read(data, path) for path, data in (self.files | self.aged).items())
        return sum(1 for note in notes if note.by_person or not note.sources)

    def __bool__(self) -> bool:
        return bool(self.files or self.aged or self.purged)


@dataclass
class Present:
    """What the store has now."""

    ids: set[str]  # of the notes that have a file, or that a summary lists
    unresolved: set[str]  # listed by a summary, but not in the history
    departed: history.RemovedNotes
    is_safe: Callable[[bytes], bool]  # a history may have been rewritten to get rid of a secret


def find(mirror: Mirror, present: Present) -> Losses:
    """Compare the mirror's lost tips with its `HEAD`, which must be up to date."""
    git, losses = mirror.git, Losses()
    lost = set(mirror.tips(LOST).values())
    if not (lost or present.unresolved):
        return losses
    tips = git.text("rev-list", "--no-walk", *lost).split() if lost else []  # the newest comes first
    forgotten, purged = (_ledger(git, ["HEAD"], name) for name in (layout.FORGOTTEN, layout.PURGED))
    losses.purged = _ledger(git, tips, layout.PURGED) - purged
    losses.forgotten = _ledger(git, tips, layout.FORGOTTEN) - forgotten - present.ids
    erased = forgotten | purged | losses.forgotten | losses.purged

    summaries: dict[str, tuple[bytes, set[str]]] = {}
    seen = set(erased)
    for tip in tips:
        for version, is_edit in _dropped_versions(git, tip):
            note = format.read(version.data, version.path)
            if note.id in seen or version.is_among(erased) or not present.is_safe(version.data):
                continue
            seen.add(note.id)
            if is_edit:
                if note.by_person:
                    losses.files[version.path] = version.data
            elif note.id in present.ids or note.id in present.departed:
                continue
            elif note.sources and not note.by_person:
                summaries[version.path] = version.data, set(note.sources) - present.ids - erased
            else:
                losses.files[version.path] = version.data

    wanted = set(present.unresolved)
    for _, sources in summaries.values():
        wanted |= sources - present.departed.removed
    for path, data in losses.files.items():
        wanted |= set(format.read(data, path).sources) - present.ids
    originals = _originals(git, wanted - erased, present)
    # A summary is missing only if one of its notes is. Rewinding a step of aging loses nothing.
    notes = {note_id for note_id, version in originals.items() if not format.read(version.data, version.path).sources}
    listed = set(present.unresolved)
    for path, (data, sources) in summaries.items():
        if sources & notes:
            losses.files[path] = data
    for path, data in losses.files.items():
        listed.update(format.read(data, path).sources)
    losses.aged = {version.path: version.data for note_id, version in originals.items() if note_id in listed}
    losses.files, losses.aged = _without(losses.files, erased), _without(losses.aged, erased)
    return losses


def _without(files: dict[str, bytes], erased: set[str]) -> dict[str, bytes]:
    """Take the erased notes out of any summaries among the files. An old summary may still quote one."""
    cleaned = {}
    for path, data in files.items():
        if erased.isdisjoint(format.read(data, path).sources):
            cleaned[path] = data
        elif rest := summary.without_erased(data, path, erased):
            cleaned[path] = rest
    return cleaned


def _ledger(git: Git, tips: list[str], name: str) -> set[str]:
    ids: set[str] = set()
    for data in git.blobs([f"{tip}:{name}" for tip in tips]):
        ids |= layout.ledger_ids(data)
    return ids


def _dropped_versions(git: Git, tip: str) -> list[tuple[lineage.Version, bool]]:
    """Return the notes that `tip` wrote and `HEAD` lacks, each with whether it is an edit of a file that is there."""
    current = git.tree("HEAD")
    blobs = set(current.values())
    keys = []
    for delta in git.diff(_last_carried_over(git, tip), tip):
        untouched_since = current.get(delta.path, "") == delta.old
        if delta.new not in blobs and delta.mode.startswith("100") and (untouched_since or delta.path not in current):
            keys.append(delta.after)
    return [(version, version.path in current) for _, version in lineage.read(git, keys)]


def _last_carried_over(git: Git, tip: str) -> str:
    """Return the last of `tip`'s commits whose files the present history was made from.

    After a rewind, that is where the two part. A squash or an amend starts from later files, and a note that it leaves
    out was deleted on purpose. What dotmem has committed since proves nothing, as it may write the same file again.
    """
    lost = git.log(tip, "^HEAD")
    messages = {commit.message for commit in lost}
    rewritten = [commit for commit in git.log("HEAD", f"^{tip}") if not commit.action or commit.message in messages]
    carried = {delta.new for commit in rewritten for delta in commit.deltas if delta.path != layout.INDEX_PAGE}
    for commit in lost:
        if any(delta.new and delta.new in carried for delta in commit.deltas):
            return commit.sha
    return git.ask("merge-base", "HEAD", tip)


def _originals(git: Git, ids: set[str], present: Present) -> dict[str, lineage.Version]:
    """Return each of these notes as it was when it was aged."""
    found: dict[str, lineage.Version] = {}
    if not ids:
        return found
    for path, data in history.removed_versions(git, ["--all"]):
        note_id = format.id_of(data, path)
        if note_id in ids and layout.is_note_path(path):
            found.setdefault(note_id, lineage.Version(path, data))
    return {note_id: version for note_id, version in found.items() if present.is_safe(version.data)}
