"""Keeps a machine from sending what another machine's `secret_patterns` would have held back.

The patterns never travel: one may name what it hides, and one from a teammate could hang the redactor or blank every
note. A machine whose patterns have changed only adds a random mark to a ledger, and any other that meets a new mark
sends nothing until its user has answered.
"""

from collections.abc import Callable, Sequence

from dotmem import folders
from dotmem.errors import InputError
from dotmem.notes.note import new_id
from dotmem.privacy.redactor import fingerprint
from dotmem.project.registry import Project
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.transaction import Writer

_QUESTION = "Another machine has set `secret_patterns` for this memory, and they do not travel. Send without them?"
_REFUSAL = (
    "Nothing was sent: another machine has set `secret_patterns` for this memory, and they do not travel. Set the same "
    "here with `dotmem config secret_patterns`, and sync again. `--yes` sends with the patterns that this machine has."
)


def exchange(writer: Writer, patterns: Sequence[str], theirs: str) -> bool:
    """Leave a mark if this machine's patterns are new, and return whether another's mark waits for an answer.

    Patterns that were changed after the question are its answer, and leave no mark. Nobody is asked while there is
    nothing to send, which is when the last commit is `theirs`.
    """
    state = _load(writer.project)
    marks = writer.store.ledger(layout.PATTERN_MARKS)
    digest = fingerprint("\n".join(sorted(patterns)))
    if patterns and digest != state["digest"][0]:
        if state["asked"]:
            state["known"] += state["asked"]
        else:
            state["known"].append(mark := new_id())
            change = Change("sync", "Note that secret patterns were set")
            change.edit_ledger(writer.store, layout.PATTERN_MARKS, add=[mark])
            writer.commit(change)
    state["digest"] = [digest]
    state["asked"] = sorted(marks.difference(state["known"])) if writer.repo.head() != theirs else []
    if patterns or marks:
        folders.write_state(writer.project.state.pattern_marks, state)
    return bool(state["asked"])


def ask(project: Project, confirm: Callable[[str], bool]) -> None:
    """Raise an error unless the user will send without the other machines' patterns, and do not ask that again."""
    if not confirm(_QUESTION):
        raise InputError(_REFUSAL)
    state = _load(project)
    state["known"] += state["asked"]
    state["asked"] = []
    folders.write_state(project.state.pattern_marks, state)


def _load(project: Project) -> dict[str, list[str]]:
    return {"digest": [""], "known": [], "asked": []} | folders.read_state(project.state.pattern_marks)
