"""Takes out of memory what a live session's cursor lists: rewound turns, withdrawn turns, and secrets known late.

Each stays listed until it is done, so the next worker finishes what a killed one began.
"""

from collections.abc import Sequence

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.capture.cursor import Cursor
from dotmem.capture.secrets import SessionSecrets
from dotmem.notes import dates
from dotmem.notes.turn import AGENT, SUBAGENT, WITHIN_A_TURN, Part, turns
from dotmem.operations import late_secrets, take_back
from dotmem.project.background import log_and_skip_bugs
from dotmem.recall import use
from dotmem.recall.workspace import Workspace
from dotmem.writing.conversations import session_parts


def finish(workspace: Workspace, session: str) -> None:
    cursor = cursors.load(workspace.project, session)
    if cursor.withdrawn:
        _erase_withdrawn(workspace, session, cursor)
    if cursor.has_new_secrets:  # before a rewind, which would leave the secret in history and out of sight
        _take_out_secrets(workspace, session, cursor)
    if cursor.rewound:
        with log_and_skip_bugs(workspace.project, "A turn that was rewound could not be taken back"):
            _take_back_rewound(workspace, session, cursor)


def _erase_withdrawn(workspace: Workspace, session: str, cursor: Cursor) -> None:
    ids = set(cursor.withdrawn)
    for turn in turns(session_parts(workspace, cursor)):
        if any(part.id in ids and part.role != SUBAGENT for part in turn.parts):
            ids.update(part.id for part in turn.parts)
    with cursors.editing(workspace.project, session) as current:
        current.drop(ids)
    folders.remove(workspace.project.state.trail(session))
    since = int(dates.epoch(cursor.withdrawn_since)) if cursor.withdrawn_since else 0
    use.settle(workspace.project, lambda row: row.session == cursor.session and row.time >= since)
    take_back.erase(workspace, cursor.session, ids, cursor.withdrawn_since)
    with cursors.editing(workspace.project, session) as current:
        current.withdrawn = [each for each in current.withdrawn if each not in cursor.withdrawn]
        current.withdrawn_since = current.withdrawn_since if current.withdrawn else ""


def _take_back_rewound(workspace: Workspace, session: str, cursor: Cursor) -> None:
    ids = _rewound(session_parts(workspace, cursor), cursor.rewound)
    with cursors.editing(workspace.project, session) as current:
        current.drop(ids)
    take_back.take_back(workspace, cursor.session, ids)
    with cursors.editing(workspace.project, session) as current:
        current.rewound = [each for each in current.rewound if each not in cursor.rewound]


def _rewound(parts: Sequence[Part], marked: Sequence[str]) -> set[str]:
    """Return the ids of the marked parts, and of all else in the turns whose request is marked.

    A subagent's report has one id however many turns tell of it, so it goes only with the turn that holds it.
    """
    ids: set[str] = set()
    for turn in turns(parts):
        found = [part for part in turn.parts if part.id in marked and part.role != SUBAGENT]
        has_request = any(part.speaker != AGENT and part.role not in WITHIN_A_TURN for part in found)
        ids.update(part.id for part in (turn.parts if has_request else found))
    return ids


def _take_out_secrets(workspace: Workspace, session: str, cursor: Cursor) -> None:
    project = workspace.project
    remove = SessionSecrets(project, workspace.settings, session).remove_known
    copies = late_secrets.copies(workspace, cursor.session, remove)
    with cursors.editing(project, session) as current:
        current.add_copies(copies)
        current.unsaved = [part._replace(text=remove(part.text)) for part in current.unsaved]
        current.private = [part._replace(text=remove(part.text)) for part in current.private]
        for failure in current.failed:
            failure.paid_for = None
    late_secrets.take_out(workspace, cursor.session, remove, copies)
    with cursors.editing(project, session) as current:
        current.pass_over(copies)
        current.has_new_secrets = current.secrets_known != cursor.secrets_known
