"""A batch: the redacted events that are written up together, after what is remembered of the session before them."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dotmem import folders, spellings
from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import ACTIONS, PERSON, Part
from dotmem.observe import output, shell
from dotmem.observe.redaction import redact_events, without_seen
from dotmem.privacy.redactor import Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for
from dotmem.settings import Settings
from dotmem.store.layout import stamp
from dotmem.text import clip, tokens

_LOOK_BACK = 80  # How many earlier events a batch starts with.
_RECENT_SESSIONS = 10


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
    passages: list[str] = field(default_factory=list)  # The parts that it rests on, if the observer says.
    personal: bool = False  # A rule that the user gave for all their projects. It must stay out of this one's store.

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


@dataclass
class Batch:
    events: list[Event]
    start: int  # The events before this index were written up already.
    seen_secrets: list[Any] = field(default_factory=list)  # Digests of the secrets met so far.
    closing: bool = False  # The session ends or is compacted here, so there is no next turn to wait for.
    parts: list[Part] = field(default_factory=list)  # The conversation of the turns that it completes, for a model.

    @property
    def new(self) -> list[Event]:
        return self.events[self.start :]

    @property
    def last(self) -> Event:
        """The latest event from the agent itself, which knows the session, the branch and the commit best."""
        return next((event for event in reversed(self.events) if event.agent), self.events[-1])

    def has_own_words(self) -> bool:
        """Return True if a person says anything in the new events. Without that, the batch can set no rule."""
        return any(map(wrappers.typed, self.new)) or any(map(self.is_own_words, self.parts))

    def is_own_words(self, part: Part) -> bool:
        """Return True if a person typed or chose a part. A plan is the agent's, and a scripted run may be nobody's."""
        if part.speaker != PERSON or part.role in (kinds.APPROVED_PLAN, ACTIONS):
            return False
        return not any(event.scripted for event in self.new)

    def is_trivial(self) -> bool:
        """Return True if nothing changed, little was looked at, and little was said."""
        tools = [event for event in self.new if event.kind == kinds.TOOL]
        acted = any(event.action == kinds.EDIT or shell.acts(event) for event in tools)
        return not acted and len(tools) < 4 and self._spoken_tokens() < 120

    def _spoken_tokens(self) -> int:
        return sum(tokens(event.text) for event in self.new if event.kind != kinds.TOOL)

    def redact_again(self, redactor: Redactor) -> None:
        """Remove what has turned out to be a secret since the first events were redacted."""
        seen = SeenSecrets(redactor, self.seen_secrets)
        self.events = without_seen(self.events, redactor, seen)
        self.parts = [part._replace(text=redactor.redact(seen.remove(part.text))) for part in self.parts]

    def look_back(self) -> "Batch":
        """Return what the next batch needs of this one, so that a failure here can meet its fix there.

        That is the latest requests, answers, edits and commands, shortened, and the request that led to them.
        """
        telling = [at for at, event in enumerate(self.events) if _tells_of_work(event)]
        older_prompts = [at for at in telling[:-_LOOK_BACK] if _is_request(self.events[at])]
        kept = older_prompts[-1:] + telling[-_LOOK_BACK:]
        events = [_shortened(self.events[at]) for at in kept]
        return Batch(events, sum(at < self.start for at in kept), self.seen_secrets)

    def followed_by(self, events: list[Event]) -> "Batch":
        """Return the session's next batch, given its redacted events."""
        earlier = self.look_back().events
        return Batch([*earlier, *events], len(earlier), self.seen_secrets)

    def carried(self, *, written: bool) -> str:
        """Return `look_back()` as the state file that `assemble` reads. What was not `written` stays new in it."""
        kept = self.look_back()
        start = len(kept.events) if written else kept.start
        events = [vars(event) for event in kept.events]
        return json.dumps({"events": events, "start": start, "echoes": self.seen_secrets})

    def carried_past_end(self) -> str | None:
        """Return the state to keep of a session that has ended. If resumed, it may quote a secret that it once read."""
        return json.dumps({"echoes": self.seen_secrets}) if self.seen_secrets else None


