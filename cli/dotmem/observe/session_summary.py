"""Sums up a session by rules: what was fixed, committed and edited.

The summary is shared with the team, so it never quotes a prompt. The conversation has those.
"""

from collections.abc import Sequence

from dotmem.notes.session import EDITED, SessionSummary
from dotmem.observe.batch import Batch, Draft

_MAX_FILES = 6


def continued(so_far: SessionSummary, batch: Batch, fixes: list[Draft], retracted: Sequence[str]) -> SessionSummary:
    """Return a session's summary with a batch added, and without the titles that the batch has `retracted`."""
    completed = [draft.title for draft in fixes]
    completed += [commit.subject for turn in batch.turns for commit in turn.commits]
    summary = so_far.continued(SessionSummary(completed=tuple(completed), next_steps=so_far.next_steps))
    told = [line for line in summary.completed if line not in retracted and not line.startswith(EDITED)]
    return summary._replace(completed=(*told, *_edited(so_far, batch)))


def _edited(so_far: SessionSummary, batch: Batch) -> list[str]:
    """Return one line with the files that the session edited last, if it has edited any."""
    files = []
    for line in so_far.completed:
        if line.startswith(EDITED):
            files += line.removeprefix(EDITED).split(", ")
    files += [path for turn in batch.turns for path in turn.files]
    return [EDITED + ", ".join(list(dict.fromkeys(files))[-_MAX_FILES:])] if files else []
