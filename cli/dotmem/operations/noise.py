"""Marking something as noise, so that this user's sessions are no longer told of it unasked."""

from dotmem import folders
from dotmem.errors import InputError
from dotmem.notes.passage import is_always_told
from dotmem.project import habit_file, use_log
from dotmem.recall import present
from dotmem.recall.workspace import Workspace
from dotmem.store import locks


def mark(workspace: Workspace, name: str, *, is_noise: bool = True) -> str:
    """Set or clear the mark, and return a sentence that says so."""
    project = workspace.project
    if name in (habit.id for habit in habit_file.read(project)):
        entry_id, words = name, "A habit"
    else:
        entry = workspace.resolve(name)
        if is_noise and is_always_told(entry):
            what, way_out = ("a rule", "forget") if entry.type == "rule" else ("pinned", "pin --off")
            raise InputError(f"{entry.id} is {what}, and so is always told. `dotmem {way_out} {entry.id}` ends that.")
        entry_id, words = entry.id, present.name_of(entry, 60)
    with locks.acquire(project.state.data, "use", 30):
        marked = use_log.noise(project)
        marked = marked | {entry_id} if is_noise else marked - {entry_id}
        folders.write_atomic(project.state.noise, "".join(f"{each}\n" for each in sorted(marked)))
    return (
        f"Marked “{words}” as noise, so sessions are not told of it." if is_noise else f"“{words}” may be told again."
    )
