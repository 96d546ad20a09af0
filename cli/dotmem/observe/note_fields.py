"""The fields of a note that an observer has drafted: its files, symbols, origin and citations."""

import os
from collections.abc import Sequence
from typing import Any

from dotmem.notes import mentions, scope, todo
from dotmem.notes.actions import Run
from dotmem.notes.note import OBSERVATION_TYPES, PASSAGES, REMEDY, Note
from dotmem.notes.scope import Limits
from dotmem.notes.session import EDITED, SessionSummary
from dotmem.observe import runs
from dotmem.observe.batch import Batch, Draft, gist
from dotmem.project.registry import Project
from dotmem.project.source import has_word, read_source
from dotmem.recall import branch_work
from dotmem.text import one_line


def observation_fields(project: Project, batch: Batch, draft: Draft) -> dict[str, Any]:
    """Return the arguments for `compose` that make a note of a draft."""
    worktree = _worktree(project, batch)
    files = [path for path in draft.files if _is_in_project(worktree, batch, path)]
    attempts = {"attempts": draft.attempts} if draft.attempts > 1 else {}
    status = {todo.STATUS: todo.OPEN} if draft.type == "todo" else {}
    fields: dict[str, Any] = _origin(batch) | {
        "type": draft.type,
        "title": draft.title,
        "body": draft.body,
        "concepts": draft.concepts,
        "files": files,
        "symbols": symbols_in(worktree, files, f"{draft.title}\n{draft.body}"),
        "extra": attempts | status | _citing(draft.passages if batch.is_stored else []),
    }
    if not batch.commit[:12].startswith(draft.commit):
        fields["commit"] = draft.commit[:12]
    if draft.remedy:
        fields["extra"][REMEDY] = draft.remedy
    if draft.type == "rule":
        fields["extra"] |= {scope.SET_BY: draft.set_by, **draft.limits.frontmatter()}
        if draft.scope == scope.PROJECT:  # The quotation may have a private reason in it, which the rule leaves out.
            fields["body"] = ""
    if draft.scope == scope.PERSONAL:
        return fields | {"files": [], "symbols": [], "branch": "", "commit": ""}
    if draft.type in OBSERVATION_TYPES and files:
        fields["extra"] |= branch_work.evidence(worktree, fields["branch"], files)
    return fields


def summary_fields(
    project: Project, batch: Batch, summary: SessionSummary, concepts: list[str], cited: list[str]
) -> dict[str, Any]:
    """Return the fields of a session's note that change as the session goes on. `cited` is what it cited before."""
    lines = [*summary.request, *summary.completed, *summary.learned, *summary.next_steps]
    title = min(lines, key=lambda line: line.startswith(EDITED), default="Session")  # A list of files says least.
    # Work that got no note of its own is still found by its files, and marked if its branch is abandoned.
    changed = [path for turn in batch.with_earlier for path in turn.files]
    files = list(dict.fromkeys(changed))[-15:]
    new = [part for turn in batch.turns for part in gist(turn)] if batch.is_stored else []
    extra = _citing(list(dict.fromkeys([*cited, *new])))
    if files:
        extra |= branch_work.evidence(_worktree(project, batch), batch.branch, files)
    return _origin(batch) | {
        "title": one_line(title, 140),
        "files": files,
        "body": summary.render(),
        "concepts": list(dict.fromkeys(concepts))[:5],
        "extra": extra,
    }


def _worktree(project: Project, batch: Batch) -> Project:
    return Project(project.root, project.key, batch.folder if os.path.isdir(batch.folder) else "")


def _citing(parts: list[str]) -> dict[str, Any]:
    return {PASSAGES: parts} if parts else {}


def _origin(batch: Batch) -> dict[str, Any]:
    return {"session": batch.session, "agent": batch.agent, "branch": batch.branch, "commit": batch.commit[:12]}


def symbols_in(project: Project, files: Sequence[str], text: str) -> list[str]:
    """Return the identifiers that a note names and its files hold now. When one goes, the note is stale."""
    sources = [read_source(project, path) for path in files[:20]]
    named = mentions.identifiers(text)[:40]
    return [name for name in named if any(has_word(source, name) for source in sources)][:8]


def replacing(notes: Sequence[Note], limits: Limits, *, by_person: bool, by_rule: bool = False) -> dict[str, Any]:
    """Return the `supersedes` and `disputes` fields of a note that means to replace these.

    Only a person supersedes a rule, or what a person wrote or pinned. A model can only say that it disagrees.
    A new rule is in the person's words, so it supersedes any rule or decision that is not pinned.
    A rule with `limits` of a kind that another lacks is only an exception to that, and leaves it standing elsewhere.
    """
    fields: dict[str, Any] = {"supersedes": [], "disputes": []}
    for note in notes:
        if any(limit and not other for limit, other in zip(limits, Limits.of(note), strict=True)):
            continue
        is_protected = note.by_person or note.pinned or note.type == "rule"
        yields_to_rule = by_rule and note.type in ("rule", "decision") and not note.pinned
        fields["supersedes" if by_person or yields_to_rule or not is_protected else "disputes"].append(note.id)
    return fields


def _is_in_project(project: Project, batch: Batch, path: str) -> bool:
    """Return False for a library's file, or a scratch file that was removed. Either would make a new note stale."""
    if os.path.lexists(os.path.join(project.here, path)):
        return True
    done = [action for turn in batch.with_earlier for action in turn.actions]
    if any(isinstance(action, Run) and runs.removes(action, path) for action in done):
        return False
    return any(path in action.paths for action in done)
