"""What a model is shown of a stretch: the conversation in numbered parts, and what memory holds already."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import ACTIONS, PERSON, Part
from dotmem.observe.batch import Batch
from dotmem.text import clip, one_line

ACTION_CHARACTERS = 3000  # for all the action lines of one call
_NOTE = 120  # characters of a known note's text
_OWN_NOTE = 800
_MAX_KNOWN_NOTES = 8


@dataclass
class Request:
    """One call. `parts` are those of the stretch that it shows, and are numbered from 1."""

    stretch: Batch
    parts: Sequence[Part]
    so_far: SessionSummary
    known: Sequence[Note]
    guidance: str = ""  # The user's own words on what is worth a note in this project.
    drafted: Sequence[str] = ()  # The titles that earlier calls on this stretch gave.
    is_last: bool = True

    def system(self) -> str:
        prompt = folders.template("prompts/observe.md")
        if self.guidance:
            prompt += f"\nThe user's guidance on what to note in this project comes first:\n{self.guidance}\n"
        return prompt

    def content(self) -> str:
        last = self.stretch.last
        notes = [note for note in self.known if note.type not in ("rule", "todo") and not note.superseded_by]
        content: dict[str, object] = {
            "date": dates.day(dates.iso(last.time or None)),
            "branch": last.branch,
            "session_state": _state(self.stretch) if self.is_last else "it goes on",
            "standing_rules": {note.id: note.title for note in self.known if note.type == "rule"},
            "open_work": {note.id: note.title for note in self.known if note.type == "todo"},
            "known_notes": [self._shown_note(note) for note in notes[-_MAX_KNOWN_NOTES:]],
            "session_so_far": {name: items for name, items in self.so_far._asdict().items() if items},
        }
        if self.drafted:
            content["written_already"] = list(self.drafted)
        content["conversation"] = self._conversation()
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))

    def shown_text(self, note: Note) -> str:
        """Return as much of a known note's text as is shown. The session's own notes are the likeliest to change."""
        is_own = note.session == self.stretch.last.session
        return note.body if len(note.body) <= (_OWN_NOTE if is_own else _NOTE) else one_line(note.body, _NOTE)

    def _shown_note(self, note: Note) -> dict[str, str]:
        shown = {"id": note.id, "type": note.type, "date": dates.day(note.created), "title": note.title}
        shown |= {"text": self.shown_text(note), "stale": note.stale}
        return {name: value for name, value in shown.items() if value}

    def _conversation(self) -> dict[str, str]:
        """Return each part's text under its number and its speaker."""
        limit = _fair_share([len(part.text) for part in self.parts if part.role == ACTIONS], ACTION_CHARACTERS)
        shown = {}
        for number, part in enumerate(self.parts, 1):
            heading = f"{number} {part.label.replace(PERSON, 'user', 1)}"
            if self.stretch.is_own_words(part):
                heading += ", own words"
            shown[heading] = _fitted_actions(part.text, limit) if part.role == ACTIONS else part.text
        return shown


def _state(stretch: Batch) -> str:
    last = next((event.kind for event in reversed(stretch.new) if event.kind != kinds.CHECKPOINT), kinds.ANSWER)
    if last == kinds.END:
        return "it has ended"
    if not stretch.closing or last == kinds.COMPACT:
        return "it goes on"
    if last in (kinds.ANSWER, kinds.ABORT):
        return "it was left after this turn"
    return "it was killed in the middle of a turn"


def _fair_share(lengths: list[int], room: int) -> int:
    """Return the length to which the longest texts must be cut for all of them to fit."""
    for done, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - done)
        if length > share:
            return share
        room -= length
    return max(lengths, default=0)


def _fitted_actions(text: str, limit: int) -> str:
    """Return a list of actions within a limit. Long lines are cut first, then routine commands go, then the middle."""
    if len(text) <= limit:
        return text
    items = ["\n".join(one_line(line, 160) for line in item.splitlines()[:4]) for item in text.split("\n- ")]
    items = list(dict.fromkeys(item.removeprefix("- ") for item in items))
    size = sum(len(item) + 3 for item in items)
    kept: list[str] = []
    for at, item in enumerate(items):
        follows_failure = at > 0 and items[at - 1].startswith("Failed")
        if size > limit and item.startswith(("Succeeded", "Ran")) and not follows_failure and at < len(items) - 1:
            size -= len(item) + 3
        else:
            kept.append(f"- {item}")
    return clip("\n".join(kept), limit)
