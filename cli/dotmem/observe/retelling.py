"""Keeps the user's private and personal notes out of what is shared, where the agent or a model says them again.

`writing.sharing` stops their very words in any note. This also stops a rewording, so it is too coarse for an import.
"""

from collections.abc import Sequence
from dataclasses import replace

from dotmem.cache.index.terms import terms
from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import prose
from dotmem.observe.batch import Draft, WriteUp
from dotmem.observe.quoted_rules import letters
from dotmem.recall.workspace import Workspace

_SHARE = 0.6  # of a title's terms. An agent rewords what it repeats.


def own_notes(workspace: Workspace) -> list[Note]:
    """Return the user's private and personal notes, as a project sees them."""
    return workspace.library.personal.everything() if workspace.library.personal else []


def retells(text: str, title: str) -> bool:
    """Return True if a text has most of a title's terms. One term alone names a subject, and retells nothing."""
    wanted = set(terms(title))
    if len(wanted) < 2:
        return bool(letters(title)) and letters(title) in letters(text)
    return len(wanted.intersection(terms(text))) >= _SHARE * len(wanted)


def without_own(result: WriteUp, own: Sequence[Note]) -> WriteUp:
    """Return a write-up whose shared notes repeat neither the user's `own` nor those that it adds to them."""
    shared_now = {draft.instead_of for draft in result.drafts if draft.scope == scope.PROJECT}
    titles = [note.title for note in own if note.id not in shared_now]
    titles += [draft.title for draft in result.drafts if draft.scope != scope.PROJECT]
    if not titles:
        return result
    drafts = [kept for draft in result.drafts if (kept := _cleaned(draft, titles))]
    summary = result.summary and SessionSummary(*(tuple(_without(lines, titles)) for lines in result.summary))
    return replace(result, drafts=drafts, summary=summary if summary and any(summary) else None)


def _cleaned(draft: Draft, titles: list[str]) -> Draft | None:
    if draft.scope != scope.PROJECT:
        return draft
    if draft.type == "rule":  # The person said it, so it holds, but only for them.
        return draft if _without([draft.title], titles) else replace(draft, scope=scope.PRIVATE)
    if not _without([draft.title], titles):
        return None
    lines = []
    for line in draft.narrative.split("\n"):
        said = prose.sentences(line)
        kept = _without(said, titles)
        lines.append(line if kept == said else " ".join(kept))
    return replace(draft, facts=_without(draft.facts, titles), narrative="\n".join(lines).strip())


def _without(texts: Sequence[str], titles: list[str]) -> list[str]:
    return [text for text in texts if not any(retells(text, title) for title in titles)]
