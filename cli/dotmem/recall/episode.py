"""An episode as recall reads it: the turns that dealt with one matter, put together again from their passages."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from dotmem.notes import actions
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage
from dotmem.notes.turn import Part, Turn, turn_of

if TYPE_CHECKING:  # The start hook has no use for the other sources.
    from dotmem.cache.library import Library

FEW_FILES = 5  # An episode that changed no more than these meant each change.


class Episode(NamedTuple):
    passages: tuple[Passage, ...]
    turns: tuple[Turn, ...]

    @property
    def id(self) -> str:
        return self.passages[0].episode

    @property
    def session(self) -> str:
        return self.passages[0].session

    @property
    def ended(self) -> tuple[str, int]:
        """Its place in time. Within one second, passages got their keys in the order in which they were said."""
        return self.passages[-1].created, self.passages[-1].key

    @property
    def files(self) -> set[str]:
        """The files that it changed."""
        return {path for turn in self.turns for path in turn.files}

    @property
    def deliberate_files(self) -> set[str]:
        """The files that it was about: those that its words name, and those that it edited if they are few."""
        named = {path for passage in self.passages if not passage.is_background for path in passage.files}
        edits = [action for turn in self.turns for action in turn.actions if isinstance(action, actions.Edit)]
        edited = {path for edit in edits for path in edit.paths}
        if not edited:
            return named
        return {path for path in edited if len(edited) <= FEW_FILES or {path, path.rpartition("/")[2]} & named}

    def led_to(self, note: Note) -> bool:
        return any(passage.part in note.passages for passage in self.passages)

    def passages_of(self, parts: Iterable[Part]) -> list[Passage]:
        wanted = {part.id for part in parts}
        return [passage for passage in self.passages if passage.part in wanted]


def episode_of(library: "Library", passage: Passage) -> Episode:
    """Return the episode that a passage is in."""
    return assembled(library.of_passages[passage.type].of_episode(passage) or [passage])


def assembled(passages: list[Passage]) -> Episode:
    """Return the episode that has these passages, which are in order."""
    turns = []
    for _, of_turn in groupby(passages, key=lambda each: each.turn):
        turns.append(turn_of([_part(list(of_part)) for _, of_part in groupby(of_turn, key=lambda each: each.part)]))
    return Episode(tuple(passages), tuple(turns))


def _part(passages: list[Passage]) -> Part:
    first = passages[0]
    text = first.body
    for passage in passages[1:]:
        is_cut_after_number = re.fullmatch(r" *\d+\.", text.rpartition("\n")[2])  # of an item in a list
        text += (" " if is_cut_after_number else "\n") + passage.body
    return Part(first.part, first.who, first.created, text, first.role)
