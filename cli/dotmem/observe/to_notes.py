"""Turns an observer's drafts into notes.

`new_drafts`, `observation_fields` and `summary_fields` serve both live capture and imports. The worker composes its
notes here too. An import composes its own, together with the records of every other source.
"""

import os
import time
from collections.abc import Sequence
from typing import Any

from dotmem.cache.catalog import Catalog
from dotmem.events import event as kinds
from dotmem.notes import dates, mentions, session
from dotmem.notes.compose import compose, revise
from dotmem.notes.note import PASSAGES, Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import citations, novelty, shell
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.privacy.redactor import Redactor
from dotmem.project.registry import Project
from dotmem.project.source import has_word, read_source
from dotmem.recall.workspace import Workspace
from dotmem.text import one_line


def session_note(catalog: Catalog, session_id: str) -> Note | None:
    """Return the note that sums up a session. If a person has edited or deleted it, the session gets a new one."""
    notes = catalog.of_session(session_id)
    return next((note for note in notes if note.type == "session" and not (note.aged or note.by_person)), None)


def background(workspace: Workspace, batch: Batch) -> tuple[SessionSummary, list[Note]]:
    """Return the session's summary so far, and the notes that are nearest to what was said in the batch."""
    said = [event.text[:600] for event in batch.new if event.kind in (kinds.PROMPT, kinds.ANSWER)]
    nearest = {note.id: note for text in said[-4:] for note in novelty.related(workspace, text, 4)}
    current = session_note(workspace.catalog, batch.last.session)
    return session.parse(current.body if current else ""), list(nearest.values())[-8:]


def new_drafts(workspace: Workspace, drafts: list[Draft]) -> list[Draft]:
    """Return the drafts that repeat neither an earlier one of them nor a note in memory."""
    new: list[Draft] = []
    for draft in drafts:
        if any(novelty.same_claim(draft.title, other.title) for other in new):
            continue
        if draft.supersedes or not novelty.already_known(workspace, draft.title, draft.body):
            new.append(draft)
    return new


def observation_fields(project: Project, batch: Batch, draft: Draft) -> dict[str, Any]:
    """Return the arguments for `compose` that make a note of a draft."""
    folder = batch.last.folder if os.path.isdir(batch.last.folder) else ""
    worktree = Project(project.root, project.key, folder)
    files = [path for path in draft.files if _is_in_project(worktree, batch, path)]
    attempts = {"attempts": draft.attempts} if draft.attempts > 1 else {}
    fields = _origin(batch) | {
        "type": draft.type,
        "title": draft.title,
        "body": draft.body,
        "concepts": draft.concepts,
        "files": files,
        "symbols": symbols_in(worktree, files, f"{draft.title}\n{draft.body}"),
        "supersedes": draft.supersedes,
        "extra": attempts | _citing(citations.of_observation(batch, draft)),
    }
    if not batch.last.commit[:12].startswith(draft.commit):
        fields["commit"] = draft.commit[:12]
    return fields


def summary_fields(batch: Batch, summary: SessionSummary, concepts: list[str], cited: list[str]) -> dict[str, Any]:
    """Return the fields of a session's note that change as the session goes on. `cited` is what it cited before."""
    title = [*summary.request, *summary.completed, *summary.learned, "Session"][0]
    return _origin(batch) | {
        "title": one_line(title, 100),
        "body": summary.render(),
        "concepts": list(dict.fromkeys(concepts))[:5],
        "extra": _citing(citations.of_session(batch.new, cited)),
    }


def _citing(parts: list[str]) -> dict[str, Any]:
    return {PASSAGES: parts} if parts else {}


def _origin(batch: Batch) -> dict[str, Any]:
    last = batch.last
    return {"session": last.session, "agent": last.agent, "branch": last.branch, "commit": last.commit[:12]}


def symbols_in(project: Project, files: Sequence[str], text: str) -> list[str]:
    """Return the identifiers that a note names and its files hold now. When one goes, the note is stale."""
    sources = [read_source(project, path) for path in files[:20]]
    named = mentions.identifiers(text)[:40]
    return [name for name in named if any(has_word(source, name) for source in sources)][:8]


def replacing(entries: Sequence[Note], *, by_person: bool) -> dict[str, Any]:
    """Return the `supersedes` and `disputes` fields of a note that means to replace these.

    Only a person supersedes what a person wrote or pinned. A model can only say that it disagrees.
    """
    protected = [entry.id for entry in entries if (entry.by_person or entry.pinned) and not by_person]
    return {"supersedes": [entry.id for entry in entries if entry.id not in protected], "disputes": protected}


def to_notes(workspace: Workspace, redactor: Redactor, batch: Batch, result: WriteUp, author: str) -> list[Note]:
    """Return a live batch's new observations, and then the session's note if it changed."""
    catalog = workspace.catalog
    is_plausible = 0 < batch.last.time < time.time()  # The clock may have been set back since the event.
    created = dates.iso(batch.last.time if is_plausible else None)
    notes: list[Note] = []
    for draft in new_drafts(workspace, result.drafts):
        fields = observation_fields(workspace.project, batch, draft)
        replaced = [entry for name in draft.supersedes if (entry := catalog.get(name))]
        fields |= replacing(replaced, by_person=False)
        notes.append(compose(redactor, author=author, created=created, **fields))

    current = session_note(catalog, batch.last.session)
    if not result.summary or (current and redactor.redact(result.summary.render()) == current.body):
        return notes
    concepts = list(current.concepts) if current else []
    concepts += [name for note in notes for name in note.concepts]
    fields = summary_fields(batch, result.summary, concepts, current.passages if current else []) | {"author": author}
    if not current:
        return [*notes, compose(redactor, type="session", created=created, **fields)]
    fields["extra"] = {**current.extra, **fields["extra"]}
    updated = current.updated or current.created
    if not created < updated <= dates.iso():  # A batch that is retried is older than the turns written since.
        updated = created
    return [*notes, revise(redactor, current, updated=updated, **fields)]


def now_committed(catalog: Catalog, redactor: Redactor, batch: Batch) -> list[Note]:
    """Return the session's earlier notes whose edits this batch has committed, revised to name that commit.

    A note can only be marked as reverted if it names its commit.
    """
    commits = [(at, commit.sha) for at, event in enumerate(batch.events) if (commit := shell.commit(event))]
    earlier = {sha[:7]: at for at, sha in commits if at < batch.start}
    new = {sha: batch.events[at] for at, sha in commits if at >= batch.start and sha}
    if not new:
        return []

    def commit_of(entry: Note) -> str:
        work = " ".join([entry.title, *entry.files])
        return max(new, key=lambda sha: shell.shared_terms(new[sha], work))[:12]

    waiting = batch.events[max(earlier.values(), default=0) : batch.start]
    edited = {path for event in waiting if event.action == kinds.EDIT for path in event.paths}
    changes = ("bugfix", "feature", "refactor", "change")
    own = [entry for entry in catalog.of_session(batch.last.session) if entry.type in changes and not entry.aged]
    return [
        revise(redactor, entry, commit=commit_of(entry))
        for entry in own
        if edited.intersection(entry.files) and entry.commit[:7] not in earlier and not entry.by_person
    ]


def _is_in_project(project: Project, batch: Batch, path: str) -> bool:
    """Return False for a library's file, or a scratch file that was removed. Either would make a new note stale."""
    if os.path.lexists(os.path.join(project.here, path)):
        return True
    if any(shell.removes(event, path) for event in batch.events):
        return False
    return any(path in event.paths for event in batch.events)