def _is_request(event: Event) -> bool:
    return event.kind == kinds.PROMPT or event.role == kinds.APPROVED_PLAN


def _tells_of_work(event: Event) -> bool:
    return _is_request(event) or event.kind in (kinds.ANSWER, kinds.ABORT) or event.action in (kinds.EDIT, kinds.RUN)


def _shortened(event: Event) -> Event:
    output_limit = 3000 if event.failed else 300
    text_limit = 5000 if _is_request(event) or event.kind == kinds.ANSWER else 1500  # A plan's reasons are long.
    return event.replace(text=clip(event.text, text_limit), output=clip(event.output, output_limit))


def carry_path(project: Project, session: str) -> str:
    return os.path.join(project.state.carried, session)


def redactor_with_seen_secrets(project: Project, settings: Settings) -> Redactor:
    """Return a redactor that also removes the secrets of recent sessions, which an agent may repeat in a commit."""
    redactor = redactor_for(project, settings)
    paths = [carry_path(project, session) for session in folders.list_dir(project.state.carried)]
    for path in sorted(paths, key=stamp)[-_RECENT_SESSIONS:]:
        with suppress(TypeError, ValueError):
            redactor.extra_passes.append(SeenSecrets(redactor, folders.read_state(path).get("echoes", ())).remove)
    return redactor


def assemble(project: Project, redactor: Redactor, raw: Sequence[Event], carried: str = "") -> Batch:
    """Return a batch of the raw events, redacted. `carried` is the path of the state that an earlier batch left."""
    state = folders.read_state(carried) if carried else {}
    try:
        earlier = [Event(**fields) for fields in state.get("events", ())]
        start = int(state.get("start", 0))
        seen_secrets = SeenSecrets(redactor, state.get("echoes", ()))
    except (TypeError, ValueError):
        earlier, start, seen_secrets = [], 0, SeenSecrets(redactor)
    # Earlier versions carried whole output.
    earlier = [event.replace(output=output.essentials(event)) for event in earlier]
    wanted = [event for event in raw if not shell.uses_memory(event)]
    redacted = redact_events(wanted, redactor, seen_secrets)
    new = [_blank(event) if event.off_record else localized(project, event) for event in redacted if not event.speaker]
    return Batch([*earlier, *new], start, seen_secrets.state())


def _blank(event: Event) -> Event:
    """Return what stands for an event that is off the record. The batch must go on, to carry the secrets met in it."""
    return event.replace(kind=kinds.CHECKPOINT, text="", tool="", action="", paths=[], output="", failed=False, part="")


def localized(project: Project, event: Event) -> Event:
    """Return the event with paths relative to the project. Notes travel, and must not name this machine's folders."""
    there = Project(project.root, project.key, event.folder)
    relative = [there.relative(path, event.cwd) for path in event.paths]
    shorten = _shortener(there.here, project.root, os.path.expanduser("~"))
    paths = [path for path in relative if path]
    return event.replace(paths=paths, text=shorten(event.text), output=shorten(event.output))


@lru_cache(maxsize=64)
def _shortener(here: str, root: str, home: str) -> Callable[[str], str]:
    """Return a function that takes these folders off the paths in a text."""
    slash = r"(?:/|\\+)"
    replacements = [(here, slash, ""), (here, r"(?![\w.-])", "."), (root, slash, ""), (home, f"(?={slash})", "~")]
    replacements = [each for each in replacements if len(each[0]) > 3]  # `/` or `C:\` is part of every path.
    patterns = [f"({spellings.pattern(folder.rstrip('/'))}{end})" for folder, end, _ in replacements]
    pattern = re.compile("|".join(patterns) or "(?!)")
    return lambda text: pattern.sub(lambda found: replacements[(found.lastindex or 1) - 1][2], text)
