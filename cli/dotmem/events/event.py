"""What happened in an agent's session, in the same words for every agent."""

# Kinds of event
START = "start"  # `text` is how: startup, resume, compact, clear or fork
SUBAGENT_START = "subagent-start"  # `text` is fork if it begins with all that its parent has in view
PROMPT = "prompt"  # `text` is what the user typed
TOOL = "tool"
SAID = "said"  # `text` is words that neither start a turn nor end it, and `speaker` is whose they are
REPORT = "report"  # `text` is a subagent's answer
ANSWER = "answer"  # the turn is over; `text` is the agent's last message
ABORT = "abort"  # the turn was interrupted, or its model call failed
COMPACT = "compact"
END = "end"
CHECKPOINT = "checkpoint"  # another session has started, and this one may have been killed
BOUNDARIES = (ANSWER, ABORT, COMPACT, END, CHECKPOINT)  # what came before any of these is recorded

# What a tool did
RUN = "run"  # `text` is the command
READ = "read"
EDIT = "edit"  # `text` is the change, as lines that start with - and +
SEARCH = "search"  # `text` is the pattern
OTHER = "other"  # `text` is the tool's input

# Who spoke, in the words of `notes.turn`
PERSON = "person"
AGENT = "agent"
HOST = "other"  # the agent's host, an editor, or another agent

# Roles that change how words are read. The first two are also those of the tool call that brought the words.
APPROVED_PLAN = "approved plan"  # `text` is the plan
REPLY = "answer"  # for a tool call, `text` is the agent's questions and `output` is the person's answers
INSTRUCTIONS = "instructions"  # what a slash command or a skill stands for
SCHEDULED = "scheduled"  # a prompt that the agent left for itself
MEANWHILE = "meanwhile"  # typed while the agent was working
PASTED = "pasted"
IN_PART = "in part"  # an answer that was divided among projects


def is_scripted(entry_point: str) -> bool:
    """Return True if Claude Code's name for how it was started means `claude -p` or the SDK."""
    return entry_point.startswith("sdk-")


class Event:
    """One thing that happened in a session. It is a plain class because hooks cannot afford to import dataclasses."""

    def __init__(
        self,
        kind: str,
        *,
        text: str = "",
        tool: str = "",
        action: str = "",
        paths: list[str] | None = None,
        output: str = "",
        failed: bool = False,
        agent: str = "",
        session: str = "",
        subagent: str = "",
        cwd: str = "",
        folder: str = "",
        branch: str = "",
        commit: str = "",
        time: float = 0.0,
        speaker: str = "",
        role: str = "",
        turn: str = "",
        transcript: str = "",
        offset: int = 0,
        outline: str = "",
        redacted: bool = False,
        id: str = "",
        part: str = "",
        off_record: bool = False,
        scripted: bool = False,
    ) -> None:
        self.kind = kind
        self.text = text
        self.tool = tool  # the agent's own name for it
        self.action = action
        self.paths = paths or []  # as the agent gave them: absolute, or relative to `cwd`
        self.output = output
        self.failed = failed
        self.agent = agent
        self.session = session
        self.subagent = subagent
        self.cwd = cwd
        self.folder = folder  # the project's, in the worktree where it happened
        self.branch = branch  # of the project's checkout, at that moment
        self.commit = commit
        self.time = time
        self.speaker = speaker  # set only where the kind of event does not tell
        self.role = role
        self.turn = turn  # the agent's id for the turn, if it tells hooks of one
        self.transcript = transcript  # the path of the session's transcript
        self.offset = offset  # how long the transcript was when the hook ran, which tells the turn if there is no id
        self.outline = outline  # what its id is made from, if that had to be noted before it was redacted
        self.redacted = redacted
        self.id = id  # this and `part` are given by `capture.labels`
        self.part = part  # the id of the part of the conversation that it went into
        self.off_record = off_record  # whether its session was off the record, as far as its hook knew
        self.scripted = scripted  # whether a program runs the session, so that its prompts may be no person's

    @property
    def is_by_person(self) -> bool:
        return self.kind == PROMPT or (self.kind == SAID and self.speaker == PERSON)

    @property
    def is_commit(self) -> bool:
        return self.action == RUN and {"git", "commit"} <= set(self.text[:2000].split())

    def replace(self, **changes: object) -> "Event":
        return Event(**{**vars(self), **changes})

    def __repr__(self) -> str:
        return f"Event({', '.join(f'{name}={value!r}' for name, value in vars(self).items() if value)})"
