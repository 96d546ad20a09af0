"""A batch: the screened events that are written up together, after what is remembered of the session before them."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.session import SessionSummary
from dotmem.observe import output, shell
from dotmem.observe.redaction import redact_events
from dotmem.privacy.redactor import Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for
from dotmem.settings import Settings
from dotmem.store.layout import stamp
from dotmem.text import clip, tokens

_CARRIED = 80  # events
_RECENT_SESSIONS = 10


@dataclass
class Draft:
    """An observation as an observer proposes it."""

    type: str
    title: str
    facts: list[str] = field(default_factory=list)
    narrative: str = ""
    concepts: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    attempts: int = 0  # failed runs before a fix
    commit: str = ""

    @property
    def body(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(f"- {fact}" for fact in self.facts), self.narrative]))


@dataclass
class WriteUp:
    drafts: list[Draft]
    account: SessionSummary | None  # of the whole session; None if there is nothing to add to it


@dataclass
class Batch:
    events: list[Event]
    start: int  # events before this one were written up already
    echoes: list[Any] = field(default_factory=list)  # digests of the secrets met so far

    @property
    def new(self) -> list[Event]:
        return self.events[self.start :]

    @property
    def last(self) -> Event:
        """The one that knows the session, the branch and the commit best."""
        return next((event for event in reversed(self.events) if event.agent), self.events[-1])

    def is_trivial(self) -> bool:
        """Nothing changed, little was looked at, and little was said."""
        tools = [event for event in self.new if event.kind == kinds.TOOL]
        acted = any(event.action == kinds.EDIT or shell.failed(event) or shell.acts(event) for event in tools)
        return not acted and len(tools) < 4 and self._words() < 120

    def is_small_talk(self) -> bool:
        return self.is_trivial() and self._words() < 12

    def _words(self) -> int:
        return sum(tokens(event.text) for event in self.new if event.kind != kinds.TOOL)

    def carried(self, *, written: bool) -> str:
        """What the session's next batch starts from, so that a failure in this one can meet its fix in that one."""
        keep = [
            (at, event.replace(text=clip(event.text, 1500), output=clip(event.output, 3000 if event.failed else 300)))
            for at, event in enumerate(self.events)
            if event.kind in (kinds.PROMPT, kinds.ANSWER, kinds.ABORT) or event.action in (kinds.EDIT, kinds.RUN)
        ]
        keep = [item for item in keep[:-_CARRIED] if item[1].kind == kinds.PROMPT][-1:] + keep[-_CARRIED:]
        start = len(keep) if written else sum(at < self.start for at, _ in keep)
        return json.dumps({"events": [vars(event) for _, event in keep], "start": start, "echoes": self.echoes})

    def carried_past_end(self) -> str | None:
        """A session that is resumed may still quote a secret that it once read."""
        return json.dumps({"echoes": self.echoes}) if self.echoes else None


def carry_folder(project: Project) -> str:
    return os.path.join(project.data, "carried")


def carry_path(project: Project, session: str) -> str:
    return os.path.join(carry_folder(project), session)


def redactor_with_seen_secrets(project: Project, settings: Settings) -> Redactor:
    """For text that an agent wrote outside its events, such as commits: it may repeat what recent sessions hid."""
    redactor = redactor_for(project, settings)
    paths = [carry_path(project, session) for session in folders.list_dir(carry_folder(project))]
    for path in sorted(paths, key=stamp)[-_RECENT_SESSIONS:]:
        with suppress(TypeError, ValueError):
            redactor.extra_passes.append(SeenSecrets(redactor, folders.read_state(path).get("echoes", ())).remove)
    return redactor


def assemble(project: Project, redactor: Redactor, raw: Sequence[Event], carried: str = "") -> Batch:
    """`carried` is the path of what an earlier batch left."""
    state = folders.read_state(carried) if carried else {}
    try:
        earlier, start = [Event(**fields) for fields in state.get("events", ())], int(state.get("start", 0))
        echoes = SeenSecrets(redactor, state.get("echoes", ()))
    except (TypeError, ValueError):
        earlier, start, echoes = [], 0, SeenSecrets(redactor)
    # Earlier versions carried whole output.
    earlier = [event.replace(output=output.essentials(event)) for event in earlier]
    parse_redacted = [_localized(project, event) for event in redact_events(raw, redactor, echoes)]
    return Batch([*earlier, *parse_redacted], start, echoes.state())


def _localized(project: Project, event: Event) -> Event:
    """Notes travel, so paths become the project's own, and this machine's folders go unnamed."""
    there = Project(project.root, project.key, event.folder)
    paths = [path for given in event.paths if (path := there.relative(given, event.cwd))]
    places = {
        there.here + os.sep: "",
        there.here: ".",
        project.root + os.sep: "",
        str(Path.home()) + os.sep: f"~{os.sep}",
    }
    pattern = "|".join(
        re.escape(place) + (r"(?![\w.-])" if short == "." else "") for place, short in places.items() if len(place) > 3
    )

    def shortened(text: str) -> str:
        return re.sub(pattern, lambda found: places[found[0]], text) if pattern else text

    return event.replace(paths=paths, text=shortened(event.text), output=shortened(event.output))
