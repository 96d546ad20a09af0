"""What a model is shown of a stretch: the conversation in numbered parts, and what memory holds already."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dotmem import folders
from dotmem.notes import actions, dates
from dotmem.notes.actions import Action, Run
from dotmem.notes.error_values import masked
from dotmem.notes.note import Note
from dotmem.notes.scope import Limits, scope_of
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import ACTIONS, PERSON, Part
from dotmem.observe.batch import GOES_ON, Batch
from dotmem.text import clip, one_line

ACTION_CHARACTERS = 1500  # for all the action lines of one call
NOTE_CHARACTERS = 1200  # for the texts of all the known notes of one call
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
        content: dict[str, object] = {
            "date": dates.day(self.stretch.time),
            "branch": self.stretch.branch,
            "session_state": self.stretch.state if self.is_last else GOES_ON,
            "standing_rules": {note.id: _shown_rule(note) for note in self.known if note.type == "rule"},
            "open_work": {note.id: note.title for note in self.known if note.type == "todo"},
            "known_notes": [self._shown_note(note) for note in self._known_notes],
            "session_so_far": {name: items for name, items in self.so_far._asdict().items() if items},
        }
        if self.stretch.documented:
            content["documented"] = self.stretch.documented
        if self.drafted:
            content["written_already"] = list(self.drafted)
        content["conversation"] = self._conversation()
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))

    @cached_property
    def _known_notes(self) -> list[Note]:
        notes = [note for note in self.known if note.type not in ("rule", "todo") and not note.superseded_by]
        return notes[-_MAX_KNOWN_NOTES:]

    @cached_property
    def whole(self) -> set[str]:
        """The ids of the known notes that are shown whole. Of the others only the title is shown.

        The session's own notes are the likeliest to change, and then decisions.
        """
        latest_first = reversed(self._known_notes)
        ids, room = set(), NOTE_CHARACTERS
        session = self.stretch.session
        for note in sorted(latest_first, key=lambda note: (note.session != session, note.type != "decision")):
            if len(note.body) <= room:
                ids.add(note.id)
                room -= len(note.body)
        return ids

    def _shown_note(self, note: Note) -> dict[str, str]:
        shown = {"id": note.id, "type": note.type, "date": dates.day(note.created), "title": note.title}
        if note.id in self.whole:
            shown["text"] = note.body
        if note.stale:
            shown["stale"] = note.stale
        return shown

    def _conversation(self) -> dict[str, str]:
        """Return each part's text under its number and its speaker."""
        limit = _fair_share([len(part.text) for part in self.parts if part.role == ACTIONS], ACTION_CHARACTERS)
        shown = {}
        for number, part in enumerate(self.parts, 1):
            heading = f"{number} {part.label.replace(PERSON, 'user', 1)}"
            if part.is_own_words:
                heading += ", own words"
            shown[heading] = _fitted_actions(part.text, limit) if part.role == ACTIONS else part.text
        return shown


def _shown_rule(rule: Note) -> str:
    return f"{rule.title} ({', '.join(filter(None, (scope_of(rule), Limits.of(rule).describe())))})"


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
    done = list(dict.fromkeys(map(_brief, actions.parse(text))))
    size = len(actions.render(done))
    kept: list[Action] = []
    for previous, action in zip([None, *done], done, strict=False):
        follows_failure = isinstance(previous, Run) and previous.failed
        is_routine = isinstance(action, Run) and not (action.failed or action.commit or follows_failure)
        if size > limit and is_routine and action is not done[-1]:
            size -= len(actions.render([action])) + 1
        else:
            kept.append(action)
    return clip(actions.render(kept), limit)


def _brief(action: Action) -> Action:
    if not isinstance(action, Run):
        return action
    output = "\n".join(one_line(masked(line), 160) for line in action.output.splitlines()[:3])
    commit = action.commit and action.commit._replace(body=one_line(action.commit.body, 300))
    return action._replace(command=one_line(action.command, 160), output=output, commit=commit)
