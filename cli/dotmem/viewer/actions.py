"""What can be done to one note or to several, from any page, and undone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from dotmem.api import Memory
from dotmem.errors import DotmemError, InputError
from dotmem.notes import scope, todo
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.operations import by_name, curate, move, noise, personal, review, suggestions
from dotmem.text import count, one_line
from dotmem.viewer.outcomes import Outcome, Undo
from dotmem.viewer.request import PageRequest


class Done(NamedTuple):
    note: Entry  # as it is now
    undo: Undo | None
    remark: str = ""  # what else the user should know


def act(request: PageRequest) -> Response:
    """Do an action to the note that its button names, or else to those that are selected."""
    action, _, named = request.form.get("do", "").partition(":")
    names = [named] if named else request.form.getlist("note")
    if action == "keep-all":
        return request.finished(_keep_all(request))
    if action == "dismiss":
        return request.finished(_dismiss(request.memory, named))
    if action in ("noise", "unmark"):
        return request.finished(_mark_noise(request.memory, named, is_noise=action == "noise"))
    if action not in _ACTIONS or not names:
        raise InputError("Select a note first." if action in _ACTIONS else "There is no such action.")
    verb, function = _ACTIONS[action]
    done, refusals = [], []
    undo: list[Undo] = []
    for name in names:
        try:
            done.append(result := function(request.memory, name))
        except DotmemError as error:
            refusals.append(str(error))
            continue
        undo += filter(
            None, [result.undo, mark_reviewed(request.memory, [result.note]) if action != "forget" else None]
        )
    if not done:
        raise InputError(refusals[0])
    first = done[0].note
    words = first.body if isinstance(first, Passage) and first.is_line else first.title
    subject = f"“{one_line(words, 60)}”" if len(done) == 1 else count(len(done), "note")
    sentences = [f"{verb.format(subject)}.", *dict.fromkeys(each.remark for each in done)]
    if action == "pin":
        sentences.append(_reach(request.memory, [each.note for each in done]))
    if refusals:
        sentences.append(f"{len(refusals)} could not be: {refusals[0]}")
    return request.finished(Outcome(" ".join(filter(None, sentences)), undo, done[0].note.id))


def undo(request: PageRequest) -> Response:
    outcome = request.outcomes.take(request.form.get("outcome", ""))
    if not outcome:
        raise InputError("That can no longer be undone from here. A forgotten note is under Forgotten.")
    remarks = []
    for step in reversed(outcome.undo):
        try:
            remarks.append(step())
        except DotmemError as error:
            remarks.append(f"Not all was undone: {error}")
    message = " ".join(filter(None, dict.fromkeys(remarks))) or "Undone."
    return request.finished(Outcome(message, subject=outcome.subject))


def mark_reviewed(memory: Memory, notes: Sequence[Entry]) -> Undo | None:
    """Take notes off the list to review, and return what puts them back, if any were on it."""
    with memory.workspace() as workspace:
        changed = review.set_reviewed(workspace, notes)

    def put_back() -> str:
        with memory.workspace() as workspace:
            review.set_reviewed(workspace, changed, is_reviewed=False)
        return ""

    return put_back if changed else None


def file_restorer(memory: Memory, note_id: str, before: str) -> Undo:
    """Return what gives a note its earlier file again, unless it changes once more meanwhile."""
    with memory.holding(note_id) as workspace:
        version = curate.source(workspace, note_id)[2]

    def put_back() -> str:
        with memory.holding(note_id) as workspace:
            curate.save_edit(workspace, note_id, before, version)
        return ""

    return put_back


def _keep_all(request: PageRequest) -> Outcome:
    """Keep the notes that were waiting when the page was shown, and not any that have arrived since."""
    shown = set(request.form.get("waiting", "").split())
    notes = request.workspace.index.by_keys(review.waiting(request.workspace)).values()
    kept = [note for note in notes if note.id in shown]
    return Outcome(f"Kept {count(len(kept), 'note')}.", list(filter(None, [mark_reviewed(request.memory, kept)])))


def _keep(memory: Memory, name: str) -> Done:
    return Done(memory.get(name), None)


def _pin(memory: Memory, name: str, pinned: bool = True) -> Done:
    with memory.holding(name) as workspace:
        before = workspace.resolve_note(name)
        curate.pin(workspace, name, pinned)
    note = memory.get(before.id)

    def put_back() -> str:
        _pin(memory, note.id, before.pinned)
        return "Undone, but it keeps its own file, and no longer ages." if before.aged else ""

    return Done(note, put_back)


def _reach(memory: Memory, notes: list[Entry]) -> str:
    """Return whether sessions will be told of some pinned notes, which is read off the briefing itself."""
    if memory.project.is_personal:
        return ""
    briefing = memory.context()
    left_out = [note for note in notes if note.id not in briefing]
    if not left_out:
        return f"Sessions are told of {'it' if len(notes) == 1 else 'them'} at their start."
    if len(notes) > 1:
        return f"Sessions are not told of {len(left_out)} of them. Next start shows which ones they get."
    if isinstance(notes[0], Note) and notes[0].superseded_by:
        return "It is superseded, so sessions are not told of it."
    return "Sessions are not told of it, since Next start has no place for it. See the settings."


def _close(memory: Memory, name: str) -> Done:
    with memory.holding(name) as workspace:
        note, before, _ = curate.source(workspace, name)
    if note.type != "todo" or todo.status(note) != todo.OPEN:
        raise InputError(f"“{one_line(note.title, 60)}” is not open work.")
    return Done(memory.done(name), file_restorer(memory, note.id, before))


def _forget(memory: Memory, name: str) -> Done:
    note, derived, *_ = memory.forget(name)
    others = len(derived)
    if isinstance(note, Note) and not note.aged:
        others += len(note.sources)

    def put_back() -> str:
        _restore(memory, note.id)
        return "It is back as a note of its own, outside its summary." if note.aged else ""

    remarks = [f"{count(others, 'other note')} went with it."] if others else []
    remarks += [
        f"“{one_line(rule.title, 60)}”, which it replaced, holds again." for rule in memory.in_force_again(note)
    ]
    return Done(note, put_back, " ".join(remarks))


def _restore(memory: Memory, name: str) -> Done:
    with memory.holding(name) as workspace:
        was_aged = workspace.catalog.get(name) is not None
        note_id = by_name.restore(workspace, name).id

    def put_back() -> str:
        return _forget(memory, note_id).remark

    return Done(memory.get(note_id), None if was_aged else put_back, "It no longer ages." if was_aged else "")


def _move(memory: Memory, name: str, whose: str) -> Done:
    with memory.workspace() as workspace:
        moved = move.move(workspace, name, whose)
    unmark = mark_reviewed(memory, [moved.original]) if moved.original.teammate else None

    def put_back() -> str:
        with memory.workspace() as workspace:
            back = move.undo(workspace, moved)
        if unmark:
            unmark()
        return "" if back.id == moved.original.id else f"It is back in the project, with the new id {back.id}."

    if moved.original.teammate:
        return Done(moved.note, put_back, "Your teammate's own note stays.")
    return Done(moved.note, put_back, "It stays in the history of your team's remote." if moved.was_shared else "")


def _accept(memory: Memory, name: str) -> Done:
    with memory.workspace() as workspace:
        suggestion = suggestions.find(workspace, name)
        rule = suggestions.accept(workspace, suggestion, scope.PRIVATE, scope.Limits())

    def put_back() -> str:
        with memory.workspace() as workspace:
            personal.discard(workspace, rule)
        return _reopen(memory, suggestion)

    return Done(rule, put_back)


def _dismiss(memory: Memory, name: str) -> Outcome:
    suggestion = memory.dismiss(name)
    message = f"Dismissed “{one_line(suggestion.title, 60)}”. The conversation stays as it is."
    return Outcome(message, [lambda: _reopen(memory, suggestion)], name)


def _mark_noise(memory: Memory, name: str, *, is_noise: bool) -> Outcome:
    with memory.workspace() as workspace:
        message = noise.mark(workspace, name, is_noise=is_noise)
    return Outcome(message, [lambda: _mark_noise(memory, name, is_noise=not is_noise).message], name)


def _reopen(memory: Memory, suggestion: suggestions.Suggestion) -> str:
    with memory.workspace() as workspace:
        suggestions.set_settled(workspace, suggestion, is_settled=False)
    return ""


_ACTIONS: dict[str, tuple[str, Callable[[Memory, str], Done]]] = {
    "keep": ("Kept {}", _keep),
    "pin": ("Pinned {}", _pin),
    "unpin": ("Unpinned {}", lambda memory, name: _pin(memory, name, pinned=False)),
    "personal": ("Made {} personal, for all your projects", partial(_move, whose=scope.PERSONAL)),
    "private": ("Made {} private, for you in this project", partial(_move, whose=scope.PRIVATE)),
    "share": ("Shared {} with the team, from the next sync", partial(_move, whose=scope.PROJECT)),
    "accept": ("Made {} a private rule", _accept),
    "close": ("Closed {}", _close),
    "forget": ("Forgot {}", _forget),
    "restore": ("Restored {}", _restore),
}
