"""The Passage type: a stretch of text from a source other than notes, such as a conversation."""

from typing import NamedTuple, TypeVar

from dotmem.notes.note import CHAPTER, CONVERSATION, Note
from dotmem.notes.turn import ACTIONS, AGENT, APPROVED_PLAN, IN_PART, OTHER, PERSON
from dotmem.text import tokens

_LONG_TITLE = 65  # characters, which is room for a reason


class Passage(NamedTuple):
    """A stretch of one message, as search finds it. It is made from its source, and has no file of its own."""

    id: str
    type: str  # the name of its source
    title: str
    body: str = ""
    created: str = ""
    who: str = ""  # whose words they are: PERSON, AGENT or OTHER
    role: str = ""  # what kind of message it is from, if not a plain one
    files: tuple[str, ...] = ()  # the paths that it names

    # Where it is, from the outside in.
    path: str = ""
    document: str = ""  # the id of the whole, such as the conversation
    episode: str = ""  # the id of the first turn that dealt with its matter
    turn: str = ""
    part: str = ""  # the id of its message
    gap: str = "\n\n"  # what stands between it and the passage before it in that message
    session: str = ""
    agent: str = ""
    branch: str = ""
    aged: bool = False  # whether its file is now only in history

    # Of a record, which is a commit or a part of a document. Its `title` is its own, and is not in its `body`.
    author: str = ""
    supersedes: tuple[str, ...] = ()  # the commits that it reverts
    commit: str = ""  # its whole sha
    symbols: tuple[str, ...] = ()  # the functions, classes and constants that it changed
    added: str = ""  # the fingerprints of lines
    removed: str = ""

    # Of a document. Its `role` is the kind of document, and its `episode` is its section, or the whole of an ADR.
    heading: str = ""
    status: str = ""  # an ADR's, as it is written
    loaded_by: tuple[str, ...] = ()  # the agents that read its file by themselves
    digest: str = ""  # of its file

    # Of a line of the handbook. Its `title` is its chapter's, and its `heading` is its section.
    cites: tuple[str, ...] = ()  # the ids of the notes and commits that it rests on
    read_when: str = ""  # when to read its chapter
    doubt: str = ""  # why it may no longer hold

    # What the catalog adds.
    superseded_by: str = ""
    stale: str = ""  # why a line's notes no longer bear it out; see `recall.lines`
    key: int = 0  # names this version of it in the search index

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}".strip()

    @property
    def tokens(self) -> int:
        """About what it costs an agent to read the whole passage."""
        return tokens(self.title + self.body) + 30

    @property
    def is_record(self) -> bool:
        """Whether it is from the project's history, documents or handbook, and not from a conversation."""
        return self.type != CONVERSATION

    @property
    def is_line(self) -> bool:
        """Whether it is one line of the handbook. A whole chapter has the id of its `document`."""
        return self.type == CHAPTER and self.id != self.document

    @property
    def says_much(self) -> bool:
        """Whether a record has more than a short title, such as "fix typo"."""
        return bool(self.body) or len(self.title.encode()) > _LONG_TITLE

    @property
    def speaker(self) -> str:
        """Who spoke and in what role, for a reader. A record with no author goes by its file."""
        if self.is_record:
            return self.author or self.path
        return f"{self.who} ({self.role})" if self.role else self.who

    @property
    def by_person(self) -> bool:
        return self.who == PERSON

    @property
    def is_typed(self) -> bool:
        """Whether it is in the person's own words. A plan that they approved is in the agent's."""
        return self.by_person and self.role not in (APPROVED_PLAN, ACTIONS)

    @property
    def is_reply(self) -> bool:
        """Whether it is from a plain message of the agent's."""
        return self.who == AGENT and self.role in ("", IN_PART)

    @property
    def is_actions(self) -> bool:
        """Whether it lists commands and changed paths."""
        return self.role == ACTIONS

    @property
    def is_background(self) -> bool:
        """Whether it is neither the person's words nor the agent's."""
        return self.who == OTHER or self.is_actions


Entry = Note | Passage  # whatever a catalog holds, and search finds
NoteOrEntry = TypeVar("NoteOrEntry", Note, Entry)  # for a function that changes notes, and lets passages through


def is_record(entry: Entry) -> bool:
    return isinstance(entry, Passage) and entry.is_record


def is_always_told(entry: Entry) -> bool:
    """Return True for a rule or a pinned note, which no record of use may hold back."""
    return isinstance(entry, Note) and (entry.type == "rule" or entry.pinned)


def origin_of(entry: Entry) -> str:
    """Return where a borrowed note is from, or nothing for whatever is the project's own."""
    return entry.origin if isinstance(entry, Note) else ""


# The public API lets a program read any field of a note from any result, so those that a passage lacks read as empty.
# The type checker does not see this, and so makes dotmem's own code tell the two types apart.
for _name, _empty in {**Note._field_defaults, "passages": (), "is_private": False}.items():
    if not hasattr(Passage, _name):
        setattr(Passage, _name, _empty)
