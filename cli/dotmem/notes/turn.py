"""A turn: a request and all that followed it, with who said each part. Observers and recall read nothing else.

A turn that was rewound or taken off the record is not stored, so every `Turn` counts and needs no flag for that.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The start hook needs the speakers and roles, and has no time to load the parser of actions.
    from dotmem.notes.actions import Action, Commit

# Who spoke.
PERSON = "person"
AGENT = "agent"
OTHER = "other"  # the agent's host, an editor, a script or another agent

# Roles, which say what kind of part it is. A plain prompt and the agent's plain words have none. They also tell where
# a turn starts, so a conversation's file needs no mark for that, and earlier releases can share it.
ACTIONS = "actions"  # a list of commands and changed paths, which is nobody's words
APPROVED_PLAN = "approved plan"
PROPOSED_PLAN = "proposed plan"  # one that the person turned down
MEANWHILE = "meanwhile"  # typed while the agent was working
REPLY = "answer"  # to a question of the agent's
REJECTION = "rejecting a tool call"
PASTED = "pasted"
SCHEDULED = "scheduled"  # a prompt that the agent left for itself
SCRIPT = "script"  # the prompt of a run that a program started
INSTRUCTIONS = "instructions"  # what a slash command or a skill stands for
SUBAGENT = "subagent"
IN_PART = "in part"  # an answer that was divided among projects

WITHIN_A_TURN = (MEANWHILE, REPLY, REJECTION, INSTRUCTIONS, SUBAGENT)


class Part(NamedTuple):
    """One message, or one run of actions. Its text is redacted."""

    id: str  # the same whenever this part is captured or imported again, also in a fork of the session
    speaker: str
    time: str
    text: str
    role: str = ""
    branch: str = ""

    @property
    def label(self) -> str:
        """Who spoke, and in what role."""
        return f"{self.speaker} ({self.role})" if self.role else self.speaker

    @property
    def is_own_words(self) -> bool:
        """Whether the person typed or chose it. A plan that they approved is still in the agent's words."""
        return self.speaker == PERSON and self.role not in (APPROVED_PLAN, ACTIONS)


class Turn(NamedTuple):
    id: str  # that of its first part
    parts: tuple[Part, ...]
    actions: "tuple[Action, ...]"

    @property
    def request(self) -> Part | None:
        """What was asked, be it by the person, by a plan that they approved, or by a script."""
        for part in self.parts:
            if part.role in (APPROVED_PLAN, SCRIPT, SCHEDULED) or (part.speaker == PERSON and not part.role):
                return part
        return None

    @property
    def answer(self) -> Part | None:
        """The agent's last words, unless it went on working after them and was cut short."""
        of_agent = [part for part in self.parts if part.speaker == AGENT]
        if of_agent and of_agent[-1].role in ("", IN_PART):
            return of_agent[-1]
        return None

    @property
    def own_words(self) -> list[Part]:
        return [part for part in self.parts if part.is_own_words]

    @property
    def files(self) -> list[str]:
        """The project's files that it changed."""
        return list(dict.fromkeys(path for action in self.actions for path in action.paths))

    @property
    def commits(self) -> "list[Commit]":
        from dotmem.notes import actions

        return [action.commit for action in self.actions if isinstance(action, actions.Run) and action.commit]


def turns(parts: Iterable[Part]) -> tuple[Turn, ...]:
    """Return a session's parts as turns."""
    groups: list[list[Part]] = []
    for part in parts:
        if not groups or _opens_turn(part, groups[-1][-1]):
            groups.append([])
        groups[-1].append(part)
    return tuple(map(turn_of, groups))


def _opens_turn(part: Part, previous: Part) -> bool:
    """A prompt may have several parts, such as the person's words and what they pasted. Those share their time."""
    if part.speaker == AGENT or part.role in WITHIN_A_TURN:
        return False
    return previous.speaker == AGENT or previous.time != part.time


def turn_of(parts: list[Part]) -> Turn:
    from dotmem.notes import actions

    done = [action for part in parts if part.role == ACTIONS for action in actions.parse(part.text)]
    return Turn(parts[0].id, tuple(parts), tuple(done))
