"""What a model is shown of a stretch: the conversation in numbered parts, and what memory holds already."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jinja2 import Environment

from dotmem import folders
from dotmem.notes import actions, dates
from dotmem.notes.actions import Action, Run
from dotmem.notes.chapter import MAX_LINE, Chapter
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
_ROUTINE_CHARACTERS = 200  # A longer list of actions loses its routine commands.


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

    def unused(self) -> set[str]:
        """Return the fields of an answer that could have no effect. The prompt and the schema leave them out."""
        types = {note.type for note in self.known}
        fields = set()
        if not any(part.is_own_words for part in self.parts):
            fields |= {"off_record", "rules", "withdrawn"}
        if "rule" not in types:
            fields.add("withdrawn")
        if "todo" not in types:
            fields.add("closed")
        if not self.known:
            fields |= {"restates", "supersedes"}
        if not self.whole:
            fields.add("amends")
        if not self.lines:
            fields |= {"replaces", "takes"}
        if not (self.whole or self.lines):
            fields.add("retired")
        return fields

    def system(self) -> str:
        prompt = Environment(trim_blocks=True).from_string(folders.template("prompts/observe.md"))
        return prompt.render(unused=self.unused(), guidance=self.guidance)

    def content(self) -> str:
        content: dict[str, object] = {
            "date": dates.day(self.stretch.time),
            "branch": self.stretch.branch,
            "session_state": self.stretch.state if self.is_last else GOES_ON,
            "standing_rules": {note.id: _shown_rule(note) for note in self.known if note.type == "rule"},
            "open_work": {note.id: note.title for note in self.known if note.type == "todo"},
            "known_notes": {note.id: _shown_note(note) for note in self._known_notes},
            "note_texts": {note.id: note.body for note in self._known_notes if note.id in self.whole},
            "session_so_far": {name: items for name, items in self.so_far._asdict().items() if items},
            "documented": self.stretch.documented,
            "contents": self.stretch.contents,
            "handbook": {chapter.title: _shown_chapter(chapter) for chapter in self.stretch.chapters},
            "written_already": list(self.drafted),
            "conversation": self._conversation(),
        }
        return json.dumps(
            {name: value for name, value in content.items() if value}, ensure_ascii=False, separators=(",", ":")
        )

    @cached_property
    def lines(self) -> set[str]:
        """The ids of the lines that are shown, and that a model may change."""
        return {line.id for chapter in self.stretch.chapters for line in chapter.lines if not line.by_person}

    @cached_property
    def _known_notes(self) -> list[Note]:
        notes = [note for note in self.known if note.type not in ("rule", "todo") and not note.superseded_by]
        return notes[-_MAX_KNOWN_NOTES:]

    @cached_property
    def whole(self) -> set[str]:
        """The ids of the known notes that are shown whole. Of the others only the title is shown.

        The session's own notes are the likeliest to change, and then decisions. Of the rest, a line may say enough.
        """
        latest_first = reversed(self._known_notes)
        ids, room = set(), NOTE_CHARACTERS
        cited = {name for chapter in self.stretch.chapters for line in chapter.lines for name in line.cites}
        session = self.stretch.session
        for note in sorted(latest_first, key=lambda note: (note.session != session, note.type != "decision")):
            if len(note.body) <= room and (note.session == session or note.id not in cited):
                ids.add(note.id)
                room -= len(note.body)
        return ids

    def _conversation(self) -> dict[str, str]:
        """Return each part's text under its number and its speaker."""
        done = {part.id: _brief_actions(part.text) for part in self.parts if part.role == ACTIONS}
        limit = _fair_share([len(text) for text in done.values()], ACTION_CHARACTERS)
        shown = {}
        for number, part in enumerate(self.parts, 1):
            heading = f"{number} {part.label.replace(PERSON, 'user', 1)}"
            if part.is_own_words:
                heading += ", own words"
            shown[heading] = clip(done[part.id], limit) if part.role == ACTIONS else part.text
        return shown


def _shown_note(note: Note) -> str:
    shown = f"{dates.day(note.created)} {note.type}: {note.title}"
    return f"{shown} (stale: {note.stale})" if note.stale else shown


def _shown_chapter(chapter: Chapter) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in chapter.lines:
        name = "by a person" if line.by_person else line.id
        sections.setdefault(line.section, []).append(f"[{name}] {clip(line.text, 2 * MAX_LINE)}")
    return sections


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


def _brief_actions(text: str) -> str:
    """Return a list of actions with its lines cut short. A long list keeps only the commands that tell something.

    Those are the ones that failed, followed a failure, changed files or made a commit, and the last one.
    """
    done = list(dict.fromkeys(map(_brief, actions.parse(text))))
    kept: list[Action] = []
    for previous, action in zip([None, *done], done, strict=False):
        follows_failure = isinstance(previous, Run) and previous.failed
        is_telling = not isinstance(action, Run) or action.failed or action.paths or action.commit
        if is_telling or follows_failure or action is done[-1] or len(text) <= _ROUTINE_CHARACTERS:
            kept.append(action)
    return actions.render(kept)


def _brief(action: Action) -> Action:
    if not isinstance(action, Run):
        return action
    output = "\n".join(one_line(masked(line), 160) for line in action.output.splitlines()[:3])
    commit = action.commit and action.commit._replace(body=one_line(action.commit.body, 200))
    return action._replace(command=one_line(action.command, 100), output=output, commit=commit)
