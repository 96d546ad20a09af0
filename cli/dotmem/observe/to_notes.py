"""From a batch to the notes of one commit."""

import os
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from dotmem.cache.catalog import Catalog, Entry
from dotmem.cache.ingest import to_note
from dotmem.events import event as kinds
from dotmem.llm import client as models
from dotmem.notes import dates, mentions, session
from dotmem.notes.compose import compose, revise
from dotmem.notes.note import Note
from dotmem.observe import novelty, rules, shell
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.privacy.redactor import Redactor
from dotmem.project.registry import Project
from dotmem.recall.staleness import has_word, read_source
from dotmem.recall.workspace import Workspace
from dotmem.text import one_line


def session_note(catalog: Catalog, session_id: str) -> Note | None:
    """One that a person has edited or deleted is left as it is, and the session goes on in a new one."""
    entries = catalog.select("n.session = ? AND n.session != '' AND +n.type = 'session' AND NOT +n.aged", session_id)
    return next((to_note(catalog, entry) for entry in entries if not entry.by_person), None)


def observe(
    workspace: Workspace, batch: Batch, *, use_model: bool, on_failure: Callable[[Exception], object]
) -> WriteUp:
    """No lock is needed for this, which may wait minutes for a model."""
    said = [event.text[:600] for event in batch.new if event.kind in (kinds.PROMPT, kinds.ANSWER)]

    def background(catalog: Catalog) -> tuple[session.SessionSummary, list[Entry]]:
        note = session_note(catalog, batch.last.session)
        nearest = {entry.id: entry for text in said[-4:] for entry in novelty.related(workspace, text, 4)}
        return session.parse(note.body if note else ""), list(nearest.values())[-8:]

    so_far, known = workspace.read(background, quick=True)
    origin = models.Origin(workspace.project, batch.last.agent, batch.last.session)
    try:
        if use_model and (model := models.choose(workspace.settings, origin)):
            from dotmem.observe import llm_observer

            return llm_observer.observe(model, batch, so_far, known)
    except Exception as error:  # a bug in an observer must not cost the turn
        on_failure(error)
    return rules.observe(batch, so_far, known)


def symbols_in(project: Project, files: Sequence[str], text: str) -> list[str]:
    """The identifiers that a note names and its files hold now, by which it can later be found to be stale."""
    sources = [read_source(project, path) for path in files[:20]]
    return [name for name in mentions.identifiers(text)[:40] if any(has_word(source, name) for source in sources)][:8]


def replacing(entries: Sequence[Entry], *, by_person: bool) -> dict[str, Any]:
    """A model never supersedes what a person wrote or pinned. It can only say that it disagrees."""
    guarded = [entry.id for entry in entries if (entry.by_person or entry.pinned) and not by_person]
    return {"supersedes": [entry.id for entry in entries if entry.id not in guarded], "disputes": guarded}


def to_notes(workspace: Workspace, redactor: Redactor, batch: Batch, result: WriteUp, author: str) -> list[Note]:
    """The new observations, and then the session's note if it changed. Call it from inside `memory.read`."""
    last = batch.last
    origin: dict[str, Any] = {"session": last.session, "agent": last.agent, "branch": last.branch, "author": author}
    origin["commit"] = last.commit[:12]
    now = dates.iso(last.time if 0 < last.time < time.time() else None)  # the clock may have jumped since
    there = Project(workspace.project.root, workspace.project.key, last.folder if os.path.isdir(last.folder) else "")
    notes: list[Note] = []
    for draft in result.drafts:
        repeated = any(novelty.same_claim(draft.title, note.title) for note in notes)
        if not repeated and (draft.supersedes or not novelty.already_known(workspace, draft.title, draft.body)):
            draft.files = [path for path in draft.files if _is_in_project(there, batch, path)]
            notes.append(_observation(workspace.catalog, there, redactor, draft, {**origin, "created": now}))
    current = session_note(workspace.catalog, last.session)
    if (account := result.account) and (not current or redactor.redact(account.render()) != current.body):
        concepts = [*(current.concepts if current else ()), *(name for note in notes for name in note.concepts)]
        title = one_line([*account.request, *account.completed, *account.learned, "Session"][0], 100)
        values = {**origin, "title": title, "body": account.render(), "concepts": list(dict.fromkeys(concepts))[:5]}
        if current:
            previous = current.updated or current.created
            if now < previous <= dates.iso():  # a batch that is tried again is older than the turns since
                now = previous
            notes.append(revise(redactor, current, updated=now, **values))
        else:
            notes.append(compose(redactor, type="session", created=now, **values))
    return notes


def now_committed(catalog: Catalog, redactor: Redactor, batch: Batch) -> list[Note]:
    """The session's earlier notes whose edits this batch has committed, now naming that commit: a revert needs it."""
    commits = [(at, commit.sha) for at, event in enumerate(batch.events) if (commit := shell.commit(event))]
    earlier = {sha[:7]: at for at, sha in commits if at < batch.start}
    if not (new := {sha: batch.events[at] for at, sha in commits if at >= batch.start and sha}):
        return []

    def commit_of(entry: Entry) -> str:
        return max(new, key=lambda sha: shell.fit(new[sha], " ".join([entry.title, *entry.files])))[:12]

    waiting = batch.events[max(earlier.values(), default=0) : batch.start]
    edited = {path for event in waiting if event.action == kinds.EDIT for path in event.paths}
    own = "n.session = ? AND n.session != '' AND +n.type IN ('bugfix', 'feature', 'refactor', 'change') AND NOT +n.aged"
    return [
        revise(redactor, to_note(catalog, entry), commit=commit_of(entry))
        for entry in catalog.select(own, batch.last.session)
        if edited.intersection(entry.files) and entry.commit[:7] not in earlier and not entry.by_person
    ]


def _is_in_project(project: Project, batch: Batch, path: str) -> bool:
    """A library's file, or a scratch file that the session removed again, would make the note stale from birth."""
    if os.path.lexists(os.path.join(project.here, path)):
        return True
    commands = (event.text for event in batch.events if event.action == kinds.RUN)
    removed = any(re.search(r"\b(rm|mv|del)\b", text) and os.path.basename(path) in text for text in commands)
    return not removed and any(path in event.paths for event in batch.events)


def _observation(catalog: Catalog, project: Project, redactor: Redactor, draft: Draft, origin: dict[str, Any]) -> Note:
    if draft.commit and not origin["commit"].startswith(draft.commit):
        origin = {**origin, "commit": draft.commit[:12]}
    return compose(
        redactor,
        type=draft.type,
        title=draft.title,
        body=draft.body,
        concepts=draft.concepts,
        files=draft.files,
        symbols=symbols_in(project, draft.files, f"{draft.title}\n{draft.body}"),
        extra={"attempts": draft.attempts} if draft.attempts > 1 else None,
        **replacing([entry for name in draft.supersedes if (entry := catalog.get(name))], by_person=False),
        **origin,
    )
