"""Keeps a draft from the team if all that it says is one of the user's private or personal notes over again.

A draft that only mentions one is shared, and loses that sentence when it is composed. See `writing.sharing`.
"""

from collections.abc import Iterable
from dataclasses import replace

from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.observe.batch import WriteUp
from dotmem.writing.sharing import retells


def without_own(result: WriteUp, own: Iterable[Note]) -> WriteUp:
    """Return a write-up whose shared titles repeat neither the user's `own` notes nor those that it adds to them."""
    shared_now = {draft.instead_of for draft in result.drafts if draft.scope == scope.PROJECT}
    titles = [note.title for note in own if note.id not in shared_now]
    titles += [draft.title for draft in result.drafts if draft.scope != scope.PROJECT]
    drafts = []
    for draft in result.drafts:
        if draft.scope != scope.PROJECT or not any(retells(draft.title, title) for title in titles):
            drafts.append(draft)
        elif draft.type == "rule":  # The person said it, so it holds, but only for them.
            drafts.append(replace(draft, scope=scope.PRIVATE))
    return replace(result, drafts=drafts)
