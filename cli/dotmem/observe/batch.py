"""A batch: the turns that are written up together. A write-up: what an observer makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from dotmem.notes.actions import Action
from dotmem.notes.chapter import Chapter
from dotmem.notes.note import derived_id
from dotmem.notes.scope import PROJECT, Limits
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import ACTIONS, Part, Turn
from dotmem.observe.flags import Flags

LOOK_BACK = 5  # How many earlier turns a batch is given, so that a failure there can meet its fix here.

# Where a session stands at the end of a batch, in the words that a model is told.
GOES_ON = "it goes on"
ENDED = "it has ended"
LEFT = "it was left after this turn"
KILLED = "it was killed in the middle of a turn"


class DraftLine(NamedTuple):
    """A line for the handbook. It will cite the note that its draft becomes."""

    chapter: str
    section: str
    text: str
    replaces: Sequence[str] = ()


class DraftChapter(NamedTuple):
    """A chapter to start or to describe anew. It splits or merges others by taking their lines."""

    title: str
    read_when: str
    takes: Sequence[str] = ()


@dataclass
class Draft:
    """An observation, a rule, a lesson or a todo, as an observer proposes it. `observe.notebook` checks its ids."""

    type: str
    title: str
    facts: list[str] = field(default_factory=list)
    narrative: str = ""
    concepts: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    attempts: int = 0  # The number of failed runs before a fix.
    commit: str = ""
    restates: str = ""  # The id of a rule or a lesson that this says again. That one is strengthened instead.
    amends: str = ""  # The id of one of dotmem's own notes, whose text this replaces.
    workaround: str = ""  # The kind of error and the way round it, which are the same whenever this is met again.
    error: str = ""  # What it got past, as that is known in any session. With no `workaround`, it is only counted.
    remedy: str = ""  # The command of a workaround, or the words that it adds to one.
    passages: list[str] = field(default_factory=list)  # The parts that it rests on.
    lines: list[DraftLine] = field(default_factory=list)

    # Only for a rule.
    scope: str = PROJECT  # With any other, it must stay out of the project's store.
    limits: Limits = field(default_factory=Limits)
    quote: str = ""  # The person's words that set it.
    set_by: str = ""
    instead_of: str = ""  # The id of the rule that an explicit form made of the same words. That one is deleted.

    @property
    def own_id(self) -> str:
        """The id that it has as a private or personal rule, which is the same whenever its turn is read again."""
        return derived_id("own rule", self.set_by, *self.passages, self.title)

    @property
    def body(self) -> str:
        facts = "\n".join(f"- {fact}" for fact in self.facts)
        return "\n\n".join(part for part in (facts, self.narrative) if part)


@dataclass
class WriteUp:
    """What an observer makes of a batch."""

    drafts: list[Draft]
    summary: SessionSummary | None  # It covers the whole session, and is None if the batch adds nothing to it.
    closed: dict[str, str] = field(default_factory=dict)  # By id, the todos that are now `done` or `dropped`.
    withdrawn: dict[str, str] = field(default_factory=dict)  # By a rule's id, the part in which the person drops it.
    retired: list[str] = field(default_factory=list)  # The ids of notes that proved wrong, with nothing in their place.
    chapters: list[DraftChapter] = field(default_factory=list)
    retired_lines: list[str] = field(default_factory=list)
    flags: Flags = field(default_factory=Flags, kw_only=True)  # The drafts and the summary are free of these already.

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "WriteUp":
        summary = SessionSummary(*map(tuple, saved["summary"])) if saved["summary"] else None
        drafts = [Draft(**fields | {"limits": Limits(*fields["limits"])}) for fields in saved["drafts"]]
        for draft in drafts:
            draft.lines = [DraftLine(*line) for line in draft.lines]
        result = cls(drafts, summary, saved["closed"], saved["withdrawn"], saved.get("retired", []))
        result.chapters = [DraftChapter(*chapter) for chapter in saved.get("chapters", [])]
        result.retired_lines = saved.get("retired_lines", [])
        return result


@dataclass(frozen=True)
class Batch:
    turns: Sequence[Turn]
    earlier: Sequence[Turn] = ()  # The last few turns before them, which were written up already.
    session: str = ""
    agent: str = ""
    folder: str = ""  # the worktree
    commit: str = ""  # its HEAD
    state: str = GOES_ON
    is_stored: bool = True  # Whether the turns are in a conversation, where a note can cite them.

    # Only a model is shown these.
    documented: tuple[str, ...] = ()  # What the project's documents say on its matters.
    contents: Mapping[str, str] = field(default_factory=dict)  # When to read each chapter, by its title.
    chapters: tuple[Chapter, ...] = ()  # The related ones.

    @property
    def parts(self) -> list[Part]:
        return [part for turn in self.turns for part in turn.parts]

    @property
    def actions(self) -> list[Action]:
        return [action for turn in self.turns for action in turn.actions]

    @property
    def with_earlier(self) -> list[Turn]:
        return [*self.earlier, *self.turns]

    @property
    def time(self) -> str:
        return self.turns[-1].parts[-1].time

    @property
    def branch(self) -> str:
        return self.turns[-1].parts[-1].branch

    def has_own_words(self) -> bool:
        """Return True if a person says anything in it. Without that, the batch can set no rule."""
        return any(turn.own_words for turn in self.turns)


def gist(turn: Turn) -> list[str]:
    """Return the ids of the parts that say what a turn was for and what came of it, for a note to cite."""
    return [part.id for part in turn.parts if part in (turn.request, turn.answer) or part.role == ACTIONS]
