"""Finds the turns that were rewound. They stay in the file, and the next prompt names an older row as its parent."""

from dotmem.agents.transcripts import Reading, Row
from dotmem.events.payload import string

_TOP = ""  # stands for the turn of the rows that come before any


class Branches:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._turn_of: dict[str, str] = {}  # by each row's id, the key of the turn that it follows from
        self._is_shared = False  # Two terminals write to the file, so a turn that is passed over may still count.

    def add(self, row: Row) -> None:
        """Note which turn a row follows from. One whose parent is not known goes with the latest."""
        if row.get("isSidechain") or not (row_id := string(row.get("uuid"))):
            return
        parent = string(row.get("parentUuid"))
        turns = self._reading.turns
        if row.get("parentUuid", row_id) is None and row.get("subtype") != "compact_boundary":
            self._turn_of[row_id] = _TOP
        elif parent in self._turn_of:
            self._turn_of[row_id] = self._turn_of[parent]
        else:
            self._turn_of[row_id] = turns[-1].key if turns else _TOP
            self._reading.rewinds_past_start |= bool(parent and turns)

    def open_turn(self, row: Row) -> None:
        """Note that a row which was just added starts a turn, and mark the turns that it passes over."""
        if not (row_id := string(row.get("uuid"))):
            return
        follows = self._turn_of.get(row_id)
        self._turn_of[row_id] = row_id
        if any(turn.rewound and turn.key == follows for turn in self._reading.turns):  # That branch goes on after all.
            self._is_shared = True
            for turn in self._reading.turns:
                turn.rewound = False
        keys = [_TOP, *(turn.key for turn in self._reading.turns if not turn.rewound)]
        if follows in keys[:-1] and not self._is_shared:
            self._reading.rewind(len(keys) - 1 - keys.index(follows))
            self._reading.rewinds_past_start |= follows == _TOP
